"""A verdict on each hypothesis that the protocol declares, from the corrected post-hoc tests."""

from typing import NamedTuple

from experiment.analysis.cohort import Cohort
from experiment.analysis.inference import Result
from protocols.analysis import Hypothesis

AS_PREDICTED = "as predicted"
OPPOSITE = "opposite to the prediction"
NO_DIFFERENCE = "no significant difference"
UNTESTED = "could not be tested"


class Evidence(NamedTuple):
    metric: str
    finding: str
    result: Result


class Verdict(NamedTuple):
    hypothesis: Hypothesis
    verdict: str
    evidence: list[Evidence]


def verdicts(cohort: Cohort, results: list[Result]) -> list[Verdict]:
    judged = []
    for hypothesis in cohort.protocol.hypotheses:
        evidence = [_evidence(cohort, results, hypothesis, metric) for metric in hypothesis.metrics]
        judged.append(Verdict(hypothesis, _verdict({each.finding for each in evidence}), evidence))
    return judged


def _evidence(cohort: Cohort, results: list[Result], hypothesis: Hypothesis, metric: str) -> Evidence:
    pair = {hypothesis.lower, hypothesis.higher}
    for result in results:
        if (result.metric, result.family, result.group, set(result.levels)) == (
            metric,
            "conditions",
            "",
            pair,
        ):
            if not result.tested:
                return Evidence(metric, UNTESTED, result)
            if result.p >= cohort.alpha:
                return Evidence(metric, NO_DIFFERENCE, result)
            lower = result.levels[1 if result.effect_size > 0 else 0]
            return Evidence(metric, AS_PREDICTED if lower == hypothesis.lower else OPPOSITE, result)
    note = "One of the two conditions has no values."
    if metric not in cohort.measures:
        note = f"This study has no values named '{metric}'. Its measures are: {', '.join(cohort.measures)}."
    return Evidence(metric, UNTESTED, Result("", "", 0, note=note))


def _verdict(findings: set[str]) -> str:
    if findings == {UNTESTED}:
        return "not testable"
    if OPPOSITE in findings:
        return "mixed" if AS_PREDICTED in findings else "contradicted"
    if AS_PREDICTED in findings:
        return "supported" if len(findings) == 1 else "partly supported"
    return "not supported"
