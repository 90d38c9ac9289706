"""The effects of the factors that cross in a phase's conditions."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd

from experiment.analysis import inference
from experiment.analysis.cell_sets import CellSet
from experiment.analysis.inference import Result, noting_absent
from experiment.analysis.linear_models import anova
from protocols.factors import level_name


@dataclass
class Crossing:
    rows: pd.DataFrame  # of `Cohort.tidy_means`
    within: list[str]
    between: list[str]
    is_whole: bool  # whether it covers all of the set's cells

    @property
    def factors(self) -> list[str]:
        return [*self.within, *self.between]


def crossing(cell_set: CellSet) -> Crossing | None:
    """None unless every combination of the factors' levels was done, and by nobody twice."""
    cohort = cell_set.cohort
    if cell_set.factor != "condition" or not cohort.factors:
        return None
    cells, means = [cell_set.cells[level] for level in cell_set.levels], cohort.tidy_means
    taken = means[means.cell.isin(cells) & means.subject.isin(cell_set.people)]
    factors = [name for name in cohort.factors if taken[name].nunique() > 1]
    rows = taken.dropna(subset=factors)  # a control condition may stand outside the crossing
    within = [name for name in factors if rows.groupby("subject")[name].nunique().max() > 1]
    between = [name for name in factors if name not in within]
    if not between and rows.group.nunique() > 1:
        between = ["group"]
    crossed = factors and len(rows[factors].drop_duplicates()) == rows[factors].nunique().prod()
    if not crossed or rows.duplicated(["subject", *within]).any() or rows[factors].nunique().min() < 2:
        return None
    return Crossing(rows, within, between, len(rows) == len(taken))


def factor_tests(cell_set: CellSet, crossed: Crossing) -> list[Result]:
    rows, measure = crossed.rows, cell_set.measure
    values = rows.set_index(["subject", *crossed.within])[measure]
    wide = (values.unstack(crossed.within) if crossed.within else values.to_frame()).dropna()
    between = rows.groupby("subject")[crossed.between].first() if crossed.between else None
    results = rank_tests(wide, crossed.within, between) if cell_set.by_rank else anova(wide, between)
    return noting_absent(results, pd.Index(rows.subject.unique()), wide.index)


def rank_tests(wide: pd.DataFrame, within: list[str], between: pd.DataFrame | None) -> list[Result]:
    """Main effects, and the interactions of within-subject factors that have two levels each."""
    levels, results = wide.columns.to_frame(index=False), []
    counts = levels.nunique().to_dict()
    for term in (term for size in range(1, len(within) + 1) for term in combinations(within, size)):
        if all(counts[factor] == 2 for factor in term):
            results.append(_signed_rank_test(wide, levels[list(term)]))
        elif len(term) == 1:
            results.append(replace(inference.friedman(wide.T.groupby(term[0]).mean().T), effect=term[0]))
    if between is None:
        return results
    for name in between.columns:
        samples = [wide.mean(axis=1).reindex(people.index).dropna().to_numpy() for _, people in between.groupby(name)]
        results.append(replace(inference.kruskal(samples), effect=name))
    return results


def _signed_rank_test(wide: pd.DataFrame, levels: pd.DataFrame) -> Result:
    """Of a difference, or a difference of differences. `levels` has a row for each column of `wide`."""
    signs = reduce(np.multiply, (1 - 2 * pd.factorize(levels[factor])[0] for factor in levels))
    added, taken_away = (wide.loc[:, signs == sign].mean(axis=1).to_numpy() for sign in (1, -1))
    result = inference.paired(added, taken_away, ":".join(levels), by_rank=True)
    if not result.tested:
        return result
    steps = [f"{factor} {' less '.join(map(level_name, levels[factor].unique().tolist()))}" for factor in levels]
    if len(steps) == 1:
        return replace(result, note=f"The difference is {steps[0]}.")
    cells_added = 2 ** (len(steps) - 1)  # the test took their mean, and the contrast is their sum
    note = f"The difference is ({') × ('.join(steps)})."
    return replace(result, mean_a=np.nan, mean_b=np.nan, difference=cells_added * result.difference, note=note)
