"""How often a study of each size would find a difference, by resampling virtual participants."""

import warnings
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl
from scipy import stats

from experiment.simulation.rehearsal import Row
from protocols.schema import Protocol

CAVEAT = "Simulated. Power rests on the model of a participant, and real people may differ."
METRICS = {
    "completion_time_s": "Completion time, s",
    "wall_hits": "Wall hits",
    "y_reversals": "Y-reversals",
    "max_conflict_force_n": "Peak conflict force, N",
}
STUDIES = 1000
NO_VARIANCE = 1e9  # a statistic this large comes from drawing one person over and over


def found_share(a: np.ndarray, b: np.ndarray, paired: bool, ranks: bool, size: int, alpha: float) -> float:
    """The share of studies with `size` people in each sample whose two-sided test rejects."""
    rng = np.random.default_rng(size)
    drawn = rng.integers(len(a), size=(STUDIES, size))
    a, b = a[drawn], b[drawn if paired else rng.integers(len(b), size=drawn.shape)]
    with warnings.catch_warnings(action="ignore"):  # a draw in which nothing varies finds nothing
        if paired and ranks:
            result = stats.wilcoxon((a - b).round(10), axis=1, method="asymptotic", correction=True)
        elif ranks:
            result = stats.mannwhitneyu(a, b, axis=1, method="asymptotic")
        else:
            result = stats.ttest_rel(a, b, axis=1) if paired else stats.ttest_ind(a, b, axis=1, equal_var=False)
    return float(np.mean((result.pvalue < alpha) & (np.abs(result.statistic) < NO_VARIANCE)))


def power_rows(people: pl.DataFrame, protocol: Protocol, sizes: list[int]) -> Iterator[Row]:
    """`people` has a row per person and condition. The tests and Bonferroni families are the report's."""
    for metric in METRICS:
        measured = people.drop_nulls(metric).sort("subject")
        samples = {
            (group, name): sample
            for group, names in protocol.design.items()
            for name in names
            if len(sample := measured.filter(group=group, condition=name)) > 1
        }
        shared = len({name for _, name in samples}) < len(samples)
        pairs = [(a, b) for a, b in combinations(samples, 2) if a[0] == b[0] or a[1] == b[1] or not shared]
        for a, b in pairs:
            paired, first, second = a[0] == b[0], samples[a], samples[b]
            if paired:
                first, second = first.join(second, "subject", "semi"), second.join(first, "subject", "semi")
            family = sum(x[0] == y[0] == a[0] if paired else x[0] != y[0] for x, y in pairs)
            values = first[metric].to_numpy(), second[metric].to_numpy()
            for size in sizes if len(first) > 1 else ():
                each = max(2, size // len(protocol.design))
                yield {
                    "metric": metric,
                    "effect": " vs ".join(" ".join(side).strip() for side in (a, b)),
                    "difference": values[0].mean() - values[1].mean(),
                    "participants": size,
                    "power": found_share(
                        *values, paired, metric == "wall_hits", each, protocol.analysis.alpha / family
                    ),
                }
