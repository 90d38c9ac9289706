"""Model files: NPZ archives of plain arrays, with a format version."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import BinaryIO

import numpy as np

from experiment.learning.archive import read_arrays
from experiment.learning.baseline import WAVES, Baseline
from experiment.learning.errors import LearningError
from experiment.learning.hsmm import Hsmm
from experiment.learning.mixture import TaskMixture
from experiment.learning.model import Model, TimedMixture, frames_and_coordinates
from experiment.learning.orientation import WIDTHS, Orientation, surplus_columns

VERSION = 2
_MARK = "munin_model_version"
_EMISSIONS = ("priors", "means", "covariances")
_CHAIN = ("initial", "transitions", "duration_mean", "duration_variance")
_BASELINE = tuple(field.name for field in fields(Baseline))
_USUAL = ("rests", "usual_rows", "usual_duration")
_ORIENTATIONS = ("orientation_kinds", "orientation_columns", "orientation_landmarks")
_LONGEST_STAY = 100_000  # steps


@dataclass(frozen=True)
class Preparation:
    """How `munin train` prepared the demonstrations, so that `munin reproduce` can do the same. Since format 2."""

    orientations: list[Orientation]
    rests: np.ndarray  # for `Demonstration.with_rests`
    usual_rows: int
    usual_duration: float  # in the demonstrations' unit of time


@dataclass(frozen=True)
class ModelFile:
    model: Model
    coordinates: list[str]  # the columns' names, or none if they had none
    world_frame: bool  # the last frame was added to those of the demonstrations
    preparation: Preparation | None


def write_model(
    file: BinaryIO,
    model: Model,
    coordinates: list[str],
    world_frame: bool = False,
    preparation: Preparation | None = None,
) -> None:
    """A model that needs nothing newer is written in format 1: a study knows its models by their checksums."""
    arrays = {name: getattr(model.emissions, name) for name in _EMISSIONS}
    arrays |= {name: getattr(model, name) for name in (_CHAIN if isinstance(model, Hsmm) else ("span",))}
    newer = _preparation_arrays(preparation) if preparation else {}
    if isinstance(model, TimedMixture) and model.joins_ends:
        newer |= {"joins_ends": np.array(1), **(vars(model.baseline) if model.baseline else {})}
    arrays |= {"coordinates": np.array(coordinates, str), "world_frame": world_frame, _MARK: VERSION if newer else 1}
    arrays |= newer
    np.savez(file, **arrays)


def read_model(path: Path) -> tuple[Model, list[str]]:
    """The model and the names of its coordinates."""
    stored = read_model_file(path)
    return stored.model, stored.coordinates


def read_model_file(path: Path) -> ModelFile:
    version = read_arrays(path, (_MARK,), "a model file").get(_MARK)
    if version is None or version.shape or version.dtype.kind != "i" or version < 1:
        raise LearningError(f"{path} is not a model file. Give one that `munin train` wrote.")
    if version > VERSION:
        raise LearningError(f"{path} has model format {version}; this munin reads {VERSION}. Upgrade munin.")
    numbers = read_arrays(path, ("span", "joins_ends", *_EMISSIONS, *_CHAIN, *_BASELINE), "a model file")
    rest = read_arrays(path, ("coordinates", "world_frame", *_USUAL, *_ORIENTATIONS), "a model file")
    try:
        coordinates = [str(name) for name in rest["coordinates"]]
        model = _checked({name: array.astype(float, casting="same_kind") for name, array in numbers.items()})
        preparation = _preparation(rest) if rest.keys() & {*_USUAL, *_ORIENTATIONS} else None
        orientations = preparation.orientations if preparation else []
        columns = frames_and_coordinates(model)[1] + len(surplus_columns(orientations))
        _require(len(coordinates) in (0, columns), "coordinates")
        _require(all(0 <= n < columns for each in orientations for n in each.columns), "orientation_columns")
    except KeyError as error:
        raise LearningError(f"{path} is damaged: it lacks {error}. Train the model again.") from None
    except (ValueError, TypeError) as error:
        raise LearningError(f"{path} is damaged: {error}. Train the model again.") from None
    return ModelFile(model, coordinates, np.array_equal(rest.get("world_frame", False), True), preparation)


def _preparation_arrays(preparation: Preparation) -> dict[str, np.ndarray]:
    orientations = preparation.orientations
    return {name: np.array(getattr(preparation, name)) for name in _USUAL} | {
        "orientation_kinds": np.array([each.kind for each in orientations], str),
        "orientation_columns": np.array([np.resize(each.columns, 4) for each in orientations], int),
        "orientation_landmarks": np.array([each.landmarks for each in orientations]),
    }


def _preparation(arrays: dict[str, np.ndarray]) -> Preparation:
    orientations = []
    for kind, columns, landmarks in zip(*(arrays[name] for name in _ORIENTATIONS), strict=True):
        _require(kind in WIDTHS and landmarks.shape == (3, 4) and np.isfinite(landmarks).all(), "orientation_kinds")
        orientations.append(Orientation(str(kind), [int(n) for n in columns[: WIDTHS[kind]]], landmarks))
    rows, duration = int(arrays["usual_rows"]), float(arrays["usual_duration"])
    _require(rows >= 2 and 0 < duration < np.inf, "usual_rows")
    rests = arrays["rests"].astype(float)
    _require(rests.shape == (2,) and ((rests >= 0) & (rests <= 1)).all(), "rests")
    return Preparation(orientations, rests, rows, duration)


def _checked(arrays: dict[str, np.ndarray]) -> Model:
    _require(arrays["means"].ndim == 3 and arrays["means"].size > 0, "means")
    states, frames, dimensions = arrays["means"].shape
    shapes = {
        "means": (states, frames, dimensions),
        "covariances": (states, frames, dimensions, dimensions),
        "transitions": (states, states),
        "span": (),
        "joins_ends": (),
        "travel": (dimensions - 1,),
        "limit": (dimensions - 1,),
        "coupling": (WAVES, dimensions - 1, dimensions - 1),
    }
    for name, array in arrays.items():
        _require(array.shape == shapes.get(name, (states,)) and np.isfinite(array).all(), name)
    emissions = TaskMixture(*(arrays[name] for name in _EMISSIONS))
    _require((emissions.priors > 0).all(), "priors")
    np.linalg.cholesky(emissions.covariances)
    if "span" in arrays:
        _require(arrays["span"] > 0 and dimensions > 1, "span")
        baseline = Baseline(*(arrays[name] for name in _BASELINE)) if arrays.keys() & set(_BASELINE) else None
        return TimedMixture(emissions, float(arrays["span"]), "joins_ends" in arrays, baseline)
    for name in ("initial", "transitions"):
        _require((arrays[name] >= 0).all() and np.allclose(arrays[name].sum(-1), 1), name)
    for name, limit in (("duration_mean", _LONGEST_STAY), ("duration_variance", _LONGEST_STAY**2)):
        _require((arrays[name] > 0).all() and arrays[name].sum() < limit, name)
    return Hsmm(emissions, *(arrays[name] for name in _CHAIN))


def _require(sound: object, name: str) -> None:
    if not sound:
        raise ValueError(f"'{name}' has the wrong shape or impossible values")
