"""Adapters that are too slow for the tick. They propose a curve now and then, and the tick blends it in."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from copy import deepcopy
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Protocol

import numpy as np
from pydantic import ValidationError

from experiment.forces.guidance.records import Adapter
from experiment.plugins import AttemptState, Refusal
from experiment.references.reference import Reference
from protocols.fields import explain
from protocols.steering import CARRIED, POINTS, Adaptation

TRACE_PERIOD_US = 20_000
MAX_TRACE = 3000  # a minute
KNOTS = 20
PATIENCE_S = 3.0  # for a live update. Without a limit, a stuck adapter would silently be no adapter.
MAX_SHIFT_M = 0.2
IN_THE_TICK = (Adapter.none.name, Adapter.igmm.name, Adapter.frames.name, CARRIED)

_bumps = np.exp(-0.5 * (np.linspace(0, KNOTS - 1, POINTS)[:, None] - np.arange(KNOTS)) ** 2 / 0.6**2)
SMOOTH_BASIS = _bumps / _bumps.sum(axis=1, keepdims=True)


class SlowAdapter(Protocol):
    """Made anew for every attempt, as `adapter(reference, options)`. It refuses options by raising ValueError."""

    def update(self, trace: np.ndarray) -> np.ndarray:
        """The reference [1100, 2] that is wanted now, from the attempt so far: rows of (t_s, x_m, y_m)."""


Maker = Callable[[Reference, Mapping[str, Any]], SlowAdapter]


@cache
def adapter_class(name: str) -> Maker:
    installed = entry_points(group="munin.adapters")
    if name in IN_THE_TICK:
        raise Refusal(f"'{name}' is part of the tick, not an adapter beside it.")
    if name not in installed.names:
        names = [*IN_THE_TICK, *sorted(installed.names)]
        raise Refusal(f"There is no adaptation method '{name}'. Choose from {', '.join(names)}.")
    try:
        return installed[name].load()
    except Exception as error:  # importing a lab's own code may raise anything
        raise Refusal(f"The adapter '{name}' ({installed[name].value}) cannot be loaded: {error}.") from error


@cache
def _projection() -> np.ndarray:
    return np.linalg.pinv(SMOOTH_BASIS)


class Proposer:
    """Feeds one attempt's samples to a slow adapter."""

    def __init__(self, adaptation: Adaptation, reference: Reference, wait: bool, make: Maker | None = None) -> None:
        self._name, self._initial_m = adaptation.method, reference.curve_m
        make = make or adapter_class(self._name)
        try:  # on copies, since the next attempt and the next person get the same reference
            self._adapter = make(deepcopy(reference), deepcopy(adaptation.beside.options))
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else str(error).rstrip(".")
            raise Refusal(f"The adapter '{self._name}' refuses adaptation.beside.options: {cause}.") from error
        except Exception as error:
            raise self._failure(error) from error
        self._period_s, self._asked_s = adaptation.beside.period_s, 0.0
        self._wait = wait  # a simulation waits for each update; a live session must go on drawing
        self._trace = np.empty((0, 3))
        self._started_us: int | None = None
        self._update: Future[np.ndarray] | None = None

    def feed(self, samples: np.ndarray) -> np.ndarray | None:
        """Returns new parameters when an update has finished."""
        if not (running := samples["state"] == AttemptState.running).any():
            return None
        now_s = self._extend_trace(*(samples[name][running] for name in ("t_us", "slave_x_m", "slave_y_m")))
        if self._update is None and now_s >= self._asked_s + self._period_s - 1e-9:
            self._asked_s = now_s
            if self._wait:
                return self.parameters_for(self._trace)
            self._update = Future()
            threading.Thread(target=self._work, args=(self._trace, self._update), name="adapter", daemon=True).start()
        if self._update and self._update.done():
            update, self._update = self._update, None
            return update.result()
        if self._update and now_s > self._asked_s + PATIENCE_S:
            raise Refusal(f"The adapter '{self._name}' has not finished an update in {PATIENCE_S:g} s.")
        return None

    def parameters_for(self, trace: np.ndarray) -> np.ndarray:
        try:
            curve_m = np.asarray(self._adapter.update(trace.copy()), float)
        except Exception as error:
            raise self._failure(error) from error
        if curve_m.shape != self._initial_m.shape or not np.isfinite(curve_m).all():
            raise Refusal(f"The adapter '{self._name}' must return {POINTS} finite points of (x, y).")
        if np.abs(shift_m := curve_m - self._initial_m).max() > MAX_SHIFT_M:
            raise Refusal(f"The adapter '{self._name}' moved the reference over {MAX_SHIFT_M:g} m. Is it in metres?")
        return (_projection() @ shift_m).ravel()

    def _extend_trace(self, t_us: np.ndarray, x_m: np.ndarray, y_m: np.ndarray) -> float:
        """Returns the time since the attempt began."""
        if self._started_us is None:
            self._started_us = int(t_us[0])
        since_us = t_us - self._started_us
        before = round(self._trace[-1, 0] * 1e6) // TRACE_PERIOD_US if len(self._trace) else -1
        fresh = np.diff(since_us // TRACE_PERIOD_US, prepend=before) > 0
        self._trace = np.vstack([self._trace, np.column_stack([since_us / 1e6, x_m, y_m])[fresh]])[-MAX_TRACE:]
        return since_us[-1] / 1e6

    def _work(self, trace: np.ndarray, update: Future[np.ndarray]) -> None:
        try:
            update.set_result(self.parameters_for(trace))
        except Refusal as refusal:
            update.set_exception(refusal)

    def _failure(self, error: Exception) -> Refusal:
        return Refusal(f"The adapter '{self._name}' failed: {type(error).__name__}: {error}")


def adapter_fault(adaptation: Adaptation, reference: Reference) -> str | None:
    """Make the adapter and try one update, so that bad options show before any session."""
    if adaptation.method in IN_THE_TICK:
        return None
    try:
        Proposer(adaptation, reference, wait=True).parameters_for(np.array([[0, *reference.curve_m[POINTS // 20]]]))
    except Refusal as refusal:
        return str(refusal).replace("The", "the", 1).rstrip(".")
    return None
