"""Model files: NPZ archives of plain arrays, with a format version."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from experiment.learning.archive import read_arrays
from experiment.learning.errors import LearningError
from experiment.learning.hsmm import Hsmm
from experiment.learning.mixture import TaskMixture
from experiment.learning.model import Model, TimedMixture, frames_and_coordinates

VERSION = 1
_MARK = "munin_model_version"
_EMISSIONS = ("priors", "means", "covariances")
_CHAIN = ("initial", "transitions", "duration_mean", "duration_variance")
_LONGEST_STAY = 100_000  # steps


def write_model(file: BinaryIO, model: Model, coordinates: list[str], world_frame: bool = False) -> None:
    """`coordinates` names the columns; it is empty if they had no names.

    `world_frame` records that the last frame was added to those of the demonstrations.
    """
    arrays = {name: getattr(model.emissions, name) for name in _EMISSIONS}
    arrays |= {name: getattr(model, name) for name in (_CHAIN if isinstance(model, Hsmm) else ("span",))}
    arrays |= {"coordinates": np.array(coordinates, str), "world_frame": world_frame, _MARK: VERSION}
    np.savez(file, **arrays)


def read_model(path: Path) -> tuple[Model, list[str]]:
    """The model and the names of its coordinates."""
    version = read_arrays(path, (_MARK,), "a model file").get(_MARK)
    if version is None or version.shape or version.dtype.kind != "i" or version < 1:
        raise LearningError(f"{path} is not a model file. Give one that `munin train` wrote.")
    if version > VERSION:
        raise LearningError(f"{path} has model format {version}; this munin reads {VERSION}. Upgrade munin.")
    arrays = read_arrays(path, ("coordinates", "span", *_EMISSIONS, *_CHAIN), "a model file")
    try:
        coordinates = [str(name) for name in arrays.pop("coordinates")]
        model = _checked({name: array.astype(float, casting="same_kind") for name, array in arrays.items()})
        _require(len(coordinates) in (0, frames_and_coordinates(model)[1]), "coordinates")
    except KeyError as error:
        raise LearningError(f"{path} is damaged: it lacks {error}. Train the model again.") from None
    except (ValueError, TypeError) as error:
        raise LearningError(f"{path} is damaged: {error}. Train the model again.") from None
    return model, coordinates


def has_world_frame(path: Path) -> bool:
    return np.array_equal(read_arrays(path, ("world_frame",), "a model file").get("world_frame", False), True)


def _checked(arrays: dict[str, np.ndarray]) -> Model:
    _require(arrays["means"].ndim == 3 and arrays["means"].size > 0, "means")
    states, frames, dimensions = arrays["means"].shape
    shapes = {
        "means": (states, frames, dimensions),
        "covariances": (states, frames, dimensions, dimensions),
        "transitions": (states, states),
        "span": (),
    }
    for name, array in arrays.items():
        _require(array.shape == shapes.get(name, (states,)) and np.isfinite(array).all(), name)
    emissions = TaskMixture(*(arrays[name] for name in _EMISSIONS))
    _require((emissions.priors > 0).all(), "priors")
    np.linalg.cholesky(emissions.covariances)
    if "span" in arrays:
        _require(arrays["span"] > 0 and dimensions > 1, "span")
        return TimedMixture(emissions, float(arrays["span"]))
    for name in ("initial", "transitions"):
        _require((arrays[name] >= 0).all() and np.allclose(arrays[name].sum(-1), 1), name)
    for name, limit in (("duration_mean", _LONGEST_STAY), ("duration_variance", _LONGEST_STAY**2)):
        _require((arrays[name] > 0).all() and arrays[name].sum() < limit, name)
    return Hsmm(emissions, *(arrays[name] for name in _CHAIN))


def _require(sound: object, name: str) -> None:
    if not sound:
        raise ValueError(f"'{name}' has the wrong shape or impossible values")
