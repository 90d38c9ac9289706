"""What the first screen says and draws: the values behind each verdict, or else the main measures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from experiment.analysis.cohort import Cohort
from experiment.analysis.contrasts import PersonMeans, SideValues
from experiment.analysis.hypotheses import Evidence, Verdict
from experiment.analysis.inference import Result
from experiment.engine.fair_tests import refuse_unfair, resolve_fairly
from experiment.plugins.metric import Limits
from protocols.analysis import Hypothesis
from protocols.hypotheses import BUILT_IN, Axis, Contrast, Side, Untestable, Windows, arrange


class Estimate(NamedTuple):
    """Of one hypothesis on one metric."""

    hypothesis: Hypothesis
    windows: Windows
    alpha: float
    evidence: Evidence
    of_means: Result  # its difference has an interval, also where the verdict is from ranks
    contrast: Contrast | None  # None if the study has nothing that it could be about
    values: SideValues
    limits: Limits  # of the metric

    @property
    def metric(self) -> str:
        return self.evidence.metric


def estimates(cohort: Cohort, verdict: Verdict) -> list[Estimate]:
    return [_estimate(cohort, verdict, evidence) for evidence in verdict.evidence]


def _estimate(cohort: Cohort, verdict: Verdict, evidence: Evidence) -> Estimate:
    hypothesis, settings, result = verdict.hypothesis, verdict.settings, evidence.result
    unresolved = Estimate(
        hypothesis, settings.windows, settings.alpha, evidence, result, None, {}, cohort.limits(evidence.metric)
    )
    try:
        contrast = resolve_fairly(cohort.protocol, settings.windows, hypothesis, evidence.metric, cohort.design_cells)
        return _with_values(cohort, unresolved, contrast)
    except Untestable:  # the result's note says why
        return unresolved


def _with_values(cohort: Cohort, estimate: Estimate, contrast: Contrast) -> Estimate:
    """Raises Untestable."""
    means, result = PersonMeans(cohort, estimate.metric), estimate.evidence.result
    values = means.by_side(contrast, estimate.hypothesis.than)
    if result.by_rank and result.tested:
        counted = means.test_of_means(contrast)
        result = counted if counted.tested else replace(result, test="")
    return estimate._replace(of_means=result, contrast=contrast, values=values)


def factor_effects(cohort: Cohort, estimate: Estimate) -> Iterator[Estimate]:
    """Of an interaction of the protocol's factors, each one's own effect in the same cells. They are uncorrected."""
    interaction = estimate.contrast
    if not interaction or not estimate.hypothesis.interaction or not estimate.evidence.result.tested:
        return
    if any(axis.factor in BUILT_IN for axis in interaction.axes):
        return
    for axis in interaction.axes:
        try:
            contrast = _along(axis, interaction)
            refuse_unfair(cohort.protocol, estimate.hypothesis, estimate.metric, contrast)
            result = replace(PersonMeans(cohort, estimate.metric).test(contrast), basis=estimate.evidence.result.basis)
        except Untestable:
            continue
        if result.tested:
            yield _with_values(cohort, estimate._replace(evidence=estimate.evidence._replace(result=result)), contrast)


def _along(axis: Axis, interaction: Contrast) -> Contrast:
    """Averaged over the other axes. Raises Untestable."""
    whole = Side([cell for side in interaction.sides for cell in side.cells], interaction.sides[0].window)
    alone = arrange([axis], whole.divided([axis]))
    return replace(interaction, axes=alone.axes, between=alone.between, arms=alone.arms)


def main_measures(cohort: Cohort) -> list[str]:
    """For each condition, the first that it has of those that the reports name, or else of all that are reported."""
    named = [name for name in cohort.report.main_measures if name in cohort.reported]
    preferred = [name for name in named if _is_comparable(cohort, name)] + named + cohort.measures
    by_condition: dict[tuple[str, str], set[str]] = {}  # and by group, which may have another procedure
    for cell in cohort.design_cells:
        by_condition.setdefault((cell.group, cell.condition), set()).update(cell.metrics)
    chosen = {next((name for name in preferred if name in measured), "") for measured in by_condition.values()}
    return [name for name in dict.fromkeys(preferred) if name in chosen]


def _is_comparable(cohort: Cohort, measure: str) -> bool:
    """It is not where the design itself makes it differ, and its procedure advises another."""
    return not any(basis.instead for basis in cohort.bases(measure).values())
