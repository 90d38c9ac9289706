"""Reading DEMOS files: a table with a `demo` column, or an NPZ archive with frames."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from experiment.errors import Refusal
from experiment.learning.archive import read_arrays
from experiment.learning.estimator import MAX_DIMENSIONS
from experiment.learning.model import Demonstration, Model, frames_and_coordinates
from experiment.tabular import NO_VALUE, NUMBER, read_table, simplified

TIME_COLUMNS = ("t", "t_s", "t_ms", "time", "time_s", "time_ms", "timestamp", "step")
MAX_DEMONSTRATIONS = 10_000
LARGEST = 1e30
_WORST_CONDITION = 1e12


@dataclass(frozen=True)
class DemoFile:
    path: Path
    demos: dict[str, Demonstration]  # by label, in the file's order
    names: list[str]  # of the coordinates; an archive has none

    @property
    def first(self) -> Demonstration:
        return next(iter(self.demos.values()))

    @property
    def columns(self) -> list[str]:
        return self.names or [f"x{number}" for number in range(1, self.first.points.shape[1] + 1)]

    def only(self, selection: str | None) -> "DemoFile":
        """The demonstrations in a list of labels and ranges, such as '0-3,6'."""
        if selection is None:
            return self
        chosen: set[str] = set()
        for part in map(str.strip, selection.split(",")):
            bounds = None if part in self.demos else re.fullmatch(r"(\d{1,9})-(\d{1,9})", part)
            for label in map(str, range(int(bounds[1]), int(bounds[2]) + 1) or [part]) if bounds else [part]:
                if label not in self.demos:
                    labels = ", ".join(list(self.demos)[:20])
                    raise Refusal(f"{self.path} has no demonstration '{label}'. Its labels begin: {labels}.")
                chosen.add(label)
        return replace(self, demos={label: demo for label, demo in self.demos.items() if label in chosen})

    def with_world_frame(self) -> "DemoFile":
        return replace(self, demos={label: demo.with_world_frame() for label, demo in self.demos.items()})

    def places_in(self, model: Model, names: list[str]) -> list[int]:
        """Where each of this file's coordinates stands among a model's `names`. Refuses a misfit."""
        own, known = ([simplified(name) or name for name in each] for each in (self.names, names))
        if own and known and sorted(own) != sorted(known):
            raise Refusal(
                f"{self.path} has the coordinates {', '.join(self.names)}, but the model was trained on "
                f"{', '.join(names)}. Give it the same columns."
            )
        frames, coordinates = frames_and_coordinates(model)
        if self.first.b.shape != (frames, coordinates):
            raise Refusal(
                f"{self.path} has {len(self.first.b)} frames and {len(self.columns)} coordinates, but the "
                f"model has {frames} and {coordinates}. Use a file like the one it was trained on."
            )
        if own and known and own != known:
            return [known.index(name) for name in own]
        return list(range(coordinates))


def read_demonstrations(path: Path) -> DemoFile:
    file = _read_archive(path) if path.suffix.lower() == ".npz" else _read_table(path)
    for label, demo in file.demos.items():
        if len(demo.points) < 2 or not demo.duration > 0:
            raise Refusal(f"{path}: demonstration {label} needs points at two different times. Leave it out.")
    return file


def _check_size(path: Path, demos: int, coordinates: int) -> None:
    if demos > MAX_DEMONSTRATIONS or not 1 <= coordinates < MAX_DIMENSIONS:
        raise Refusal(
            f"{path} has {demos} demonstrations and {coordinates} coordinates. Give at most "
            f"{MAX_DEMONSTRATIONS} demonstrations, with 1 to {MAX_DIMENSIONS - 1} coordinates."
        )


def _is_commentary(name: str, cells: list[str]) -> bool:
    """Words without any number, or the row numbers that pandas adds."""
    if name.startswith("Unnamed: "):
        return True
    return not any(map(NUMBER.search, cells)) and any(cell.casefold() not in NO_VALUE for cell in cells)


def _read_table(path: Path) -> DemoFile:
    table = read_table(path, ["demo"])
    clocks = [own for name in TIME_COLUMNS if (own := table.find(name))]
    names = [name for name in table.names if name not in (table.find("demo"), *clocks)]
    names = [name for name in names if not _is_commentary(name, table.text(name))]
    rows_of: dict[str, list[int]] = {}
    for row, cell in enumerate(table.text("demo")):
        if not cell:
            raise table.refusal(row, "demo", "the label is missing. Fill it in on every row.")
        whole = re.fullmatch(r"0*([0-9]+)([.,]0{1,2})?", cell)  # 1, 01 and 1.0 are one demonstration
        rows_of.setdefault(whole[1] if whole else cell, []).append(row)
    _check_size(path, len(rows_of), len(names))
    numeric = names + clocks[:1]
    values = table.numbers(numeric)
    for row, column in np.argwhere(np.abs(values) > LARGEST)[:1]:
        raise table.refusal(row, numeric[column], f"the number is beyond {LARGEST:g}. Mend or delete the row.")
    demos = {}
    for label, rows in rows_of.items():
        if clocks:
            times = values[rows, -1]
            for step in np.flatnonzero(np.diff(times) < 0)[:1]:
                cause = f"time runs backwards in demonstration {label}. Sort its rows, or give a new label."
                raise table.refusal(rows[step + 1], clocks[0], cause)
        else:
            times = np.arange(len(rows), dtype=float)
            for step in np.flatnonzero(np.diff(rows) > 1)[:1]:
                cause = f"demonstration {label} starts again. Keep its rows together, or add a column t."
                raise table.refusal(rows[step + 1], "demo", cause)
        demos[label] = Demonstration.between_its_ends(values[rows, : len(names)], times)
    return DemoFile(path, demos, names)


def _read_archive(path: Path) -> DemoFile:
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
    _check_size(path, count, coordinates)
    times = arrays.get("t", np.arange(steps, dtype=float))
    if times.shape not in ((steps,), (count, steps)) or (np.diff(times) < 0).any():
        raise Refusal(f"{path}: 't' must hold {steps} rising times, for all demonstrations or for each.")
    times = np.broadcast_to(times, (count, steps))
    if "A" in arrays:
        _check_frames(path, arrays["A"], arrays["b"], count, coordinates)
        demos = list(map(Demonstration, points, times, arrays["A"], arrays["b"]))
    else:
        demos = list(map(Demonstration.between_its_ends, points, times))
    return DemoFile(path, {str(number): demo for number, demo in enumerate(demos)}, [])


def _check_frames(path: Path, A: np.ndarray, b: np.ndarray, count: int, size: int) -> None:
    if b.ndim != 3 or not b.size or b.shape[::2] != (count, size) or A.shape != (*b.shape, size):
        raise Refusal(
            f"{path}: A has the shape {A.shape} and b {b.shape}. For P frames, save A as "
            f"[{count}, P, {size}, {size}] and b as [{count}, P, {size}]."
        )
    for demo, frame in np.argwhere(~(np.linalg.cond(A) < _WORST_CONDITION))[:1]:
        raise Refusal(f"{path}: A[{demo}, {frame}] is singular. Give every frame independent axes.")
