"""The paragraphs of the methods that say what was tested, and how."""

from collections.abc import Iterator

from experiment.analysis.contrasts import IDLE_BASELINE
from experiment.analysis.findings import FLAGGED, Findings
from experiment.analysis.hypotheses import POST_HOC, Verdict
from experiment.analysis.hypothesis_wording import EQUIVALENCE
from experiment.analysis.inference import RANK_TESTS, Result
from experiment.analysis.outliers import rule
from experiment.analysis.wording import counted, in_sentence, listed

TEST_METHODS = {
    "rm_anova": "repeated-measures analysis of variance (ANOVA) with the Greenhouse-Geisser correction",
    "mixed_anova": "mixed ANOVA with Type III sums of squares and the Greenhouse-Geisser correction",
    "anova": "ANOVA between people with Type III sums of squares",
    "welch_anova": "Welch's ANOVA between groups",
    "contrast_anova": "ANOVA-type tests of contrasts (Brunner, Dette and Munk 1997)",
    "paired_t": "paired t-tests",
    "one_sample_t": "one-sample t-tests",
    "welch_t": "Welch's t-tests between different people",
    "friedman": "Friedman's test",
    "kruskal": "the Kruskal-Wallis test",
    "wilcoxon": "Wilcoxon signed-rank tests",
    "mann_whitney": "Mann-Whitney tests",
}
MODEL_METHODS = {
    "period_adjusted": "To take out practice and fatigue, each person's contrast of their block means was regressed on "
    "an intercept and the same contrast of block-position indicators, and the intercept was tested.",
    "group_adjusted": "Contrasts within people were also tested with the group in the model, each counting equally.",
    "baseline_adjusted": "With a baseline as covariate, the groups shared its slope and each kept its own variance.",
}


def statistics_methods(findings: Findings) -> list[str]:
    return [_tests(findings), _hypotheses(findings), _screening(findings)]


def _tests(findings: Findings) -> str:
    cohort = findings.cohort
    results = [result for result in (*findings.results, *findings.task_tests, *findings.judged) if result.tested]
    made = {result.test for result in results}
    if not (used := [words for test, words in TEST_METHODS.items() if test in made]):
        return "No statistical test could be made."
    tested = {result.metric for result in results}
    ranked = [name for name in cohort.measures if cohort.by_rank(name) and name in tested]
    by = "person, phase, condition and path" if any(cohort.cells.phase) else "person, condition and path"
    sentences = [f"Trials were averaged by {by}, then over paths."]
    if cohort.analysis.windows:
        sentences.append("In a window, a person's value is the plain mean of its trials.")
    sentences.append(f"The tests, two-sided at α = {cohort.alpha:g}, were: {'; '.join(used)}.")
    if ranked:
        sentences.append(
            f"The rank tests are of {listed(in_sentence(findings.labels.measure(name)) for name in ranked)}."
        )
    sentences += _models(made)
    if any(result.effect == "carry_over" for result in results):
        sentences.append("Carry-over was tested by adding the previous condition.")
    if any(result.correction == "bonferroni" for result in results):
        sentences.append("Pairwise p values are Bonferroni-corrected within each measure.")
    sentences.append("A person with a missing value is left out of the tests that need it.")
    return " ".join([*sentences, _intervals(made)])


def _intervals(made: set[str]) -> str:
    sources = []
    if made - RANK_TESTS:
        sources.append("from the noncentral t and F distributions")
    if made & RANK_TESTS:
        sources.append("for rank tests from a percentile bootstrap")
    return f"The intervals of effect sizes come {', and '.join(sources)}."


def _models(made: set[str]) -> list[str]:
    sentences = [words for test, words in MODEL_METHODS.items() if made & {test, f"{test}_ranks"}]
    if any(test.endswith("_ranks") for test in made):
        sentences.append("For the rank tests, the scores were replaced by their ranks, signed within people.")
    if "period_anova" in made:
        sentences.append("Block position itself was tested in the model subject + condition + position.")
    return sentences


def _hypotheses(findings: Findings) -> str:
    tests = [result for result in findings.judged if result.tested]
    sentences = []
    if tests:
        which = "Each hypothesis" if len(tests) == len(findings.judged) else "What could be tested of the hypotheses"
        sentences.append(f"{which} was judged on one score for each person{_with_position(tests)}.")
    for verdict in findings.verdicts:
        if any(evidence.result.tested for evidence in verdict.evidence):
            sentences += _particulars(verdict, findings)
    if any(result.correction == "holm" for result in tests):
        sentences.append("The p values are corrected by Holm's method over the planned contrasts, and over no others.")
    if any(FLAGGED in findings.variants(index) for index in range(len(findings.verdicts))):
        sentences.append("Flagged fits were left out, and each verdict is also given with them kept at their bounds.")
    return " ".join(sentences + _post_hoc(findings))


def _particulars(verdict: Verdict, findings: Findings) -> Iterator[str]:
    """What was peculiar to its test. What it claims is among the results."""
    hypothesis, labels, windows = verdict.hypothesis, findings.labels, verdict.settings.windows
    for name in (*hypothesis.compared, hypothesis.phase, hypothesis.baseline):
        if name in windows:
            yield f"For {hypothesis.name}, the window {labels.name(name)} was {labels.window(windows[name])}."
    if hypothesis.baseline and any(_is_between_people(evidence.result) for evidence in verdict.evidence):
        yield f"{hypothesis.name} had each person's value in {labels.name(hypothesis.baseline)} as a covariate."
    if hypothesis.within:
        margins = dict.fromkeys(labels.unit(metric).quantity(hypothesis.within) for metric in hypothesis.metrics)
        yield f"{hypothesis.name} was judged by {EQUIVALENCE.format(' and ±'.join(margins))}."


def _with_position(tests: list[Result]) -> str:
    adjusted = [result.test.startswith("period_adjusted") for result in tests]
    if all(adjusted):
        return ", with block position in the model"
    return ", with block position in the model where the orders allowed that" if any(adjusted) else ""


def _is_between_people(result: Result) -> bool:
    return result.tested and IDLE_BASELINE not in result.note


def _post_hoc(findings: Findings) -> list[str]:
    sentences = []
    if findings.post_hoc:
        sentences.append(f"Post hoc, the analysis plan was changed: {listed(findings.post_hoc)}.")
    if later := [judged.hypothesis.name for judged in findings.verdicts if judged.status == POST_HOC]:
        sentences.append(
            f"{listed(later)} {'are' if len(later) > 1 else 'is'} post hoc. A contrast that was not planned is "
            "corrected over those and the planned ones together."
        )
    return sentences


def _screening(findings: Findings) -> str:
    people, trials = findings.excluded_people, int(findings.cohort.recorded_trials.excluded.sum())
    counts = {"further participant": people, "trial": trials}
    excluded = [counted(count, noun) for noun, count in counts.items() if count]
    return (
        f"{rule(findings.cohort)} A flag removes nothing. "
        f"The experimenter excluded {listed(excluded) or 'no completed session and no trial'}."
    )
