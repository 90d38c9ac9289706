"""Between a file's columns and a model's coordinates: orientations, rests at the ends, and the world frame."""

from dataclasses import dataclass

import numpy as np

from experiment.demonstrations.file import DemoFile
from experiment.demonstrations.orientations import find_orientations
from experiment.errors import Refusal
from experiment.learning.errors import LearningError
from experiment.learning.model import Demonstration, Model, common_rests, frames_and_coordinates, path_for, step_counts
from experiment.learning.model_file import ModelFile, Preparation
from experiment.learning.orientation import (
    PERIODS,
    QUATERNION,
    Orientation,
    decode,
    encode,
    rotations_of,
    surplus_columns,
)


@dataclass(frozen=True)
class Prepared:
    file: DemoFile
    order: list[int]  # where each of the model's columns stands in the file
    orientations: list[Orientation]
    rests: np.ndarray  # for `Demonstration.with_rests`
    demos: dict[str, Demonstration]  # in the model's coordinates

    @property
    def kept_columns(self) -> list[int]:
        """The file's column for each of the model's coordinates."""
        return np.delete(self.order, surplus_columns(self.orientations)).tolist()

    @property
    def coordinates(self) -> list[str]:
        turned = [self.order[n] for each in self.orientations if each.kind not in PERIODS for n in each.columns]
        names = self.file.columns
        return [f"turn, for {names[n]} (rad)" if n in turned else names[n] for n in self.kept_columns]

    @property
    def preparation(self) -> Preparation:
        demos = list(self.demos.values())
        rows = max(2, round(np.mean(step_counts(demos))))
        return Preparation(self.orientations, self.rests, rows, float(np.mean([demo.duration for demo in demos])))

    def in_file_columns(self, label: str, path: np.ndarray) -> np.ndarray:
        given = self.file.demos[label].points[:, self.order]
        return decode(path, self.orientations, given)[:, np.argsort(self.order)]

    def path(self, model: Model, label: str, times: np.ndarray) -> np.ndarray:
        return self.in_file_columns(label, path_for(model, self.demos[label], times))


def for_training(file: DemoFile, world_frame: bool) -> Prepared:
    order, movements = list(range(len(file.columns))), [demo.points for demo in file.demos.values()]
    groups = find_orientations(file.columns, movements)
    if not file.first.anchored:  # given frames act on the numbers as they are
        _check_signs(file, [columns for kind, columns in groups if kind == QUATERNION])
        groups = []
    _check_quaternions(file, order, groups)
    orientations = [Orientation.fit(kind, columns, movements) for kind, columns in groups]
    demos = _encoded(file, order, orientations)
    rests = common_rests(list(demos.values())) if file.first.anchored else np.zeros(2)
    return Prepared(file, order, orientations, rests, _framed(demos, rests, world_frame))


def for_model(file: DemoFile, stored: ModelFile) -> Prepared:
    """As the model's own demonstrations were prepared. Refuses a file that does not fit it."""
    order = file.places_of(stored.coordinates) if file.names and stored.coordinates else list(range(len(file.columns)))
    if order is None:
        raise Refusal(
            f"{file.path} has the coordinates {', '.join(file.names)}, but the model was trained on "
            f"{', '.join(stored.coordinates)}. Give it the same columns."
        )
    orientations = stored.preparation.orientations if stored.preparation else []
    frames, coordinates = frames_and_coordinates(stored.model)
    needed = (frames - stored.world_frame, coordinates + len(surplus_columns(orientations)))
    if file.first.b.shape != needed or (orientations and not file.first.anchored):
        raise Refusal(
            f"{file.path} has {len(file.first.b)} frames and {len(file.columns)} coordinates, but the "
            f"model has {needed[0]} and {needed[1]}. Use a file like the one it was trained on."
        )
    _check_quaternions(file, order, [(each.kind, each.columns) for each in orientations])
    rests = stored.preparation.rests if stored.preparation else None  # format 1 takes all of a recording for movement
    demos = _framed(_encoded(file, order, orientations), rests, stored.world_frame)
    return Prepared(file, order, orientations, np.zeros(2) if rests is None else rests, demos)


def _encoded(file: DemoFile, order: list[int], orientations: list[Orientation]) -> dict[str, Demonstration]:
    if not file.first.anchored:
        return file.demos
    return {
        label: Demonstration.between_its_ends(encode(demo.points[:, order], orientations), demo.times)
        for label, demo in file.demos.items()
    }


def _framed(demos: dict[str, Demonstration], rests: np.ndarray | None, world_frame: bool) -> dict[str, Demonstration]:
    if rests is not None:
        demos = {label: demo.with_rests(rests) if demo.anchored else demo for label, demo in demos.items()}
    return {label: demo.with_world_frame() if world_frame else demo for label, demo in demos.items()}


def _check_quaternions(file: DemoFile, order: list[int], groups: list[tuple[str, list[int]]]) -> None:
    for label, demo in file.demos.items():
        try:
            for kind, columns in groups:
                if kind == QUATERNION:
                    rotations_of(kind, demo.points[:, order][:, columns])
        except LearningError as error:
            raise Refusal(f"{file.path}, demonstration {label}: {error}. Mend the row, or empty its cells.") from None


def _check_signs(file: DemoFile, quaternions: list[list[int]]) -> None:
    for label, demo in file.demos.items():
        for columns in quaternions:
            values = demo.points[:, columns]
            for step in np.flatnonzero((values[1:] * values[:-1]).sum(1) < 0)[:1]:
                raise Refusal(
                    f"{file.path}, demonstration {label}: the quaternion in {file.columns[columns[0]]} to "
                    f"{file.columns[columns[-1]]} changes its sign at step {step + 1}. With frames A and b it is "
                    "learnt as four numbers, so make the signs agree, or leave the frames out."
                )
