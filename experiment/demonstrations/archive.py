"""Demonstrations in an NPZ archive, which may give their frames."""

from pathlib import Path

import numpy as np

from experiment.demonstrations.file import LARGEST, DemoFile, check_size
from experiment.errors import Refusal
from experiment.learning.archive import read_arrays
from experiment.learning.model import Demonstration

_WORST_CONDITION = 1e12


def read_archive(path: Path) -> DemoFile:
    arrays = read_arrays(path, ("demos", "A", "b", "t"), "an NPZ archive of demonstrations")
    for name in ("demos", "A", "b") if arrays.keys() & {"A", "b"} else ("demos",):
        if name not in arrays:
            raise Refusal(f"{path} has no array '{name}'. Save demos [N, T, D], A [N, P, D, D], b [N, P, D].")
    for name, array in arrays.items():
        if array.dtype.kind not in "fiu":
            raise Refusal(f"{path}: '{name}' holds {array.dtype} values. Save real numbers.")
        arrays[name] = array.astype(float)
        for place in np.argwhere(~(np.abs(arrays[name]) <= LARGEST))[:1]:
            raise Refusal(f"{path}: {name}{place.tolist()} is {array[tuple(place)]}. Mend or remove it.")
    points = arrays["demos"]
    if points.ndim != 3 or not points.size:
        raise Refusal(f"{path}: 'demos' has the shape {points.shape}. Save [demonstrations, steps, columns].")
    count, steps, coordinates = points.shape
    check_size(path, count, coordinates)
    times = arrays.get("t", np.arange(steps, dtype=float))
    if times.shape not in ((steps,), (count, steps)) or (np.diff(times) < 0).any():
        raise Refusal(f"{path}: 't' must hold {steps} rising times, for all demonstrations or for each.")
    times = np.broadcast_to(times, (count, steps))
    if "A" in arrays:
        _check_frames(path, arrays["A"], arrays["b"], count, coordinates)
        demos = list(map(Demonstration, points, times, arrays["A"], arrays["b"]))
    else:
        demos = list(map(Demonstration.between_its_ends, points, times))
    return DemoFile(path, {str(number): demo for number, demo in enumerate(demos)}, [], "t" if "t" in arrays else "")


def _check_frames(path: Path, A: np.ndarray, b: np.ndarray, count: int, size: int) -> None:
    if b.ndim != 3 or not b.size or b.shape[::2] != (count, size) or A.shape != (*b.shape, size):
        raise Refusal(
            f"{path}: A has the shape {A.shape} and b {b.shape}. For P frames, save A as "
            f"[{count}, P, {size}, {size}] and b as [{count}, P, {size}]."
        )
    for demo, frame in np.argwhere(~(np.linalg.cond(A) < _WORST_CONDITION))[:1]:
        raise Refusal(f"{path}: A[{demo}, {frame}] is singular. Give every frame independent axes.")
