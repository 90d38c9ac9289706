"""Kernels: the compiled functions of tasks, force laws and virtual hands, and the records that they work on."""

import re
import zlib
from collections.abc import Callable, Mapping
from functools import update_wrapper
from typing import Any

import numpy as np

from experiment.errors import Refusal
from hardware.device import GRIP, MAX_CHANNELS, Record, blank

COLOURS = re.compile(r"\x1b\[\d+m")
MAX_MESSAGE = 64
RANDOM_NUMBERS = 4
EVENTS_OF_A_TERM = 8
MAX_SHOWN = 8  # channels that are on the screen


def record(*floats: str, **others: Any) -> np.dtype:
    """A record of the named float64 fields, then the others with their own types. "c16" is a point: x + 1j * y."""
    return np.dtype([*((name, "f8") for name in floats), *others.items()], align=True)


def filled(dtype: np.dtype, values: Mapping[str, Any]) -> Record:
    """Every field must be given, so that none is 0 by mistake. None leaves a field empty, and arrays may be short."""
    return _fill(blank(dtype), values)


def _fill(into: Record, values: Mapping[str, Any]) -> Record:
    if odd := set(into.dtype.names) ^ set(values):
        raise Refusal(f"A kernel's record and the values given for it differ in: {', '.join(sorted(odd))}.")
    for name, value in values.items():
        if isinstance(value, Mapping):
            _fill(into[name], value)
        elif np.ndim(value):
            into[name][tuple(map(slice, np.shape(value)))] = value
        elif value is not None:
            into[name] = value
    return into


def bytes_of(record: Record) -> np.ndarray:
    """The record's own memory, not a copy."""
    return np.asarray(record).reshape(1).view("u1")


NOTHING = record("unused")
IO = record(
    # What the tick tells every kernel
    t_s="f8",  # since the present state began; while running, since the start
    dt_s="f8",
    hand_m="c16",  # the handle
    hand_m_s="c16",
    tool_m="c16",  # the slave
    last_tool_m="c16",  # one tick ago
    buttons="i8",  # of the device or the mouse; bit 0 is the first
    keys="i8",  # that are down in the participant's window, as bits of `Key`
    wheel="f8",  # the notches that the mouse's wheel was turned since the last tick; away from the person is positive
    ready="?",
    running="?",
    follows_on="?",  # this attempt was ordered straight after a completed one, with no page or pause since
    began="?",  # a force law's first tick of this attempt
    random=("f8", RANDOM_NUMBERS),  # from 0 to 1, drawn for each attempt
    sensors=("f4", MAX_CHANNELS),  # the device's own channels
    message=("f4", MAX_MESSAGE),  # from a term's updater; NaN until it has sent one
    # What any kernel may answer
    force_n="c16",
    switched="?",  # its force has jumped for a reason of its own, and is to be faded over
    slave_offset_m="c16",  # of a simulated slave; it stays until the attempt ends
    events=("i1", EVENTS_OF_A_TERM),  # as its Term lists them. One happens in the tick in which it turns true
    carry="i8",  # a `Carry`, which `plugins.carry` sets
    # What only a task's kernel answers
    at_start="?",  # after the dwell there, the attempt is ready
    go="?",  # a ready attempt starts to run
    outcome="i8",  # a running attempt ends
    finished="?",  # the movement is over. The attempt runs on only to show feedback, which is not timed
    missed="?",  # with `finished` or a completed outcome: the trial counts, but scores nothing
    failed="?",  # with the prompt for a collision, whatever the outcome
    cursor_m="c16",  # where the tool is shown; NaN hides it
    target_m="c16",  # where a target is shown; NaN for none
    gain_from_m="c16",  # a visual gain scales the cursor's distance from here; by default, from the start
)
SENSES = record(
    # All that a virtual hand is told: what a person would see and feel
    t_us="i8",
    state="i8",
    cursor_m="c16",
    target_m="c16",
    shown=("c16", MAX_SHOWN),  # the channels that are on the screen, in their order; a number is the real part
    hand_m="c16",
    force_n="c16",
    carried="?",  # the robot has the hand, which is limp whatever its grip says
    # What it may press or turn
    buttons="i8",
    keys="i8",
    wheel="f8",  # in this tick
)


class Kernel:
    """A function of three records."""

    __qualname__: str

    def __init__(self, function: Callable[[Record, Record, Record], None], *records: np.dtype) -> None:
        update_wrapper(self, function)  # type: ignore[arg-type]
        self._function, self.records = function, records
        self._compiled: Any = None
        self.key = zlib.crc32(f"{function.__module__}.{function.__qualname__}".encode())  # the same in every process

    def __reduce__(self) -> str:
        return self.__qualname__

    @property
    def is_bundled(self) -> bool:
        return self.__module__.startswith("experiment.")

    def address(self) -> int:
        """Compiles it, the first time. Raises Refusal, with Numba's own words, if that is impossible."""
        if self._compiled:
            return self._compiled.address
        from numba.core.errors import NumbaError  # reading a protocol or a study need not wait for Numba

        from experiment.compiled import c_function

        try:
            self._compiled = c_function(self._function, self.records)
        except (NumbaError, KeyError) as error:
            cause = f"It has no field {error}." if isinstance(error, KeyError) else COLOURS.sub("", str(error))
            raise Refusal(f"The kernel '{self.__qualname__}' cannot be compiled by Numba. {cause}") from None
        return self._compiled.address


def kernel(parameters: np.dtype, state: np.dtype = NOTHING) -> Callable[[Callable], Kernel]:
    """Marks `function(io, parameters, state)` of a task or a force law. `state` starts afresh with every attempt."""
    return lambda function: Kernel(function, IO, parameters, state)


def hand_kernel(memory: np.dtype) -> Callable[[Callable], Kernel]:
    """Marks `function(senses, memory, grip)` of a virtual hand. `memory` lasts the whole sitting."""
    return lambda function: Kernel(function, SENSES, memory, GRIP)
