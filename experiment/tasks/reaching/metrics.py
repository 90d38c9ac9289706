"""The metrics of a reach. Angles and lateral distances are positive anticlockwise, which is to the left."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from experiment.plugins import AttemptState, Condition, Metric, TrialData
from experiment.plugins.task_report import Row
from experiment.tasks.reaching import perturbations
from experiment.tasks.reaching.measures import AIMING, RATES
from experiment.tasks.reaching.settings import Settings
from experiment.tasks.reaching.wording import direction_deg

MOVING, ENDED = 1, 2  # of reach_stage
HANDOVER_S = 0.25  # a reach on a ring that starts later than this after the last one was held up
CURL_LEAVES = 0.5  # a force is a curl field if that explains at least half of what nothing else does


def _task(trial: TrialData) -> Settings:
    return Settings.of(trial.condition)


class Reach:
    """One trial's samples, from the target's appearance to the end of the reach."""

    def __init__(self, trial: TrialData) -> None:
        self.trial, self.task = trial, _task(trial)
        stage = trial["reach_stage"]
        self.onset, self.end = int(np.argmax(stage >= MOVING)), int(np.argmax(stage >= ENDED))
        self.t_s, self.hand_m = trial["t_s"], self.points("master_x_m", "master_y_m")
        self.target_m = self.task.target(trial.path)
        self.start_m, self.end_m = self.points("cursor_x_m", "cursor_y_m")[[0, -1]]

    def points(self, x: str, y: str) -> np.ndarray:
        return (self.trial[x] + 1j * self.trial[y])[: self.end + 1]

    @cached_property
    def forwards(self) -> complex:
        """Turns a vector so that its real part is towards the target, and its imaginary part to the left."""
        line_m = self.target_m - self.hand_m[0]
        return line_m.conjugate() / abs(line_m)

    @cached_property
    def path_m(self) -> np.ndarray:
        """The hand's, from where it began and so turned."""
        return (self.hand_m - self.hand_m[0]) * self.forwards

    @cached_property
    def velocity_m_s(self) -> np.ndarray:
        """The hand's, so turned."""
        return self.points("master_vx_m_s", "master_vy_m_s") * self.forwards

    @cached_property
    def shown_s(self) -> float:
        """When the flip showed the target. On a ring there is nothing to react to: all targets are known."""
        shown = self.trial["shown_state"] == AttemptState.running
        return self.t_s[shown.argmax()] if shown.any() and not self.task.is_ring else math.nan


reach_of = lru_cache(16)(Reach)


def reach_angle(reach: Reach) -> float:
    radius_m, wanted_m = abs(reach.path_m), reach.task.angle_at * reach.task.distance_m / reach.task.gain
    past = int(np.argmax(radius_m >= min(wanted_m, radius_m.max())))
    between = slice(max(past - 1, 0), past + 1)
    return float(np.angle(np.interp(wanted_m, radius_m[between], reach.path_m[between]), deg=True))


def lateral_error(reach: Reach) -> float:
    return reach.path_m.imag[abs(reach.path_m.imag).argmax()]


def has_channel(condition: Condition) -> bool:
    return any(law.is_channel and law.enabled for law in condition.forces.values())


def may_have_field(condition: Condition) -> list[str]:
    """The names of the forces that might turn out to be a curl field."""
    laws = {name: law for name, law in condition.forces.items() if law.enabled and not law.is_channel}
    return [name for name, law in laws.items() if law.stated_curl_ns_m() != 0]


def viscosity(trial: TrialData) -> float:
    """Of the curl field that the hand met, measured from the recorded forces."""
    return round(sum(_curl_of(reach_of(trial), name) for name in may_have_field(trial.condition)), 2)


def _curl_of(reach: Reach, force: str) -> float:
    """How the force to the right grew with the speed forwards, beyond what a spring or a damper would do."""
    right_n = -(reach.points(f"{force}_fx_n", f"{force}_fy_n") * reach.forwards).imag
    others = [reach.velocity_m_s.imag, reach.path_m.real, reach.path_m.imag, np.ones(len(right_n))]
    weights, left_with = _regressed(right_n, [reach.velocity_m_s.real, *others])
    _, left_without = _regressed(right_n, others)
    return weights[0] if left_with < CURL_LEAVES * left_without else 0.0


def _regressed(values: np.ndarray, predictors: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """The weights, and the sum of squares that is left."""
    matrix = np.column_stack(predictors)
    weights = np.linalg.lstsq(matrix, values)[0]
    return weights, float(np.sum((values - matrix @ weights) ** 2))


def channel_push(trial: TrialData) -> float | None:
    """A hand that expects a field presses on the wall, which then pushes just as the field would have."""
    if not has_channel(trial.condition):
        return None
    reach = reach_of(trial)
    right_n = -(reach.points("command_fx_n", "command_fy_n") * reach.forwards).imag
    return np.polyfit(reach.velocity_m_s.real, right_n, 1)[0]


def selection_time(trial: TrialData) -> float | None:
    if not _task(trial).is_ring or _follows_a_rest(trial):
        return None
    return reach_of(trial).t_s[reach_of(trial).end]


def _follows_a_rest(trial: TrialData) -> bool:
    """An attempt that was given up for standing still restarts unseen, so the next one's clock begins at no event."""
    rest_s = trial.condition.block.max_still_s - HANDOVER_S
    interrupted = (attempt for attempt in trial.attempts if attempt.outcome == "interrupted")
    return any((attempt.ended_t_s or 0) - (attempt.started_t_s or 0) >= rest_s for attempt in interrupted)


def from_last_selection(rows: Sequence[Row]) -> list[float | None]:
    """Add the moment that it took to start the trial, since the hand does not wait for that."""

    def whole_s(row: Row, last: Row) -> float | None:
        if None in (row["selection_time_s"], last["ended_t_s"]) or row["path"] != last["path"] + 1:
            return row["selection_time_s"]
        since_s = row["ended_t_s"] - last["ended_t_s"]
        return since_s if 0 < since_s < row["selection_time_s"] + HANDOVER_S else row["selection_time_s"]

    return [whole_s(row, last) for row, last in zip(rows, [*rows[:1], *rows], strict=False)]


def ended(trial: TrialData) -> float | None:
    return next((attempt.ended_t_s for attempt in trial.attempts if attempt.outcome == "completed"), None)


def lacking(condition: Condition) -> set[str]:
    task = Settings.of(condition)
    if task.is_ring:
        lacks = {"reaction_time_s", "adaptation_deg"}
    else:
        lacks = {"selection_time_s", "throughput_bit_s", "effective_width_m"}
    if not has_channel(condition):
        lacks |= {"adaptation_index", "push_ns_m"}
    if not (task.rotation_deg or may_have_field(condition)):
        lacks |= set(RATES)
    return lacks


def lacking_throughout(conditions: list[Condition]) -> dict[str, str]:
    """Adaptation is measured against a person's own perturbation, so it needs one."""
    lacks = {}
    if any(condition.procedure.name == AIMING for condition in conditions):
        lacks = dict.fromkeys(RATES, "The two-state model does not describe aiming. Use explicit_deg or implicit_deg")
    if any(map(may_have_field, conditions)):
        return lacks
    lacks["adaptation_index"] = "These people never meet a field. Use push_ns_m, which needs none"
    if not any(perturbations.seen_rotation_deg(dict(condition.task)) for condition in conditions):
        lacks["adaptation_deg"] = (
            "These people never meet a field or see a rotation, so it has no sign for them. "
            "Use reach_angle_deg, with a `baseline` if you compare groups"
        )
    return lacks


def cancelling(groups: list[list[Condition]]) -> dict[str, str]:
    first_turns = [next(filter(None, map(_turn, conditions)), 0.0) for conditions in groups]
    if not min(first_turns) < 0 < max(first_turns):
        return {}
    advised = {
        "reach_angle_deg": "adaptation_deg",
        "lateral_error_m": "adaptation_deg",
        "push_ns_m": "adaptation_index",
    }
    return {
        metric: f"The groups are perturbed in opposite directions, so {metric} cancels between them. Use {other}"
        for metric, other in advised.items()
    }


def _turn(condition: Condition) -> float:
    """As `perturbations.turn`, but from the settings, where only a field that states itself can be seen."""
    curl_ns_m = sum(law.stated_curl_ns_m() or 0.0 for law in condition.forces.values() if law.enabled)
    return perturbations.turn(dict(condition.task) | {"curl_ns_m": curl_ns_m})


def _measured(name: str, label: str, unit: str, of: Callable[[Reach], float], meaning: str, **more: Any) -> Metric:
    return Metric(name, label, unit, lambda trial: of(reach_of(trial)), meaning=meaning, **more)


def _column(
    name: str, label: str, unit: str, of: Callable[[TrialData], float | str | None], dtype: type = float
) -> Metric:
    return Metric(name, label, unit, of, test="none", dtype=dtype)


def _place(name: str, label: str, of: Callable[[TrialData], complex]) -> tuple[Metric, Metric]:
    return (
        _column(f"{name}_x_m", f"{label}, x", "m", lambda trial: of(trial).real),
        _column(f"{name}_y_m", f"{label}, y", "m", lambda trial: of(trial).imag),
    )


def _direction_deg(trial: TrialData) -> float:
    return direction_deg(_task(trial), trial.path)


METRICS = (
    _column("target_deg", "The target's direction, anticlockwise from +x", "°", _direction_deg),
    _column("distance_m", "From the start to the target", "m", lambda trial: _task(trial).distance_m),
    _column("target_width_m", "The target's diameter", "m", lambda trial: _task(trial).target_width_m),
    _column("rotation_deg", "The cursor's rotation", "°", lambda trial: _task(trial).rotation_deg),
    _column("gain", "The cursor's movement over the hand's", "", lambda trial: _task(trial).gain),
    _column("mirror_deg", "The line that mirrored the cursor", "°", lambda trial: _task(trial).mirror_deg),
    _column(
        "clamped",
        "A clamped cursor or a force channel hid the error",
        "",
        lambda trial: _task(trial).clamped or has_channel(trial.condition),
        bool,
    ),
    _column("cursor", "shown, hidden, or shown at the end", "", lambda trial: _task(trial).cursor, str),
    _column("curl_ns_m", "The curl field that the hand met, measured from the force", "Ns/m", viscosity),
    Metric(
        "compared_ns_m",
        "The curl field that the adaptation index is a share of",
        "Ns/m",
        lambda trial: None,
        test="none",
        in_context=perturbations.compared_fields,
    ),
    _measured(
        "reach_angle_deg",
        "Reach angle",
        "°",
        reach_angle,
        "The hand's direction, anticlockwise from the target's",
        period=360,
    ),
    Metric(
        "adaptation_deg",
        "Adaptation",
        "°",
        lambda trial: None,
        meaning="The reach angle less the person's baseline; positive against the first perturbation that they met",
        in_context=perturbations.adaptation_deg,
    ),
    Metric(
        "adaptation_sign",
        "1 where an anticlockwise turn of the hand opposes the person's first perturbation, and -1 where a clockwise",
        "",
        lambda trial: None,
        test="none",
        dtype=int,
        in_context=perturbations.adaptation_signs,
    ),
    _measured(
        "lateral_error_m",
        "Lateral error",
        "m",
        lateral_error,
        "The hand's largest distance from the straight line to the target; positive to the left",
    ),
    Metric(
        "push_ns_m",
        "Push on the channel",
        "Ns/m",
        channel_push,
        meaning="The curl field that would have made the same force as the channel did",
        reported=False,
    ),
    Metric(
        "adaptation_index",
        "Adaptation index",
        "",
        lambda trial: None,
        meaning="The share of the curl field that the hand pushed against in a channel, less the person's baseline",
        in_context=perturbations.adaptation_indices,
    ),
    _measured(
        "reaction_time_s",
        "Reaction time",
        "s",
        lambda reach: reach.t_s[reach.onset] - reach.shown_s,
        "From the flip that showed the target until the hand had gone task.onset_m",
    ),
    _measured(
        "movement_time_s",
        "Movement time",
        "s",
        lambda reach: round(float(reach.trial["moved_s"][-1]), 6),
        "From when the hand had gone task.onset_m until the crossing, the stop or the click",
        lowest=0,
    ),
    Metric(
        "selection_time_s",
        "Selection time",
        "s",
        selection_time,
        meaning="On a ring, from the last selection to this one",
        in_context=from_last_selection,
        lowest=0,
    ),
    _measured(
        "end_error_m",
        "End error",
        "m",
        lambda reach: abs(reach.end_m - reach.target_m),
        "From the target's middle to where the cursor ended, seen or not",
        reported=False,
        lowest=0,
    ),
    _measured(
        "missed",
        "Misses",
        "",
        lambda reach: abs(reach.end_m - reach.target_m) > reach.task.target_width_m / 2,
        "1 if the cursor ended outside the target",
        test="ranks",
        dtype=int,
        is_share=True,
    ),
    *_place("start", "Where the cursor began", lambda trial: reach_of(trial).start_m),
    *_place("end", "Where the cursor ended", lambda trial: reach_of(trial).end_m),
    *_place("target", "The target's middle", lambda trial: _task(trial).target(trial.path)),
    _column("ended_t_s", "When the trial ended, on the session's clock", "s", ended),
)
