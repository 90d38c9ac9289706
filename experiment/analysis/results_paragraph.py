"""All results as one paragraph, and the notes that go with them."""

import re
from collections.abc import Iterable, Iterator

from markupsafe import Markup

from experiment.analysis import wording
from experiment.analysis.estimates import Estimate
from experiment.analysis.findings import Findings
from experiment.analysis.hypotheses import PLANNED, Verdict
from experiment.analysis.hypothesis_sentences import of_estimate, of_factors
from experiment.analysis.measure_sentences import of_measure

ABBREVIATION = re.compile(r"\b[A-Z]{3,}\b")
SIMULATED = "These results are of simulated data from virtual participants, and are no finding about people."
PILOT = "These results are of pilot sessions."


def paragraph(findings: Findings) -> Markup:
    """The results, for pasting into a paper."""
    cohort, sentences = findings.cohort, []
    if cohort.simulated:
        sentences.append(SIMULATED)
    elif cohort.people.kind.iloc[0] == "pilot":
        sentences.append(PILOT)
    excluded = f", after excluding {findings.excluded_people}" if findings.excluded_people else ""
    sentences.append(f"We analysed {wording.counted(len(cohort.people), 'participant')}{excluded}.")
    for index, verdict in enumerate(findings.verdicts):
        sentences += _of_verdict(verdict, findings.estimates[index], findings)
        sentences += other_verdicts(findings, index)
    if not findings.verdicts:
        for measure in findings.main_measures:
            sentences += of_measure(measure, findings)
    return Markup(" ").join([*sentences, *reading_notes(findings)])


def _of_verdict(verdict: Verdict, estimates: Iterable[Estimate], findings: Findings) -> Iterator[str]:
    hypothesis = verdict.hypothesis
    text = f" (“{hypothesis.text.rstrip('.')}”)" if hypothesis.text else ""
    status = "" if verdict.status == PLANNED else f", which is {verdict.status},"
    outcome = "had mixed results" if verdict.verdict == "mixed" else f"was {verdict.verdict}"
    yield f"Hypothesis {hypothesis.name}{text}{status} {outcome}."
    for estimate in estimates:
        yield of_estimate(estimate, findings)
        if estimate.evidence.result.note:
            yield estimate.evidence.result.note
        yield from of_factors(estimate, findings)


def other_verdicts(findings: Findings, index: int) -> list[str]:
    """Where other data would change that verdict."""
    verdict = findings.verdicts[index]
    return [
        f"{wording.capitalised(data)}, the verdict on {verdict.hypothesis.name} would be “{other.verdict}”."
        for data, other in findings.variants(index).items()
        if other.verdict != verdict.verdict
    ]


def reading_notes(findings: Findings) -> list[str]:
    """What a reader must know to take the numbers rightly."""
    if not findings.verdicts:
        return [
            *_abbreviations(findings.main_measures, findings),
            "No hypothesis was stated, so any test is exploratory.",
        ]
    tested = [estimate for found in findings.estimates for estimate in found if estimate.evidence.result.tested]
    results = [estimate.evidence.result for estimate in tested]
    notes = _abbreviations([estimate.metric for estimate in tested], findings)
    if any(result.correction == "holm" for result in results):
        notes.append("Confidence intervals (CI) are not corrected for multiple tests.")
    if any(result.by_rank for result in results):
        notes.append("Where ranks were tested, the difference and its interval are of the values themselves.")
    if any(estimate.evidence.result.p >= estimate.alpha and not estimate.hypothesis.same for estimate in tested):
        notes.append("A result that is not significant does not show that there is no effect.")
    return notes


def _abbreviations(measures: list[str], findings: Findings) -> list[str]:
    """What each measure is whose label has one, such as JND."""
    notes = []
    for measure in dict.fromkeys(measures):
        label, record = findings.labels.measure(measure), findings.cohort.records.get(measure)
        if ABBREVIATION.search(label) and record and record.meaning:
            notes.append(f"{label} = {wording.in_sentence(record.meaning).rstrip('.')}.")
    return notes
