"""Results in the notation of a paper."""

from math import floor, isfinite, isnan, log10

from experiment.analysis.inference import Result

TESTS = {  # name, and the statistic's symbol
    "rm_anova": ("Repeated-measures ANOVA", "F"),
    "mixed_anova": ("Mixed ANOVA", "F"),
    "welch_anova": ("Welch's ANOVA", "F"),
    "friedman": ("Friedman", "χ²"),
    "kruskal": ("Kruskal-Wallis", "H"),
    "paired_t": ("Paired t", "t"),
    "one_sample_t": ("One-sample t", "t"),
    "welch_t": ("Welch's t", "t"),
    "wilcoxon": ("Wilcoxon", "W"),
    "mann_whitney": ("Mann-Whitney", "U"),
    "cronbach_alpha": ("Cronbach's alpha", "α"),
}
EFFECT_SIZES = {
    "partial_eta_squared": "partial η²",
    "kendalls_w": "Kendall's W",
    "epsilon_squared": "ε²",
    "cohens_dz": "dz",
    "cohens_d": "d",
    "rank_biserial": "r",
    "alpha": "α",
}


def number(value: float, digits: int = 2) -> str:
    return "–" if isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def cell(value: object) -> str:
    """Any value of a table; numbers to three digits or more."""
    if isinstance(value, float):
        return number(value, 2 if not 0 < abs(value) < 1 else min(2 - floor(log10(abs(value))), 9))
    return "–" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 4 if 0.049 < p < 0.051 else 3)


def stars(p: float) -> str:
    """Of a significant result."""
    return "*" * (1 + (p < 0.01) + (p < 0.001))


def statistic(result: Result) -> str:
    """With the degrees of freedom that the p value was worked out from."""
    shrink = result.epsilon if result.epsilon < 1 else 1
    freedom = ", ".join(f"{round(df * shrink, 2):g}" for df in (result.df1, result.df2) if isfinite(df))
    return f"{TESTS[result.test][1]}{f'({freedom})' if freedom else ''} = {number(result.statistic)}"


def effect_size(result: Result) -> str:
    low, high = result.interval()
    interval = f" [{number(low)}, {number(high)}]" if isfinite(low + high) else ""
    return f"{EFFECT_SIZES[result.effect_size_name]} = {number(result.effect_size)}{interval}"
