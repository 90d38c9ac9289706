"""What the first screen says and draws: the values behind each verdict, or else the main measures."""

from dataclasses import replace
from typing import NamedTuple

from experiment.analysis.cohort import Cohort
from experiment.analysis.contrasts import PersonMeans, SideValues
from experiment.analysis.hypotheses import Evidence, Verdict
from experiment.analysis.inference import Result
from experiment.engine.fair_tests import resolve_fairly
from protocols.analysis import Hypothesis
from protocols.hypotheses import Contrast, Untestable, Windows


class Estimate(NamedTuple):
    """Of one hypothesis on one metric."""

    hypothesis: Hypothesis
    windows: Windows
    alpha: float
    evidence: Evidence
    of_means: Result  # its difference has an interval, also where the verdict is from ranks
    contrast: Contrast | None  # None if the study has nothing that it could be about
    values: SideValues

    @property
    def metric(self) -> str:
        return self.evidence.metric


def estimates(cohort: Cohort, verdict: Verdict) -> list[Estimate]:
    return [_estimate(cohort, verdict, evidence) for evidence in verdict.evidence]


def _estimate(cohort: Cohort, verdict: Verdict, evidence: Evidence) -> Estimate:
    hypothesis, settings, result = verdict.hypothesis, verdict.settings, evidence.result
    unresolved = Estimate(hypothesis, settings.windows, settings.alpha, evidence, result, None, {})
    means = PersonMeans(cohort, evidence.metric)
    try:
        contrast = resolve_fairly(cohort.protocol, settings.windows, hypothesis, evidence.metric, cohort.design_cells)
        values = means.by_side(contrast, hypothesis.than)
    except Untestable:  # the result's note says why
        return unresolved
    if result.by_rank and result.tested:
        counted = means.test_of_means(contrast)
        result = counted if counted.tested else replace(result, test="")
    return unresolved._replace(of_means=result, contrast=contrast, values=values)


def main_measures(cohort: Cohort) -> list[str]:
    """For each condition, the first that it has of those that the reports name, or else of all that are reported."""
    preferred = [name for name in cohort.report.main_measures if name in cohort.reported] + cohort.measures
    by_condition: dict[tuple[str, str], set[str]] = {}  # and by group, which may have another procedure
    for cell in cohort.design_cells:
        by_condition.setdefault((cell.group, cell.condition), set()).update(cell.metrics)
    chosen = {next((name for name in preferred if name in measured), "") for measured in by_condition.values()}
    return [name for name in dict.fromkeys(preferred) if name in chosen]
