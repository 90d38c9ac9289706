"""The robot carries a relaxed hand: gently, within a stated speed, and only as long as it is not resisted.

LESSON, PUPIL = record(way=WAY), record(move=MOVE)

@kernel(LESSON, PUPIL)
def demonstrate(io, lesson, pupil):
    io.at_start = io.go = True
    if io.running and carry(io, lesson.way, pupil.move):
        io.outcome = Outcome.completed.value

def term(self, trial):
    way = Way([(0.05, 0.0), (0.05, 0.03)], speed_m_s=0.1)
    return way.term(demonstrate, {"way": way.parameters()})
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from experiment.compiled import compiled
from experiment.controller.codes import Carry
from experiment.controller.kernel import Kernel, kernel, record
from experiment.controller.plan import Impedance, Term
from experiment.plugins.scene import Point
from hardware.device import Record

MAX_STOPS = 32
MAX_SPEED_M_S = 0.3
PEAK_SPEED, PEAK_ACCELERATION = 1.875, 5.78  # of a minimum-jerk move of length 1 in time 1
SPEED_MARGIN = 0.85  # a hand that has lagged behind catches up, so the plan stays this far under the stated speed
ACCELERATION_M_S2 = 0.3
STILL_M, STILL_S = 0.002, 0.3  # the move begins once the hand has stayed this near for this long
ARRIVED_M = 0.0005
PATIENCE_S = 3.0  # after the planned end. A hand that has not arrived by then counts as resisting
CREEP_PER_S = 1.5  # a lasting error adds its own pull again this often, to overcome friction

WAY = record("speed_m_s", "stiffness_n_m", "damping_ns_m", "let_go_n", stop_count="i8", stops_m=("c16", MAX_STOPS))
MOVE = record("clock_s", status="i8", moving="?", stop="i8", from_m="c16", creep_n="c16")


@dataclass(frozen=True)
class Way:
    """From wherever the hand is, straight to each point in turn, coming to rest at each."""

    points_m: Sequence[Point]
    speed_m_s: float = 0.1  # the most
    stiffness_n_m: float = 150.0
    damping_ns_m: float = 3.0
    let_go_n: float = 3.0  # where it would need more, it lets go

    def __post_init__(self) -> None:
        if not 1 <= len(self.points_m) <= MAX_STOPS:
            raise ValueError(f"the hand can be carried through 1 to {MAX_STOPS} points, not {len(self.points_m)}")
        if not 0 < self.speed_m_s <= MAX_SPEED_M_S:
            raise ValueError(f"the hand can be carried at up to {MAX_SPEED_M_S:g} m/s, not {self.speed_m_s:g}")

    def parameters(self) -> dict[str, Any]:
        """For a field of the type WAY."""
        return {
            "speed_m_s": self.speed_m_s,
            "stiffness_n_m": self.stiffness_n_m,
            "damping_ns_m": self.damping_ns_m,
            "let_go_n": self.let_go_n,
            "stop_count": len(self.points_m),
            "stops_m": [complex(*point_m) for point_m in self.points_m],
        }

    def term(self, kernel: Kernel, parameters: Mapping[str, Any], **more: Any) -> Term:
        """For a kernel that calls `carry`, with all that the checks must know. `more` is as for any Term."""
        impedance = Impedance(self.stiffness_n_m, self.damping_ns_m)
        stops_m = tuple(self.points_m)
        return Term(kernel, parameters, impedance, push_n=self.let_go_n, carries_to_m=stops_m, **more)


@compiled
def await_stillness(io: Record, move: Record) -> None:
    """A hand that is still on its way would seem to resist."""
    if abs(io.hand_m - move.from_m) > STILL_M:
        move.from_m, move.clock_s = io.hand_m, 0.0
    elif move.clock_s >= STILL_S:
        move.moving, move.from_m, move.clock_s = True, io.hand_m, 0.0


@compiled
def leg_s(way: Record, length_m: float) -> float:
    by_speed_s = PEAK_SPEED * length_m / (SPEED_MARGIN * way.speed_m_s)
    return max(by_speed_s, math.sqrt(PEAK_ACCELERATION * length_m / ACCELERATION_M_S2), STILL_S)


@compiled
def lead(io: Record, way: Record, move: Record) -> complex:
    """The pull towards where the hand should be now."""
    to_m = way.stops_m[move.stop]
    leg_m = to_m - move.from_m
    duration_s = leg_s(way, abs(leg_m))
    done = min(1.0, move.clock_s / duration_s)
    planned_m = move.from_m + leg_m * done**3 * (10 - 15 * done + 6 * done**2)
    planned_m_s = leg_m * (30 * (done * (1 - done)) ** 2 / duration_s)
    pull_n = way.stiffness_n_m * (planned_m - io.hand_m)
    move.creep_n += CREEP_PER_S * min(io.dt_s, 0.004) * pull_n

    if done == 1 and move.status == Carry.carrying.value:
        if move.stop < way.stop_count - 1:
            move.stop, move.from_m, move.clock_s = move.stop + 1, to_m, 0.0
        elif abs(io.hand_m - to_m) <= ARRIVED_M:
            move.status = Carry.carried.value
        elif move.clock_s > duration_s + PATIENCE_S:
            move.status = Carry.resisted.value
    return pull_n + move.creep_n + way.damping_ns_m * (planned_m_s - io.hand_m_s)


@compiled
def carry(io: Record, way: Record, move: Record) -> bool:
    """Call it at every tick of the move. Returns whether the hand has arrived, where it is held while calls go on.

    It adds to `io.force_n`. If it is resisted, the force fades, and a running attempt ends as a false start.
    """
    if move.status == Carry.none.value:
        move.status, move.from_m = Carry.carrying.value, io.hand_m
    move.clock_s += min(io.dt_s, 0.004)  # after missed ticks, the way goes on from where it was
    if not move.moving:
        await_stillness(io, move)
    elif move.status != Carry.resisted.value:
        force_n = lead(io, way, move)
        if abs(force_n) > way.let_go_n:
            move.status = Carry.resisted.value
        if move.status != Carry.resisted.value:
            io.force_n += force_n
    io.carry = move.status
    return move.status == Carry.carried.value


@compiled
def start_afresh(move: Record) -> None:
    """Before the same MOVE is used again within an attempt."""
    move.status, move.moving, move.stop, move.clock_s, move.creep_n = Carry.none.value, False, 0, 0.0, 0j


@kernel(WAY, MOVE)
def carry_and_release(io: Record, way: Record, move: Record) -> None:
    """Between attempts, a hand that is at the start already is left alone."""
    if io.began:
        start_afresh(move)
    is_needless = io.at_start and not io.running and not move.moving
    if move.status != Carry.carried.value and not is_needless:
        carry(io, way, move)
