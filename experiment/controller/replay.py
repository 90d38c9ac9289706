"""Logged readings through the tick again. With the logged settings, the logged forces come out bit for bit."""

from collections.abc import Mapping

import numpy as np

from experiment.compiled import compiled
from experiment.controller.codes import Outcome, Phase
from experiment.controller.plans import Plan, parameter_columns
from experiment.controller.records import ORDER, SAMPLE, STATE, Adapter
from experiment.controller.tick import tick
from experiment.errors import Refusal
from hardware.device import COMMAND, READING, Record, Status, blank


@compiled
def _play(
    state: Record, plan: Record, order: Record, reading: Record, command: Record, samples: np.ndarray, given: int
) -> None:
    """Overwrite each sample with what the tick makes of its reading, and of its first `given` parameters."""
    for i in range(len(samples)):
        sample = samples[i]
        reading.t_us = sample.t_us
        reading.master_x_m, reading.master_y_m = sample.master_x_m, sample.master_y_m
        reading.slave_x_m, reading.slave_y_m = sample.slave_x_m, sample.slave_y_m
        for m in range(given):
            state.sample.parameters[m] = sample.parameters[m]
        if sample.outcome == Outcome.interrupted.value:
            order.arming, order.gently = 0, sample.fading
        tick(state, plan, order, reading, command)
        samples[i] = state.sample


class Player:
    """The controller, armed and ready at the start, in the tick after `before`."""

    def __init__(self, plan: Record, before: Record) -> None:
        self._plan = plan
        self._state, self.order, self._reading, self._command = map(blank, (STATE, ORDER, READING, COMMAND))
        self._state["sample"], self._state["started"] = before, True
        self._state["sample"]["state"], self._state["sample"]["fading"] = Phase.ready, False
        self._state["armed_us"] = before["t_us"] - 2e6 * plan["limits"]["ramp_s"]
        self._state["arming"] = self.order["arming"] = 1
        self._reading["status"] = Status.RUNNING

    def play(self, samples: np.ndarray, given_parameters: int = 0) -> np.ndarray:
        played = samples.copy()
        _play(self._state, self._plan, self.order, self._reading, self._command, played, given_parameters)
        return played


def attempt_samples(plan: Plan, recording: Mapping[str, np.ndarray], attempt: int) -> np.ndarray:
    """From a recording's columns: the attempt's running ticks, the one before them, and the one that ended it."""
    running = np.flatnonzero((recording["attempt"] == attempt) & (recording["state"] == Phase.running))
    if not len(running) or not running[0]:
        raise Refusal(f"The recording does not hold the start of attempt {attempt}.")
    rows = slice(running[0] - 1, running[-1] + 2)
    samples = np.zeros(len(recording["t_us"][rows]), SAMPLE)
    for name in set(SAMPLE.names or ()) & set(recording):
        samples[name] = recording[name][rows]
    for m, name in enumerate(parameter_columns(plan.condition)):
        samples["parameters"][:, m] = recording[name][rows]
    return samples


def replay(plan: Plan, samples: np.ndarray, device_limit_n: float = np.inf) -> np.ndarray:
    """What the tick makes of `attempt_samples`, row for row.

    When a slow adapter's proposals arrived is not logged, so its parameters are taken from the samples.
    """
    record, given = plan.record.copy(), 0
    record["limits"]["max_force_n"] = min(record["limits"]["max_force_n"], device_limit_n)
    if record["guide"]["adapter"] == Adapter.beside:
        record["guide"]["adapter"], given = Adapter.none, int(record["guide"]["parameter_count"])
    player = Player(record, samples[0])
    player.order["last"] = samples["state"][-1] == Phase.done
    return np.concatenate([samples[:1], player.play(samples[1:], given)])
