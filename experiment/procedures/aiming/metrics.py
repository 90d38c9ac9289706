"""Explicit and implicit learning.

They use a task's `reach_angle_deg`, `adaptation_deg` and `adaptation_sign` where it has those columns.
"""

import math
from collections.abc import Sequence

import numpy as np

from experiment.plugins import Metric, Row, Trial, TrialData
from experiment.procedures.aiming.line import Line


def heading_deg(trial: TrialData) -> float | None:
    if "aim_deg" not in trial.answers:
        return None
    line = Line.of(Trial(trial.condition, trial.path).scene)
    hand_m = trial["master_x_m"] + 1j * trial["master_y_m"]
    gone_m = abs(hand_m - hand_m[0])
    half_way_m = hand_m[np.argmax(gone_m >= min(line.length_m / 2, gone_m.max()))]
    from_hand = Line((hand_m[0].real, hand_m[0].imag), line.target_m)
    return from_hand.angle_deg((half_way_m.real, half_way_m.imag))


def explicit_deg(rows: Sequence[Row]) -> list[float | None]:
    """Within half a turn of the trial's adaptation, so that an aim beyond a rotation of 180° is not negative."""

    def explicit(row: Row) -> float:
        adapted_deg = row.get("adaptation_deg") or 0.0
        return adapted_deg + math.remainder(_sign(row) * row["aim_deg"] - adapted_deg, 360)

    return [None if row.get("aim_deg") is None else explicit(row) for row in rows]


def implicit_deg(rows: Sequence[Row]) -> list[float | None]:
    def implicit(row: Row) -> float:
        reach_deg = row["heading_deg"] if row.get("reach_angle_deg") is None else row["reach_angle_deg"]
        return _sign(row) * math.remainder(reach_deg - row["aim_deg"], 360)

    return [None if row.get("heading_deg") is None else implicit(row) for row in rows]


def _sign(row: Row) -> int:
    """Somebody who is never perturbed counts anticlockwise."""
    return row.get("adaptation_sign") or 1


METRICS = (
    Metric(
        "heading_deg",
        "The hand's direction half way, anticlockwise from the target's; for a task without a reach angle",
        "°",
        heading_deg,
        test="none",
    ),
    Metric(
        "explicit_deg",
        "Explicit learning",
        "°",
        lambda trial: None,
        meaning="The reported aim's angle from the target; positive against the person's perturbation",
        in_context=explicit_deg,
        period=360,
    ),
    Metric(
        "implicit_deg",
        "Implicit learning",
        "°",
        lambda trial: None,
        meaning="The reach angle less the reported aim; positive against the person's perturbation",
        in_context=implicit_deg,
        period=360,
    ),
)
