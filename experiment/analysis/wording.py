"""Results in the notation of a paper."""

import re
from collections.abc import Iterable
from itertools import groupby
from math import floor, isfinite, isnan, log10
from typing import TYPE_CHECKING, NamedTuple

from scipy import special

from experiment.analysis.inference import Result
from protocols.units import Unit

if TYPE_CHECKING:
    from experiment.analysis.labels import Labels

TESTS = {  # name, and the statistic's symbol
    "rm_anova": ("Repeated ANOVA", "F"),
    "mixed_anova": ("Mixed ANOVA", "F"),
    "anova": ("ANOVA", "F"),
    "period_anova": ("With position", "F"),
    "period_adjusted": ("With position", "t"),
    "period_adjusted_ranks": ("With position, ranks", "t"),
    "baseline_adjusted": ("With baseline", "t"),
    "baseline_adjusted_ranks": ("With baseline, ranks", "t"),
    "group_adjusted": ("With group", "t"),
    "group_adjusted_ranks": ("With group, ranks", "t"),
    "contrast_anova": ("ANOVA of contrasts", "F"),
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
CORRECTIONS = {"greenhouse_geisser": "GG", "bonferroni": "Bonferroni", "holm": "Holm", "": ""}
EFFECT_SIZES = {
    "partial_eta_squared": "partial η²",
    "kendalls_w": "Kendall's W",
    "epsilon_squared": "ε²",
    "cohens_dz": "dz",
    "cohens_d": "d",
    "rank_biserial": "r",
    "alpha": "α",
}


class Confidence(NamedTuple):
    low: float
    high: float
    level: float = 0.95


def equivalence_interval(result: Result, alpha: float) -> Confidence:
    """The one that lies inside the margin just when both one-sided tests are significant, uncorrected."""
    half = result.standard_error * special.stdtrit(result.df1, 1 - alpha)
    return Confidence(result.difference - half, result.difference + half, 1 - 2 * alpha)


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def in_sentence(label: str) -> str:
    """Without its capital, unless it begins with an abbreviation or a name."""
    first = label.partition(" ")[0]
    return label[:1].lower() + label[1:] if first[1:].islower() and first != "Weber" else label


def number(value: float, digits: int = 2) -> str:
    return "–" if isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def digits_for(*values: float) -> int:
    """Decimals that show the largest value to two digits or more, and at least two of them."""
    largest = max((abs(value) for value in values if isfinite(value)), default=0)
    return 2 if not 1e-9 < largest < 0.1 else 1 - floor(log10(largest))


def cell(value: object) -> str:
    """Any value of a table."""
    if isinstance(value, float):
        return number(value, digits_for(value / 10))
    return "–" if value is None else str(value)


def level(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def listed(names: Iterable[str]) -> str:
    *first, last = [*names] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def subjects(numbers: Iterable[int]) -> str:
    """Such as "subjects 1–5 and 8"."""
    ordered, spans = sorted(numbers), []
    for _, members in groupby(enumerate(ordered), lambda placed: placed[1] - placed[0]):
        run = [str(number) for _, number in members]
        spans += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else run
    return f"subject{'s' if len(ordered) > 1 else ''} {listed(spans)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 4 if 0.049 < p < 0.051 else 3)


def p_clause(p: float) -> str:
    """What follows "p" in a sentence, such as "= .035"."""
    if p > 0.999:
        return "> .999"
    shown = p_value(p).replace("0.", ".", 1)
    return shown if shown.startswith("<") else f"= {shown}"


def stars(p: float) -> str:
    """Of a significant result."""
    return "*" * (1 + (p < 0.01) + (p < 0.001))


def symbol(result: Result) -> str:
    return "F" if isfinite(result.df2) else TESTS[result.test][1]


def freedom(result: Result) -> str:
    """The degrees of freedom that the p value was worked out from, in brackets."""
    shrink = result.epsilon if result.epsilon < 1 else 1
    listing = ", ".join(f"{round(df * shrink, 2):g}" for df in (result.df1, result.df2) if isfinite(df))
    return f"({listing})" if listing else ""


def statistic(result: Result) -> str:
    return f"{symbol(result)}{freedom(result)} = {number(result.statistic)}"


def means(result: Result, unit: Unit) -> str:
    first, second = result.mean_a * unit.scale, result.mean_b * unit.scale
    digits = digits_for(first, second)
    return "" if isnan(first) else f"{number(first, digits)}, {number(second, digits)}"


def difference(result: Result, unit: Unit, alpha: float) -> str:
    """With its 95% interval, or with that which an equivalence is judged by."""
    if isfinite(result.margin):
        low, high, level = equivalence_interval(result, alpha)
        return f"{difference_of(*(unit.scale * value for value in (result.difference, low, high)))} ({level:.0%})"
    ends = result.difference, result.difference_low, result.difference_high
    return difference_of(*(unit.scale * value for value in ends))


def difference_of(*values: float) -> str:
    """An estimate, and the ends of its interval."""
    middle, low, high = (number(value, digits_for(*values)) for value in values)
    return "" if isnan(values[0]) else middle if isnan(values[1]) else f"{middle} [{low}, {high}]"


def effect(result: Result, labels: "Labels") -> str:
    """With where it was tested."""
    name = result.label or "".join(_in_labels(part, labels) for part in re.split(r"( vs | \| )", result.effect))
    where = [labels.name(result.phase), labels.condition(result.condition)]
    if result.group:
        where.append(f"group {labels.group(result.group)}")
    return f"{name} in {', '.join(filter(None, where))}" if any(where) else name


def _in_labels(part: str, labels: "Labels") -> str:
    """A part of the column `effect` of statistics.csv."""
    if part.startswith("group "):
        return f"group {labels.group(part.removeprefix('group '))}"
    if part == "carry_over":
        return "carry-over"
    if labels.cell(part) != part or labels.condition(part) != part:
        return labels.condition(labels.cell(part))
    return " × ".join(map(labels.factor, part.split(":")))


def effect_size(result: Result) -> str:
    if not result.effect_size_name:
        return ""
    low, high = result.interval()
    interval = f" [{number(low)}, {number(high)}]" if isfinite(low + high) else ""
    return f"{EFFECT_SIZES[result.effect_size_name]} = {number(result.effect_size)}{interval}"
