"""Which tests a cohort's design calls for."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import pandas as pd

from experiment.analysis import inference
from experiment.analysis.cell_sets import CellSet, cell_sets
from experiment.analysis.cohort import Cohort
from experiment.analysis.factorial import crossing, factor_tests
from experiment.analysis.inference import Result, noting, noting_absent
from experiment.analysis.linear_models import anova


def all_tests(cohort: Cohort) -> list[Result]:
    results: list[Result] = []
    for measure in cohort.measures:
        for cell_set in cell_sets(cohort, measure):
            results += _tests(cell_set) + _order(cell_set)
        results += [replace(found, metric=measure, family="reliability") for found in _reliability(cohort, measure)]
    return results


def _tests(cell_set: CellSet) -> list[Result]:
    tagged = cell_set.tagged
    between = bool(cell_set.cohort.groups) and not cell_set.group
    results = overall_tests(cell_set)
    if between:
        results += tagged(cell_set.group_pairs(), "groups")
    results += tagged(cell_set.pairs(), f"{cell_set.factor}s")
    if not cell_set.group:
        results += _adjusted(cell_set)
    if between:
        for of_group in map(cell_set.within, cell_set.cohort.groups):
            if len(of_group.levels) > 1:
                results += _tests(of_group)
    return results


def overall_tests(cell_set: CellSet) -> list[Result]:
    """Whether the factors, the levels or the groups matter at all."""
    crossed = crossing(cell_set)
    results = cell_set.tagged(factor_tests(cell_set, crossed), "factors") if crossed else []
    if crossed and crossed.is_whole:
        return results
    omnibus = _between(cell_set) if cell_set.cohort.groups and not cell_set.group else _within(cell_set)
    return results + cell_set.tagged(omnibus, "omnibus")


def _within(cell_set: CellSet) -> list[Result]:
    wide = cell_set.values
    if not cell_set.by_rank and (crossed := _by_path(cell_set)) is not None:
        wide = crossed
    elif len(cell_set.levels) < 2:
        if len(cell_set.cohort.cells_with(cell_set.measure)) > 1:  # it is compared across phases
            return []
        return [Result("rm_anova", "condition", 0, note="Fewer than two conditions have values.")]
    wide = wide.dropna()
    results = [replace(inference.friedman(wide), effect=cell_set.factor)] if cell_set.by_rank else anova(wide)
    lacking = cell_set.lacking
    results = noting_absent(results, cell_set.people, wide.index)
    return noting(results, f"No values in {', '.join(lacking)}.") if lacking else results


def _by_path(cell_set: CellSet) -> pd.DataFrame | None:
    """The wide table of level x path, if every level has the same two or more paths."""
    if cell_set.measure not in cell_set.cohort.metrics:
        return None
    means, level_of = cell_set.cohort.path_means[cell_set.measure], {c: k for k, c in cell_set.cells.items()}
    wide = means[means.index.isin(cell_set.people, "subject")].unstack(["cell", "path"])
    wide = wide[[cell_set.cells[level] for level in cell_set.levels]].rename(columns=level_of, level="cell")
    paths = wide.columns.unique("path")
    if len(paths) < 2 or wide.shape[1] != len(paths) * len(cell_set.levels):
        return None
    wide = wide.rename_axis(columns=[cell_set.factor, "path"])
    return wide if len(cell_set.levels) > 1 else wide.droplevel(cell_set.factor, axis=1)


def _between(cell_set: CellSet) -> list[Result]:
    whole, samples = cell_set.whole, list(cell_set.group_samples.values())
    all_did_all = len(cell_set.levels) > 1 and cell_set.did.all(axis=None)
    if len(samples) < 2:
        results = [Result("welch_anova", "group", len(whole), note="Fewer than two groups have values.")]
    elif cell_set.by_rank:
        results = [inference.kruskal(samples)]
        if all_did_all:
            results.append(replace(inference.friedman(whole), effect=cell_set.factor))
    elif all_did_all and all(map(len, samples)):
        results = anova(whole, cell_set.cohort.people[["group"]])
    else:
        results = [inference.welch_anova(samples)]
    return noting_absent(results, cell_set.people[cell_set.did.any(axis=1)], whole.index)


def _adjusted(cell_set: CellSet) -> list[Result]:
    """As hypotheses are judged, where block position or the groups make that differ from the plain tests."""
    untested = Result("", "", 0)  # counts in the correction, which is over all the pairs
    pairs = inference.bonferroni([cell_set.adjusted(pair) or untested for pair in combinations(cell_set.levels, 2)])
    results = cell_set.tagged([pair for pair in pairs if pair.tested], "adjusted")
    if cell_set.by_rank or not any(pair.test == "period_adjusted" for pair in pairs):
        return results
    model, expected = cell_set.period_model, cell_set.people[cell_set.did.sum(axis=1) > 1]
    of_order = noting_absent(list(model.effects()), expected, model.people)
    return cell_set.tagged([*_effects_with_position(cell_set), *of_order], "period") + results


def _effects_with_position(cell_set: CellSet) -> list[Result]:
    """Of the factors that cross within people, or else of the conditions or phases."""
    crossed = crossing(cell_set)
    if crossed and crossed.is_whole and crossed.within:
        sizes = range(1, len(crossed.within) + 1)
        found = [cell_set.adjusted_effect(term) for size in sizes for term in combinations(crossed.within, size)]
    else:
        found = [cell_set.adjusted_effect([cell_set.factor])]
    return [inference.as_f(result, "period_anova") for result in found if result and result.test == "period_adjusted"]


def order_groups(cell_set: CellSet) -> dict[str, pd.Index]:
    """The people who did each of the plan's order_pair first."""
    pair = cell_set.cohort.analysis.order_pair
    if not pair or cell_set.factor != "condition" or not set(pair) <= set(cell_set.levels):
        return {}
    first, second = (cell_set.positions[name] for name in pair)
    return {pair[0]: first.index[first < second], pair[1]: first.index[second < first]}


def _order(cell_set: CellSet) -> list[Result]:
    """The pair's difference among the people of each order, and whether it depends on the order."""
    if not (orders := order_groups(cell_set)):
        return []
    a, b = orders
    tests = [
        replace(cell_set.pair(a, b, people), effect=f"{a} vs {b} | {first} first") for first, people in orders.items()
    ]
    differences = cell_set.values[a] - cell_set.values[b]
    first, second = (differences[people].dropna().to_numpy() for people in orders.values())
    tests.append(inference.independent(first, second, "order", cell_set.by_rank))
    return cell_set.tagged(inference.bonferroni(tests), "order")


def _reliability(cohort: Cohort, measure: str) -> Iterator[Result]:
    subscale = cohort.subscales.get(measure)
    if subscale is None or len(subscale.items) < 2:
        return
    answers, rated = cohort.answers, cohort.scores.subject[cohort.scores[measure].notna()]
    answers = answers[(answers.questionnaire == subscale.questionnaire) & answers.subject.isin(rated)]
    items = answers.groupby(["cell", "subject", "item"]).score.mean().unstack()
    items = items.reindex(columns=list(subscale.items)).dropna()
    after = items.index.get_level_values("cell")
    for cell in (cells := cohort.cells_with(measure)):
        yield inference.cronbach(items[after == cell], cell)
    if len(cells) > 1:
        pooled = inference.cronbach(items[after.isin(cells)], "all conditions")
        note = pooled.note or "n counts forms. No interval, since one person's forms are not independent."
        yield replace(pooled, note=note, interval=Result.interval)
