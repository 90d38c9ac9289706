"""Whether people change from block to block: practice or fatigue, and carry-over."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from experiment.analysis.inference import Result, f_result, obstacle
from experiment.analysis.linear_models import LeastSquares


class PeriodModel:
    """value = subject + condition + block position, by least squares.

    Its one error term would be wrong for conditions that differ in spread, so `estimator` compares those.
    `wide` and `positions` have a column for each condition. `positions` may have more: those without the measure.
    """

    def __init__(self, wide: pd.DataFrame, positions: pd.DataFrame) -> None:
        values, places = wide.to_numpy(float), positions.to_numpy(float)
        columns = positions.columns.get_indexer(wide.columns)
        given = np.isfinite(values) & np.isfinite(places[:, columns])
        people, self._levels = np.nonzero(given & (given.sum(axis=1, keepdims=True) > 1))
        self._conditions, self._places = list(wide.columns), places[people]
        self._values = values[people, self._levels]
        self._place = places[people, columns[self._levels]]
        self._without_position = [np.eye(len(self._conditions))[self._levels], _dummies(people)]
        self.people = wide.index[np.unique(people)]

    @cached_property
    def _fit(self) -> LeastSquares:
        return self._fitted(_dummies(self._place))

    def _fitted(self, *parts: np.ndarray) -> LeastSquares:
        return LeastSquares.fit(np.hstack([*self._without_position, *parts]), self._values)

    def effects(self) -> Iterator[Result]:
        """The F of position and of carry-over, where the orders can tell them."""
        if obstacle(self._values):
            return
        yield from self._compare("position", self._fit, self._fitted())
        before = (self._places == self._place[:, None] - 1).astype(float)
        yield from self._compare("carry_over", self._fitted(_dummies(self._place), before), self._fit)

    def _compare(self, effect: str, full: LeastSquares, reduced: LeastSquares) -> Iterator[Result]:
        if reduced.df > full.df and full.has_error(self._values):
            df = reduced.df - full.df
            f = ((reduced.sum_of_squares - full.sum_of_squares) / df) / (full.sum_of_squares / full.df)
            yield f_result(Result("period_anova", effect, len(self.people)), f, df, full.df)

    def residuals(self) -> dict[str, np.ndarray]:
        """By condition."""
        return {name: self._fit.residuals[self._levels == index] for index, name in enumerate(self._conditions)}


def _dummies(values: np.ndarray) -> np.ndarray:
    return (values[:, None] == np.unique(values)).astype(float)
