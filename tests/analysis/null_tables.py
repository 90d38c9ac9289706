"""Seeded tables of sixteen people with no effect in them, unless one is planted."""

from itertools import combinations

import numpy as np
import pandas as pd

from experiment.analysis import inference
from experiment.analysis.linear_models import anova

CELLS = pd.MultiIndex.from_product([list("ABCD"), [1, 2, 3, 4]], names=["condition", "path"])


def table(seed, people=16):
    """No effects. People differ, and conditions differ in spread, so sphericity does not hold."""
    random = np.random.default_rng(seed)
    own = random.normal(size=(people, 4, 1)) * np.array([0.3, 0.5, 1, 2])[:, None]
    values = 7 + random.normal(size=(people, 1, 1)) + own + random.normal(size=(people, 4, 4))
    return pd.DataFrame(values.reshape(people, -1), columns=CELLS)


def hits(seed):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.gamma(2, 4, (16, 1)), (16, 4))
    return pd.DataFrame(counts / 12, columns=CELLS.levels[0])


def by_condition(wide):
    return pd.DataFrame(wide.to_numpy().reshape(len(wide), 4, 4).mean(axis=2), columns=CELLS.levels[0])


def named(results):
    return {f"{each.test}, {each.effect}": each.p for each in results}


def post_hoc(wide, by_rank):
    columns = wide.to_numpy().T
    family = inference.bonferroni([inference.paired(a, b, "any pair", by_rank) for a, b in combinations(columns, 2)])
    return min(family, key=lambda each: each.p)


def within_p_values(seed, planted=0.0):
    wide, counts = table(seed), hits(seed)
    wide.iloc[:, :2] += 3 * planted
    wide.iloc[:, 0] += 3 * planted
    counts.iloc[:, 0] += planted
    omnibus = [*anova(wide), inference.friedman(counts)]
    return named([*omnibus, post_hoc(by_condition(wide), False), post_hoc(counts, True)])


def between_p_values(seed, planted=0.0):
    wide, counts, groups = by_condition(table(seed)), hits(seed).mean(axis=1), pd.Series([0] * 6 + [1, 2] * 5)
    wide.iloc[:6, 0] += 20 * planted
    counts[:6] += 2 * planted
    times, counts = ([each[groups == g].to_numpy() for g in range(3)] for each in (wide.mean(axis=1), counts))
    omnibus = [*anova(wide, groups.to_frame("group")), inference.welch_anova(times), inference.kruskal(counts)]
    families = [
        inference.bonferroni([inference.independent(a, b, "any pair", by_rank) for a, b in combinations(samples, 2)])
        for samples, by_rank in ((times, False), (counts, True))
    ]
    return named([*omnibus, *(min(family, key=lambda each: each.p) for family in families)])


def rejection_rates(p_values):
    p = pd.DataFrame([p_values(seed) for seed in range(1000)])
    assert p.notna().all(axis=None)
    return (p < 0.05).mean().to_dict()
