"""One plan on the model of a handle, moved from Python."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from experiment.controller.codes import AttemptState, Carry
from experiment.controller.free_handle import motion
from experiment.controller.free_handle.motion import BENCH, Ending
from experiment.controller.kernel import Kernel, bytes_of
from experiment.controller.plan import Plan
from experiment.controller.records import STATE
from hardware.device import Record, blank

STUCK_S = 2.0  # of processor time in one call of a kernel
SETTLING_S = 2.0
MEMORY_AT = STATE.fields["memory"][1]  # type: ignore[index]

Result = TypeVar("Result")


class Handle(NamedTuple):
    """The device, as far as its stability depends on it."""

    handle_kg: float
    handle_damping_ns_m: float
    slave_kg: float
    limit_n: float
    delay_s: float
    rate_hz: float


class Attempt(NamedTuple):
    """The circumstances of a movement."""

    state: AttemptState
    random: float = 0.5
    buttons: int = 0
    waits_s: float = 0.3  # at the start


class Moment(NamedTuple):
    """All that is needed to go on from one tick, as often as one likes."""

    state: np.ndarray
    hand_m: complex
    began: bool
    has_ended: bool


class Movement(NamedTuple):
    path_m: np.ndarray  # [ticks]
    forces_n: np.ndarray  # [terms, ticks]
    energy_j: np.ndarray  # [ticks], of a free handle
    ending: Ending


@dataclass
class KernelFailure(Exception):
    term: int
    place_m: complex
    what: str
    mend: str


class Bench:
    def __init__(self, plan: Plan, handle: Handle, corners_m: tuple[complex, complex]) -> None:
        self.plan, self.handle = plan, handle
        self._bench, self._state, self._plan = _bench_record(), blank(STATE), plan.bound
        self._addresses = [bytes_of(record).ctypes.data for record in (self._bench, self._state, self._plan)]
        self._used_state = bytes_of(self._state)[: MEMORY_AT + 8 * self._plan["state_words"]]
        self._functions = {function: _callable(function) for function in (motion.follow, motion.settle, motion.coast)}
        self._error = ""
        for name in ("handle_kg", "handle_damping_ns_m", "slave_kg", "limit_n"):
            self._bench[name] = getattr(handle, name)
        self._bench["dt_s"], self._bench["delay_ticks"] = 1 / handle.rate_hz, round(handle.delay_s * handle.rate_hz)
        self._bench["area_middle_m"] = (corners_m[1] + corners_m[0]) / 2
        self._bench["area_half_m"] = (corners_m[1] - corners_m[0]) / 2
        self._bench["order"]["message"] = np.nan

    def watching(self, work: Callable[[], Result]) -> Result:
        """Do the work in a thread. One that is stuck in a kernel cannot be stopped, and ends with the process."""
        result: Future[Result] = Future()

        def run() -> None:
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

        usual_hook, sys.unraisablehook = sys.unraisablehook, self._kernel_raised
        try:
            threading.Thread(target=run, daemon=True).start()
            calls, since_s = -1, 0.0
            while wait([result], timeout=0.1).not_done:
                if calls != self._bench["calls"]:
                    calls, since_s = self._bench["calls"], time.process_time()
                elif time.process_time() - since_s > STUCK_S:
                    _bench_record.cache_clear()  # in case it returns after all
                    raise self._failure("never returns from its kernel", "Look for a loop that does not end")
        finally:
            sys.unraisablehook = usual_hook
        return result.result()

    def ticks(self, duration_s: float) -> int:
        return round(duration_s * self.handle.rate_hz)

    def begin(self, attempt: Attempt, at_m: complex) -> None:
        self._used_state[:] = 0
        words = self._plan["state_words"]
        self._state["memory"][:words] = self._plan["memory"][:words]
        sample = self._state["sample"]
        sample["state"], sample["buttons"] = attempt.state, attempt.buttons
        sample["master_x_m"] = sample["slave_x_m"] = at_m.real
        sample["master_y_m"] = sample["slave_y_m"] = at_m.imag
        self._bench["creeps"] = self._bench["is_timed"] = False
        self._bench["order"]["random"] = attempt.random
        self._bench["hand_m"], self._bench["began"], self._bench["has_ended"] = at_m, False, False

    def moment(self) -> Moment:
        return Moment(self._used_state.copy(), *(self._bench[name] for name in ("hand_m", "began", "has_ended")))

    def go_back_to(self, moment: Moment) -> None:
        self._used_state[:], self._bench["hand_m"], self._bench["began"], self._bench["has_ended"] = moment

    def is_start(self, place_m: complex) -> bool:
        """Whether the task's kernel takes this place for the start."""
        self.begin(Attempt(AttemptState.returning), place_m)
        self.follow(np.array([place_m]))
        return bool(self._state["io"]["at_start"])

    def follow(self, path_m: np.ndarray) -> Movement:
        self._bench["path_m"][: len(path_m)] = path_m
        return self._move(motion.follow, len(path_m))

    def creep(self, path_m: np.ndarray) -> Movement:
        """Like `follow`, but kernels see no velocity."""
        self._bench["creeps"] = True
        movement = self.follow(path_m)
        self._bench["creeps"] = False
        return movement

    def wait_at_start(self, attempt: Attempt, start_m: complex) -> Movement:
        """It also finds how long the attempt can last, and returns no tick beyond that."""
        self.begin(attempt, start_m)
        self._bench["lasts_s"], self._bench["is_timed"] = self.plan.timing.time_limit_s, True
        held = self.hold(attempt.waits_s)
        self._bench["is_timed"] = False
        ticks = self.ticks(min(attempt.waits_s, self._bench["lasts_s"]))
        return held._replace(path_m=held.path_m[:ticks], forces_n=held.forces_n[:, :ticks])

    def hold(self, duration_s: float) -> Movement:
        self._bench["path_m"][: self.ticks(duration_s)] = self._bench["hand_m"]
        return self._move(motion.follow, self.ticks(duration_s), lags=True)

    def settle(self) -> complex:
        """Returns the direction in which the force last pushed, or 0 if there was none."""
        self._move(motion.settle, self.ticks(SETTLING_S))
        return complex(self._bench["downhill"])

    def let_go(self, held: Movement, nudge_m_s: complex = 0j, press_n: complex = 0j) -> Movement:
        """For as long as the handle was `held` from this same moment."""
        ticks = len(held.path_m)
        self._bench["nudge_m_s"], self._bench["press_n"] = nudge_m_s, press_n
        self._bench["held_n"][:ticks] = held.forces_n.sum(axis=0)
        return self._move(motion.coast, ticks, lags=True)

    def leave_alone(self, duration_s: float) -> tuple[Movement, Carry]:
        """The free handle goes wherever the forces take it. Also returns how far they got with carrying it."""
        ticks = min(self.ticks(duration_s), motion.MAX_TICKS)
        self._bench["nudge_m_s"] = self._bench["press_n"] = self._bench["held_n"][:ticks] = 0
        return self._move(motion.coast, ticks, lags=True), Carry(self._bench["carry"])

    def _move(self, function: Kernel, ticks: int, lags: bool = False) -> Movement:
        bench = self._bench
        bench["ticks"], bench["ending"], bench["lags"], bench["carry"] = ticks, Ending.in_time, lags, Carry.none
        self._functions[function](*self._addresses)
        ending, done = Ending(bench["ending"]), bench["ticks"]
        if ending == Ending.not_finite:
            mend = "Look for a division by zero, or a root or logarithm of a negative number"
            raise self._failure("is not a number", mend)
        if ending == Ending.raised:
            raise self._failure(f"raises {self._error}", "Mend its kernel")
        forces_n = bench["forces_n"][:done, : len(self.plan.terms)].T.copy()
        return Movement(bench["path_m"][:done].copy(), forces_n, bench["energy_j"][:done].copy(), ending)

    def _failure(self, what: str, mend: str) -> KernelFailure:
        return KernelFailure(int(self._bench["term"]), complex(self._bench["hand_m"]), what, mend)

    def _kernel_raised(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """An error cannot leave a kernel, so Numba hands it to Python's hook for such errors."""
        if "numba" in repr(unraisable.object):
            self._state["kernel_failed"], self._error = True, repr(unraisable.exc_value)
        else:
            sys.__unraisablehook__(unraisable)


@cache
def _bench_record() -> Record:
    """One serves all plans in turn, since making it takes longer than testing one."""
    return blank(BENCH)


@cache
def _callable(function: Kernel) -> Callable[[int, int, int], None]:
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(function.address())
