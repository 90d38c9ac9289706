"""Analyses of variance, fitted by statsmodels: of any crossed factors, and with the block's position in the model.

A "wide" table has a row for each person and a column for each level of the within-subject factors.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
import pandas as pd
import pingouin as pg
from scipy.linalg import helmert
from statsmodels.regression.linear_model import OLS, RegressionResults

from experiment.analysis.inference import DECIMALS, LEAST_PEOPLE, NO_ERROR, Result, f_result, obstacle, within_obstacle

Term = tuple[str, ...]  # the factors of a main effect or an interaction; none for the mean


def _terms(levels: pd.DataFrame) -> dict[Term, np.ndarray]:
    """Orthogonal contrasts that sum to zero, with a row for each row of `levels`. They make the tests Type III."""
    coded = {}
    for name in levels:
        codes, values = pd.factorize(levels[name])
        coded[name] = helmert(len(values)).T[codes]

    def crossed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)

    return {
        term: reduce(crossed, (coded[name] for name in term), np.ones((len(levels), 1)))
        for size in range(len(coded) + 1)
        for term in combinations(coded, size)
    }


def _has_error(fit: RegressionResults, values: np.ndarray) -> bool:
    """An error term of rounding noise would give any F at all."""
    return fit.df_resid > 0 and fit.ssr > 1e-11 * values.size * values.var()


def anova(wide: pd.DataFrame, between: pd.DataFrame | None = None) -> list[Result]:
    """Type III, over the factors that name the columns' levels and those of `between`, which has a row per person.

    Within-subject effects always get Greenhouse and Geisser's ε.
    """
    between = pd.DataFrame(index=wide.index) if between is None else between.loc[wide.index]
    within = wide.columns.to_frame(index=False) if wide.shape[1] > 1 else pd.DataFrame(index=[0])
    test = "anova" if within.empty else "rm_anova" if between.columns.empty else "mixed_anova"
    reason = _between_obstacle(wide, between) if len(between.columns) else within_obstacle(wide)
    across, values, results = _terms(between), wide.to_numpy(float), []
    design = np.hstack(list(across.values()))
    owners = [term for term, columns in across.items() for _ in columns.T]
    for inner, contrasts in _terms(within).items():
        tested = [outer for outer in across if outer + inner]
        blanks = [Result(test, ":".join(outer + inner), len(wide), note=reason) for outer in tested]
        size = contrasts.shape[1]
        if reason or not tested:
            results += blanks
            continue
        fit = OLS((values @ contrasts).T.ravel(), np.kron(np.eye(size), design)).fit()
        if not _has_error(fit, values):
            results += [replace(blank, note=NO_ERROR) for blank in blanks]
            continue
        # pingouin takes ε of levels, not of contrasts: so the residuals are turned back into levels.
        epsilon = pg.epsilon(pd.DataFrame(fit.resid.reshape(size, -1).T @ helmert(size + 1))) if inner else np.nan
        for blank, outer in zip(blanks, tested, strict=True):
            f = fit.f_test(np.kron(np.eye(size), np.eye(len(owners))[[each == outer for each in owners]]))
            results.append(f_result(blank, f.fvalue, f.df_num, f.df_denom, epsilon))
    return results


def _between_obstacle(wide: pd.DataFrame, between: pd.DataFrame) -> str:
    samples = [wide.loc[members.index] for _, members in between.groupby(list(between))]
    crossed = len(samples) == between.nunique().prod() and between.nunique().min() > 1
    return (
        obstacle(*samples) if crossed else f"Needs at least {LEAST_PEOPLE} people with values in each group; found 0."
    )


class PeriodModel:
    """value = subject + condition + block position, by least squares. Practice then leaves the error term.

    `wide` and `positions` have a column for each condition. `positions` may have more: those without the measure.
    """

    def __init__(self, wide: pd.DataFrame, positions: pd.DataFrame) -> None:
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
        self.n = len(set(self._people))

    @cached_property
    def _fit(self) -> RegressionResults:
        return self._fitted(*self._parts.values())

    def _fitted(self, *parts: np.ndarray) -> RegressionResults:
        with warnings.catch_warnings(action="ignore"):  # the dummies are redundant on purpose
            return OLS(self._values, np.hstack(parts)).fit()

    def _contrast(self, weights: np.ndarray) -> np.ndarray | None:
        """Of the conditions; None where the orders cannot tell it from position, or from who did them."""
        if self.n < LEAST_PEOPLE:
            return None
        model = self._fit.model
        padded = np.pad(np.atleast_2d(weights), ((0, 0), (0, model.exog.shape[1] - len(self._conditions))))
        return padded if np.allclose(padded @ model.pinv_wexog @ model.exog, padded) else None

    def difference(self, a: str, b: str) -> Result | None:
        """The t of a minus b."""
        contrast = self._contrast(np.array([(name == a) - (name == b) for name in self._conditions], float))
        if contrast is None:
            return None
        blank = Result("period_adjusted", f"{a} vs {b}", self.n, levels=(a, b))
        if reason := self._obstacle():
            return replace(blank, note=reason)
        t = self._fit.t_test(contrast)
        (low, high), p = t.conf_int()[0], t.pvalue.item()
        blank = replace(blank, difference=t.effect.item(), difference_low=low, difference_high=high)
        return replace(blank, statistic=t.tvalue.item(), df1=t.df_denom, p_uncorrected=p, p=p)

    def effects(self, factors: pd.DataFrame | None = None) -> Iterator[Result]:
        """The F of the conditions, or of the `factors` that cross in them; of position; and of carry-over."""
        if self._obstacle():
            return
        parts, fit = self._parts, self._fit
        if factors is None:
            yield from self._compare("condition", fit, self._fitted(parts["position"], parts["subject"]))
        else:
            for term, weights in _terms(factors).items():
                if term and (contrast := self._contrast(weights.T)) is not None:
                    f = fit.f_test(contrast)
                    yield f_result(Result("period_anova", ":".join(term), self.n), f.fvalue, f.df_num, f.df_denom)
        yield from self._compare("position", fit, self._fitted(parts["condition"], parts["subject"]))
        before = (self._places == self._place[:, None] - 1).astype(float)
        yield from self._compare("carry_over", self._fitted(*parts.values(), before), fit)

    def _compare(self, effect: str, full: RegressionResults, reduced: RegressionResults) -> Iterator[Result]:
        if reduced.df_resid > full.df_resid and _has_error(full, self._values):
            f, _, df = full.compare_f_test(reduced)
            yield f_result(Result("period_anova", effect, self.n), f, df, full.df_resid)

    def _obstacle(self) -> str:
        return obstacle(self._values) or ("" if _has_error(self._fit, self._values) else NO_ERROR)

    def residuals(self) -> dict[str, np.ndarray]:
        """By condition."""
        return {name: self._fit.resid[self._levels == index] for index, name in enumerate(self._conditions)}


def rank_difference(wide: pd.DataFrame, positions: pd.DataFrame, a: str, b: str) -> Result | None:
    """The period model of the signed ranks of a minus b: Wilcoxon's test, with position taken out.

    It leaves the other conditions out. One in which hardly anybody has a count would shrink the error term.
    """
    differences = (wide[a] - wide[b]).round(DECIMALS)
    ranks = np.sign(differences) * differences.abs().where(differences != 0).rank().fillna(0)
    result = PeriodModel(pd.DataFrame({a: ranks, b: 0.0}), positions).difference(a, b)
    if not (result and result.tested):
        return None
    raw = replace(result, test="period_adjusted_ranks", difference=differences.mean())
    return replace(raw, difference_low=np.nan, difference_high=np.nan)


def _dummies(values: np.ndarray) -> np.ndarray:
    return (values[:, None] == np.unique(values)).astype(float)
