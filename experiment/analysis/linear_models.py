"""Analyses of variance of any crossed factors, by least squares.

A "wide" table has a row for each person and a column for each level of the within-subject factors.
"""

from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from experiment.analysis.inference import LEAST_PEOPLE, NO_ERROR, Result, f_result, obstacle, within_obstacle

Term = tuple[str, ...]  # the factors of a main effect or an interaction; none for the mean


def terms(levels: pd.DataFrame) -> dict[Term, np.ndarray]:
    """Orthogonal contrasts that sum to zero, with a row for each row of `levels`. They make the tests Type III."""
    coded = {}
    for name in levels:
        codes, values = pd.factorize(levels[name])
        coded[name] = helmert(len(values)).T[codes]

    def crossed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)

    return {
        term: reduce(crossed, (coded[name] for name in term), np.ones((len(levels), 1)))
        for term in _subsets(list(coded))
    }


def _subsets(factors: list[str]) -> list[Term]:
    return [term for size in range(len(factors) + 1) for term in combinations(factors, size)]


class LeastSquares(NamedTuple):
    coefficients: np.ndarray
    residuals: np.ndarray
    df: int  # of each column's residuals

    @classmethod
    def fit(cls, design: np.ndarray, values: np.ndarray) -> "LeastSquares":
        """The design's columns may be redundant."""
        coefficients, _, rank, _ = np.linalg.lstsq(design, values, rcond=1e-10)
        return cls(coefficients, values - design @ coefficients, len(values) - int(rank))

    @property
    def sum_of_squares(self) -> float:
        return float(np.square(self.residuals).sum())

    def has_error(self, values: np.ndarray) -> bool:
        """An error term of rounding noise would give any F at all."""
        return self.df > 0 and self.sum_of_squares > 1e-11 * values.size * values.var()


def anova(wide: pd.DataFrame, between: pd.DataFrame | None = None) -> list[Result]:
    """Type III, over the factors that name the columns' levels and those of `between`, which has a row per person.

    Within-subject effects always get Greenhouse and Geisser's ε.
    """
    between = pd.DataFrame(index=wide.index) if between is None else between.loc[wide.index]
    within = wide.columns.to_frame(index=False) if wide.shape[1] > 1 else pd.DataFrame(index=[0])
    test = "anova" if within.empty else "rm_anova" if between.columns.empty else "mixed_anova"
    reason = _between_obstacle(wide, between) if len(between.columns) else within_obstacle(wide)
    if reason:
        effects = [outer + inner for inner in _subsets(list(within)) for outer in _subsets(list(between))]
        return [Result(test, ":".join(effect), len(wide), note=reason) for effect in effects if effect]
    across, values, results = terms(between), wide.to_numpy(float), []
    design = np.hstack(list(across.values()))
    unscaled_covariance = np.linalg.pinv(design.T @ design)
    owners = [term for term, columns in across.items() for _ in columns.T]
    for inner, contrasts in terms(within).items():
        fit, size = LeastSquares.fit(design, values @ contrasts), contrasts.shape[1]
        for outer in (term for term in across if term + inner):
            blank = Result(test, ":".join(outer + inner), len(wide))
            if not fit.has_error(values):
                results.append(replace(blank, note=NO_ERROR))
                continue
            columns = np.flatnonzero([owner == outer for owner in owners])
            estimates = fit.coefficients[columns]
            explained = np.sum(estimates * np.linalg.solve(unscaled_covariance[np.ix_(columns, columns)], estimates))
            df1, df2 = size * len(columns), size * fit.df
            f = (explained / df1) / (fit.sum_of_squares / df2)
            results.append(f_result(blank, f, df1, df2, _epsilon(fit.residuals) if inner else np.nan))
    return results


def _epsilon(residuals: np.ndarray) -> float:
    """Greenhouse and Geisser's, of orthonormal contrasts."""
    products = residuals.T @ residuals
    return min(np.trace(products) ** 2 / (len(products) * np.square(products).sum()), 1.0)


def _between_obstacle(wide: pd.DataFrame, between: pd.DataFrame) -> str:
    samples = [wide.loc[members.index] for _, members in between.groupby(list(between))]
    crossed = len(samples) == between.nunique().prod() and between.nunique().min() > 1
    return (
        obstacle(*samples) if crossed else f"Needs at least {LEAST_PEOPLE} people with values in each group; found 0."
    )
