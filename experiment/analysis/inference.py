"""Single statistical tests. Each gives a Result, which may say why the test could not be made.

A "wide" table has a row for each person and a column for each level of the within-subject factors.
All tests but that of equivalence are two-sided.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import comb, inf, nan, sqrt

import numpy as np
import pandas as pd
import scipy  # it loads the slow `stats` only when that is used
from scipy import special

from experiment.analysis import intervals
from experiment.analysis.intervals import Interval
from experiment.plugins.basis import Basis

LEAST_PEOPLE = 3
RANK_TESTS = {"friedman", "kruskal", "wilcoxon", "mann_whitney"}
DECIMALS = 10  # means that differ only by rounding must tie
NO_ERROR = "Nothing varies between people, so there is no error term."


@dataclass(frozen=True)
class Result:
    test: str
    effect: str
    n: int
    statistic: float = nan
    df1: float = nan
    df2: float = nan
    p_uncorrected: float = nan
    p: float = nan
    correction: str = ""
    epsilon: float = nan
    effect_size: float = nan
    effect_size_name: str = ""
    interval: Callable[[], Interval] = lambda: (nan, nan)  # worked out on demand: it costs more than the test
    mean_a: float = nan  # of the first level
    mean_b: float = nan
    difference: float = nan  # the first level minus the second
    difference_low: float = nan  # its 95% interval
    difference_high: float = nan
    parameters: float = nan  # of the model, if it has covariates
    margin: float = nan  # of a test of equivalence
    note: str = ""
    metric: str = ""
    group: str = ""  # where the test was made, if not everywhere
    phase: str = ""
    condition: str = ""
    family: str = ""  # the part of the analysis that it belongs to
    label: str = ""  # the effect in the report, if its name in statistics.csv would not do
    levels: tuple[str, ...] = ()  # of a pair
    basis: Basis | None = None  # of its values, where the measure has several
    of_logs: bool = False  # logarithms were tested, so its means are geometric

    @property
    def tested(self) -> bool:
        return bool(np.isfinite(self.statistic))

    @property
    def by_rank(self) -> bool:
        return self.test in RANK_TESTS or self.test.endswith("_ranks")

    @property
    def favours_first(self) -> bool:
        """Whether the first level lies above the second, significantly or not. Only t has a sign of its own."""
        return bool((self.effect_size if np.isfinite(self.effect_size) else self.statistic) > 0)

    @property
    def standard_error(self) -> float:
        """Of the difference, for a t-test of means."""
        return (self.difference_high - self.difference_low) / 2 / special.stdtrit(self.df1, intervals.TAILS[0])


def noting(results: list[Result], note: str) -> list[Result]:
    return [replace(each, note=f"{each.note} {note}".strip()) for each in results]


def noting_absent(results: list[Result], expected: Iterable[int], present: Iterable[int]) -> list[Result]:
    absent = ", ".join(map(str, sorted(set(expected) - set(present))))
    return noting(results, f"Left out for missing values: subject {absent}.") if absent else results


def _later(interval: Callable[..., Interval], *arguments: object) -> Callable[[], Interval]:
    return cache(partial(interval, *arguments))


def obstacle(*samples: np.ndarray | pd.DataFrame | pd.Series) -> str:
    """Why these samples, each with a row per person, allow no test. Empty if they do."""
    fewest = min(map(len, samples))
    if fewest < LEAST_PEOPLE:
        where = " in each group" if len(samples) > 1 else ""
        return f"Needs at least {LEAST_PEOPLE} people with values{where}; found {fewest}."
    values = np.concatenate([np.ravel(each) for each in samples])
    return f"Every value is {values[0]:g}." if _constant(values) else ""


def _constant(values: np.ndarray) -> bool:
    return not np.ptp(values).round(DECIMALS)


def within_obstacle(wide: pd.DataFrame) -> str:
    if reason := obstacle(wide):
        return reason
    return "" if np.ptp(wide.to_numpy(), axis=1).round(DECIMALS).any() else "Nobody's values differ."


def f_result(blank: Result, f: float, df1: float, df2: float, epsilon: float = nan) -> Result:
    if not 0 <= round(f, DECIMALS) < 1e12:
        return replace(blank, note=NO_ERROR)
    f = max(f, 0.0)
    shrink = epsilon if epsilon < 1 else 1
    eta_squared = f * df1 / (f * df1 + df2)
    return replace(
        blank,
        statistic=f,
        df1=df1,
        df2=df2,
        p_uncorrected=special.fdtrc(df1, df2, f),
        p=special.fdtrc(df1 * shrink, df2 * shrink, f),
        correction="greenhouse_geisser" if epsilon > 0 and df1 > 1 else "",
        epsilon=epsilon,
        effect_size=eta_squared,
        effect_size_name="partial_eta_squared",
        interval=_later(intervals.of_partial_eta_squared, eta_squared, df1 * shrink, df2 * shrink),
    )


def as_f(result: Result, test: str) -> Result:
    """A t as its square, so that it can stand among other effects in a table. An F stays as it is."""
    if np.isfinite(result.df2):
        return replace(result, test=test)
    return f_result(Result(test, result.effect, result.n, note=result.note), result.statistic**2, 1, result.df1)


def welch_anova(samples: list[np.ndarray]) -> Result:
    blank = Result("welch_anova", "group", sum(map(len, samples)), note=obstacle(*samples))
    if blank.note or any(map(_constant, samples)):
        return replace(blank, note=blank.note or "In one group everybody has the same value.")
    count, sizes = len(samples), np.array([len(sample) for sample in samples])
    means = np.array([sample.mean() for sample in samples])
    weights = sizes / np.array([sample.var(ddof=1) for sample in samples])
    shares = weights / weights.sum()
    unevenness = np.sum((1 - shares) ** 2 / (sizes - 1)) / (count**2 - 1)
    f = weights @ (means - shares @ means) ** 2 / (count - 1) / (1 + 2 * (count - 2) * unevenness)  # Welch (1951)
    everyone = np.concatenate(samples)
    eta_squared = sizes @ (means - everyone.mean()) ** 2 / (blank.n * everyone.var())
    interval = _later(intervals.of_partial_eta_squared, eta_squared, count - 1, blank.n - count)
    return replace(f_result(blank, f, count - 1, 1 / (3 * unevenness)), effect_size=eta_squared, interval=interval)


def _rank_test(blank: Result, outcome: Sequence[float], effect: Callable, *samples: np.ndarray) -> Result:
    statistic, p = outcome
    return replace(
        blank,
        statistic=float(statistic),
        p_uncorrected=float(p),
        p=float(p),
        effect_size=float(effect(*samples)),
        effect_size_name=effect.__name__.strip("_").removeprefix("paired_"),
        interval=_later(intervals.by_bootstrap, effect, *samples),
    )


def _kendalls_w(ranks: np.ndarray) -> np.ndarray:
    centred = ranks - (ranks.shape[-1] + 1) / 2
    return (centred.mean(-2) ** 2).mean(-1) / (centred**2).mean((-2, -1))


def _epsilon_squared(*samples: np.ndarray) -> np.ndarray:
    return scipy.stats.kruskal(*samples, axis=-1).statistic / (sum(each.shape[-1] for each in samples) - 1)


def _paired_rank_biserial(differences: np.ndarray) -> np.ndarray:
    zeros = (differences == 0).sum(-1, keepdims=True)
    signed = np.sign(differences) * (scipy.stats.rankdata(np.abs(differences), axis=-1) - zeros)
    return signed.sum(-1) / np.abs(signed).sum(-1)


def _rank_biserial(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    ranks = scipy.stats.rankdata(np.concatenate([a, b], -1), axis=-1)
    return (2 * ranks[..., : a.shape[-1]].mean(-1) - ranks.shape[-1] - 1) / b.shape[-1]


def least_p(test: str, people: int) -> float:
    """That ranks allow, however large the effect. It is 0 for any other test."""
    orders = {"wilcoxon": 2**people, "mann_whitney": comb(people, people // 2)}
    return 2 / orders.get(test, inf)


def friedman(wide: pd.DataFrame) -> Result:
    blank = Result("friedman", "condition", len(wide), note=within_obstacle(wide))
    if blank.note:
        return blank
    ranks, df = scipy.stats.rankdata(wide.round(DECIMALS), axis=1), wide.shape[1] - 1
    chi_squared = len(wide) * df * _kendalls_w(ranks)  # SciPy's test refuses two conditions
    return _rank_test(replace(blank, df1=df), (chi_squared, special.chdtrc(df, chi_squared)), _kendalls_w, ranks)


def kruskal(samples: list[np.ndarray]) -> Result:
    blank = Result("kruskal", "group", sum(map(len, samples)), note=obstacle(*samples))
    if blank.note:
        return blank
    samples = [each.round(DECIMALS) for each in samples]
    return _rank_test(replace(blank, df1=len(samples) - 1), scipy.stats.kruskal(*samples), _epsilon_squared, *samples)


def t_result(blank: Result, difference: float, standard_error: float, df: float) -> Result:
    t, half = difference / standard_error, standard_error * special.stdtrit(df, intervals.TAILS[0])
    p = 2 * special.stdtr(df, -abs(t))
    blank = replace(blank, difference=difference, difference_low=difference - half, difference_high=difference + half)
    return replace(blank, statistic=t, df1=df, p_uncorrected=p, p=p)


def with_effect_size(result: Result, scale: float, name: str) -> Result:
    """It is the result's t times `scale`."""
    interval = _later(intervals.of_standardised_mean, result.statistic, result.df1, scale)
    return replace(result, effect_size=result.statistic * scale, effect_size_name=name, interval=interval)


def equivalence(result: Result, margin: float) -> Result:
    """Two one-sided tests (Schuirmann 1987) of a t-test's difference. The t and p are of the nearer margin."""
    if not result.tested:
        return result
    t = (abs(result.difference) - margin) / result.standard_error
    p = special.stdtr(result.df1, t)
    return replace(result, statistic=t, p_uncorrected=p, p=p, margin=margin)


def paired(a: np.ndarray, b: np.ndarray, effect: str, by_rank: bool) -> Result:
    """The paired t-test, or Wilcoxon's signed-rank test without the zero differences."""
    blank = Result("wilcoxon" if by_rank else "paired_t", effect, len(a), note=obstacle(np.column_stack([a, b])))
    if blank.note:
        return blank
    differences = a - b
    blank = replace(blank, mean_a=a.mean(), mean_b=b.mean(), difference=differences.mean())
    if _constant(differences) and not (by_rank and differences[0].round(DECIMALS)):
        return replace(blank, note=f"Everybody's difference is {blank.difference:.4g}.")
    if by_rank:
        differences = differences.round(DECIMALS)
        return _rank_test(blank, scipy.stats.wilcoxon(differences), _paired_rank_biserial, differences)
    result = t_result(blank, blank.difference, differences.std(ddof=1) / sqrt(len(a)), len(a) - 1.0)
    return with_effect_size(result, 1 / sqrt(len(a)), "cohens_dz")


def independent(a: np.ndarray, b: np.ndarray, effect: str, by_rank: bool) -> Result:
    """Welch's t-test, or the Mann-Whitney test."""
    blank = Result("mann_whitney" if by_rank else "welch_t", effect, len(a) + len(b), note=obstacle(a, b))
    if blank.note:
        return blank
    blank = replace(blank, mean_a=a.mean(), mean_b=b.mean(), difference=a.mean() - b.mean())
    if by_rank:
        a, b = a.round(DECIMALS), b.round(DECIMALS)
        return _rank_test(blank, scipy.stats.mannwhitneyu(a, b), _rank_biserial, a, b)
    if _constant(a) and _constant(b):
        return replace(blank, note=NO_ERROR)
    variances, sizes = np.array([a.var(ddof=1), b.var(ddof=1)]), np.array([len(a), len(b)])
    squared_errors = variances / sizes
    df = squared_errors.sum() ** 2 / (squared_errors**2 / (sizes - 1)).sum()  # Satterthwaite's
    result = t_result(blank, blank.difference, sqrt(squared_errors.sum()), df)
    return with_effect_size(result, sqrt(squared_errors.sum() / variances.mean()), "cohens_d")


def bonferroni(family: list[Result]) -> list[Result]:
    return _corrected(family, "bonferroni")


def holm(family: list[Result]) -> list[Result]:
    return _corrected(family, "holm")


def _corrected(family: list[Result], method: str) -> list[Result]:
    """Over all the tests of the family, whether or not each could be made."""
    if len(family) < 2:
        return [replace(each, p=each.p_uncorrected, correction="") for each in family]
    p_values = np.array([result.p_uncorrected if result.tested else 1 for result in family])
    corrected = len(family) * p_values
    if method == "holm":
        rising = np.argsort(p_values)
        corrected[rising] = np.maximum.accumulate(np.arange(len(family), 0, -1) * p_values[rising])
    corrected = corrected.clip(max=1)
    return [replace(r, p=p, correction=method) if r.tested else r for r, p in zip(family, corrected, strict=True)]


def cronbach(items: pd.DataFrame, effect: str) -> Result:
    """`items` has a row for each form and a column for each item's score."""
    blank = Result("cronbach_alpha", effect, len(items), note=obstacle(items))
    if blank.note or _constant(items.to_numpy().sum(axis=1)):
        return replace(blank, note=blank.note or "Everybody has the same total.")
    forms, count = items.shape
    alpha = count / (count - 1) * (1 - items.var().sum() / items.sum(axis=1).var())
    quantiles = special.fdtri(forms - 1, (forms - 1) * (count - 1), intervals.TAILS)
    low, high = np.round(1 - (1 - alpha) * quantiles, 3)  # Feldt's (1965) interval
    return replace(blank, statistic=alpha, effect_size=alpha, effect_size_name="alpha", interval=lambda: (low, high))
