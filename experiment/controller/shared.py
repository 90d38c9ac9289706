"""Records in memory that the engine and the controller both see. It vanishes with them, however they end."""

from functools import cached_property
from multiprocessing.sharedctypes import RawArray
from typing import Any

import numpy as np

from experiment.controller.kernel import record
from experiment.controller.records import MAX_COLUMNS, ORDER, PLAN, SAMPLE
from hardware.device import GRIP, Record

RING = 2**14  # samples; four seconds at the highest rate, and an attempt goes on for one without the engine

# Each field has one writer. The engine raises `posted` after writing, and waits for `taken` to match.
MAILBOX = record(
    posted="i8",
    taken="i8",
    plans_posted="i8",
    engine_beats="i8",
    controller_beats="i8",
    written="i8",
    collected="i8",
    closing="i8",
    signalled="i8",  # the controller itself was told to end
    grip=GRIP,
    window="i8",  # the handle of the participant's, while it shows a task
    desktop_to_m=("f8", (3, 3)),
    polled_buttons="i8",  # of the mouse, that the controller has lately seen for itself
    order=ORDER,
    plan=PLAN,
    ring=("i4", (RING, SAMPLE.itemsize // 4 + MAX_COLUMNS)),
)


def ring_samples(mailbox: Record, first: int, end: int, dtype: np.dtype) -> np.ndarray:
    """A copy of these ticks, counted from the controller's start."""
    rows = mailbox["ring"][np.arange(first, end) % RING, : dtype.itemsize // 4]
    return np.ascontiguousarray(rows).view(dtype)[:, 0]


class Shared:
    """Hand it to a process as that starts."""

    def __init__(self, dtype: np.dtype) -> None:
        self._dtype, self._memory = dtype, RawArray("b", dtype.itemsize)

    def __getstate__(self) -> dict[str, Any]:
        return {"_dtype": self._dtype, "_memory": self._memory}

    @cached_property
    def record(self) -> Record:
        return np.frombuffer(self._memory, self._dtype)[0]
