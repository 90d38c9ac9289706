"""Adapters that are too slow for the tick. They propose a curve now and then, and the tick blends it in."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Protocol

import numpy as np

from experiment.controller.codes import Phase
from experiment.controller.records import Adapter
from experiment.errors import Refusal
from experiment.references.reference import Reference
from protocols.condition import POINTS, Adaptation

TRACE_PERIOD_US = 20_000
MAX_TRACE = 3000  # a minute
KNOTS = 20

_bumps = np.exp(-0.5 * (np.linspace(0, KNOTS - 1, POINTS)[:, None] - np.arange(KNOTS)) ** 2 / 0.6**2)
SMOOTH_BASIS = _bumps / _bumps.sum(axis=1, keepdims=True)


class SlowAdapter(Protocol):
    """Made anew for every attempt, as `adapter(reference, options)`."""

    def update(self, trace: np.ndarray) -> np.ndarray:
        """The reference [1100, 2] that is wanted now, from the attempt so far: rows of (t_s, x_m, y_m)."""


@cache
def adapter_class(name: str) -> Callable[[Reference, Mapping[str, Any]], SlowAdapter]:
    installed = entry_points(group="munin.adapters")
    if name not in installed.names:
        names = [Adapter.none.name, Adapter.igmm.name, Adapter.frames.name, *sorted(installed.names)]
        raise Refusal(f"There is no adaptation method '{name}'. Choose from {', '.join(names)}.")
    return installed[name].load()


@cache
def _projection() -> np.ndarray:
    return np.linalg.pinv(SMOOTH_BASIS)


@cache
def _worker() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "adapter")


class Proposer:
    """Feeds one attempt's samples to a slow adapter."""

    def __init__(self, adaptation: Adaptation, reference: Reference, wait: bool) -> None:
        self._name, self._initial_m = adaptation.method, reference.curve_m
        self._adapter = self._guarded(adapter_class(self._name), reference, adaptation.beside.options)
        self._period_s = self._due_s = adaptation.beside.period_s
        self._wait = wait  # a simulation waits for each update; a live session must go on drawing
        self._trace = np.empty((0, 3))
        self._started_us: int | None = None
        self._update: Future[np.ndarray] | None = None

    def feed(self, samples: np.ndarray) -> np.ndarray | None:
        """Returns new parameters when an update has finished."""
        if not len(running := samples[samples["state"] == Phase.running]):
            return None
        if self._started_us is None:
            self._started_us = int(running["t_us"][0])
        since_us = running["t_us"] - self._started_us
        rows = np.column_stack([since_us / 1e6, running["slave_x_m"], running["slave_y_m"]])
        before = round(self._trace[-1, 0] * 1e6) // TRACE_PERIOD_US if len(self._trace) else -1
        fresh = np.diff(since_us // TRACE_PERIOD_US, prepend=before) > 0
        self._trace = np.vstack([self._trace, rows[fresh]])[-MAX_TRACE:]
        if self._update is None and rows[-1, 0] >= self._due_s:
            self._due_s = rows[-1, 0] + self._period_s
            self._update = _worker().submit(self.parameters_for, self._trace)
        if self._update is None or not (self._wait or self._update.done()):
            return None
        update, self._update = self._update, None
        return update.result()

    def parameters_for(self, trace: np.ndarray) -> np.ndarray:
        curve_m = np.asarray(self._guarded(self._adapter.update, trace.copy()))
        if curve_m.shape != self._initial_m.shape or not np.isfinite(curve_m).all():
            raise Refusal(f"The adapter '{self._name}' must return {POINTS} finite points of (x, y).")
        return (_projection() @ (curve_m - self._initial_m)).ravel()

    def _guarded(self, call: Callable, *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except Exception as error:  # a lab's own code may raise anything
            raise Refusal(f"The adapter '{self._name}' failed: {type(error).__name__}: {error}") from error
