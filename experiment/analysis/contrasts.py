"""From a resolved contrast and a cohort's means to the estimator's test."""

from dataclasses import replace
from itertools import product
from math import nan

import numpy as np

from experiment.analysis import inference
from experiment.analysis.angles import near
from experiment.analysis.cohort import Cohort
from experiment.analysis.estimator import Sample, estimate, weights
from experiment.analysis.inference import Result, noting, noting_absent
from protocols.hypotheses import Axis, Contrast, Side, Untestable

IDLE_BASELINE = (
    "The baseline is not in the model: a covariate cannot change a mean over the same people. "
    "To test a change from it, name it as `lower` or `higher`."
)
HALF_A_TURN = "Its mean lies about half a turn from {:g}, and so neither above nor below it. Name a nearer number."

SideValues = dict[tuple[str, ...], np.ndarray]  # by the side's level on each axis: a value for each person


class PersonMeans:
    """Everybody's values of one measure, on which contrasts are tested."""

    def __init__(self, cohort: Cohort, measure: str) -> None:
        self._cohort, self._measure = cohort, measure
        self._groups, self._did, self._columns = cohort.group_names, cohort.did.to_numpy(), cohort.cell_numbers

    def test(self, contrast: Contrast, than: float | None = None, margin: float | None = None) -> Result:
        """Against zero or `than`; with a `margin`, for equivalence. Raises Untestable."""
        sample, due, present = self._sample(contrast)
        by_rank = self._cohort.by_rank(self._measure) and margin is None  # a margin is in the measure's own unit
        effect, period = _effect(contrast.axes, than), self._cohort.period(self._measure)
        if period and than is not None and len(sample.values):
            result, sample = _on_the_circle(sample, effect, than, period)
        else:
            result = estimate(sample, effect, by_rank, than or 0.0)
        if sample.is_one_contrast and result.tested:
            result = _explained(result, contrast.axes, sample, than)
        if margin is not None:
            result = inference.equivalence(result, margin)
        if contrast.baseline and not contrast.between:
            (result,) = noting([result], IDLE_BASELINE)
        if (due == present).all():
            return result
        people = self._cohort.people.index.to_numpy()
        return noting_absent([result], people[due], people[present])[0]

    def test_of_means(self, contrast: Contrast) -> Result:
        """The same model of the values themselves, for a measure that is tested by rank."""
        return estimate(self._sample(contrast)[0], _effect(contrast.axes, None))

    def by_side(self, contrast: Contrast, than: float | None = None) -> SideValues:
        """Of the people whom the test takes. Raises Untestable."""
        sample, period = self._sample(contrast)[0], self._cohort.period(self._measure)
        if period and than is not None and len(sample.values):
            sample = _turned_towards(sample, than, period)
        found, axes = {}, [*contrast.between, *contrast.within]
        for members, outer in zip(sample.members, product(*(axis.levels for axis in contrast.between)), strict=True):
            for column, inner in enumerate(product(*(axis.levels for axis in contrast.within))):
                level_on = dict(zip(axes, outer + inner, strict=True))
                found[tuple(level_on[axis] for axis in contrast.axes)] = sample.values[members, column]
        return found

    def _sample(self, contrast: Contrast) -> tuple[Sample, np.ndarray, np.ndarray]:
        """Also who should be in it, and who is."""
        arms = np.full(len(self._groups), -1)
        shares = np.zeros((len(arms), len(contrast.arms[0].sides), len(self._columns)))
        values = np.full(shares.shape[:2], nan)
        for number, arm in enumerate(contrast.arms):
            members = np.isin(self._groups, arm.groups)
            arms[members] = number
            for index, side in enumerate(arm.sides):
                side_shares = self._shares(side)
                shares[members, index] = side_shares[members]
                values[members, index] = self._values(side, side_shares)[members]
        present, baseline = np.isfinite(values.sum(axis=1)), None
        if contrast.baseline and contrast.between:
            baseline = self._values(contrast.baseline, self._shares(contrast.baseline))
            present &= np.isfinite(baseline)
        sample = Sample(
            values=values[present],
            arms=arms[present],
            groups=self._groups[present],
            positions=(shares @ self._cohort.position_shares)[present],
            baseline=None if baseline is None else baseline[present],
            within=weights([len(axis.levels) for axis in contrast.within]),
            between=weights([len(axis.levels) for axis in contrast.between]),
        )
        return sample, arms >= 0, present

    def _shares(self, side: Side) -> np.ndarray:
        """By person and cell, how much it counts in their value of the side."""
        counted = np.zeros(self._did.shape, bool)
        for cell in side.cells:
            counted[self._groups == cell.group, self._columns[cell.phase, cell.condition]] = True
        counted &= self._did
        return counted / counted.sum(axis=1, keepdims=True).clip(min=1)

    def _values(self, side: Side, shares: np.ndarray) -> np.ndarray:
        """NaN for a person who lacks any of its cells."""
        means = self._cohort.window_means(side.window) if side.window else self._cohort.means
        if self._measure not in means:
            raise Untestable(f"names '{self._measure}' in a window, but that is not measured trial by trial")
        values = np.where(shares > 0, shares * means[self._measure].to_numpy(), 0).sum(axis=1)
        return np.where(shares.any(axis=1), values, nan)


def _turned_towards(sample: Sample, than: float, period: float) -> Sample:
    mean = sample.values.mean()
    return replace(sample, values=sample.values + (near(mean, than, period) - mean))


def _on_the_circle(sample: Sample, effect: str, than: float, period: float) -> tuple[Result, Sample]:
    """Angles against a number, the shorter way round. Also returns them as they were moved, by whole turns."""
    sample = _turned_towards(sample, than, period)
    result = estimate(sample, effect, than=than)
    if result.difference_low < -period / 2 or result.difference_high > period / 2:
        result = Result(result.test, effect, result.n, note=HALF_A_TURN.format(than))
    return result, sample


def _explained(result: Result, axes: list[Axis], sample: Sample, than: float | None) -> Result:
    """With what its difference is of."""
    if len(axes) == 1:
        means = np.concatenate([sample.values[members].mean(axis=0) for members in sample.members])
        return replace(result, levels=axes[0].levels, mean_a=means[0], mean_b=means[1] if than is None else than)
    steps = [f"{factor} {' less '.join(levels)}" for factor, levels in axes]
    return replace(result, mean_a=nan, mean_b=nan, effect=f"({') × ('.join(steps)})")


def _effect(axes: list[Axis], than: float | None) -> str:
    if len(axes) > 1 or len(axes[0].levels) > 2:
        return ":".join(axis.factor for axis in axes)
    factor, levels = axes[0]
    names = [level if factor in ("condition", "phase") else f"{factor} {level}" for level in levels]
    return " vs ".join(names if than is None else [*names, f"{than:g}"])
