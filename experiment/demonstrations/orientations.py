"""Which coordinates are orientations, judged by their names and their values."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from experiment.demonstrations.columns import words
from experiment.learning.orientation import EULER_DEGREES, EULER_RADIANS, PERIODS, QUATERNION, ROTATION_VECTOR

RADIANS, DEGREES = PERIODS
_ANGLE = re.compile(r".*\b(roll|pitch|yaw|heading|azimuth|theta|phi|psi|angle|orientation|r[xyz])\b.*")
_RATE = re.compile(r".*\b(rate|vel|velocity|speed|dot|acc|acceleration|s)\b.*")
_SLACK = 1.01  # for rounded numbers

Group = tuple[str, list[int]]  # a kind of orientation, and its columns


def find_orientations(names: list[str], movements: Sequence[np.ndarray]) -> list[Group]:
    found: list[Group] = []
    for kind, columns in _candidates([words(name) for name in names], movements):
        if not any(set(columns) & set(taken) for _, taken in found):
            found.append((kind, columns))
    return sorted(found, key=lambda group: min(group[1]))


def _candidates(names: list[str], movements: Sequence[np.ndarray]) -> Iterator[Group]:
    """The surest first."""
    points = np.concatenate(movements)
    for columns in _groups(names, ["x", "y", "z", "w"]):
        if _is_unit(points[:, columns], 0.02):
            yield QUATERNION, columns
    for first in range(len(names) - 3):  # such as q0 to q3. Where the scalar stands makes no difference
        columns = list(range(first, first + 4))
        are_numbered = len({re.sub(r"\d+", "#", names[n]) for n in columns}) == 1
        if are_numbered and _is_unit(points[:, columns], 2e-4 if names[first][0] == "x" else 0.002):
            yield QUATERNION, columns
    for columns in _groups(names, ["roll", "pitch", "yaw"]):
        # Near a pitch of 90°, roll and yaw leap although the hand does not. Elsewhere each is an ordinary angle.
        in_degrees = _unit(names[columns[1]], points[:, columns]) == DEGREES
        if not _RATE.fullmatch(names[columns[1]]) and np.abs(points[:, columns[1]]).max() > (80 if in_degrees else 1.4):
            yield EULER_DEGREES if in_degrees else EULER_RADIANS, columns
    for columns in _groups(names, ["rx", "ry", "rz"]):
        # Near half a turn, a rotation vector flips to the opposite one. Elsewhere it is an ordinary coordinate.
        if 2.5 < np.linalg.norm(points[:, columns], axis=1).max() < 2 * np.pi:
            yield ROTATION_VECTOR, columns
    for column, name in enumerate(names):
        if kind := _angle(name, [each[:, column] for each in movements]):
            yield kind, [column]


def _groups(names: list[str], parts: list[str]) -> Iterator[list[int]]:
    """Columns whose names differ only in these parts, such as 'hand qx' to 'hand qw'."""
    for name in names:
        for place in re.finditer(parts[0], name):
            siblings = [name[: place.start()] + part + name[place.end() :] for part in parts]
            if all(sibling in names for sibling in siblings):
                yield [names.index(sibling) for sibling in siblings]


def _is_unit(values: np.ndarray, tolerance: float) -> bool:
    return bool(np.mean(np.abs(np.linalg.norm(values, axis=1) - 1) < tolerance) > 0.9)


def _unit(name: str, values: np.ndarray) -> str:
    return DEGREES if re.search(r"\bdeg", name) or np.abs(values).max() > 2 * np.pi * _SLACK else RADIANS


def _angle(name: str, movements: Sequence[np.ndarray]) -> str | None:
    values = np.concatenate(movements)
    kind = _unit(name, values)
    period = PERIODS[kind]
    if np.ptp(values) > period * _SLACK or np.abs(values).max() > period * _SLACK:
        return None  # unwrapped already, or no angle
    is_named = _ANGLE.fullmatch(name) and not _RATE.fullmatch(name) and np.abs(values).max() > period / 4
    return kind if is_named or any(_wraps(each, period) for each in movements) else None


def _wraps(values: np.ndarray, period: float) -> bool:
    """Whether every leap is a whole turn, give or take an ordinary step."""
    steps = np.abs(np.diff(values))
    leaps = steps > period / 2
    ordinary = steps[~leaps].max(initial=0)
    return bool(leaps.any() and ordinary < period / 8 and np.abs(steps[leaps] - period).max() <= 2 * ordinary)
