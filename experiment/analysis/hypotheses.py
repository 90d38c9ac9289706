"""A verdict on each hypothesis, from its own contrasts, corrected over the planned ones alone."""

from dataclasses import replace
from typing import NamedTuple

from experiment.analysis import inference
from experiment.analysis.cohort import Cohort
from experiment.analysis.contrasts import PersonMeans
from experiment.analysis.inference import Result
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.wording import subjects
from experiment.engine.fair_tests import basis_in, resolve_fairly, shared_trials
from experiment.engine.hypothesis_checks import caution
from protocols.analysis import Analysis, Hypothesis
from protocols.hypotheses import Contrast, Untestable, Windows
from protocols.results import SETS_NEEDED

AS_PREDICTED = "as predicted"
OPPOSITE = "opposite to the prediction"
NO_DIFFERENCE = "no significant difference"
NOT_EQUIVALENT = "not shown to be the same"
UNTESTED = "could not be tested"

PLANNED, POST_HOC, DROPPED = "planned", "post hoc", "planned, and since dropped"
DROPPED_AND_MOVED = f"{DROPPED}; measured with post hoc settings"
# A claim has its own windows and alpha.
MOVING_NO_VERDICT = {"order_pair", "extra_metrics", "outlier_iqr", "max_gap_s", "windows", "alpha"}


class Evidence(NamedTuple):
    metric: str
    finding: str
    result: Result


class Verdict(NamedTuple):
    hypothesis: Hypothesis
    status: str
    verdict: str
    evidence: list[Evidence]
    settings: Analysis  # of the plan that it is from


class _Stated(NamedTuple):
    """A hypothesis, with the settings of the plan that it is from."""

    hypothesis: Hypothesis
    settings: Analysis

    def key(self, metric: str) -> tuple:
        """Names its test, which is the same for either direction."""
        hypothesis = self.hypothesis
        named = [*hypothesis.compared, hypothesis.phase, hypothesis.baseline]
        return (
            metric,
            frozenset(hypothesis.compared or hypothesis.interaction or ()),
            hypothesis.model_dump_json(exclude={"name", "text", "metrics", "lower", "higher", "same", "interaction"}),
            frozenset((name, window) for name, window in self.settings.windows.items() if name in named),
        )

    @property
    def keys(self) -> frozenset[tuple]:
        return frozenset(map(self.key, self.hypothesis.metrics))

    @property
    def claim(self) -> tuple:
        """What it says, whatever it is called."""
        return self.hypothesis.lower, self.settings.alpha, self.keys


def verdicts(cohort: Cohort, original: AnalysisPlan) -> list[Verdict]:
    """Of the cohort's hypotheses, and of those in the `original` plan that are no longer among them.

    Planned contrasts are corrected over the original plan's, so that no later change can flatter them.
    The others are corrected over all.
    """
    judged = _with_status(cohort.plan, original)
    results = {
        stated.key(metric): contrast(cohort, stated.hypothesis, metric, stated.settings.windows)
        for stated, _ in judged
        for metric in stated.hypothesis.metrics
    }
    foreseen = {key for stated in _stated(original) for key in stated.keys}
    for family in (dict(results), {key: result for key, result in results.items() if key in foreseen}):
        results |= zip(family, inference.holm(list(family.values())), strict=True)
    found = []
    for stated, status in judged:
        hypothesis, evidence = stated.hypothesis, []
        for metric in hypothesis.metrics:
            result = results[stated.key(metric)]
            evidence.append(Evidence(metric, _finding(hypothesis, result, stated.settings.alpha), result))
        verdict = _verdict({item.finding for item in evidence})
        found.append(Verdict(hypothesis, status, verdict, evidence, stated.settings))
    return found


def family_size(plan: AnalysisPlan) -> int:
    """The number of tests that Holm's correction is over."""
    return len({key for stated in _stated(plan) for key in stated.keys})


def _stated(plan: AnalysisPlan) -> list[_Stated]:
    return [_Stated(hypothesis, plan.settings) for hypothesis in plan.hypotheses]


def _with_status(plan: AnalysisPlan, original: AnalysisPlan) -> list[tuple[_Stated, str]]:
    now, before = _stated(plan), _stated(original)
    moved = plan.changes_since(original).keys() - MOVING_NO_VERDICT
    planned = set() if moved else {stated.claim for stated in before}
    kept = {stated.claim for stated in now}
    judged = [(stated, PLANNED if stated.claim in planned else POST_HOC) for stated in now]
    dropped = DROPPED_AND_MOVED if moved else DROPPED
    return judged + [(stated, dropped) for stated in before if stated.claim not in kept]


def contrast(cohort: Cohort, hypothesis: Hypothesis, metric: str, windows: Windows | None = None) -> Result:
    """The uncorrected test of a hypothesis on one metric. By default the windows are those of the cohort's plan."""
    blank = Result("", "", 0, metric=metric, family="hypotheses")
    if not any(metric in cell.metrics for cell in cohort.design_cells):
        if metric in cohort.records:
            return replace(blank, note=f"Nobody has a value of '{metric}'.")
        measures = ", ".join(cohort.measures)
        return replace(blank, note=f"This study has no values named '{metric}'. Its measures are: {measures}.")
    windows = cohort.analysis.windows if windows is None else windows
    try:
        resolved = resolve_fairly(cohort.protocol, windows, hypothesis, metric, cohort.design_cells)
        result = PersonMeans(cohort, metric).test(resolved, hypothesis.than, hypothesis.within)
    except Untestable as reason:
        return replace(blank, note=f"The hypothesis {reason}.")
    if not result.tested and metric in cohort.flagged and cohort.flagged[metric].any():
        (result,) = inference.noting([result], "Flagged fits count as missing.")
    if advice := caution(cohort.protocol, resolved, metric):
        (result,) = inference.noting([result], f"{advice}.")
    if shared := shared_trials(cohort.protocol, resolved):
        (result,) = inference.noting([result], f"The test has {shared}, which makes a difference look smaller.")
    if metric == SETS_NEEDED and result.tested:
        result = _with_unmet_criteria(cohort, hypothesis, resolved, result)
    result = replace(result, basis=basis_in(cohort.protocol, resolved.sides[0].cells[0], metric))
    where = {"phase": resolved.phase, "condition": resolved.condition, "group": resolved.group}
    return replace(result, metric=metric, family="hypotheses", **where)  # type: ignore[arg-type]


def _with_unmet_criteria(cohort: Cohort, hypothesis: Hypothesis, resolved: Contrast, result: Result) -> Result:
    """Somebody who never met the criterion needed more sets than they did, by an unknown number."""
    places = {(cell.group, cell.phase) for side in resolved.sides for cell in side.cells}
    rows = cohort.exported["criteria"].fillna({"group": ""})
    never = {row.subject for row in rows[rows.met.eq(False)].itertuples() if (row.group, row.phase) in places}
    if not never:
        return result
    note = f"The criterion was never met by {subjects(never)}. The sets that they did are fewer than they needed"
    if hypothesis.same or (hypothesis.than is not None and not result.favours_first):
        return Result(result.test, result.effect, result.n, note=f"{note}, so the true mean may be any amount higher.")
    return inference.noting([result], f"{note}.")[0]


def _finding(hypothesis: Hypothesis, result: Result, alpha: float) -> str:
    if not result.tested:
        return UNTESTED
    if result.p >= alpha:
        return NOT_EQUIVALENT if hypothesis.same else NO_DIFFERENCE
    return OPPOSITE if leans_against(hypothesis, result) else AS_PREDICTED


def leans_against(hypothesis: Hypothesis, result: Result) -> bool:
    """Whether the data lie the other way round than it says, significantly or not."""
    if hypothesis.same or hypothesis.interaction:
        return False
    return result.favours_first != (result.levels[0] == hypothesis.higher)


def _verdict(findings: set[str]) -> str:
    if findings == {UNTESTED}:
        return "not testable"
    if OPPOSITE in findings:
        return "mixed" if AS_PREDICTED in findings else "contradicted"
    if AS_PREDICTED in findings:
        return "supported" if len(findings) == 1 else "partly supported"
    return "not supported"
