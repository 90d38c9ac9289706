"""The mock, the tick and a virtual hand in one compiled loop, on a virtual clock."""

import math
import time

import numpy as np

from experiment.compiled import compiled
from experiment.controller.records import PLAN, SAMPLE, STATE, Adapter
from experiment.controller.rig import Rig
from experiment.controller.tick import tick
from experiment.errors import Refusal
from experiment.simulation.hand import steer
from hardware.device import COMMAND, READING, Record, blank
from hardware.drivers.mock import Mock
from hardware.emulator.physics import RUNNING_FROM_US, accept, new_machine, sense, step

CHUNK = 4096  # ticks; about what stays in the processor's cache
BESIDE_CHUNK_S = 0.02
PATIENCE_S = 900


@compiled
def run_ticks(
    machine: Record,
    state: Record,
    plan: Record,
    order: Record,
    hand: Record,
    reading: Record,
    command: Record,
    samples: np.ndarray,
) -> int:
    """Fill `samples`, or stop where an attempt ends or the forces have gone off. Returns how many there are."""
    for i in range(len(samples)):
        step(machine)
        sense(machine, reading)
        tick(state, plan, order, reading, command)
        steer(hand, state.sample, command.grip)
        accept(machine, command)
        samples[i] = state.sample
        if state.sample.outcome if order.arming else not state.sample.fading:
            return i + 1
    return len(samples)


class SimulatedRig(Rig):
    traits = Mock.traits
    live = False

    def __init__(self, hand: Record, rate_hz: float, speed: float = math.inf) -> None:
        super().__init__()
        self._hand, self._rate_hz, self._speed = hand, rate_hz, speed
        self._machine = new_machine(rate_hz)
        self._machine["t_us"] = self._ordered_us = RUNNING_FROM_US
        self._state, self._plan, self._reading, self._command = map(blank, (STATE, PLAN, READING, COMMAND))
        self._collected_s = time.perf_counter()

    def deliver(self, plan: Record | None = None) -> None:
        if plan is not None:
            self._plan, self._ordered_us = plan, self._machine["t_us"]

    def collect(self) -> np.ndarray:
        if self.armed and self._machine["t_us"] - self._ordered_us > PATIENCE_S * 1e6:
            raise Refusal("The virtual participant could not end an attempt in 15 minutes. Is the task possible?")
        samples = np.empty(self._ticks_due(), SAMPLE)
        parts = self._machine, self._state, self._plan, self.order, self._hand, self._reading, self._command
        return samples[: run_ticks(*parts, samples)]

    def _ticks_due(self) -> int:
        beside = self._plan["guide"]["adapter"] == Adapter.beside
        most = round(BESIDE_CHUNK_S * self._rate_hz) if beside else CHUNK
        if math.isinf(self._speed):
            return most
        time.sleep(max(0.0, self._collected_s + 0.005 - time.perf_counter()))
        before_s, self._collected_s = self._collected_s, time.perf_counter()
        return max(1, min(most, round((self._collected_s - before_s) * self._speed * self._rate_hz)))
