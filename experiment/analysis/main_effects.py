"""Two levels of one factor, compared on each person's mean over the other factors."""

from dataclasses import replace

import pandas as pd

from experiment.analysis.comparisons import CellComparison, two_levels
from experiment.analysis.inference import Result
from protocols.factors import level_name


def main_effect(comparison: CellComparison, factor: str, pair: set[str]) -> Result | None:
    """None unless both levels have values. With block position in the model, where the orders allow."""
    cohort, values = comparison.cohort, comparison.values

    def level(subject: int, condition: str) -> str:
        group = cohort.people.group[subject]
        levels = cohort.versions[subject].protocol.levels(condition, group if pd.notna(group) else "")
        return level_name(levels.get(factor, ""))

    rows = [[level(subject, condition) for condition in values] for subject in values.index]
    levels = pd.DataFrame(rows, values.index, values.columns).where(comparison.did)
    names = [name for name in map(level_name, cohort.protocol.factors[factor].levels) if name in pair]
    sides = {name: levels.eq(name) for name in names}
    if not all(side.any(axis=None) for side in sides.values()):
        return None
    a, b = (list(values.columns[side.any()]) for side in sides.values())
    result = None if set(a) & set(b) else comparison.adjusted(a, b, comparison.by_rank)
    if result is None:
        means = {name: values.where(own, 0).sum(axis=1, skipna=False) / own.sum(axis=1) for name, own in sides.items()}
        due = {name: own.any(axis=1) for name, own in sides.items()}
        result = two_levels(pd.DataFrame(means), pd.DataFrame(due), comparison.by_rank)
    return replace(result, effect=" vs ".join(f"{factor} {name}" for name in names), levels=tuple(names))
