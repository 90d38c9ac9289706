"""A study's plan in Markdown, to paste into a registry's form. It is made of the report's own sentences."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from importlib.metadata import version

from experiment.analysis.attribution import of_protocol, paragraphs
from experiment.analysis.design_wording import phase_sentences, trial_paragraphs
from experiment.analysis.hypothesis_wording import planned_tests
from experiment.analysis.joined_report import JoinedReport, Part
from experiment.analysis.outliers import rule
from experiment.analysis.protocol_hash import hash_at_freeze, hash_of_design, is_as_at_freeze
from experiment.analysis.terms import Terms
from experiment.analysis.wording import counted, difference_of, listed
from experiment.engine.design import Design
from experiment.errors import Refusal
from experiment.plugins.metric import shared_record
from experiment.plugins.procedure import procedure_tables, report_among
from experiment.plugins.task_report import Row
from experiment.progress_bars import Track
from experiment.simulation.arm import validation_of
from experiment.simulation.power import power_rows
from experiment.simulation.sweep import CAVEAT, check_smallest
from experiment.simulation.temporary_study import rehearsed, study_files, temporary_study
from experiment.storage.study import Study
from protocols.schedule import balanced_size

USUAL_PEOPLE = 16
MARKUP = re.compile(r"[\\`*<]|\](?=[(\[])|(?<!\w)_|^[#>+\[-]")


@dataclass(frozen=True)
class PowerRequest:
    participants: int | None  # who will be analysed. By default enough whole squares for USUAL_PEOPLE
    subjects: int  # virtual ones
    smallest: Mapping[str, float]  # the least difference of interest, by metric
    seed: int
    jobs: int


def preregistration(study: Study, design: Design, outline: str, request: PowerRequest, track: Track) -> str:
    """`outline` is the design as `munin check` shows it."""
    protocol = design.protocol
    check_smallest(dict(request.smallest), protocol)
    sections = {
        "Data collected so far": _texts(_collected(study, design)),
        "Hypotheses and their tests": list(_hypotheses(design)),
        "Measures": _texts(_measures(design)),
        "Design": [textwrap.indent(outline, "    "), *_texts(_procedure(design))],
        "Exclusions and outliers": _texts(_exclusions(design)),
        "Sample size and power": _texts(_sample(study, design, request, track)),
        "The protocol's hash": [f"`{hash_of_design(design)}`", *_texts(_about_the_hash(study, design))],
    }
    parts = [f"# Preregistration: {_text(protocol.title or study.folder.resolve().name)}"]
    parts.append(f"Written on {date.today()} by munin {version('munin-experiment')}.")
    for heading, texts in sections.items():
        parts += [f"## {heading}", *texts]
    return "\n\n".join(parts) + "\n"


def _text(words: str) -> str:
    """One paragraph, in which nothing of the user's is markup."""
    return MARKUP.sub(r"\\\g<0>", " ".join(words.split()))


def _texts(paragraphs: Iterator[str]) -> list[str]:
    return [_text(paragraph) for paragraph in paragraphs if paragraph]


def _collected(study: Study, design: Design) -> Iterator[str]:
    readable, damaged = study.readable_sessions()
    kinds = Counter(session.kind for session in readable)
    if kinds["participant"] or hash_at_freeze(study):
        complete = sum(session.kind == "participant" and session.status == "complete" for session in readable)
        yield (
            f"Data have already been collected: {counted(kinds['participant'], 'participant')} began this study, and "
            f"{complete} completed it. This plan was written afterwards."
        )
    else:
        yield "This study's folder holds no data of participants."
    others = [counted(kinds[kind], f"{kind} session") for kind in ("pilot", "simulated") if kinds[kind]]
    if others:
        yield f"It holds {listed(others)}. Those are never analysed together with participants."
    if damaged:
        yield f"{counted(len(damaged), 'further session')} could not be read, and may be of participants."


def _hypotheses(design: Design) -> Iterator[str]:
    tests = planned_tests(design.protocol, design.questionnaires)
    if not tests:
        yield "No hypothesis is stated, so every test in the report is exploratory."
        return
    for hypothesis in design.protocol.hypotheses:
        yield f"### {_text(hypothesis.name)}"
        if hypothesis.text:
            yield _text(hypothesis.text)
        theirs = [test for test in tests if test.hypothesis is hypothesis]
        yield "\n".join(f"- {_text(f'{test.claim} {test.test} {test.correction}')}" for test in theirs)
    yield "A hypothesis is supported if each of its tests is significant as predicted. All other tests are exploratory."


def _measures(design: Design) -> Iterator[str]:
    protocol = design.protocol
    records = {metric.name: metric for metric in protocol.metrics()}
    records |= {name: shared_record(by_task) for name, by_task in protocol.metrics_by_task.items()}
    for name in dict.fromkeys(name for hypothesis in protocol.hypotheses for name in hypothesis.metrics):
        if record := records.get(name):
            yield f"{name} ({record.caption}): {(record.meaning or record.label).rstrip('.')}."
        else:
            yield f"{name}: worked out from the person's answers."
    yield "Trials are averaged by person, phase, condition and path, then over paths. A window is its trials' mean."
    titles = dict.fromkeys(f"“{design.questionnaires[name].title}”" for name in protocol.asked_questionnaires())
    if titles:
        yield f"The questionnaires are {listed(titles)}."


def _procedure(design: Design) -> Iterator[str]:
    protocol = design.protocol
    procedures = procedure_tables([protocol])
    parts = [Part("task", name, task.report()) for name, task in protocol.tasks.items()]
    report = JoinedReport(parts + [Part("procedure", name, report_among(name, procedures)) for name in procedures])
    records = {record.name: record for record in (*protocol.metrics(), *report.measures)}
    terms = Terms([protocol], protocol.analysis.labels, records)
    yield f"The protocol's device is '{protocol.setup.device}'."
    trials = trial_paragraphs(report, terms, partial(of_protocol, protocol))
    groups: dict[str, list[str]] = {}
    for group in protocol.listed:
        for sentence in phase_sentences(protocol, group, terms):
            groups.setdefault(sentence, []).append(group)
    whom = {
        sentence: "" if names == list(protocol.listed) else f"in the group {listed(names)}"
        for sentence, names in groups.items()
    }
    if said := list(filter(None, [*trials["Task"], *trials["Procedure"], *paragraphs(whom)])):
        yield "The report's methods will say:"
        yield from said


def _exclusions(design: Design) -> Iterator[str]:
    yield (
        "Only complete sessions are analysed, and no training trial. A person with a missing value is left out of the "
        "tests that need it."
    )
    if any(tables[0].report(tables).at_bounds for tables in procedure_tables([design.protocol]).values()):
        yield "A threshold whose fit is flagged is left out, and each verdict is also given with it kept at its bound."
    yield f"{rule(design.protocol)} A flag removes nothing."
    yield (
        "Any other exclusion is recorded with its reason and listed in the report, which then gives each verdict with "
        "and without the exclusions."
    )


def _sample(study: Study, design: Design, request: PowerRequest, track: Track) -> Iterator[str]:
    protocol = design.protocol
    square = balanced_size(protocol.orders)
    people = request.participants or square * math.ceil(USUAL_PEOPLE / square)
    yield f"Collection stops when {counted(people, 'participant')} have completed the study."
    if people % square:
        yield f"That leaves the groups or orders unbalanced. They are balanced for multiples of {square}."
    if not protocol.hypotheses or not request.subjects:
        yield "No power was estimated."
        return
    try:
        validations = validation_of(protocol)
    except Refusal:
        yield "No power was estimated, since this task has no virtual participant."
        return
    files = study_files(study.settings(), design, study.folder)
    with temporary_study(files, request.seed) as rehearsal:
        cohort = rehearsed(rehearsal, request.subjects, request.jobs, track)
        rows = list(power_rows(cohort, [people], request.smallest))
    validation = " ".join(text.split("\n\n")[0] for text in validations)  # any details are of other studies
    yield (
        f"The power for {people} people is estimated from {request.subjects} virtual participants (seed "
        f"{request.seed}), with 95% intervals. {CAVEAT} {validation}"
    )
    by_test = {(row["hypothesis"], row["metric"]): row for row in rows}
    for hypothesis in protocol.hypotheses:
        for metric in hypothesis.metrics:
            yield f"{hypothesis.name}, {metric}: {_power(by_test.get((hypothesis.name, metric)))}"


def _power(row: Row | None) -> str:
    if row is None:
        return "no power, since it is a rating or the virtual participants gave nothing to test."
    if math.isnan(row["power"]):
        return "no power, since so few people would be too few for this test."
    words = f"simulated power {_share(row, 'power')}"
    if math.isfinite(row["difference"]):
        found = difference_of(row["difference"], row["difference_low"], row["difference_high"])
        words += f", for their difference of {found}"
    if row["opposite"]:
        words += ", which is opposite to the prediction"
    if math.isfinite(row.get("smallest_power", math.nan)):
        words += f"; and {_share(row, 'smallest_power')} for a difference of {row['smallest']:g}"
    return f"{words}."


def _share(row: Row, name: str) -> str:
    return f"{row[name]:.0%} ({row[f'{name}_low']:.0%} to {row[f'{name}_high']:.0%})"


def _about_the_hash(study: Study, design: Design) -> Iterator[str]:
    yield (
        "This SHA-256 is of every setting, the analysis plan, the tables of trials, a lab's own code and the "
        "questionnaires. The report gives the hash of the protocol with which collection began."
    )
    if (frozen := hash_at_freeze(study)) and frozen != hash_of_design(design):
        if is_as_at_freeze(study, design):
            cause = "The protocol is unchanged, but an earlier release of munin stored it in another form."
        else:
            cause = "The protocol has changed since then."
        yield f"{cause} Collection began with the hash {frozen}."
