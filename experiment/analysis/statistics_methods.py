"""The paragraphs of the methods that say what was tested, and how."""

from experiment.analysis.findings import Findings
from experiment.analysis.hypotheses import POST_HOC
from experiment.analysis.inference import RANK_TESTS
from experiment.analysis.outliers import rule
from experiment.analysis.wording import counted, listed

TEST_METHODS = {
    "rm_anova": "repeated-measures analysis of variance (ANOVA) with the Greenhouse-Geisser correction",
    "mixed_anova": "mixed ANOVA with Type III sums of squares and the Greenhouse-Geisser correction",
    "anova": "ANOVA between people with Type III sums of squares",
    "welch_anova": "Welch's ANOVA between groups",
    "paired_t": "paired t-tests",
    "one_sample_t": "one-sample t-tests",
    "welch_t": "Welch's t-tests between different people",
    "friedman": "Friedman's test",
    "kruskal": "the Kruskal-Wallis test",
    "wilcoxon": "Wilcoxon signed-rank tests",
    "mann_whitney": "Mann-Whitney tests",
}


def statistics_methods(findings: Findings) -> list[str]:
    return [_tests(findings), _hypotheses(findings), _screening(findings)]


def _tests(findings: Findings) -> str:
    cohort, judged = findings.cohort, [each.result for verdict in findings.verdicts for each in verdict.evidence]
    results = [each for each in (*findings.results, *findings.own_tests, *judged) if each.tested]
    made = {each.test for each in results}
    if not (used := [words for test, words in TEST_METHODS.items() if test in made]):
        return "No statistical test could be made."
    tested = {each.metric for each in results}
    ranked = [cohort.records[name].label.lower() for name in cohort.measures if cohort.by_rank(name) and name in tested]
    sources = ["from the noncentral t and F distributions"] * bool(made - RANK_TESTS)
    sources += ["for rank tests from a percentile bootstrap"] * bool(made & RANK_TESTS)
    sentences = [
        f"Trials were averaged by person, {'phase, ' * any(cohort.cells.phase)}condition and path, then over paths.",
        f"The tests, all two-sided at α = {cohort.alpha:g}, were: {'; '.join(used)}.",
        f"The rank tests are of {listed(ranked)}." if ranked else "",
        "To take out practice and fatigue, each person's block means were also fitted by least squares with subject, "
        "condition and block position as categorical factors."
        if made & {"period_adjusted", "period_adjusted_ranks"}
        else "",
        "Carry-over was tested by adding the previous condition."
        * any(each.effect == "carry_over" for each in results),
        "For the rank tests, that model was fitted to the signed ranks of each pair's differences."
        if "period_adjusted_ranks" in made
        else "",
        "Pairwise p values are Bonferroni-corrected within each measure."
        * any(each.correction == "bonferroni" for each in results),
        "A person with a missing value is left out of the tests that need it. No 95% interval is corrected.",
        f"Those of effect sizes come {', and '.join(sources)}.",
    ]
    return " ".join(filter(None, sentences))


def _hypotheses(findings: Findings) -> str:
    results = [each.result for judged in findings.verdicts for each in judged.evidence]
    tests = [each for each in results if each.tested]
    adjusted = {each.test.startswith("period_adjusted") for each in tests}
    which = "Each hypothesis" if len(tests) == len(results) else "What could be tested of the hypotheses"
    how = "with block position in the model" if True in adjusted else "by a pairwise test"
    later = [each.hypothesis.name for each in findings.verdicts if each.status == POST_HOC]
    sentences = [
        f"{which} was judged {how}{' where the orders allowed that' * (len(adjusted) > 1)}." * bool(tests),
        "Their p values are corrected by Holm's method over the planned contrasts, and over no others."
        * any(each.correction == "holm" for each in tests),
        f"Post hoc, the analysis plan was changed: {listed(findings.post_hoc)}." if findings.post_hoc else "",
        f"{listed(later)} {'are' if len(later) > 1 else 'is'} post hoc. A contrast that was not planned is corrected "
        "over those and the planned ones together."
        if later
        else "",
    ]
    return " ".join(filter(None, sentences))


def _screening(findings: Findings) -> str:
    people, trials = findings.excluded_people, int(findings.cohort.recorded_trials.excluded.sum())
    excluded = [counted(people, "further participant")] * bool(people) + [counted(trials, "trial")] * bool(trials)
    return (
        f"{rule(findings.cohort)} That flagged {counted(len(findings.outliers), 'value')}; a flag removes nothing. "
        f"The experimenter excluded {listed(excluded) or 'no completed session and no trial'}."
    )
