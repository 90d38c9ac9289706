"""How much the answers say about the stimuli."""

import math

import numpy as np
from numpy.typing import ArrayLike

from experiment.plugins import Refusal


def information_transfer(counts: ArrayLike) -> float:
    """In bits, from a confusion matrix with a row for each stimulus and a column for each answer.

    It is too high unless there are about 5 k² trials for k stimuli.
    """
    matrix = _checked(counts)
    joint = matrix / matrix.sum()
    if_unrelated = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    seen = joint > 0
    return max(0.0, float(np.sum(joint[seen] * np.log2(joint[seen] / if_unrelated[seen]))))


def miller_bias(stimuli: int, trials: float) -> float:
    """In bits, what chance adds to the information transfer (Miller 1955)."""
    return (stimuli - 1) ** 2 / (2 * trials * math.log(2))


def trials_needed(stimuli: int) -> int:
    return 5 * stimuli**2


def _checked(counts: ArrayLike) -> np.ndarray:
    shape = "counts must be a matrix of numbers, with a row for each stimulus and a column for each answer."
    try:
        matrix = np.asarray(counts, float)
    except (TypeError, ValueError):
        raise Refusal(shape) from None
    if matrix.ndim != 2:
        raise Refusal(shape)
    if not np.isfinite(matrix).all() or (matrix < 0).any():
        raise Refusal("Every count must be 0 or more. Write 0 for an answer that was never given.")
    if not matrix.any():
        raise Refusal("The matrix has no answers: every count is 0.")
    return matrix
