"""An adapter plug-in: the whole reference leans towards the side on which the tool has lately been."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from experiment.references.polyline import distances_along
from experiment.references.reference import Reference
from protocols.fields import Table


class LeanOptions(Table):  # a Table refuses unknown keys, and so `munin check` does
    gain: float = Field(0.7, ge=0, le=1)
    memory_m: float = Field(0.02, gt=0, le=1)


class Lean:
    def __init__(self, reference: Reference, options: Mapping[str, Any]) -> None:
        self._options = LeanOptions.model_validate(options)
        self._curve_m = reference.curve_m

    def update(self, trace: np.ndarray) -> np.ndarray:
        # Ten points spread by distance, not by time, so that a still hand changes nothing.
        along_m = distances_along(trace[:, 1:])
        recent_m = trace[np.searchsorted(along_m, along_m[-1] - np.linspace(0, self._options.memory_m, 10)), 1:]
        nearest = np.linalg.norm(recent_m[:, None] - self._curve_m, axis=2).argmin(axis=1)
        return self._curve_m + self._options.gain * (recent_m - self._curve_m[nearest]).mean(axis=0)
