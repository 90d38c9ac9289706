"""Choosing the number of states."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from experiment.learning.em import Report
from experiment.learning.estimator import column_scales
from experiment.learning.model import Demonstration, Model, Recipe, has_baseline, path_for, step_counts, train

CANDIDATES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75)
_FOLDS = 5
_STEPS_PER_STATE = 3  # at least, in the shortest demonstration
_PATIENCE = 4  # candidates in a row that bring no gain
_NO_GAIN = 1e-4  # of a column's variance
_CLOSE = 0.01  # of the least error
_TIMING = 0.1  # of the movement: a path may be this much early or late
_COMPARED_POINTS = 500

Split = tuple[list[Demonstration], list[Demonstration]]


def choose_states(
    demonstrations: Sequence[Demonstration],
    recipe: Recipe,
    tried: Callable[[int, float], object] | None = None,
    report: Report | None = None,
) -> int:
    """The fewest states whose error, a mean square distance in variances of each column, is close to the least.

    A model in several frames overfits with many states. It is judged on held-out demonstrations, and leniently: within
    a standard error, and forgiving uneven timing. A model with a baseline only comes closer to the demonstrations'
    mean, so it is judged on those themselves, and must come within 1%. `tried` hears each number of states with its
    error, and `report` each iteration of EM.
    """
    lenient = not has_baseline(demonstrations, recipe)
    points = np.concatenate([demo.points for demo in demonstrations])
    scales = column_scales(points.std(0), points.mean(0))
    shown = list(demonstrations)
    splits = list(_splits(shown)) if lenient or len(shown) == 1 else [(shown, shown)]
    most = min((min(step_counts(training)) for training, _ in splits), default=0) // _STEPS_PER_STATE
    errors: dict[int, np.ndarray] = {}
    chosen = 1
    for states in (count for count in CANDIDATES if count <= most):
        folds = ((train(training, states, recipe, report), held_out) for training, held_out in splits)
        errors[states] = np.array([_error(model, demo, scales, lenient) for model, rest in folds for demo in rest])
        if tried:
            tried(states, float(errors[states].mean()))
        least = min(errors.values(), key=lambda error: error.mean())
        chosen = min(count for count, error in errors.items() if _is_negligible(error, least, lenient))
        if sum(count > chosen for count in errors) >= _PATIENCE:
            break
    return chosen


def _splits(demonstrations: Sequence[Demonstration]) -> Iterator[Split]:
    """Whole demonstrations are held out. Of a lone one, every other point is."""
    if len(demonstrations) > 1:
        for fold in range(min(_FOLDS, len(demonstrations))):
            training = [demo for index, demo in enumerate(demonstrations) if index % _FOLDS != fold]
            yield training, list(demonstrations[fold::_FOLDS])
        return
    (demo,) = demonstrations
    inner = range(1, len(demo.points) - 1)
    kept = ([0, *inner[first::2], -1] for first in (0, 1))
    odd, even = (replace(demo, points=demo.points[rows], times=demo.times[rows]) for rows in kept)
    yield [even], [odd]


def _error(model: Model, demo: Demonstration, scales: np.ndarray, lenient: bool) -> float:
    """How far the demonstration is from the path, and the path from it."""
    rows = slice(None, None, 1 + len(demo.points) // _COMPARED_POINTS)
    ours, theirs = ((points[rows] - demo.points[0]) / scales for points in (path_for(model, demo), demo.points))
    if not lenient:
        return float(np.square(ours - theirs).mean())
    squares = np.square(ours).sum(1)[:, None] + np.square(theirs).sum(1) - 2 * ours @ theirs.T
    phases = demo.phases[rows]
    squares[np.abs(phases[:, None] - phases) > _TIMING] = np.inf
    return (squares.min(0).mean() + squares.min(1).mean()) / 2 / len(scales)


def _is_negligible(error: np.ndarray, least: np.ndarray, lenient: bool) -> bool:
    excess = error - least
    standard_error = excess.std(ddof=1) / np.sqrt(len(excess)) if len(excess) > 1 else 0.0
    return bool(excess.mean() <= (standard_error + _NO_GAIN if lenient else _CLOSE * (least.mean() + _NO_GAIN)))
