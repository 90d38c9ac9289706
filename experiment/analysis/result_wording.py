"""Results as the sentences of a paper, in the style of the American Psychological Association (APA).

They are HTML, since symbols are in italics. `Markup.format` escapes what is put in, so people's text stays text.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import isfinite
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from experiment.analysis import wording
from experiment.analysis.against_reference import AGAINST_REFERENCE, cell_tested
from experiment.analysis.cell_sets import in_words
from experiment.analysis.estimates import Estimate
from experiment.analysis.findings import Findings
from experiment.analysis.hypotheses import PLANNED, Verdict
from experiment.analysis.inference import Result
from experiment.analysis.intervals import half_interval
from experiment.analysis.labels import Labels
from protocols.hypotheses import Contrast
from protocols.units import Unit

MAX_MEANS, MAX_EFFECTS = 4, 7  # that one paragraph lists
COVARIATES = {"period_adjusted": "block position", "baseline_adjusted": "baseline", "group_adjusted": "group"}
TESTS = {
    "paired_t": "paired t test",
    "one_sample_t": "one-sample t test",
    "welch_t": "Welch's t test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "mann_whitney": "Mann-Whitney test",
    "friedman": "Friedman test",
    "kruskal": "Kruskal-Wallis test",
    "rm_anova": "repeated-measures ANOVA",
    "mixed_anova": "mixed ANOVA",
    "anova": "ANOVA",
    "welch_anova": "Welch's ANOVA",
    "contrast_anova": "ANOVA-type test",
    "period_anova": "ANOVA adjusted for block position",
}
CORRECTED = {"holm": "Holm", "bonferroni": "Bonferroni", "greenhouse_geisser": "Greenhouse-Geisser"}
SIMULATED = "These results are of simulated data from virtual participants, and are no finding about people."
PILOT = "These results are of pilot sessions."


class Place(NamedTuple):
    """A cell in a group, and its people's values."""

    words: str
    values: pd.Series


def of_estimate(estimate: Estimate, findings: Findings) -> Markup:
    """One sentence on one metric of a hypothesis."""
    labels, hypothesis, result = findings.labels, estimate.hypothesis, estimate.evidence.result
    if not estimate.contrast or not result.tested:
        return _untested(estimate, labels)
    if hypothesis.interaction:
        claim = _interaction(estimate, estimate.contrast, labels)
    elif hypothesis.than is not None:
        claim = _against_number(estimate, estimate.contrast, labels, hypothesis.than)
    else:
        claim = _pair(estimate, estimate.contrast, labels)
    subject = labels.measure(estimate.metric)
    if where := _where(estimate, estimate.contrast, findings):
        subject = f"{where}, {wording.in_sentence(subject)}"
    return Markup("{} {} ({}).").format(wording.capitalised(subject), claim, _method(result, estimate))


def _unit(estimate: Estimate, labels: Labels) -> Unit:
    return labels.unit(estimate.metric, estimate.evidence.result.basis)


def _untested(estimate: Estimate, labels: Labels) -> Markup:
    measure, unit = wording.capitalised(labels.measure(estimate.metric)), _unit(estimate, labels)
    filled = [levels for levels, values in estimate.values.items() if len(values)]
    if not estimate.contrast or not 0 < len(filled) <= MAX_MEANS:
        return escape(f"{measure} could not be tested.")
    sides = [_side(estimate, estimate.contrast, labels, levels) for levels in filled]
    means = [estimate.values[levels].mean() for levels in filled]
    said = [f"{unit.after(mean)} {side}" for mean, side in zip(_numbers(means, unit), sides, strict=True)]
    return escape(f"{measure} averaged {wording.listed(said)}, and could not be tested.")


def _pair(estimate: Estimate, contrast: Contrast, labels: Labels) -> Markup:
    """The later of the two in the protocol comes first, as a treatment does before its control."""
    result, unit, margin = estimate.evidence.result, _unit(estimate, labels), estimate.hypothesis.within
    earlier, later = (
        Markup("{} ({})").format(_side(estimate, contrast, labels, levels), _described(values, unit))
        for levels, values in estimate.values.items()
    )
    was, is_significant = _was(labels.measure(estimate.metric)), result.p < estimate.alpha
    ((factor, levels),) = contrast.axes
    name = _taken_from(*(labels.level(factor, level) for level in reversed(levels)))
    if margin is not None:
        shown = was if is_significant else f"{was} not shown to be"
        claim = Markup("{} equivalent, within ±{}, {} and {}").format(shown, unit.quantity(margin), later, earlier)
        interval = wording.equivalence_interval(result, estimate.alpha)
        difference = _difference(_kind(result, name), result, unit, -1, interval)
        return Markup("{}, {}, {}").format(claim, difference, _test(result))
    if is_significant:
        claim = Markup("{} {} {} than {}").format(was, "lower" if result.favours_first else "higher", later, earlier)
    else:
        claim = Markup("{} not significantly different {} and {}").format(was, later, earlier)
    difference = _difference(_kind(estimate.of_means, name), estimate.of_means, unit, -1)
    return Markup("{}, {}, {}").format(claim, difference, _test(result, -1))


def _taken_from(first: str, second: str) -> str:
    return f"difference ({first} minus {second})"


def _against_number(estimate: Estimate, contrast: Contrast, labels: Labels, than: float) -> Markup:
    result, unit, (levels,) = estimate.evidence.result, _unit(estimate, labels), estimate.values
    relation = "above" if result.favours_first else "below"
    if result.p >= estimate.alpha:
        relation = "not significantly different from"
    ends = [than + value for value in (result.difference, result.difference_low, result.difference_high)]
    return Markup("{} {} {} {}, {}, {}").format(
        _side(estimate, contrast, labels, levels),
        _was(labels.measure(estimate.metric)),
        relation,
        unit.quantity(than).replace("-", "−"),
        _with_interval(Markup(_kind(result, "<i>M</i>")), ends, unit),
        _test(result),
    )


def _interaction(estimate: Estimate, contrast: Contrast, labels: Labels) -> Markup:
    result, unit = estimate.evidence.result, _unit(estimate, labels)
    factors = wording.listed(labels.factor(axis.factor) for axis in contrast.axes)
    claim = f"showed {'an' if result.p < estimate.alpha else 'no significant'} interaction of {factors}"
    if isfinite(result.df2):
        return Markup("{}, {}").format(claim, _test(result))
    if len(contrast.axes) == 2:
        claim = f"{claim}: {_simple_effects(estimate, contrast, labels)}"
        name = _taken_from("the first change", "the second")
    else:
        steps = (" less ".join(labels.at_level(factor, level) for level in levels) for factor, levels in contrast.axes)
        name = f"contrast ({') × ('.join(steps)})"
    difference = _difference(_kind(estimate.of_means, name), estimate.of_means, unit)
    return Markup("{}, {}, {}").format(claim, difference, _test(result))


def _simple_effects(estimate: Estimate, contrast: Contrast, labels: Labels) -> str:
    """Of a 2 × 2. The first change that is named, less the second, is the contrast."""
    (outer, places), (inner, (start, end)) = contrast.axes
    unit, places = _unit(estimate, labels), places[::-1]
    changes = [estimate.values[place, end].mean() - estimate.values[place, start].mean() for place in places]
    said = [
        f"by {unit.after(change)} {_at(labels, outer, place)}"
        for change, place in zip(_numbers(changes, unit), places, strict=True)
    ]
    return f"from {labels.at_level(inner, start)} to {labels.level(inner, end)} the mean changed {wording.listed(said)}"


def _side(estimate: Estimate, contrast: Contrast, labels: Labels, levels: tuple[str, ...]) -> str:
    places = []
    for axis, level in zip(contrast.axes, levels, strict=True):
        is_window = axis.factor == "phase" and level in estimate.windows
        places.append(f"in {labels.window(estimate.windows[level])}" if is_window else _at(labels, axis.factor, level))
    return " ".join(places)


def _at(labels: Labels, factor: str, level: str) -> str:
    preposition = {"condition": "in", "phase": "in", "group": "in the group"}.get(factor, "with")
    return f"{preposition} {labels.at_level(factor, level)}"


def _where(estimate: Estimate, contrast: Contrast, findings: Findings) -> str:
    """What the sides have in common, unless that goes without saying."""
    labels, cells, places = findings.labels, findings.cohort.cells, []
    if contrast.phase in estimate.windows:
        places.append(f"in {labels.window(estimate.windows[contrast.phase])}")
    elif contrast.phase and cells.phase.nunique() > 1:
        places.append(_at(labels, "phase", contrast.phase))
    phases = {phase for side in contrast.sides for phase in side.names("phase")}
    is_in_a_window = all(side.window and side.window.condition for side in contrast.sides)
    if contrast.condition and cells[cells.phase.isin(phases)].condition.nunique() > 1 and not is_in_a_window:
        places.append(f"in the condition {labels.condition(contrast.condition)}")
    if contrast.group:
        places.append(_at(labels, "group", contrast.group))
    return ", ".join(places)


def _was(label: str) -> str:
    is_plural = label.endswith("s") and not label.endswith(("ss", "as", "is", "us", "/s"))
    return "were" if is_plural else "was"


def _kind(result: Result, name: str) -> str:
    return f"adjusted {name}" if result.test in COVARIATES else name


def _numbers(values: Sequence[float], unit: Unit) -> list[str]:
    scaled = [value * unit.scale for value in values]
    return [wording.number(value, wording.digits_for(*scaled)) for value in scaled]


def _described(values: np.ndarray, unit: Unit) -> Markup:
    mean, sd = _numbers([values.mean(), values.std(ddof=1)], unit)
    return Markup("<i>M</i> = {}, <i>SD</i> = {}").format(unit.after(mean), sd)


def _difference(
    name: str, result: Result, unit: Unit, sign: int = 1, interval: wording.Confidence | None = None
) -> Markup:
    low, high, level = interval or wording.Confidence(result.difference_low, result.difference_high)
    return _with_interval(name, [sign * result.difference, *sorted([sign * low, sign * high])], unit, level)


def _with_interval(name: str, ends: Sequence[float], unit: Unit, level: float = 0.95) -> Markup:
    """`ends` are an estimate and the ends of its interval, which may be NaN."""
    middle, low, high = _numbers(ends, unit)
    said = Markup("{} = {}").format(name, unit.after(middle))
    return said + f", {100 * level:g}% CI [{low}, {high}]" if isfinite(ends[1]) else said


def _test(result: Result, sign: int = 1) -> Markup:
    """The statistic, p, any effect size, and n. `sign` turns the difference round."""
    symbol = wording.symbol(result)
    statistic = sign * result.statistic if symbol == "t" else result.statistic
    parts = [
        Markup("<i>{}</i>{} = {}").format(symbol, wording.freedom(result), wording.number(statistic)),
        Markup("<i>p</i> {}").format(wording.p_clause(result.p)),
    ]
    if result.effect_size_name and not isfinite(result.margin):
        name = wording.EFFECT_SIZES[result.effect_size_name]
        size = Markup("<i>{}</i> = {}").format(name, wording.number(sign * result.effect_size))
        low, high = result.interval() if symbol in ("F", "H", "χ²") else (np.nan, np.nan)  # these have no difference
        parts.append(size + f", 95% CI [{wording.number(low)}, {wording.number(high)}]" if isfinite(low) else size)
    return Markup(", ").join([*parts, Markup("<i>n</i> = {}").format(result.n)])


def _method(result: Result, estimate: Estimate | None = None) -> str:
    model = result.test.removesuffix("_ranks")
    name = TESTS.get(model, "test")
    if model in COVARIATES:
        name = "ANOVA-type test" if isfinite(result.df2) else "t test"
    if isfinite(result.margin):
        name = "two one-sided t tests"
    elif wording.symbol(result) in ("t", "W", "U"):
        name = f"two-sided {name}"
    if result.of_logs:
        name += " of logarithms"
    if model in COVARIATES:
        name += f"{' of ranks' if result.by_rank else ''} adjusted for {_covariates(model, estimate)}"
    return f"{name}, {CORRECTED[result.correction]}-corrected" if result.correction else name


def _covariates(model: str, estimate: Estimate | None) -> str:
    """A model is named after one covariate. A baseline between people is never given up."""
    contrast = estimate.contrast if estimate else None
    if model == "period_adjusted" and contrast and contrast.baseline and contrast.between:
        return "block position and baseline"
    return COVARIATES[model]


def of_measure(measure: str, findings: Findings) -> list[Markup]:
    """For a study without hypotheses: its means, and the tests of whether anything in the design matters."""
    if not findings.cohort.means[measure].notna().any(axis=None):
        return [_nobody(measure, findings)]
    overall = _overall_tests(measure, findings)
    sentences = [_means(measure, places, unit, findings.labels) for unit, places in _by_unit(measure, findings).items()]
    sentences += _flagged(measure, findings)
    for result in overall[:MAX_EFFECTS]:
        of_result = _against_reference if result.family == AGAINST_REFERENCE else _effect
        sentences.append(of_result(result, findings))
    if overall[MAX_EFFECTS:]:
        sentences.append(escape(f"statistics.csv has {wording.counted(len(overall) - MAX_EFFECTS, 'more test')}."))
    return sentences


def _means(measure: str, places: list[Place], unit: Unit, labels: Labels) -> Markup:
    name = wording.capitalised(labels.measure(measure))
    if len(places) > MAX_MEANS:
        lowest, *_, highest = sorted(places, key=lambda place: place.values.mean())
        return Markup("{} {} lowest {} ({}) and highest {} ({}).").format(
            name, _was(name), lowest.words, _mean(lowest.values, unit), highest.words, _mean(highest.values, unit)
        )
    said = [Markup("{}, {}").format(place, _mean(values, unit)) for place, values in places]
    return Markup("{}: {}.").format(name, Markup("; ").join(said))


def _by_unit(measure: str, findings: Findings) -> dict[Unit, list[Place]]:
    cohort, labels, found = findings.cohort, findings.labels, dict[Unit, list[Place]]()
    for cell in cohort.cells_with(measure):
        for group, people in (cohort.groups or {"": cohort.people.index}).items():
            values = cohort.means[measure][cell].loc[people].dropna()
            if len(values):
                unit = labels.unit(measure, cohort.bases(measure).get((group, cell)))
                found.setdefault(unit, []).append(Place(_in_cell(labels, cell, group), values))
    return found


def _in_cell(labels: Labels, cell: str, group: str) -> str:
    return f"in {labels.cell(cell)}" + (f" {_at(labels, 'group', group)}" if group else "")


def _nobody(measure: str, findings: Findings) -> Markup:
    words = f"Nobody has a value of {wording.in_sentence(findings.labels.measure(measure))}."
    if any(_flagged(measure, findings)):
        words += " Every fit was flagged. The table of each person's fit says why."
    return escape(words)


def _flagged(measure: str, findings: Findings) -> Iterator[Markup]:
    flagged = findings.cohort.flagged
    if measure in flagged and (count := int(flagged[measure].sum())):
        yield escape(f"That is without {wording.counted(count, 'flagged fit')}.")


def _mean(values: pd.Series, unit: Unit) -> Markup:
    mean, half = values.mean(), half_interval(values)
    said = _with_interval(Markup("<i>M</i>"), [mean, mean - half, mean + half], unit)
    return Markup("{}, <i>n</i> = {}").format(said, len(values))


def _overall_tests(measure: str, findings: Findings) -> list[Result]:
    """With block position in the model where there is such a test, and then the task's own."""
    found: dict[tuple, Result] = {}
    for result in findings.results:
        is_overall = result.family in ("factors", "omnibus", "period") and result.metric == measure
        is_incidental = result.effect in ("position", "carry_over") or "path" in result.effect.split(":")
        if is_overall and result.tested and not result.group and not is_incidental:
            found[result.phase, result.condition, result.effect, result.basis] = result
    of_task = [result for result in findings.task_tests if result.metric == measure and result.tested]
    return sorted(found.values(), key=lambda result: result.effect.count(":")) + of_task


def _effect(result: Result, findings: Findings) -> Markup:
    labels, effect = findings.labels, wording.effect(result, findings.labels)
    said = [_test(result)]
    if isfinite(result.difference):
        name = _taken_from(*map(labels.cell, result.levels)) if len(result.levels) == 2 else "difference"
        said.insert(0, _difference(name, result, labels.unit(result.metric, result.basis)))
    if result.basis and any(result.basis):
        effect += f" on the values {in_words(result.basis)}"
    outcome = "significant" if result.p < findings.cohort.alpha else "not significant"
    return Markup("The effect of {} was {}, {} ({}).").format(effect, outcome, Markup(", ").join(said), _method(result))


def _against_reference(result: Result, findings: Findings) -> Markup:
    labels, reference = findings.labels, result.mean_b
    unit = labels.unit(result.metric, result.basis)
    ends = [reference + value for value in (result.difference, result.difference_low, result.difference_high)]
    relation = "above" if result.favours_first else "below"
    return Markup("{} {} was {} the reference of {}, {}, {} ({}).").format(
        wording.capitalised(labels.measure(result.metric)),
        _in_cell(labels, cell_tested(result), result.group),
        relation if result.p < findings.cohort.alpha else "not significantly different from",
        unit.quantity(reference).replace("-", "−"),
        _with_interval("geometric mean" if result.of_logs else Markup("<i>M</i>"), ends, unit),
        _test(result),
        _method(result),
    )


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
        return ["No hypothesis was stated, so any test is exploratory."]
    tested = [estimate for found in findings.estimates for estimate in found if estimate.evidence.result.tested]
    results, notes = [estimate.evidence.result for estimate in tested], []
    if any(result.correction == "holm" for result in results):
        notes.append("Confidence intervals (CI) are not corrected for multiple tests.")
    if any(result.by_rank for result in results):
        notes.append("Where ranks were tested, the difference and its interval are of the values themselves.")
    if any(estimate.evidence.result.p >= estimate.alpha and not estimate.hypothesis.same for estimate in tested):
        notes.append("A result that is not significant does not show that there is no effect.")
    return notes
