"""The one estimator behind every hypothesis: arrays in, a test out.

Each person gets a score, a weighted sum of their means. The scores are regressed on an intercept for each arm, on the
same weights applied to block position, and on any group or baseline. A contrast of the intercepts is then tested.
So every contrast has its own error term, and every arm its own variance.

With one arm this is the ordinary t of the intercept, and with two and no covariate it is Welch's t. Several contrasts
together give the ANOVA-type F of Brunner, Dette and Munk (1997), which within people is Greenhouse and Geisser's.
"""

from dataclasses import dataclass, replace
from functools import reduce
from math import nan
from typing import NamedTuple

import numpy as np
import scipy  # it loads the slow `stats` only when that is used
from scipy.linalg import helmert

from experiment.analysis import inference
from experiment.analysis.inference import DECIMALS, LEAST_PEOPLE, NO_ERROR, Result

LEAST_DF = 2  # of each arm's error term
TOO_FEW_FOR_BASELINE = "With a baseline, it needs at least 4 people with values in each group."
NO_ROOM_FOR_POSITION = (
    "Practice and fatigue could not be taken out (by block position): too few people had different orders."
)


@dataclass(frozen=True)
class Sample:
    """Each array but the last two has a row for each person."""

    values: np.ndarray  # a column for each side
    arms: np.ndarray  # the number of their arm, from 0
    groups: np.ndarray  # the number of their group
    positions: np.ndarray  # by side and block position, how much more of it lay there than in a balanced order
    baseline: np.ndarray | None
    within: np.ndarray  # the weights of the sides, a row for each score
    between: np.ndarray  # the weights of the arms, a row for each contrast

    @property
    def scores(self) -> np.ndarray:
        return self.values @ self.within.T

    @property
    def members(self) -> list[np.ndarray]:
        """For each arm, who is in it."""
        return [self.arms == arm for arm in range(self.between.shape[1])]

    @property
    def is_one_contrast(self) -> bool:
        return len(self.within) == len(self.between) == 1

    @property
    def is_one_difference(self) -> bool:
        """Within people, or between two arms."""
        return self.is_one_contrast and (len(self.members) == 2 or (len(self.members) == 1 and self.within.size > 1))


def weights(level_counts: list[int]) -> np.ndarray:
    """The interaction of factors with so many levels. Of two levels it is the first less the second."""
    parts = [np.sqrt(2) * helmert(count) for count in level_counts if count > 1]
    return reduce(np.kron, parts, np.ones((1, 1)))


class _Model(NamedTuple):
    test: str  # empty without covariates
    covariates: list[np.ndarray]  # for each score, with a row for each person


class _Fit(NamedTuple):
    """Of any score on one set of covariates."""

    influence: np.ndarray  # by contrast and person: how much their score counts in the estimate
    residual_maker: np.ndarray
    df: np.ndarray  # by arm


def estimate(sample: Sample, effect: str, by_rank: bool = False, than: float = 0.0) -> Result:
    """Two-sided, with as many covariates as the sample can carry. The test's name says which.

    Only one difference, within people or between two arms, can be tested by rank.
    """
    by_rank = by_rank and sample.is_one_difference
    blank = Result(_plain_name(sample, by_rank), effect, len(sample.values))
    if reason := inference.obstacle(*(sample.values[members] for members in sample.members)):
        return replace(blank, note=reason)
    result, remark = replace(blank, note=TOO_FEW_FOR_BASELINE), ""
    for model in _models(sample, by_rank):
        if fits := _fits(sample, model.covariates):
            result = _by_model(blank, sample, model, fits, by_rank, than)
        elif model.test == "period_adjusted":
            remark = NO_ROOM_FOR_POSITION
        if result.tested:
            return replace(result, note=remark)
    return result


def _plain_name(sample: Sample, by_rank: bool) -> str:
    if not sample.is_one_contrast:
        return "contrast_anova"
    if len(sample.members) > 1:
        return "mann_whitney" if by_rank else "welch_t"
    if sample.values.shape[1] == 1:
        return "one_sample_t"
    return "wilcoxon" if by_rank else "paired_t"


def _models(sample: Sample, by_rank: bool) -> list[_Model]:
    """From the fullest to the least. A baseline is never given up."""
    columns, test = np.empty((len(sample.values), 0)), ""
    if sample.baseline is not None:
        baseline = scipy.stats.rankdata(sample.baseline.round(DECIMALS)) if by_rank else sample.baseline
        columns, test = _standardised(baseline)[:, None], "baseline_adjusted"
    models = [_Model(test, [columns] * len(sample.within))]
    if groups := _group_columns(sample):
        columns = np.column_stack([columns, *groups])
        models.append(_Model(test or "group_adjusted", [columns] * len(sample.within)))
    positions = np.einsum("cs,psb->cpb", sample.within, sample.positions)
    if any(np.ptp(positions[:, members], axis=1).round(DECIMALS).any() for members in sample.members):
        models.append(_Model("period_adjusted", [np.hstack([columns, of_score]) for of_score in positions]))
    return models[::-1]


def _standardised(values: np.ndarray) -> np.ndarray:
    spread = values.std().round(DECIMALS)
    return (values - values.mean()) / spread if spread else np.zeros(len(values))


def _group_columns(sample: Sample) -> list[np.ndarray]:
    """They sum to zero over an arm's groups, so that each counts equally. None if one is too small for that."""
    if np.unique(sample.groups, return_counts=True)[1].min() < LEAST_PEOPLE:
        return []
    columns = []
    for members in sample.members:
        first, *others = np.unique(sample.groups[members])
        columns += [(sample.groups == group).astype(float) - (sample.groups == first) for group in others]
    return columns


def _fits(sample: Sample, covariates: list[np.ndarray]) -> list[_Fit]:
    """Empty if the covariates cannot be told from the contrast, or leave too few degrees of freedom."""
    fits, arms = [], np.array(sample.members, float).T
    for columns in covariates:
        design = np.hstack([arms, columns])
        inverse = np.linalg.pinv(design, rcond=1e-9)  # the columns of position are redundant
        wanted = np.hstack([sample.between, np.zeros((len(sample.between), columns.shape[1]))])
        residual_maker = np.eye(len(design)) - design @ inverse
        df = residual_maker.diagonal() @ arms
        if np.abs(wanted @ inverse @ design - wanted).max() > 1e-6 or df.min() < LEAST_DF - 1e-6:
            return []
        fits.append(_Fit(wanted @ inverse, residual_maker, df))
    return fits


def _by_model(blank: Result, sample: Sample, model: _Model, fits: list[_Fit], by_rank: bool, than: float) -> Result:
    if not model.test and sample.is_one_difference:
        return _plain(sample, blank.effect, by_rank)
    blank = replace(blank, parameters=round(blank.n - fits[0].df.sum()))
    if by_rank:
        result = _tested(replace(blank, test=f"{model.test}_ranks"), sample, _ranks(sample), fits)
        means = [sample.scores[members].mean() for members in sample.members]
        return replace(result, difference=(sample.between @ means).item(), difference_low=nan, difference_high=nan)
    result = _tested(replace(blank, test=model.test or blank.test), sample, sample.scores - than, fits)
    if result.test == "one_sample_t" and result.tested:
        return inference.with_effect_size(result, 1 / np.sqrt(result.n), "cohens_dz")
    return result


def _plain(sample: Sample, effect: str, by_rank: bool) -> Result:
    """The same as `_tested` for means, but with an effect size. For ranks it is the exact test."""
    if len(sample.members) == 2:
        first, second = (sample.scores[members, 0] for members in sample.members)
        return inference.independent(first, second, effect, by_rank)
    added = sample.values @ sample.within[0].clip(min=0)
    return inference.paired(added, added - sample.scores[:, 0], effect, by_rank)


def _ranks(sample: Sample) -> np.ndarray:
    """Between people as Mann and Whitney's; within them signed, as Wilcoxon's."""
    scores = sample.scores.round(DECIMALS)
    if len(sample.members) > 1:
        return scipy.stats.rankdata(scores, axis=0)
    return np.sign(scores) * (scipy.stats.rankdata(np.abs(scores), axis=0) - np.sum(scores == 0))


def _tested(blank: Result, sample: Sample, scores: np.ndarray, fits: list[_Fit]) -> Result:
    estimates = np.concatenate([fit.influence @ score for fit, score in zip(fits, scores.T, strict=True)])
    residuals = np.array([fit.residual_maker @ score for fit, score in zip(fits, scores.T, strict=True)])
    if np.abs(residuals).max() <= 1e-9 * max(np.abs(scores).max(), np.abs(sample.values).max()):
        return replace(blank, note=NO_ERROR)
    influence = np.vstack([fit.influence for fit in fits])
    df_by_arm = np.array([fit.df for fit in fits]).T
    covariances = []  # of the estimates: each arm's share
    for members, df in zip(sample.members, df_by_arm, strict=True):
        scaled = np.repeat(residuals[:, members] / np.sqrt(df)[:, None], len(sample.between), axis=0)
        covariances.append((scaled @ scaled.T) * (influence[:, members] @ influence[:, members].T))
    total = np.sum(covariances, axis=0)
    variance = np.trace(total)
    df2 = variance**2 / (np.square(covariances).sum(axis=(1, 2)) / df_by_arm.mean(axis=1)).sum()  # Satterthwaite's
    if sample.is_one_contrast:
        return inference.t_result(blank, estimates.item(), np.sqrt(variance), round(df2, DECIMALS))
    epsilon = variance**2 / np.square(total).sum() / len(estimates)
    return inference.f_result(blank, estimates @ estimates / variance, len(estimates), df2 / epsilon, epsilon)
