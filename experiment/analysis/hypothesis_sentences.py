"""The sentences that give the result of a hypothesis on one metric."""

from collections.abc import Iterator
from math import isfinite

from markupsafe import Markup, escape

from experiment.analysis import apa, wording
from experiment.analysis.estimates import Estimate, factor_effects
from experiment.analysis.findings import Findings
from experiment.analysis.inference import Result, least_p
from experiment.analysis.labels import Labels
from experiment.plugins.metric import NO_LIMITS
from protocols.hypotheses import Contrast
from protocols.units import Unit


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
    sentence = Markup("{} {} ({}).").format(wording.capitalised(subject), claim, apa.method(result, estimate))
    if least_p(result.test, result.n) >= estimate.alpha:
        sentence += " With so few people this test cannot be significant, however large the effect."
    elif result.p_uncorrected < estimate.alpha <= result.p:
        sentence += Markup(" Before the correction, <i>p</i> {}.").format(wording.p_clause(result.p_uncorrected))
    return sentence


def of_factors(estimate: Estimate, findings: Findings) -> Iterator[Markup]:
    """After an interaction, a sentence on each factor's own effect, which is what a reader asks next."""
    labels = findings.labels
    for effect in factor_effects(findings.cohort, estimate):
        assert effect.contrast and estimate.contrast
        (axis,), result = effect.contrast.axes, effect.evidence.result
        others = wording.listed(labels.factor(other.factor) for other in estimate.contrast.axes if other != axis)
        if len(axis.levels) == 2:
            claim = _pair(effect, effect.contrast, labels)
        else:
            outcome = "depended" if result.p < effect.alpha else "did not depend significantly"
            claim = Markup("{} on {}, {}").format(outcome, labels.factor(axis.factor), apa.statistics(result))
        measure, method = wording.in_sentence(labels.measure(effect.metric)), apa.method(result, effect)
        yield Markup("Averaged over {}, {} {} (exploratory {}).").format(others, measure, claim, method)


def _unit(estimate: Estimate, labels: Labels) -> Unit:
    return labels.unit(estimate.metric, estimate.evidence.result.basis)


def _untested(estimate: Estimate, labels: Labels) -> Markup:
    measure, unit = wording.capitalised(labels.measure(estimate.metric)), _unit(estimate, labels)
    filled = [levels for levels, values in estimate.values.items() if len(values)]
    if not estimate.contrast or not 0 < len(filled) <= apa.MAX_MEANS:
        return escape(f"{measure} could not be tested.")
    sides = [_side(estimate, estimate.contrast, labels, levels) for levels in filled]
    means = [estimate.values[levels].mean() for levels in filled]
    said = [f"{unit.after(mean)} {side}" for mean, side in zip(apa.numbers(means, unit), sides, strict=True)]
    return escape(f"{measure} averaged {wording.listed(said)}, and could not be tested.")


def _pair(estimate: Estimate, contrast: Contrast, labels: Labels) -> Markup:
    """The later of the two in the protocol comes first, as a treatment does before its control."""
    result, unit, margin = estimate.evidence.result, _unit(estimate, labels), estimate.hypothesis.within
    earlier, later = (
        Markup("{} ({})").format(_side(estimate, contrast, labels, levels), apa.described(values, unit))
        for levels, values in estimate.values.items()
    )
    was, is_significant = apa.was(labels.measure(estimate.metric)), result.p < estimate.alpha
    ((factor, levels),) = contrast.axes
    name = apa.taken_from(*(labels.level(factor, level) for level in reversed(levels)))
    if margin is not None:
        shown = was if is_significant else f"{was} not shown to be"
        claim = Markup("{} equivalent, within ±{}, {} and {}").format(shown, unit.quantity(margin), later, earlier)
        interval = wording.equivalence_interval(result, estimate.alpha)
        difference = apa.difference(_kind(result, name), result, unit, estimate.limits, -1, interval)
        return Markup("{}, {}, {}").format(claim, difference, apa.statistics(result))
    if is_significant:
        claim = Markup("{} {} {} than {}").format(was, "lower" if result.favours_first else "higher", later, earlier)
    else:
        claim = Markup("{} not significantly different {} and {}").format(was, later, earlier)
    difference = apa.difference(_kind(estimate.of_means, name), estimate.of_means, unit, estimate.limits, -1)
    return Markup("{}, {}, {}").format(claim, difference, apa.statistics(result, -1))


def _against_number(estimate: Estimate, contrast: Contrast, labels: Labels, than: float) -> Markup:
    result, unit, (levels,) = estimate.evidence.result, _unit(estimate, labels), estimate.values
    relation = "above" if result.favours_first else "below"
    if result.p >= estimate.alpha:
        relation = "not significantly different from"
    ends = [than + value for value in (result.difference, result.difference_low, result.difference_high)]
    return Markup("{} {} {} {}, {}, {}").format(
        _side(estimate, contrast, labels, levels),
        apa.was(labels.measure(estimate.metric)),
        relation,
        unit.quantity(than).replace("-", "−"),
        apa.with_interval(Markup(_kind(result, "<i>M</i>")), ends, unit, estimate.limits),
        apa.statistics(result),
    )


def _interaction(estimate: Estimate, contrast: Contrast, labels: Labels) -> Markup:
    result, unit = estimate.evidence.result, _unit(estimate, labels)
    factors = wording.listed(labels.factor(axis.factor) for axis in contrast.axes)
    claim = f"showed {'an' if result.p < estimate.alpha else 'no significant'} interaction of {factors}"
    if isfinite(result.df2):
        return Markup("{}, {}").format(claim, apa.statistics(result))
    if len(contrast.axes) == 2:
        claim = f"{claim}: {_simple_effects(estimate, contrast, labels)}"
        name = apa.taken_from("the first change", "the second")
    else:
        steps = (" less ".join(labels.at_level(factor, level) for level in levels) for factor, levels in contrast.axes)
        name = f"contrast ({') × ('.join(steps)})"
    difference = apa.difference(_kind(estimate.of_means, name), estimate.of_means, unit, NO_LIMITS)
    return Markup("{}, {}, {}").format(claim, difference, apa.statistics(result))


def _simple_effects(estimate: Estimate, contrast: Contrast, labels: Labels) -> str:
    """Of a 2 × 2. The first change that is named, less the second, is the contrast."""
    (outer, places), (inner, (start, end)) = contrast.axes
    unit, places = _unit(estimate, labels), places[::-1]
    changes = [estimate.values[place, end].mean() - estimate.values[place, start].mean() for place in places]
    said = [
        f"by {unit.after(change)} {apa.at_level(labels, outer, place)}"
        for change, place in zip(apa.numbers(changes, unit), places, strict=True)
    ]
    return f"from {labels.at_level(inner, start)} to {labels.level(inner, end)} the mean changed {wording.listed(said)}"


def _side(estimate: Estimate, contrast: Contrast, labels: Labels, levels: tuple[str, ...]) -> str:
    places = []
    for axis, level in zip(contrast.axes, levels, strict=True):
        is_window = axis.factor == "phase" and level in estimate.windows
        places.append(
            f"in {labels.window(estimate.windows[level])}" if is_window else apa.at_level(labels, axis.factor, level)
        )
    return " ".join(places)


def _where(estimate: Estimate, contrast: Contrast, findings: Findings) -> str:
    """What the sides have in common, unless that goes without saying."""
    labels, cells, places = findings.labels, findings.cohort.cells, []
    if contrast.phase in estimate.windows:
        places.append(f"in {labels.window(estimate.windows[contrast.phase])}")
    elif contrast.phase and cells.phase.nunique() > 1:
        places.append(apa.at_level(labels, "phase", contrast.phase))
    phases = {phase for side in contrast.sides for phase in side.names("phase")}
    is_in_a_window = all(side.window and side.window.condition for side in contrast.sides)
    if contrast.condition and cells[cells.phase.isin(phases)].condition.nunique() > 1 and not is_in_a_window:
        places.append(f"in the condition {labels.condition(contrast.condition)}")
    if contrast.group:
        places.append(apa.at_level(labels, "group", contrast.group))
    return ", ".join(places)


def _kind(result: Result, name: str) -> str:
    return f"adjusted {name}" if result.test in apa.COVARIATES else name
