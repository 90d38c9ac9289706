"""How often a study of each size would find each effect.

The report's own test is made once, on all the virtual people. Its statistic tells the noncentrality, within an
interval, and the noncentrality grows in proportion to the number of people.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import stats

from experiment.analysis.cohort import Cohort
from experiment.analysis.estimator import LEAST_DF
from experiment.analysis.hypotheses import family_size, leans_against, verdicts
from experiment.analysis.inference import LEAST_PEOPLE, RANK_TESTS, Result, least_p
from experiment.analysis.intervals import TAILS, of_partial_eta_squared
from experiment.analysis.statistics import all_tests
from experiment.plugins.task_report import Row
from protocols.analysis import Hypothesis

FAMILIES = ("adjusted", "conditions", "phases", "groups", "factors")  # of statistics.csv
MOST_F = 1e4
OF_ONE_SAMPLE = ("paired_t", "wilcoxon", "one_sample_t")
QUANTILES = (np.arange(400) + 0.5) / 400
REPORTED = "metric effect family test phase condition group difference difference_low difference_high"

Estimate = tuple[float, float, float]  # with the ends of its 95% interval


def power_rows(cohort: Cohort, sizes: list[int], smallest: Mapping[str, float]) -> Iterator[Row]:
    """`smallest` has the least difference of interest, by metric. Ratings are made up, so they get no power."""
    results = [result for result in all_tests(cohort) if result.family in FAMILIES]
    sized = {_contrast(result): result for result in results if math.isfinite(result.effect_size)}
    for hypothesis, result, alpha in _levels(cohort, results):
        if not result.tested or result.metric in cohort.subscales:
            continue
        groups = 1 if result.group or result.test in OF_ONE_SAMPLE else max(1, len(cohort.groups))
        plain = result if math.isfinite(result.effect_size) else sized.get(_contrast(result), result)
        row = {name: getattr(result, name) for name in REPORTED.split()} | {"alpha": alpha}
        opposite = hypothesis is not None and leans_against(hypothesis, result)
        row |= {"hypothesis": hypothesis.name if hypothesis else "", "opposite": opposite}
        row |= _columns("effect_size", (plain.effect_size, *plain.interval()))
        row |= {"effect_size_name": plain.effect_size_name}
        scaled, least = Scaled(result, groups), smallest.get(result.metric, math.nan)
        is_equivalence = math.isfinite(result.margin)
        found, wanted = scaled.noncentrality(), scaled.noncentrality_of(math.nan if is_equivalence else least)
        for size in sizes:
            people = result.n * size / len(cohort.people)
            power = scaled.equivalence_power(people, alpha) if is_equivalence else scaled.power(found, people, alpha)
            if opposite:
                power = scaled.power_against_the_data(people, alpha)
            powers = {"participants": size} | _columns("power", power)
            if smallest:
                powers |= {"smallest": least} | _columns("smallest_power", scaled.power(wanted, people, alpha))
            yield row | powers


def _levels(cohort: Cohort, results: list[Result]) -> Iterator[tuple[Hypothesis | None, Result, float]]:
    """Each test with the level that its uncorrected p must pass. Under Holm's correction that is the strictest step."""
    for verdict in verdicts(cohort, cohort.plan):
        for evidence in verdict.evidence:
            yield verdict.hypothesis, evidence.result, cohort.alpha / family_size(cohort.plan)

    def family(result: Result) -> tuple:
        return result.family, result.metric, result.phase, result.condition, result.group

    counts = Counter(map(family, results))
    for result in results:
        yield None, result, cohort.alpha / (counts[family(result)] if result.correction == "bonferroni" else 1)


def _contrast(result: Result) -> tuple:
    return result.metric, result.effect, result.phase, result.condition, result.group


def _columns(name: str, estimate: Estimate) -> Row:
    return dict(zip((name, f"{name}_low", f"{name}_high"), map(float, estimate), strict=True))


class Scaled:
    """A test as an F, for other numbers of people. A test of ranks counts as the F that has the same p."""

    def __init__(self, result: Result, groups: int = 1) -> None:
        self._result, self._groups = result, groups
        self._fitted = result.parameters if math.isfinite(result.parameters) else groups
        if result.test in RANK_TESTS:
            self._df1, self._df2 = np.nan_to_num(result.df1, nan=1), float(result.n - groups)
            f = stats.f.isf(max(result.p_uncorrected, 1e-15), self._df1, self._df2)
        elif math.isnan(result.df2):
            self._df1, self._df2, f = 1, result.df1, result.statistic**2
        else:
            shrink = result.epsilon if result.epsilon < 1 else 1
            self._df1, self._df2, f = result.df1 * shrink, result.df2 * shrink, result.statistic
        self._f = min(f, MOST_F)

    def noncentrality(self) -> Estimate:
        """Less what chance alone adds to an F, so that no effect gives no power."""
        explained, df1, df2 = self._f * self._df1, self._df1, self._df2
        shares = of_partial_eta_squared(explained / (explained + df2), df1, df2)
        low, high = (share / (1 - share) * (df1 + df2 + 1) for share in shares)
        return np.clip(explained * (df2 - 2) / df2 - df1, low, high), low, high

    def noncentrality_of(self, difference: float) -> Estimate:
        """Only the error's variance is then uncertain. NaN for a test that gives no interval of its difference."""
        result, df = self._result, self._df2
        high, low = stats.chi2.ppf(TAILS, df) / df
        return tuple((difference / result.standard_error) ** 2 * np.array([1, low, high]))

    def power(self, noncentrality: Estimate, people: float, alpha: float) -> Estimate:
        """NaN where so few people would get another test, one with fewer covariates."""
        scaled = np.array(noncentrality) * people / self._result.n
        if people < LEAST_PEOPLE * self._groups or least_p(self._result.test, round(people)) >= alpha:
            return tuple(0 * scaled)
        df2 = self._df2_with(people)
        return tuple(stats.ncf.sf(stats.f.isf(alpha, self._df1, df2), self._df1, df2, scaled.clip(1e-9, 1e5)))

    def power_against_the_data(self, people: float, alpha: float) -> Estimate:
        """Of a hypothesis that they lean against. Only an interval that reaches its side leaves it any."""
        most_t = stats.t.ppf(TAILS[0], self._df2) - math.sqrt(self._f)
        _, _, high = self.power((0.0, 0.0, max(most_t, 0.0) ** 2), people, alpha)
        return 0.0, 0.0, high if most_t > 0 else 0.0

    def equivalence_power(self, people: float, alpha: float) -> Estimate:
        """Of two one-sided tests, with the difference and scatter that were found, and at their intervals' ends."""
        result, df = self._result, self._df2_with(people)
        if people < LEAST_PEOPLE * self._groups:
            return 0.0, 0.0, 0.0
        low, high = result.difference_low, result.difference_high
        differences = np.array([[result.difference], [max(-low, high)], [np.clip(0, low, high)]])
        most, least = self._df2 / stats.chi2.ppf(TAILS[::-1], self._df2)  # of the variance, as a share of that found
        standard_error = result.standard_error * np.sqrt(np.array([[1], [most], [least]]) * result.n / people)
        estimated_errors = standard_error * np.sqrt(stats.chi2.ppf(QUANTILES, df) / df)
        room = (result.margin - stats.t.isf(alpha, df) * estimated_errors).clip(min=0)  # for the observed difference
        observed = stats.norm(differences, standard_error)
        return tuple((observed.cdf(room) - observed.cdf(-room)).mean(axis=1))

    def _df2_with(self, people: float) -> float:
        if people - self._fitted < LEAST_DF:
            return math.nan
        return self._df2 * (people - self._fitted) / (self._result.n - self._fitted)
