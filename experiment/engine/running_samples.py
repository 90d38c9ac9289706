"""An attempt's running samples, kept in memory instead of on disk."""

import numpy as np

from experiment.controller.codes import AttemptState
from experiment.engine.frame_loop import Listener


class RunningSamples(Listener):
    def __init__(self, *columns: str) -> None:
        self._parts: dict[str, list[np.ndarray]] = {name: [] for name in columns}

    def observe(self, samples: np.ndarray) -> None:
        running = samples["state"] == AttemptState.running
        for name, parts in self._parts.items():
            parts.append(samples[name][running])

    def take(self) -> dict[str, np.ndarray]:
        """All since the last call."""
        taken = {name: np.concatenate(parts or [np.empty(0)]) for name, parts in self._parts.items()}
        self._parts = {name: [] for name in taken}
        return taken
