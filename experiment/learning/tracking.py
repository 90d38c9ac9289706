"""Linear quadratic tracking of a stepwise reference, stiff only where the demonstrations agree."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from experiment.learning.errors import LearningError
from experiment.learning.estimator import MAX_CELLS
from experiment.learning.hsmm import Hsmm, plan_states
from experiment.learning.mixture import Mixture, product

AGILITY = 4.0
_END_WEIGHT = 1e6  # of the last step, against an average one


@dataclass(frozen=True)
class Tracking:
    states: np.ndarray  # [T, n]
    gains: np.ndarray  # [T-1, m, n]: a deviation e from `states` changes the control by -gains @ e
    controls: np.ndarray  # [T-1, m]


@dataclass(frozen=True)
class Reproduction:
    path: np.ndarray  # [steps, D], the model's columns
    states: np.ndarray  # [steps]: the planned state
    gains: np.ndarray  # [steps, m, 2m]: stiffness, then damping, of a unit mass. Time is in steps or `step_s`
    mixture: Mixture  # the states in the world


def most_steps(dimensions: int) -> int:
    return MAX_CELLS // (2 * dimensions**2)


def double_integrator(dimensions: int, dt: float) -> tuple[np.ndarray, np.ndarray]:
    """The exact A and B of a unit mass whose force is held for dt. Positions come before velocities."""
    identity = np.eye(dimensions)
    return np.kron([[1, dt], [0, 1]], identity), np.kron([[dt**2 / 2], [dt]], identity)


def track(
    A: np.ndarray, B: np.ndarray, Q: np.ndarray, R: np.ndarray, targets: np.ndarray, start: np.ndarray
) -> Tracking:
    """Minimise Σ (x - target)ᵀ Q[t] (x - target) + Σ uᵀ R u, where x' = A x + B u, from x = `start`."""
    steps, (n, m) = len(targets), B.shape
    if not steps or (A.shape, Q.shape, R.shape, targets.shape, start.shape) != (
        ((n, n), (steps, n, n), (m, m), (steps, n), (n,))
    ):
        raise LearningError("The shapes of the system, the costs, the targets and the start do not agree.")
    # A constant 1 joins the state, so the feedforward term is one more column of the gains.
    system = np.zeros((n + 1, n + 1 + m))
    system[:n, :n], system[n, n], system[:n, n + 1 :] = A, 1, B
    policy = np.empty((steps - 1, m, n + 1))
    Q, R, targets = (np.ascontiguousarray(array, float) for array in (Q, R, targets))
    _riccati(system, Q, R, targets, policy)
    history = np.zeros((steps, n + 1 + m))
    history[0, :n], history[0, n] = start, 1
    _roll_out(system, policy, history)
    if not np.isfinite(history).all():
        raise LearningError("Tracking has no finite solution. The costs must be finite, and R positive.")
    return Tracking(history[:, :n], policy[:, :, :n], history[:-1, n + 1 :])


def reproduce(
    model: Hsmm,
    A: np.ndarray,
    b: np.ndarray,
    steps: int,
    start: np.ndarray | None = None,
    *,
    end: np.ndarray | None = None,
    first_state: int = 0,
    step_s: float | None = None,
    agility: float = AGILITY,
    regularisation: float = 0.0,
) -> Reproduction:
    """The whole movement for frames A and b, in `steps` steps.

    It sets out at rest from `start` (by default the first state's mean), and comes to rest at `end` if that
    is given. The model's columns are positions; with `step_s`, the second half are the first half's rates.
    `agility` is the tracker's natural frequency at average variability, in radians per mean stay in a state.
    """
    mixture = product(model.emissions, A, b, regularisation)
    count, columns = mixture.means.shape
    m = columns if step_s is None else columns // 2
    if not 2 <= steps <= most_steps(m):
        raise LearningError(f"In {m} dimensions, track from 2 to {most_steps(m)} steps, not {steps}.")
    if not 0 <= first_state < count or not 0 < agility < np.inf:
        raise LearningError(f"The first state must be from 0 to {count - 1}, and the agility above 0.")
    states = plan_states(model, steps, first_state)
    dt = step_s or 1.0
    Q, targets = np.zeros((count, 2 * m, 2 * m)), np.zeros((count, 2 * m))
    Q[:, :columns, :columns], targets[:, :columns] = np.linalg.inv(mixture.covariances), mixture.means
    Q, targets = Q[states], targets[states]
    # Effort is measured against the demonstrations' own spread and pace, so no unit enters.
    precision = np.linalg.inv(mixture.covariances[:, :m, :m].mean(0))
    frequency = agility * (count - first_state) / (steps * dt)
    system, R = double_integrator(m, dt), precision / frequency**4
    first = np.zeros(2 * m)
    first[:m] = (mixture.means[states[0]] if start is None else np.asarray(start))[:m]
    tracking = track(*system, Q, R, targets, first)
    gains = np.concatenate([tracking.gains, tracking.gains[-1:]])
    if end is not None:  # shapes the path only: the gains stay those of the demonstrations
        Q[-1] = _END_WEIGHT * np.kron(np.diag([1, frequency**-2]), precision)
        targets[-1, :m], targets[-1, m:] = np.asarray(end)[:m], 0
        tracking = track(*system, Q, R, targets, first)
    return Reproduction(tracking.states[:, :columns].copy(), states, gains, mixture)


@njit(cache=True, error_model="numpy")
def _riccati(system: np.ndarray, Q: np.ndarray, R: np.ndarray, targets: np.ndarray, policy: np.ndarray) -> None:
    """Step the cost-to-go backwards and fill in the policy: u = -policy[t] @ (x, 1)."""
    n, m = targets.shape[1], len(R)
    size = n + 1
    cost, saved = np.zeros((size, size)), np.empty((size, size))
    half, joint = np.empty(system.shape), np.empty((size + m, size + m))
    coupling, effort = np.empty((m, size)), np.empty((m, m))
    for t in range(len(policy) - 1, -1, -1):
        _add_step_cost(cost, Q[t + 1], targets[t + 1])
        np.dot(cost, system, half)
        np.dot(system.T, half, joint)  # the cost-to-go over state and control together
        for i in range(m):
            for j in range(size):
                policy[t, i, j] = coupling[i, j] = joint[size + i, j]
            for j in range(m):
                effort[i, j] = joint[size + i, size + j] + R[i, j]
        _solve_in_place(effort, policy[t])
        np.dot(coupling.T, policy[t], saved)
        for i in range(size):
            for j in range(i + 1):
                cost[i, j] = cost[j, i] = joint[i, j] - saved[i, j]


@njit(cache=True, inline="always")
def _add_step_cost(cost: np.ndarray, Q: np.ndarray, target: np.ndarray) -> None:
    n = len(target)
    for i in range(n):
        pull = 0.0
        for j in range(n):
            cost[i, j] += Q[i, j]
            pull += Q[i, j] * target[j]
        cost[i, n] -= pull
        cost[n, i] -= pull


@njit(cache=True, error_model="numpy")
def _solve_in_place(matrix: np.ndarray, right: np.ndarray) -> None:
    """Gauss-Jordan for a positive definite matrix. At these sizes a LAPACK call costs more than the work."""
    for pivot in range(len(matrix)):
        for row in range(len(matrix)):
            if row != pivot:
                factor = matrix[row, pivot] / matrix[pivot, pivot]
                _subtract(matrix[row], factor, matrix[pivot])
                _subtract(right[row], factor, right[pivot])
    for row in range(len(matrix)):
        for column in range(right.shape[1]):
            right[row, column] /= matrix[row, row]


@njit(cache=True, inline="always")
def _subtract(row: np.ndarray, factor: float, other: np.ndarray) -> None:
    for column in range(len(row)):
        row[column] -= factor * other[column]


@njit(cache=True)
def _roll_out(system: np.ndarray, policy: np.ndarray, history: np.ndarray) -> None:
    """Each row of `history` is the state, the constant 1 and the control."""
    size, width = system.shape
    for t in range(len(policy)):
        for i in range(width - size):
            for j in range(size):
                history[t, size + i] -= policy[t, i, j] * history[t, j]
        for i in range(size):
            for j in range(width):
                history[t + 1, i] += system[i, j] * history[t, j]
