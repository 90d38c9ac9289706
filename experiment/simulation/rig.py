"""The mock, the tick and a virtual hand in one compiled loop, on a virtual clock."""

import math
import time

import numpy as np

from experiment.compiled import compiled
from experiment.controller.plan import Plan
from experiment.controller.rig import Rig
from experiment.controller.tick import Controller, copy_sample, tick
from experiment.errors import Refusal
from experiment.simulation.arm import Arm, Hand, move_hand
from hardware.device import Record
from hardware.drivers.mock import Mock
from hardware.physics import RUNNING_FROM_US, accept, new_machine, sense, step

CHUNK = 16384  # ticks; most attempts fit in one
UPDATE_CHUNK_S = 0.02  # where an updater must see the samples in time
PATIENCE_S = 900


@compiled
def run_ticks(machine: np.ndarray, records: tuple[Record, ...], hand: Hand, arm: np.ndarray, rows: np.ndarray) -> int:
    """Fill `rows`, or stop where an attempt ends or the forces have gone off. Returns how many there are."""
    state, plan, order, reading, command = records[0][0], records[1][0], records[2][0], records[3][0], records[4][0]
    for i in range(len(rows)):
        step(machine[0])
        sense(machine[0], reading)
        tick(state, plan, order, reading, command)
        move_hand(hand, arm[0], state, plan, command.grip, order)
        accept(machine[0], command)
        copy_sample(state, rows[i])
        if state.sample.outcome if order.arming else not state.sample.fading:
            return i + 1
    return len(rows)


class SimulatedRig(Rig):
    traits, ratings = Mock.traits, Mock.ratings({})
    live = False

    def __init__(self, arm: Arm, rate_hz: float, speed: float = math.inf) -> None:
        super().__init__()
        self._arm, self._rate_hz, self._speed = arm, rate_hz, speed
        self._hands = arm.compiled_hands()
        self._machine, self._controller = new_machine(rate_hz), Controller()
        self._machine["t_us"] = self._ordered_us = RUNNING_FROM_US
        self._plan, self._updated = self._controller.plan, False
        self._collected_s = time.perf_counter()

    def deliver(self, plan: Plan | None = None) -> None:
        if plan is not None:
            self._plan, self._ordered_us = plan.bound, self._machine["t_us"]
            self._updated = any(term.updater for term in plan.terms)

    def collect(self) -> np.ndarray:
        if self.armed and self._machine["t_us"] - self._ordered_us > PATIENCE_S * 1e6:
            raise Refusal("The virtual participant could not end an attempt in 15 minutes. Is the task possible?")
        rows, controller = np.empty((self._ticks_due(), self.sample_dtype.itemsize // 4), "i4"), self._controller
        records = (controller.state, self._plan, self.order, controller.reading, controller.command)
        arrays = tuple(record.base for record in records)
        arm = self._arm.shared.record
        count = run_ticks(self._machine.base, arrays, self._hands[arm["chosen"]], arm.base, rows)
        return rows[:count].view(self.sample_dtype)[:, 0]

    def _ticks_due(self) -> int:
        most = round(UPDATE_CHUNK_S * self._rate_hz) if self._updated or self.is_steered else CHUNK
        if math.isinf(self._speed):
            return most
        time.sleep(max(0.0, self._collected_s + 0.005 - time.perf_counter()))
        before_s, self._collected_s = self._collected_s, time.perf_counter()
        return max(1, min(most, round((self._collected_s - before_s) * self._speed * self._rate_hz)))
