"""Which tests a cohort's design calls for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd
import polars as pl

from experiment.analysis import inference
from experiment.analysis.cohort import Cohort
from experiment.analysis.inference import Result

NUMBERS = ["statistic", "df1", "df2", "p_uncorrected", "p", "epsilon", "effect_size", "difference"]


def all_tests(cohort: Cohort) -> list[Result]:
    results: list[Result] = []
    for measure in cohort.measures:
        tests = _between(cohort, measure) if cohort.groups else _within(cohort, measure, cohort.people.index)
        tests = [*tests, *_order(cohort, measure), *_reliability(cohort, measure)]
        results += _tagged(tests, metric=measure)
    return results


def _tagged(results: Iterable[Result], **fields: Any) -> list[Result]:
    return [replace(each, **fields) for each in results]


def _noting(results: Iterable[Result], note: str) -> list[Result]:
    return [replace(each, note=f"{each.note} {note}".strip()) for each in results]


def _noting_absent(results: Iterable[Result], expected: pd.Index, present: pd.Index) -> list[Result]:
    absent = ", ".join(map(str, expected.difference(present)))
    return _noting(results, f"Left out for missing values: subject {absent}." if absent else "")


def _within(cohort: Cohort, measure: str, people: pd.Index) -> list[Result]:
    done = cohort.positions.loc[people].notna().any()
    conditions = [name for name in cohort.conditions_with(measure) if done[name]]
    wide = cohort.means[measure].loc[people, conditions]
    if not cohort.by_rank(measure) and (crossed := _by_path(cohort, measure, people, conditions)) is not None:
        wide = crossed
    elif len(conditions) < 2:
        return [Result("rm_anova", "condition", 0, note="Fewer than two conditions have values.", family="omnibus")]
    wide = wide.dropna()
    omnibus = [inference.friedman(wide)] if cohort.by_rank(measure) else inference.rm_anova(wide)
    omnibus = _noting_absent(omnibus, people, wide.index)
    if lacking := [name for name in done.index[done] if name not in conditions]:
        omnibus = _noting(omnibus, f"No values in {', '.join(lacking)}.")
    return _tagged(omnibus, family="omnibus") + _condition_pairs(cohort, measure, people, conditions)


def _by_path(cohort: Cohort, measure: str, people: pd.Index, conditions: list[str]) -> pd.DataFrame | None:
    """The wide table of condition x path, if every condition has the same two or more paths."""
    if measure not in cohort.metrics or not conditions:
        return None
    cells = cohort.cells[measure]
    wide = cells[cells.index.isin(people, "subject")].unstack(["condition", "path"])[conditions]
    paths = wide.columns.unique("path")
    if len(paths) < 2 or wide.shape[1] != len(paths) * len(conditions):
        return None
    return wide if len(conditions) > 1 else wide.droplevel("condition", axis=1)


def _compared(cohort: Cohort, measure: str, people: pd.Index, a: str, b: str, effect: str) -> Result:
    """Paired if anybody did both conditions."""
    values, did = cohort.means[measure].loc[people, [a, b]], cohort.positions.loc[people, [a, b]].notna()
    if did.all(axis=1).any() or people.empty:
        expected, given = people[did.all(axis=1)], values.dropna()
        result = inference.paired(given[a].to_numpy(), given[b].to_numpy(), effect, cohort.by_rank(measure))
    else:
        expected, given = people[did.any(axis=1)], values.dropna(how="all")
        first, second = (given[name].dropna().to_numpy() for name in (a, b))
        result = inference.independent(first, second, effect, cohort.by_rank(measure))
    return _noting_absent([replace(result, levels=(a, b))], expected, given.index)[0]


def _condition_pairs(cohort: Cohort, measure: str, people: pd.Index, conditions: list[str]) -> list[Result]:
    pairs = [_compared(cohort, measure, people, a, b, f"{a} vs {b}") for a, b in combinations(conditions, 2)]
    return _tagged(inference.bonferroni(pairs), family="conditions")


def _between(cohort: Cohort, measure: str) -> list[Result]:
    everyone, conditions, by_rank = cohort.people.index, cohort.conditions_with(measure), cohort.by_rank(measure)
    means, did = cohort.means[measure][conditions], cohort.positions[conditions].notna()
    whole = means[did.any(axis=1) & (means.notna() == did).all(axis=1)]
    overall = whole.mean(axis=1)
    samples = {
        group: overall[overall.index.intersection(people)].to_numpy()
        for group, people in cohort.groups.items()
        if people.empty or did.loc[people].any(axis=None)
    }
    all_did_all = len(conditions) > 1 and did.all(axis=None)
    if len(samples) < 2:
        omnibus = [Result("welch_anova", "group", len(whole), note="Fewer than two groups have values.")]
    elif by_rank:
        omnibus = [
            inference.kruskal(list(samples.values())),
            *([inference.friedman(whole)] if all_did_all else []),
        ]
    elif all_did_all and all(map(len, samples.values())):
        omnibus = inference.mixed_anova(whole, cohort.people.group)
    else:
        omnibus = [inference.welch_anova(list(samples.values()))]
    results = _tagged(_noting_absent(omnibus, everyone[did.any(axis=1)], whole.index), family="omnibus")
    pairs = [
        inference.independent(samples[a], samples[b], f"group {a} vs group {b}", by_rank)
        for a, b in combinations(samples, 2)
    ]
    results += _tagged(inference.bonferroni(pairs), family="groups")
    results += _condition_pairs(cohort, measure, everyone, conditions)
    for group, people in cohort.groups.items():
        if did.loc[people].any().sum() > 1:
            results += _tagged(_within(cohort, measure, people), group=group)
    return results


def order_groups(cohort: Cohort) -> dict[str, pd.Index]:
    """The people who did each of the protocol's analysis.order_pair first."""
    pair = cohort.protocol.analysis.order_pair
    if not pair or not set(pair) <= set(cohort.conditions):
        return {}
    first, second = (cohort.positions[name] for name in pair)
    return {pair[0]: first.index[first < second], pair[1]: first.index[second < first]}


def _order(cohort: Cohort, measure: str) -> list[Result]:
    """The pair's difference among the people of each order, and whether it depends on the order."""
    orders = order_groups(cohort)
    if not orders or not set(orders) <= set(cohort.conditions_with(measure)):
        return []
    a, b = orders
    tests = [
        _compared(cohort, measure, people, a, b, f"{a} vs {b} | {first} first") for first, people in orders.items()
    ]
    differences = cohort.means[measure][a] - cohort.means[measure][b]
    first, second = (differences[people].dropna().to_numpy() for people in orders.values())
    tests.append(inference.independent(first, second, "order", cohort.by_rank(measure)))
    return _tagged(inference.bonferroni(tests), family="order")


def _reliability(cohort: Cohort, measure: str) -> Iterator[Result]:
    subscale = cohort.subscales.get(measure)
    if subscale is None or len(subscale.items) < 2:
        return
    answers = cohort.answers[cohort.answers.questionnaire == subscale.questionnaire]
    items = answers.groupby(["condition", "subject", "item"]).score.mean().unstack()
    items = items.reindex(columns=list(subscale.items)).dropna()
    after = items.index.get_level_values("condition")
    for condition in (conditions := cohort.conditions_with(measure)):
        yield replace(inference.cronbach(items[after == condition], condition), family="reliability")
    if len(conditions) > 1:
        pooled = inference.cronbach(items[after.isin(conditions)], "all conditions")
        note = pooled.note or "n counts forms. No interval, since one person's forms are not independent."
        yield replace(pooled, family="reliability", note=note, interval=Result.interval)


def as_table(results: list[Result], cohort: Cohort | None = None) -> pl.DataFrame:
    """The rows of statistics.csv."""
    types: dict[str, Any] = dict.fromkeys(["metric", "test", "effect"], pl.String) | dict.fromkeys(NUMBERS, pl.Float64)
    types |= {"n": pl.Int64} | dict.fromkeys(["correction", "effect_size_name", "family", "group", "note"], pl.String)
    table = pl.DataFrame({name: [getattr(each, name) for each in results] for name in types}, types)
    limits = pl.DataFrame(
        [each.interval() for each in results], dict.fromkeys(["ci_low", "ci_high"], pl.Float64), orient="row"
    )
    place = table.columns.index("effect_size") + 1
    table = table.insert_column(place, limits["ci_low"]).insert_column(place + 1, limits["ci_high"])
    return table.fill_nan(None).with_columns(
        pl.col(pl.String).replace("", None),
        cohort=pl.lit(cohort and cohort.name, pl.String),
        simulated=pl.lit(cohort and cohort.simulated, pl.Boolean),
    )
