"""Conditions compared within people, with the block's position in the model."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from statsmodels.regression.linear_model import OLS, RegressionResults

from experiment.analysis.inference import DECIMALS, LEAST_PEOPLE, NO_ERROR, Result, f_result, obstacle
from experiment.analysis.linear_models import has_error, terms

Side = str | Sequence[str]  # a condition, or several whose mean is meant


class _Blocks(NamedTuple):
    """Of one side: a row for each person, and a column for each condition."""

    name: str
    values: np.ndarray
    places: np.ndarray


class PeriodModel:
    """value = subject + condition + block position, by least squares. Practice then leaves the error term.

    `wide` and `positions` have a column for each condition. `positions` may have more: those without the measure.
    """

    def __init__(self, wide: pd.DataFrame, positions: pd.DataFrame) -> None:
        self._wide, self._positions = wide, positions
        values, places = wide.to_numpy(float), positions.to_numpy(float)
        columns = positions.columns.get_indexer(wide.columns)
        given = np.isfinite(values) & np.isfinite(places[:, columns])
        self._people, self._levels = np.nonzero(given & (given.sum(axis=1, keepdims=True) > 1))
        self._conditions, self._places = list(wide.columns), places[self._people]
        self._values = values[self._people, self._levels]
        self._place = places[self._people, columns[self._levels]]
        self._parts = {
            "condition": np.eye(len(self._conditions))[self._levels],
            "position": _dummies(self._place),
            "subject": _dummies(self._people),
        }
        self.people = wide.index[np.unique(self._people)]
        self.n = len(self.people)

    @cached_property
    def _fit(self) -> RegressionResults:
        return self._fitted(*self._parts.values())

    def _fitted(self, *parts: np.ndarray) -> RegressionResults:
        return _least_squares(self._values, *parts)

    def difference(self, a: Side, b: Side) -> Result | None:
        """The t of a minus b; None unless the same people did both, in different orders."""
        if (sides := _counterbalanced(self._wide, self._positions, a, b)) is None:
            return None
        first, second = (np.isin(self._conditions, side) for side in (a, b))
        if (contrast := _contrast(self._fit, first / first.sum() - second / second.sum())) is None:
            return None
        blank = _blank("period_adjusted", *sides)
        if reason := self._obstacle():
            return replace(blank, note=reason)
        return _t_result(blank, self._fit, contrast)

    def effects(self, factors: pd.DataFrame | None = None) -> Iterator[Result]:
        """The F of the conditions, or of the `factors` that cross in them; of position; and of carry-over."""
        if self._obstacle():
            return
        parts, fit = self._parts, self._fit
        within_people = not self._wide.dropna().empty  # somebody did all the conditions
        if within_people and factors is None:
            yield from self._compare("condition", fit, self._fitted(parts["position"], parts["subject"]))
        elif within_people:
            for term, weights in terms(factors).items():
                if term and (contrast := _contrast(fit, weights.T)) is not None:
                    f = fit.f_test(contrast)
                    yield f_result(Result("period_anova", ":".join(term), self.n), f.fvalue, f.df_num, f.df_denom)
        yield from self._compare("position", fit, self._fitted(parts["condition"], parts["subject"]))
        before = (self._places == self._place[:, None] - 1).astype(float)
        yield from self._compare("carry_over", self._fitted(*parts.values(), before), fit)

    def _compare(self, effect: str, full: RegressionResults, reduced: RegressionResults) -> Iterator[Result]:
        if reduced.df_resid > full.df_resid and has_error(full, self._values):
            f, _, df = full.compare_f_test(reduced)
            yield f_result(Result("period_anova", effect, self.n), f, df, full.df_resid)

    def _obstacle(self) -> str:
        return obstacle(self._values) or ("" if has_error(self._fit, self._values) else NO_ERROR)

    def residuals(self) -> dict[str, np.ndarray]:
        """By condition."""
        return {name: self._fit.resid[self._levels == index] for index, name in enumerate(self._conditions)}


def rank_difference(wide: pd.DataFrame, positions: pd.DataFrame, a: Side, b: Side) -> Result | None:
    """The period model of the signed ranks of a minus b: Wilcoxon's test, with position taken out.

    It leaves the other conditions out. One in which hardly anybody has a count would shrink the error term.
    """
    if (sides := _counterbalanced(wide, positions, a, b)) is None:
        return None
    differences = (sides[0].values.mean(axis=1) - sides[1].values.mean(axis=1)).round(DECIMALS)
    ranks = np.sign(differences) * (rankdata(np.abs(differences)) - np.sum(differences == 0))
    first, second = ((side.places[:, :, None] == np.arange(1, positions.shape[1] + 1)).mean(axis=1) for side in sides)
    fit = _least_squares(ranks, np.ones((len(ranks), 1)), first - second)
    if (contrast := _contrast(fit, np.ones(1))) is None or not fit.df_resid or fit.ssr < 1e-9:
        return None
    result = _t_result(_blank("period_adjusted_ranks", *sides), fit, contrast)
    return replace(result, difference=differences.mean(), difference_low=np.nan, difference_high=np.nan)


def _counterbalanced(wide: pd.DataFrame, positions: pd.DataFrame, a: Side, b: Side) -> list[_Blocks] | None:
    """Each side, for the people with values in all of both. None unless they are enough, and their order varied."""
    sides = []
    for names in ([side] if isinstance(side, str) else side for side in (a, b)):
        values, places = (t.to_numpy(float)[:, [t.columns.get_loc(name) for name in names]] for t in (wide, positions))
        sides.append(_Blocks(" + ".join(names), values, places))
    whole = np.isfinite(np.hstack([side.values + side.places for side in sides])).all(axis=1)
    first, second = (_Blocks(name, values[whole], places[whole]) for name, values, places in sides)
    earlier = first.places[:, :, None] < second.places[:, None, :]
    return [first, second] if whole.sum() >= LEAST_PEOPLE and (earlier != earlier[0]).any() else None


def _least_squares(values: np.ndarray, *parts: np.ndarray) -> RegressionResults:
    with warnings.catch_warnings(action="ignore"):  # the dummies are redundant on purpose
        return OLS(values, np.hstack(parts)).fit()


def _contrast(fit: RegressionResults, weights: np.ndarray) -> np.ndarray | None:
    """Of the model's first columns; None where the orders cannot tell it from position, or from who did them."""
    model, weights = fit.model, np.atleast_2d(weights)
    padded = np.pad(weights, ((0, 0), (0, model.exog.shape[1] - weights.shape[1])))
    return padded if np.allclose(padded @ model.pinv_wexog @ model.exog, padded) else None


def _blank(test: str, a: _Blocks, b: _Blocks) -> Result:
    blank = Result(test, f"{a.name} vs {b.name}", len(a.values), levels=(a.name, b.name))
    return replace(blank, mean_a=a.values.mean(), mean_b=b.values.mean())


def _t_result(blank: Result, fit: RegressionResults, contrast: np.ndarray) -> Result:
    t = fit.t_test(contrast)
    (low, high), p = t.conf_int()[0], t.pvalue.item()
    blank = replace(blank, difference=t.effect.item(), difference_low=low, difference_high=high)
    return replace(blank, statistic=t.tvalue.item(), df1=t.df_denom, p_uncorrected=p, p=p)


def _dummies(values: np.ndarray) -> np.ndarray:
    return (values[:, None] == np.unique(values)).astype(float)
