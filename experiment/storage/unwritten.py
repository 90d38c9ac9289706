"""The samples of a rehearsal that is thrown away. They stay in memory until they have been measured."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from experiment.controller.events import event_columns
from experiment.controller.records import SAMPLE_COLUMNS


class UnwrittenRecording:
    """Stands in for a `SampleWriter`."""

    most_ticks = 20_000  # so that they are measured while the processor still has them at hand

    def __init__(self, events: Sequence[str]) -> None:
        self._events = events
        self._parts: list[np.ndarray] = []

    def write(self, samples: np.ndarray) -> None:
        self._parts.append(samples)

    def sync(self) -> None:
        pass

    def close(self) -> None:
        pass

    def table(self, columns: list[str] | None) -> pa.Table | None:
        if not self._parts:
            return None
        sampled = self._parts[0].dtype.names or ()
        arrays = {name: self._column(name) for name in sampled if name in (columns or SAMPLE_COLUMNS)}
        if not columns or not arrays.keys() >= set(columns):
            arrays |= event_columns(self._events, self._column("events"))
        return pa.table(arrays)

    def _column(self, name: str) -> np.ndarray:
        return np.concatenate([part[name] for part in self._parts])


class UnwrittenSamples:
    """`before_opening` is called for every new recording, and may take earlier ones out."""

    def __init__(self, before_opening: Callable[[], None]) -> None:
        self.recordings: dict[str, UnwrittenRecording] = {}
        self._before_opening = before_opening

    def open(self, name: str, events: Sequence[str]) -> UnwrittenRecording:
        self._before_opening()
        return self.recordings.setdefault(name, UnwrittenRecording(events))
