"""What a person's reaches mean beside their other trials: the baseline, and what they were adapting to.

Each function gets one person's rows of trials.csv, in order. Training counts as neither baseline nor perturbation.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import takewhile
from statistics import fmean

from experiment.plugins import TRAINING
from experiment.plugins.task_report import Row


def seen_rotation_deg(row: Row) -> float:
    """Within half a turn."""
    return 0.0 if row["cursor"] == "hidden" else math.remainder(row["rotation_deg"], 360)


def turn(row: Row) -> float:
    """Positive where the trial turned the reach anticlockwise. A positive curl pushes clockwise."""
    return seen_rotation_deg(row) or -(row["curl_ns_m"] or 0.0)


def is_perturbed(row: Row) -> bool:
    return bool(turn(row)) or row["mirror_deg"] is not None


def baseline(rows: Sequence[Row], metric: str) -> list[Row]:
    """The trials before the first perturbation that have the metric. Excluded ones count only if all are."""
    before = takewhile(lambda row: not is_perturbed(row), _after_training(rows))
    measured = [row for row in before if row[metric] is not None]
    return [row for row in measured if not row["excluded"]] or measured


def adaptation_deg(rows: Sequence[Row]) -> list[float | None]:
    """The reach angle less the baseline's second half, positive against the first perturbation.

    It lies within half a turn of halfway to full adaptation, so that going beyond a rotation of 180° is not negative.
    """
    from experiment.reporting.angles import mean_angle, near  # a running session needs no pandas

    before = [row for row in baseline(rows, "reach_angle_deg") if row["push_ns_m"] is None]  # a channel hides a habit
    settled = before[len(before) // 2 :]
    perturbed = [row for row in _after_training(rows) if turn(row)]
    if not perturbed:
        return [None] * len(rows)
    habit_deg, against, full_deg = {}, {}, {}
    for target in {row["target_deg"] for row in rows}:
        angles_deg = [row["reach_angle_deg"] for row in _towards(target, settled)]
        habit_deg[target] = mean_angle(angles_deg) if angles_deg else 0.0
        against[target] = -math.copysign(1, turn(_towards(target, perturbed)[0]))
        full_deg[target] = max(-against[target] * seen_rotation_deg(row) for row in _towards(target, perturbed))

    def adaptation(row: Row) -> float:
        target = row["target_deg"]
        return float(near(against[target] * (row["reach_angle_deg"] - habit_deg[target]), full_deg[target] / 2))

    return [None if row["reach_angle_deg"] is None else adaptation(row) for row in rows]


def adaptation_signs(rows: Sequence[Row]) -> list[int | None]:
    """1 where an anticlockwise aim opposes the first perturbation on the way to that target, and otherwise -1."""
    perturbed = [row for row in _after_training(rows) if _opposing_turn(row)]
    if not perturbed:
        return [None] * len(rows)
    first = {target: _towards(target, perturbed)[0] for target in {row["target_deg"] for row in rows}}
    return [1 if _opposing_turn(first[row["target_deg"]]) > 0 else -1 for row in rows]


def _opposing_turn(row: Row) -> float:
    """Positive where the hand must go anticlockwise. Under a mirror, that depends on the target."""
    if row["mirror_deg"] is None or row["cursor"] == "hidden":
        return -turn(row)
    return round(math.remainder(row["rotation_deg"] + 2 * (row["mirror_deg"] - row["target_deg"]), 360), 3)


def compared_fields(rows: Sequence[Row]) -> list[float | None]:
    """For each channel trial, the field that its push is a share of.

    It has the direction of the first field, and the strength of the strongest in the trial's phase. A phase without a
    field takes that of the last one with, or else of the first.
    """
    met = [row for row in _after_training(rows) if row["curl_ns_m"]]
    if not met:
        return [None] * len(rows)
    strongest: dict[str | None, float] = {}
    for row in met:
        strongest[row["phase"]] = max(abs(row["curl_ns_m"]), strongest.get(row["phase"], 0.0))
    first = {target: _towards(target, met)[0]["curl_ns_m"] for target in {row["target_deg"] for row in rows}}
    compared, strength = [], strongest[met[0]["phase"]]
    for row in rows:
        strength = strongest.get(row["phase"], strength)
        compared.append(None if row["push_ns_m"] is None else math.copysign(strength, first[row["target_deg"]]))
    return compared


def adaptation_indices(rows: Sequence[Row]) -> list[float | None]:
    """The push in a channel less the baseline's, as a share of the field."""
    before = baseline(rows, "push_ns_m")

    def index(row: Row) -> float:
        habit_ns_m = fmean([earlier["push_ns_m"] for earlier in _towards(row["target_deg"], before)] or [0])
        return (row["push_ns_m"] - habit_ns_m) / row["compared_ns_m"]

    return [None if row["compared_ns_m"] is None else index(row) for row in rows]


def _after_training(rows: Sequence[Row]) -> Iterable[Row]:
    return (row for row in rows if row["condition"] != TRAINING)


def _towards(target_deg: float, rows: list[Row]) -> list[Row]:
    """Those to this target, or all if there are none."""
    return [row for row in rows if row["target_deg"] == target_deg] or rows
