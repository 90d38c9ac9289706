"""Logged readings through the tick again. With the logged settings, the logged forces come out bit for bit."""

from collections.abc import Mapping

import numpy as np
from numba import carray

from experiment.compiled import compiled
from experiment.controller.codes import AttemptState, Fault, Outcome
from experiment.controller.events import event_bit, event_bits
from experiment.controller.kernel import bytes_of
from experiment.controller.knots import LIVE_COLUMN
from experiment.controller.plan import Plan, copy_plan
from experiment.controller.pointers import pointer
from experiment.controller.records import SAMPLE
from experiment.controller.tick import Controller, copy_sample, take_order, tick
from experiment.errors import Refusal
from hardware.device import Record, Status

SAMPLE_WORDS = SAMPLE.itemsize // 4


@compiled
def _play(
    state: Record,
    plan: Record,
    order: Record,
    reading: Record,
    command: Record,
    rows: np.ndarray,
    given: np.ndarray,
    sensor_columns: np.ndarray,
    marked_events: int,
) -> None:
    """Overwrite each row with what the tick makes of its reading, and of its channels from the `given` sources."""
    for row in rows:
        sample = row[:SAMPLE_WORDS].view(SAMPLE)[0]
        reading.t_us, reading.buttons = sample.t_us, sample.buttons
        order.keys, order.wheel, order.events = sample.keys, sample.wheel, sample.events & marked_events
        order.complete = plan.live.parameter_count and sample.outcome == Outcome.completed.value
        reading.master_x_m, reading.master_y_m = sample.master_x_m, sample.master_y_m
        reading.slave_x_m, reading.slave_y_m = sample.slave_x_m, sample.slave_y_m
        for channel, column in enumerate(sensor_columns):
            reading.channels[channel] = row.view(np.float32)[SAMPLE_WORDS + column]
        for source in given:
            carray(pointer(state, source.offset), 1, np.int32)[0] = row[SAMPLE_WORDS + source.column]
        if sample.outcome == Outcome.interrupted.value:
            order.arming, order.gently = 0, sample.fading
        tick(state, plan, order, reading, command)
        copy_sample(state, row)


class Player(Controller):
    """The controller, armed and ready at the start, in the tick after `before`."""

    def __init__(self, plan: Plan, before: Record) -> None:
        super().__init__()
        copy_plan(plan.bound, self.plan)
        self.order["attempt"], self.order["random"] = before["attempt"], plan.random
        take_order(self.state, self.plan, self.order)
        sample = self.latest(before.dtype)
        bytes_of(sample)[:] = bytes_of(before)
        sample["state"], sample["fading"] = AttemptState.ready, False
        self.state["armed_us"] = before["t_us"] - 2e6 * plan.safety.ramp_s
        self.state["started"] = self.state["arming"] = self.order["arming"] = 1
        self._sensor_columns = np.array([list(plan.columns).index(name) for name in plan.sensors], int)
        self.reading["status"] = Status.RUNNING
        of_kernels = {name for term in plan.terms for name in term.all_events}
        self._marked_events = sum(event_bit(plan.events, name) for name in plan.events if name not in of_kernels)

    def play(self, samples: np.ndarray, given: list[int] | None = None) -> np.ndarray:
        """`given` are the numbers of the float32 columns that are taken from the samples."""
        played, sources = samples.copy(), self.plan["sources"][: self.plan["source_count"]]
        taken = sources[np.isin(sources["column"], given or []) & (sources["kind"] == 0)]
        rows = played.view("i4").reshape(len(played), played.itemsize // 4)
        records = self.state, self.plan, self.order, self.reading, self.command
        _play(*records, rows, taken, self._sensor_columns, self._marked_events)
        return played


def attempt_samples(plan: Plan, recording: Mapping[str, np.ndarray], attempt: int) -> np.ndarray:
    """From a recording's columns: the attempt's running ticks, the one before them, and the one that ended it."""
    running = np.flatnonzero((recording["attempt"] == attempt) & (recording["state"] == AttemptState.running))
    if not len(running) or not running[0]:
        raise Refusal(f"The recording does not hold the start of attempt {attempt}.")
    rows = slice(running[0] - 1, running[-1] + 2)
    samples = np.zeros(len(recording["t_us"][rows]), plan.sample_dtype)
    for name in set(samples.dtype.names or ()) & set(recording):
        samples[name] = recording[name][rows]
    samples["events"] |= event_bits(plan.events, recording, rows)
    return samples


def replay(plan: Plan, samples: np.ndarray, device_limit_n: float = np.inf) -> np.ndarray:
    """What the tick makes of `attempt_samples`, row for row.

    When an updater's messages arrived is not logged, so the channels that they move are taken from the samples.
    So are the value of a live setting, and the events that no kernel raises.
    """
    samples = samples.astype(plan.sample_dtype)
    player = Player(plan, samples[0])
    player.plan["limits"]["max_force_n"] = min(plan.safety.max_force_n, device_limit_n)
    if not (samples["fault"] == Fault.overspeed).any():  # a mouse jumps, and has no limit on its speed
        player.plan["limits"]["max_speed_m_s"] = np.inf
    player.order["last"], player.order["go"] = samples["state"][-1] == AttemptState.done, True
    given = [LIVE_COLUMN, *(name for term in plan.terms if term.updater for name in term.channels)]
    columns = [number for number, name in enumerate(plan.columns) if name in given]
    return np.concatenate([samples[:1], player.play(samples[1:], columns)], dtype=samples.dtype)
