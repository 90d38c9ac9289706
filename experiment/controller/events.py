"""Events: moments that a kernel or a procedure names. A sample holds a bit for each, and a file a column."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from experiment.controller.codes import AttemptState, Outcome

MAX_EVENTS = 31  # of one study
COLUMN_PREFIX = "event_"
LEGAL_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
BUTTONS = 15
# What the ticks mark in any task
TICK_MARKERS = (
    AttemptState.ready.name,
    AttemptState.running.name,
    "onset",
    *(outcome.name for outcome in Outcome if outcome != Outcome.pending),
    *(f"button_{number}" for number in range(1, BUTTONS + 1)),
)


def check_names(names: Sequence[str]) -> None:
    """Raises ValueError."""
    for name in names:
        if not LEGAL_NAME.fullmatch(name):
            raise ValueError(f"the event '{name}' needs a name of up to 40 small letters, digits and underscores")
        if name in TICK_MARKERS:
            raise ValueError(f"the event '{name}' has the name of one of munin's own markers. Rename it")
    if len(names) > MAX_EVENTS:
        raise ValueError(f"there are {len(names)} events. The limit is {MAX_EVENTS}")


def event_bit(names: Sequence[str], name: str) -> int:
    return 1 << names.index(name)


def event_column(name: str) -> str:
    return COLUMN_PREFIX + name


def event_columns(names: Sequence[str], bits: np.ndarray) -> dict[str, np.ndarray]:
    """From the samples' `events`: 1 at each tick at which that event happened."""
    return {event_column(name): (bits >> number & 1).astype("i1") for number, name in enumerate(names)}


def event_bits(names: Sequence[str], recording: Mapping[str, np.ndarray], rows: slice) -> np.ndarray:
    """The reverse. A recording that is older than an event has no column for it."""
    bits = np.zeros(len(recording["t_us"][rows]), "i4")
    for name in names:
        if event_column(name) in recording:
            bits[recording[event_column(name)][rows] != 0] |= event_bit(names, name)
    return bits
