"""Each hypothesis in words: what it claims, and how it will be tested."""

from collections.abc import Mapping
from typing import NamedTuple

from experiment.analysis.hypotheses import family_size
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.wording import listed
from experiment.engine.hypothesis_checks import PlannedContrast, planned_contrasts
from protocols.analysis import Hypothesis
from protocols.hypotheses import Contrast, Windows
from protocols.schema import Protocol
from questionnaires.schema import Questionnaire

EQUIVALENCE = "two one-sided t-tests against a margin of ±{} (Schuirmann 1987)"


class PlannedTest(NamedTuple):
    """Of one hypothesis on one metric. The last three are whole sentences."""

    hypothesis: Hypothesis
    metric: str
    claim: str
    test: str
    correction: str


def planned_tests(protocol: Protocol, questionnaires: Mapping[str, Questionnaire]) -> list[PlannedTest]:
    """From the protocol alone. Raises ProtocolError if one could not be made."""
    ranked = {metric.name for metric in protocol.metrics() if metric.test == "ranks"}
    alpha, count = protocol.analysis.alpha, family_size(AnalysisPlan.of(protocol))
    correction = f"It is the only planned contrast, so its p is held against α = {alpha:g} uncorrected."
    if count > 1:
        correction = f"Its p is corrected by Holm's method over the {count} planned contrasts, at α = {alpha:g}."
    tests = []
    for planned in planned_contrasts(protocol, questionnaires):
        hypothesis, metric = planned.hypothesis, planned.metric
        said = claim(hypothesis, protocol.analysis.windows, metric)
        tests.append(PlannedTest(hypothesis, metric, said, _test(protocol, planned, metric in ranked), correction))
    return tests


def claim(hypothesis: Hypothesis, windows: Windows, measure: str = "the measure") -> str:
    """A sentence that begins with `measure`."""

    def named(name: str) -> str:
        return f"{name} ({windows[name]})" if name in windows else name

    def compared(name: str) -> str:
        return f"{hypothesis.factor} {name}" if hypothesis.factor else named(name)

    names = [compared(name) for name in hypothesis.compared]
    if hypothesis.interaction:
        words = f"{measure} shows an interaction of {listed(hypothesis.interaction)}"
    elif hypothesis.same:
        words = f"{measure} differs by less than {hypothesis.within:g} between {listed(names)}"
    elif hypothesis.than is None:
        words = f"{measure} is lower in {names[0]} than in {names[1]}"
    else:
        words = f"{measure} is {'above' if hypothesis.higher else 'below'} {hypothesis.than:g} in {names[0]}"
    places = {"in the condition": hypothesis.condition, "in": hypothesis.phase, "in the group": hypothesis.group}
    words += "".join(f", {where} {named(name)}" for where, name in places.items() if name)
    return f"{words}, with {named(hypothesis.baseline)} as baseline." if hypothesis.baseline else f"{words}."


def _test(protocol: Protocol, planned: PlannedContrast, by_rank: bool) -> str:
    hypothesis, _, contrast = planned
    is_one_contrast = all(len(axis.levels) <= 2 for axis in contrast.axes)
    by_rank = (
        by_rank and is_one_contrast and len(contrast.arms) <= 2 and not hypothesis.same and hypothesis.than is None
    )
    sentences = [f"Each person's score is {_score(contrast)}."]
    covariates = _covariates(protocol, hypothesis, contrast)
    if covariates:
        means = "a mean for each of the groups compared" if contrast.between else "an intercept"
        sentences.append(
            f"The {'ranks of the ' if by_rank else ''}scores are regressed on {listed([means, *covariates])}."
        )
    if hypothesis.same:
        test = EQUIVALENCE.format(f"{hypothesis.within:g}")
    elif not is_one_contrast:
        test = "the ANOVA-type F (Brunner, Dette and Munk 1997), which within people is Greenhouse and Geisser's"
    elif by_rank and not covariates:
        test = "the Mann-Whitney test, two-sided" if contrast.between else "Wilcoxon's signed-rank test, two-sided"
    elif contrast.between:
        test = "Welch's t-test, two-sided"
    else:
        test = (
            f"a two-sided t-test of the {'intercept' if covariates else 'mean score'} against {hypothesis.than or 0:g}"
        )
    sentences.append(f"It is judged by {test}.")
    if _is_counterbalanced(protocol, contrast):
        sentences.append("Block position is left out if it would leave fewer than two degrees of freedom.")
    if hypothesis.baseline and not contrast.between:
        sentences.append("The baseline is not in the model, since it cannot change a mean over the same people.")
    return " ".join(sentences)


def _score(contrast: Contrast) -> str:
    within = contrast.within
    if not within:
        return "their mean"
    if len(within[0].levels) == 1:
        return f"their mean in {within[0].levels[0]}"
    if len(within) == 1 and len(within[0].levels) == 2:
        return f"their mean in {within[0].levels[0]} less that in {within[0].levels[1]}"
    return f"the {' × '.join(axis.factor for axis in within)} contrast of their means"


def _covariates(protocol: Protocol, hypothesis: Hypothesis, contrast: Contrast) -> list[str]:
    covariates = []
    if _is_counterbalanced(protocol, contrast):
        covariates.append("the same contrast of block-position indicators")
    if any(len(arm.groups) > 1 for arm in contrast.arms):
        covariates.append("the person's group")
    if hypothesis.baseline and contrast.between:
        covariates.append(f"their value in {hypothesis.baseline}")
    return covariates


def _is_counterbalanced(protocol: Protocol, contrast: Contrast) -> bool:
    """Whether people will do any side in different block positions. A mean over all of a phase's blocks has none."""
    for side in contrast.sides:
        group = side.cells[0].group
        for phase, names in protocol.phases_of(group):
            taken = side.at("group", group).at("phase", phase.name).names("condition")
            if phase.order == "balanced" and not phase.is_one_block and 0 < len(taken) < len(names):
                return True
    return False
