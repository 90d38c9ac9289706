"""What is tried with a free handle, and what fails. docs/safety.md tells the same in words."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from experiment.controller.codes import AttemptState, Carry
from experiment.controller.free_handle.answer import Answer, work_j
from experiment.controller.free_handle.bench import Attempt, Bench, Handle, KernelFailure, Moment, Movement
from experiment.controller.free_handle.motion import FELT_N, Ending
from experiment.controller.free_handle.places import found_start, telling_ticks, tour, tremor
from experiment.controller.plan import GENTLE_PUSH_N, Plan, Term

SMOOTHING_S = 0.05  # a push is a mean over this time, so a buzz is none
HARMLESS_N = 1.5  # in answer to a nudge
MOST_ALLOWED_N = 3.0  # that a stated push adds to that. An unstable force grows to the limit, whatever it states.

NUDGE_M_S = 0.3
QUICK_M_S = 0.8  # of a quick reach
NUDGE_TURNS = [cmath.rect(1, math.radians(angle)) for angle in (0, 120, 240)]
WATCHED_S = (0.4, 1.6, 6.4)  # each only if the one before leaves doubt
AT_REST = 1e-3  # of the nudge's energy
GAIN, GREAT_GAIN = 1.25, 4.0  # in energy, that a strong force and a weak one may bring
SLOWLY_S = 2.0
PRESS_N = 2.0
CARRYING_S = 16.0  # of a move that carries the hand, so much is watched
CHATTER_HZ = 4.0  # a slower sway, as of a wall that is late on purpose, is one that a hand steadies
STEADIED_NS_M = 15.0  # the damping that a lag may take away, stiffness times lag. A firm hand has about as much

MEND = "Check its sign, make it less stiff or less late, or change its damping"


class Area(NamedTuple):
    """Where a task takes place."""

    corners_m: tuple[complex, complex]  # lower left and upper right
    way_m: tuple[complex, ...]  # from the start on. Empty if only the task's kernel knows where the start is.


class Effort(NamedTuple):
    running: tuple[Attempt, ...]
    tour_s: float
    rows: int  # of the tour, across the area
    presses: bool
    hurries: bool


# munin's own kernels wait for no late moment, button or lucky number, and their stated impedance is exact.
USUAL = Effort((Attempt(AttemptState.running),), tour_s=0.8, rows=3, presses=False, hurries=False)
LAGGING = USUAL._replace(presses=True)
THOROUGH = Effort(
    (Attempt(AttemptState.running, random=0.03), Attempt(AttemptState.running, random=0.97, buttons=1, waits_s=10.0)),
    tour_s=2.5,
    rows=9,
    presses=True,
    hurries=True,
)


def first_failure(plan: Plan, handle: Handle, area: Area, judges_push: bool) -> str | None:
    """Names the force, the place and the mend."""
    examination = Examination(Bench(plan, handle, area.corners_m), area, judges_push)
    try:
        return examination.bench.watching(lambda: next(examination.failures(), None))
    except KernelFailure as failure:
        return f"{examination.name(failure.term)} {failure.what} {_at(failure.place_m)}. {failure.mend}"


@dataclass
class Examination:
    bench: Bench
    area: Area
    judges_push: bool

    @cached_property
    def terms(self) -> list[Term]:
        return self.bench.plan.terms

    @cached_property
    def effort(self) -> Effort:
        active = [term for term in self.terms if term.active]
        if not all(term.kernel.is_bundled for term in active):
            return THOROUGH
        return LAGGING if any(term.lag_s for term in active) else USUAL

    @cached_property
    def watched_s(self) -> tuple[float, ...]:
        """A late force may not have answered at all while the handle seems to calm down."""
        return WATCHED_S[-1:] if any(term.active and term.lag_s for term in self.terms) else WATCHED_S

    @cached_property
    def nudge_j(self) -> float:
        return (self.bench.handle.handle_kg + self.bench.handle.slave_kg) * NUDGE_M_S**2 / 2

    @cached_property
    def at_the_limit_n(self) -> float:
        """Whatever is unstable grows to this. A mere step in a force stays as high as it is."""
        return 0.9 * self.bench.handle.limit_n

    def name(self, term: int) -> str:
        return f"the force '{list(self.bench.plan.forces)[term - 1]}'" if term else "the task's own force"

    def failures(self) -> Iterator[str]:
        way_m = self.area.way_m or (found_start(self.bench, self.area.corners_m),)
        tour_m = tour(self.area.corners_m, way_m, self.effort.rows, self.bench.ticks(self.effort.tour_s))
        for number, term in enumerate(self.terms):
            if term.active and term.carries_to_m:
                yield from self._carrying(number, way_m[0])
        for attempt in (*self.effort.running, Attempt(AttemptState.returning)):
            yield from self._failures_in(attempt, tour_m)
        yield from self._failures_in(Attempt(AttemptState.ready), tremor(way_m[0], self.bench.ticks(SMOOTHING_S)))
        yield from self._slow_sways()

    def _slow_sways(self) -> Iterator[str]:
        """A free handle bounces off a very late wall and is gone, but a hand comes back, and is thrown again."""
        for number, term in enumerate(self.terms):
            stiffness_n_m = term.impedance.stiffness_n_m
            if term.active and stiffness_n_m * term.lag_s > STEADIED_NS_M:
                yield (
                    f"{self.name(number)} is unstable: it would swing a hand to and fro at full force. Its lag_s of "
                    f"{term.lag_s:g} s is too long for {stiffness_n_m:g} N/m: shorten it to "
                    f"{STEADIED_NS_M / stiffness_n_m:.2g} s, or make the force weaker"
                )

    def _failures_in(self, attempt: Attempt, tour_m: np.ndarray) -> Iterator[str]:
        """Wait at the start, lead the handle along the tour, and nudge it at the start and where a force did most."""
        held = self.bench.wait_at_start(attempt, tour_m[0])
        if self.judges_push and held.forces_n.any():
            yield from self._pushes(held)
        at_start = self.bench.moment()
        for tick in telling_ticks(self.bench.follow(tour_m)):
            self.bench.go_back_to(at_start)
            self.bench.follow(tour_m[: tick + 1])
            uphill = -self.bench.settle()
            settled = self.bench.moment()
            yield from self._nudges(settled, [NUDGE_M_S * (uphill or 1) * turn for turn in NUDGE_TURNS])
            if uphill and self.effort.presses:
                yield from self._press(settled, uphill)
        if self.effort.hurries and self.judges_push and attempt.state != AttemptState.ready:
            yield from self._hurries(at_start)

    def _carrying(self, number: int, start_m: complex) -> Iterator[str]:
        """Nothing resists on a free handle, so a move that lets go of it would let go of any hand."""
        term, attempt, from_m = self.terms[number], Attempt(AttemptState.running), start_m
        if term.between_attempts:
            to_m = complex(*term.carries_to_m[-1])
            if not self.bench.is_start(to_m):
                yield f"block.carry_back finds no start of the task {_at(to_m)}. Give the task's Scene a way_m"
            attempt, from_m = (
                Attempt(AttemptState.returning),
                max(self.area.corners_m, key=lambda corner: abs(corner - to_m)),
            )
        self.bench.begin(attempt, from_m)
        free, status = self.bench.leave_alone(CARRYING_S)
        if status == Carry.resisted:
            place_m = free.path_m[np.abs(free.forces_n[number]).argmax()]
            yield (
                f"{self.name(number)} cannot carry even a free {self.bench.handle.handle_kg:g} kg handle, and lets go "
                f"{_at(place_m)}. Make it slower, or take away the forces that stand in its way"
            )

    def _pushes(self, held: Movement) -> Iterator[str]:
        window, impulses = self.bench.ticks(SMOOTHING_S), held.forces_n.cumsum(axis=1)
        pushes_n = np.abs(impulses[:, window:] - impulses[:, :-window]).max(axis=1, initial=0) / window
        for number, (term, push_n) in enumerate(zip(self.terms, pushes_n, strict=False)):
            most_n = max(GENTLE_PUSH_N if term.push_n is None else term.push_n, term.impedance.force_n)
            if push_n > most_n + FELT_N:
                yield (
                    f"{self.name(number)} pushes with {push_n:.3g} N on a handle that rests at the start, "
                    f"{_at(held.path_m[0])}, and would throw it. {_mend_of_push(term, most_n)}"
                )

    def _hurries(self, moment: Moment) -> Iterator[str]:
        """A wrong sign in a force that grows with speed may show only in a quick reach."""
        ticks = self.bench.ticks(2 * SMOOTHING_S)
        for direction in (1, 1j, -1, -1j):
            path_m = moment.hand_m + direction * QUICK_M_S * np.arange(1, ticks + 1) / self.bench.handle.rate_hz
            self.bench.go_back_to(moment)
            quick = self.bench.follow(path_m)
            self.bench.go_back_to(moment)
            from_speed_n = (quick.forces_n - self.bench.creep(path_m).forces_n)[:, ticks // 2 :].mean(axis=1)
            for number, along_n in enumerate((from_speed_n / direction).real):
                most_n = max(GENTLE_PUSH_N, self.terms[number].push_n or 0)
                if along_n > most_n and not self.terms[number].kernel.is_bundled:
                    yield (
                        f"{self.name(number)} is unstable at speed: it drives a hand that moves at {QUICK_M_S:g} m/s "
                        f"onwards with {along_n:.2g} N. {_mend_of_push(self.terms[number], most_n)}"
                    )

    def _press(self, moment: Moment, uphill: complex) -> Iterator[str]:
        """A wall that is too stiff lets a nudged handle bounce off once, but chatters under a steady press."""
        press_n = min(PRESS_N, self.bench.handle.limit_n / 2) * uphill
        for duration_s in self.watched_s:
            self.bench.go_back_to(moment)
            held = self.bench.hold(duration_s)
            self.bench.go_back_to(moment)
            answer = Answer(self.bench.let_go(held, press_n=press_n), held)
            is_strong = np.abs(answer.late_swing_n).max() >= self._harmless_n(answer.culprit)
            is_quick = answer.late_waves >= CHATTER_HZ * duration_s / 4
            if answer.free.ending == Ending.far_away or not is_quick or (answer.is_dying_down and not is_strong):
                return
        if is_strong and not answer.is_dying_down and answer.late_force_n >= self.at_the_limit_n:
            yield self._instability(answer.culprit, moment.hand_m, "chatters under a steady press", MEND)

    def _nudges(self, moment: Moment, nudges_m_s: list[complex]) -> Iterator[str]:
        for duration_s in self.watched_s:
            self.bench.go_back_to(moment)
            held, doubtful_m_s = self.bench.hold(duration_s), []
            for nudge_m_s in nudges_m_s:
                self.bench.go_back_to(moment)
                answer = Answer(self.bench.let_go(held, nudge_m_s), held)
                if what := self._misbehaviour(answer, moment, is_last=duration_s == WATCHED_S[-1]):
                    yield self._instability(answer.culprit, moment.hand_m, *what)
                elif answer.free.ending == Ending.in_time and not self._has_calmed(answer):
                    doubtful_m_s.append(nudge_m_s)
            if not (nudges_m_s := doubtful_m_s):
                return

    def _harmless_n(self, term: int) -> float:
        stated_n = self.terms[term].impedance.force_n
        if not self.terms[term].lag_s:  # a lag may make a spring ring for good, with less than it is meant to pull
            stated_n = max(stated_n, self.terms[term].push_n or 0)
        return min(HARMLESS_N, self.at_the_limit_n) + min(stated_n, MOST_ALLOWED_N)

    def _has_calmed(self, answer: Answer) -> bool:
        is_slowing = answer.is_dying_down or answer.late_energy_j < AT_REST * self.nudge_j
        return is_slowing and answer.late_force_n < self._harmless_n(answer.culprit)

    def _misbehaviour(self, answer: Answer, moment: Moment, is_last: bool) -> tuple[str, str] | None:
        """What the force does to the handle, and the mend."""
        harmless_n = self._harmless_n(answer.culprit)
        if answer.free.ending == Ending.far_away and answer.outward_force_n >= harmless_n:
            return "drives the handle out of the task's area", "Check the force's sign, or let it end at some distance"
        if is_last and answer.late_force_n >= harmless_n and not answer.is_dying_down:
            return f"rings with {min(answer.late_force_n, self.bench.handle.limit_n):.2g} N", MEND
        if any(term.active and term.moves_slave for term in self.terms):  # a slave that is carried gains energy
            return None
        peak = int(answer.free.energy_j.argmax())
        peak_j = answer.free.energy_j[peak]
        is_strong = answer.force_n.max() >= harmless_n
        if not is_strong and self.terms[answer.culprit].push_n:
            return None
        most_gain = GAIN if is_strong else GREAT_GAIN
        if peak_j > most_gain * self.nudge_j:
            given_j = self.nudge_j + self._released_j(moment, answer.free.path_m[peak])
            if peak_j > most_gain * given_j:
                return f"answers a nudge with {peak_j / given_j:.2g} times its energy", MEND
        return None

    def _released_j(self, moment: Moment, to_m: complex) -> float:
        """The work that the forces do on a slow way there, as down the far side of a bump. That is no gain."""
        self.bench.go_back_to(moment)
        slow = self.bench.creep(np.linspace(moment.hand_m, to_m, self.bench.ticks(SLOWLY_S)))
        return max(0.0, work_j(slow.forces_n, slow.path_m).sum())

    def _instability(self, term: int, place_m: complex, what: str, mend: str) -> str:
        handle = self.bench.handle
        if lag_s := self.terms[term].lag_s:
            mend = f"Its lag_s of {lag_s:g} s is too long for it: shorten that, or make the force weaker"
        return (
            f"{self.name(term)} is unstable {_at(place_m)}. On a free {handle.handle_kg:g} kg handle at "
            f"{1000 * handle.delay_s:g} ms of delay, it {what}. {mend}"
        )


def _mend_of_push(term: Term, most_n: float) -> str:
    if most_n == 0:
        return "The start lies inside it: move it, or swap the two points of its line to make the other side solid"
    if term.kernel.is_bundled:
        return "Make it weaker, or move it nearer to the start"
    return f"Check its sign and its place. If it is meant to push with more than {most_n:g} N, give its Term a push_n"


def _at(place_m: complex) -> str:
    return f"at x = {round(1000 * place_m.real)} mm, y = {round(1000 * place_m.imag)} mm"
