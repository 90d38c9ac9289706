"""A verdict on each hypothesis, from its own contrasts, corrected over the planned ones alone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from experiment.analysis import inference
from experiment.analysis.cohort import Cohort
from experiment.analysis.comparisons import CellComparison, comparisons
from experiment.analysis.inference import Result
from experiment.analysis.main_effects import main_effect
from experiment.analysis.plan import AnalysisPlan
from protocols.analysis import Hypothesis
from protocols.soundness import compared_kind

AS_PREDICTED = "as predicted"
OPPOSITE = "opposite to the prediction"
NO_DIFFERENCE = "no significant difference"
UNTESTED = "could not be tested"

PLANNED, POST_HOC, DROPPED = "planned", "post hoc", "planned, and since dropped"
MOVING_NO_VERDICT = {"order_pair", "extra_metrics", "outlier_iqr", "max_gap_s"}


class Evidence(NamedTuple):
    metric: str
    finding: str
    result: Result


class Verdict(NamedTuple):
    hypothesis: Hypothesis
    status: str
    verdict: str
    evidence: list[Evidence]


def verdicts(cohort: Cohort, original: AnalysisPlan) -> list[Verdict]:
    """Of the cohort's hypotheses, and of those in the `original` plan that are no longer among them.

    Planned contrasts are corrected over the original plan's, so that no later change can flatter them.
    The others are corrected over all.
    """
    planned = {_claim(each) for each in original.hypotheses}
    kept = {_claim(each) for each in cohort.plan.hypotheses}
    moved = cohort.plan.changes_since(original).keys() - MOVING_NO_VERDICT
    judged = [(each, PLANNED if _claim(each) in planned and not moved else POST_HOC) for each in cohort.plan.hypotheses]
    judged += [(each, DROPPED) for each in original.hypotheses if _claim(each) not in kept]
    tests = {_key(each, metric): (each, metric) for each, _ in judged for metric in each.metrics}
    results = {key: contrast(cohort, *test) for key, test in tests.items()}
    foreseen = {_key(each, metric) for each in original.hypotheses for metric in each.metrics}
    for family in (dict(results), {key: result for key, result in results.items() if key in foreseen}):
        results |= zip(family, inference.holm(list(family.values())), strict=True)
    found = []
    for hypothesis, status in judged:
        evidence = [_evidence(hypothesis, m, results[_key(hypothesis, m)], cohort.alpha) for m in hypothesis.metrics]
        found.append(Verdict(hypothesis, status, _verdict({each.finding for each in evidence}), evidence))
    return found


def _claim(hypothesis: Hypothesis) -> tuple:
    """What it says, whatever it is called."""
    return hypothesis.lower, frozenset(_key(hypothesis, metric) for metric in hypothesis.metrics)


def _key(hypothesis: Hypothesis, metric: str) -> tuple:
    """Names a two-sided test."""
    where = hypothesis.phase, hypothesis.condition, hypothesis.group, hypothesis.factor
    return metric, frozenset((hypothesis.lower, hypothesis.higher)), where


def contrast(cohort: Cohort, hypothesis: Hypothesis, metric: str) -> Result:
    """The uncorrected test of a hypothesis on one metric: with block position in the model, where the orders allow."""
    pair = {hypothesis.lower, hypothesis.higher}
    if metric not in cohort.measures:
        return _untested(f"This study has no values named '{metric}'. Its measures are: {', '.join(cohort.measures)}.")
    if hypothesis.group and cohort.groups and hypothesis.group not in cohort.groups:
        return _untested(f"There is no group '{hypothesis.group}'.")
    options = [narrowed for each in comparisons(cohort, metric) if (narrowed := _narrowed(each, hypothesis))]
    if compared_kind(cohort.protocol, hypothesis) == "level":
        factors = hypothesis.factors_among(cohort.protocol.factors)[:1]
        phases = [each for each in options if each.factor == "condition"]
        tests = [(each, main_effect(each, name, pair)) for name in factors for each in phases]
        if not (found := [(each, test) for each, test in tests if test]):
            return _untested(f"{hypothesis.lower} or {hypothesis.higher} has no values.")
        (comparison, result), others = found[0], [each for each, _ in found[1:]]
    elif within := [each for each in options if pair <= set(each.levels)] or _across_phases(cohort, hypothesis, metric):
        comparison, *others = within
        a, b = (level for level in comparison.levels if level in pair)
        result = comparison.adjusted(a, b, comparison.by_rank) or comparison.pair(a, b)
    elif between := [each for each in options if each.factor == "condition" and pair <= set(each.group_samples)]:
        comparison, *others = between
        result = comparison.group_pair(*(group for group in cohort.groups if group in pair))
    else:
        return _untested(f"{hypothesis.lower} or {hypothesis.higher} has no values.")
    if others and (comparison.factor == "condition" or others[0].condition):
        key = "phase" if comparison.factor == "condition" else "condition"
        return _untested(f"It could be meant of more than one {key}. Give the hypothesis a `{key}`.")
    return comparison.tagged([result], "hypotheses")[0]


def _narrowed(comparison: CellComparison, hypothesis: Hypothesis) -> CellComparison | None:
    if hypothesis.phase not in (None, comparison.phase):
        return None
    if hypothesis.condition and comparison.factor == "condition":
        comparison = replace(comparison, cells={k: c for k, c in comparison.cells.items() if k == hypothesis.condition})
    elif hypothesis.condition not in (None, comparison.condition):
        return None
    return comparison.within(hypothesis.group) if hypothesis.group in comparison.cohort.groups else comparison


def _across_phases(cohort: Cohort, hypothesis: Hypothesis, metric: str) -> list[CellComparison]:
    """Of two conditions that share no phase, if each is in only one."""
    cells = {name: name for name in cohort.cells_with(metric) if name in (hypothesis.lower, hypothesis.higher)}
    comparison = _narrowed(CellComparison(cohort, metric, "condition", cells, cohort.people.index), hypothesis)
    return [comparison] if comparison and len(comparison.levels) == 2 else []


def _untested(why: str) -> Result:
    return Result("", "", 0, note=why)


def _evidence(hypothesis: Hypothesis, metric: str, result: Result, alpha: float) -> Evidence:
    if not result.tested:
        return Evidence(metric, UNTESTED, result)
    if result.p >= alpha:
        return Evidence(metric, NO_DIFFERENCE, result)
    first_is_higher = (result.effect_size if np.isfinite(result.effect_size) else result.statistic) > 0
    return Evidence(
        metric, AS_PREDICTED if result.levels[int(first_is_higher)] == hypothesis.lower else OPPOSITE, result
    )


def _verdict(findings: set[str]) -> str:
    if findings == {UNTESTED}:
        return "not testable"
    if OPPOSITE in findings:
        return "mixed" if AS_PREDICTED in findings else "contradicted"
    if AS_PREDICTED in findings:
        return "supported" if len(findings) == 1 else "partly supported"
    return "not supported"
