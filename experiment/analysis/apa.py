"""The parts of a result's sentence, in the style of the American Psychological Association (APA).

They are HTML, since symbols are in italics. `Markup.format` escapes what is put in, so people's text stays text.
"""

from collections.abc import Sequence
from math import isfinite

import numpy as np
from markupsafe import Markup, escape

from experiment.analysis import wording
from experiment.analysis.estimates import Estimate
from experiment.analysis.inference import Result
from experiment.analysis.labels import Labels
from experiment.plugins.metric import Limits
from protocols.units import Unit

MAX_MEANS = 4  # that one sentence lists
COVARIATES = {"period_adjusted": "block position", "baseline_adjusted": "baseline", "group_adjusted": "group"}
TESTS = {
    "paired_t": "paired t test",
    "one_sample_t": "one-sample t test",
    "welch_t": "Welch's t test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "mann_whitney": "Mann-Whitney test",
    "friedman": "Friedman test",
    "kruskal": "Kruskal-Wallis test",
    "rm_anova": "repeated-measures ANOVA",
    "mixed_anova": "mixed ANOVA",
    "anova": "ANOVA",
    "welch_anova": "Welch's ANOVA",
    "contrast_anova": "ANOVA-type test",
    "period_anova": "ANOVA adjusted for block position",
}
CORRECTED = {"holm": "Holm", "bonferroni": "Bonferroni", "greenhouse_geisser": "Greenhouse-Geisser"}


def unbroken(sentence: Markup) -> Markup:
    """So that no line ends between a symbol and its number."""
    for sign in "=<>":
        sentence = sentence.replace(escape(f" {sign} "), escape(f"\N{NO-BREAK SPACE}{sign}\N{NO-BREAK SPACE}"))
    return sentence


def taken_from(first: str, second: str) -> str:
    return f"difference ({first} minus {second})"


def at_level(labels: Labels, factor: str, level: str) -> str:
    preposition = {"condition": "in", "phase": "in", "group": "in the group"}.get(factor, "with")
    return f"{preposition} {labels.at_level(factor, level)}"


def was(label: str) -> str:
    is_plural = label.endswith("s") and not label.endswith(("ss", "as", "is", "us", "/s"))
    return "were" if is_plural else "was"


def numbers(values: Sequence[float], unit: Unit) -> list[str]:
    scaled = [value * unit.scale for value in values]
    return [wording.number(value, wording.digits_for(*scaled)) for value in scaled]


def described(values: np.ndarray, unit: Unit) -> Markup:
    mean, sd = numbers([values.mean(), values.std(ddof=1)], unit)
    return Markup("<i>M</i> = {}, <i>SD</i> = {}").format(unit.after(mean), sd)


def difference(
    name: str, result: Result, unit: Unit, limits: Limits, sign: int = 1, interval: wording.Confidence | None = None
) -> Markup:
    """Of two means, which each lie within `limits`."""
    low, high, level = interval or wording.Confidence(result.difference_low, result.difference_high)
    ends = [sign * result.difference, *sorted([sign * low, sign * high])]
    return with_interval(name, ends, unit, limits.of_difference, level)


def with_interval(name: str, ends: Sequence[float], unit: Unit, limits: Limits, level: float = 0.95) -> Markup:
    """`ends` are an estimate and the ends of its interval, which may be NaN. They stop at the limits."""
    middle, low, high = numbers(np.clip(ends, *limits).tolist(), unit)
    said = Markup("{} = {}").format(name, unit.after(middle))
    return said + f", {100 * level:g}% CI [{low}, {high}]" if isfinite(ends[1]) else said


def statistics(result: Result, sign: int = 1) -> Markup:
    """The statistic, p, any effect size, and n. `sign` turns the difference round."""
    symbol = wording.symbol(result)
    statistic = sign * result.statistic if symbol == "t" else result.statistic
    parts = [
        Markup("<i>{}</i>{} = {}").format(symbol, wording.freedom(result), wording.number(statistic)),
        Markup("<i>p</i> {}").format(wording.p_clause(result.p)),
    ]
    if result.effect_size_name and not isfinite(result.margin):
        name = wording.EFFECT_SIZES[result.effect_size_name]
        size = Markup("<i>{}</i> = {}").format(name, wording.number(sign * result.effect_size))
        low, high = result.interval() if symbol in ("F", "H", "χ²") else (np.nan, np.nan)  # these have no difference
        parts.append(size + f", 95% CI [{wording.number(low)}, {wording.number(high)}]" if isfinite(low) else size)
    return Markup(", ").join([*parts, Markup("<i>n</i> = {}").format(result.n)])


def method(result: Result, estimate: Estimate | None = None) -> str:
    model = result.test.removesuffix("_ranks")
    name = TESTS.get(model, "test")
    if model in COVARIATES:
        name = "ANOVA-type test" if isfinite(result.df2) else "t test"
    if isfinite(result.margin):
        name = "two one-sided t tests"
    elif wording.symbol(result) in ("t", "W", "U"):
        name = f"two-sided {name}"
    if result.of_logs:
        name += " of logarithms"
    if model in COVARIATES:
        name += f"{' of ranks' if result.by_rank else ''} adjusted for {_covariates(model, estimate)}"
    return f"{name}, {CORRECTED[result.correction]}-corrected" if result.correction else name


def _covariates(model: str, estimate: Estimate | None) -> str:
    """A model is named after one covariate. A baseline between people is never given up."""
    contrast = estimate.contrast if estimate else None
    if model == "period_adjusted" and contrast and contrast.baseline and contrast.between:
        return "block position and baseline"
    return COVARIATES[model]
