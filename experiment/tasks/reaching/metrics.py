"""The metrics of a reach. Angles and lateral distances are positive anticlockwise, which is to the left."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

import numpy as np

from experiment.plugins import Metric, Phase, TrialData
from experiment.plugins.task_report import Row

MOVING, ENDED = 1, 2  # of reach_stage
HANDOVER_S = 0.25  # a reach on a ring that starts later than this after the last one was held up


class Reach:
    """One trial's samples, from the target's appearance to the end of the reach."""

    def __init__(self, trial: TrialData) -> None:
        self.trial, self.task = trial, trial.condition.task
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
    def shown_s(self) -> float:
        """When the flip showed the target. On a ring there is nothing to react to: all targets are known."""
        shown = self.trial["shown_state"] == Phase.running
        return self.t_s[shown.argmax()] if shown.any() and not self.task.is_ring else math.nan


reach_of = lru_cache(16)(Reach)


def reach_angle(reach: Reach) -> float:
    radius_m, wanted_m = abs(reach.path_m), reach.task.angle_at * reach.task.distance_m / reach.task.gain
    past = int(np.argmax(radius_m >= min(wanted_m, radius_m.max())))
    between = slice(max(past - 1, 0), past + 1)
    return float(np.angle(np.interp(wanted_m, radius_m[between], reach.path_m[between]), deg=True))


def lateral_error(reach: Reach) -> float:
    return reach.path_m.imag[abs(reach.path_m.imag).argmax()]


def has_channel(condition: Any) -> bool:
    return any(each.law == "channel" and each.enabled for each in condition.forces.values())


def viscosity(condition: Any, acting: bool = True) -> float:
    """Of the curl field. A field that is not enabled still says what a channel's force is compared with."""
    fields = (each for each in condition.forces.values() if each.law == "curl")
    return sum(each.viscosity_ns_m for each in fields if each.enabled or not acting)


def channel_slope(trial: TrialData) -> float | None:
    """A hand that expects the field presses on the wall, which then pushes just as the field would have."""
    if "adaptation_index" in lacking(trial.condition):
        return None
    reach = reach_of(trial)
    left_n = (reach.points("command_fx_n", "command_fy_n") * reach.forwards).imag
    forward_m_s = (reach.points("master_vx_m_s", "master_vy_m_s") * reach.forwards).real
    return np.polyfit(-viscosity(trial.condition, acting=False) * forward_m_s, left_n, 1)[0]


def less_baseline(rows: Sequence[Row]) -> list[float | None]:
    """The baseline is the person's channel trials before they first met a field: to the same target, if any were."""
    first = next((place for place, row in enumerate(rows) if row["curl_ns_m"]), 0)
    before = [row for row in rows[:first] if row["adaptation_index"] is not None and not row["excluded"]]

    def corrected(row: Row) -> float:
        # A slope changes its sign and size with the field that it is compared with; the hand's habit does not.
        own = [each for each in before if each["path"] == row["path"]] or before
        habit_ns_m = fmean([each["adaptation_index"] * each["compared_ns_m"] for each in own] or [0])
        return row["adaptation_index"] - habit_ns_m / row["compared_ns_m"]

    return [None if row["adaptation_index"] is None else corrected(row) for row in rows]


def selection_time(trial: TrialData) -> float | None:
    return reach_of(trial).t_s[reach_of(trial).end] if trial.condition.task.is_ring else None


def from_last_selection(rows: Sequence[Row]) -> list[float | None]:
    """Add the moment that it took to start the trial, since the hand does not wait for that."""

    def whole_s(row: Row, last: Row) -> float | None:
        if None in (row["selection_time_s"], last["ended_t_s"]) or row["path"] != last["path"] + 1:
            return row["selection_time_s"]
        since_s = row["ended_t_s"] - last["ended_t_s"]
        return since_s if 0 < since_s < row["selection_time_s"] + HANDOVER_S else row["selection_time_s"]

    return [whole_s(row, last) for row, last in zip(rows, [*rows[:1], *rows], strict=False)]


def ended(trial: TrialData) -> float | None:
    return next((each.ended_t_s for each in trial.attempts if each.outcome == "completed"), None)


def lacking(condition: Any) -> set[str]:
    lacks = (
        {"reaction_time_s"} if condition.task.is_ring else {"selection_time_s", "throughput_bit_s", "effective_width_m"}
    )
    return lacks if has_channel(condition) and viscosity(condition, acting=False) else lacks | {"adaptation_index"}


def _measured(name: str, label: str, unit: str, of: Callable[[Reach], Any], meaning: str, **more: Any) -> Metric:
    return Metric(name, label, unit, lambda trial: of(reach_of(trial)), meaning=meaning, **more)


def _column(name: str, label: str, unit: str, of: Callable[[TrialData], Any], dtype: type = float) -> Metric:
    return Metric(name, label, unit, of, test="none", dtype=dtype)


def _place(name: str, label: str, of: Callable[[TrialData], complex]) -> tuple[Metric, Metric]:
    return (
        _column(f"{name}_x_m", f"{label}, x", "m", lambda trial: of(trial).real),
        _column(f"{name}_y_m", f"{label}, y", "m", lambda trial: of(trial).imag),
    )


def _direction_deg(trial: TrialData) -> float:
    task = trial.condition.task
    return round(float(np.angle(task.target(trial.path) - task.start(trial.path), deg=True)), 6) % 360


METRICS = (
    _column("target_deg", "The target's direction, anticlockwise from +x", "°", _direction_deg),
    _column("distance_m", "From the start to the target", "m", lambda trial: trial.condition.task.distance_m),
    _column("target_width_m", "The target's diameter", "m", lambda trial: trial.condition.task.target_width_m),
    _column("rotation_deg", "The cursor's rotation", "°", lambda trial: trial.condition.task.rotation_deg),
    _column("gain", "The cursor's movement over the hand's", "", lambda trial: trial.condition.task.gain),
    _column("mirror_deg", "The line that mirrored the cursor", "°", lambda trial: trial.condition.task.mirror_deg),
    _column(
        "clamped",
        "A clamped cursor or a force channel hid the error",
        "",
        lambda trial: trial.condition.task.clamped or has_channel(trial.condition),
        bool,
    ),
    _column("cursor", "shown, hidden, or shown at the end", "", lambda trial: trial.condition.task.cursor, str),
    _column("curl_ns_m", "The curl field that acted", "Ns/m", lambda trial: viscosity(trial.condition)),
    _column(
        "compared_ns_m",
        "The curl field that the adaptation index is a share of",
        "Ns/m",
        lambda trial: viscosity(trial.condition, acting=False) if has_channel(trial.condition) else None,
    ),
    _measured(
        "reach_angle_deg", "Reach angle", "°", reach_angle, "The hand's direction, anticlockwise from the target's"
    ),
    _measured(
        "lateral_error_m",
        "Lateral error",
        "m",
        lateral_error,
        "The hand's largest distance from the straight line to the target; positive to the left",
    ),
    Metric(
        "adaptation_index",
        "Adaptation index",
        "",
        channel_slope,
        meaning="The share of the curl field that the hand pushed against in a channel, less the person's baseline",
        in_context=less_baseline,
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
    ),
    Metric(
        "selection_time_s",
        "Selection time",
        "s",
        selection_time,
        meaning="On a ring, from the last selection to this one",
        in_context=from_last_selection,
    ),
    _measured(
        "end_error_m",
        "End error",
        "m",
        lambda reach: abs(reach.end_m - reach.target_m),
        "From the target's middle to where the cursor ended, seen or not",
        reported=False,
    ),
    _measured(
        "missed",
        "Misses",
        "",
        lambda reach: abs(reach.end_m - reach.target_m) > reach.task.target_width_m / 2,
        "1 if the cursor ended outside the target",
        test="ranks",
        dtype=int,
    ),
    *_place("start", "Where the cursor began", lambda trial: reach_of(trial).start_m),
    *_place("end", "Where the cursor ended", lambda trial: reach_of(trial).end_m),
    *_place("target", "The target's middle", lambda trial: trial.condition.task.target(trial.path)),
    _column("ended_t_s", "When the trial ended, on the session's clock", "s", ended),
)
