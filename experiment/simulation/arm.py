"""A virtual hand on the simulated handle. Its memory is shared with the controller's process."""

from collections.abc import Callable
from functools import partial

import numpy as np

from experiment.compiled import compiled
from experiment.controller.kernel import SENSES, record
from experiment.controller.pointers import call
from experiment.controller.shared import Shared
from experiment.controller.tick import Controller
from experiment.plugins import VirtualHand
from experiment.simulation.observer import FELT, remember
from hardware.device import Record

MAX_WORDS = 2**14  # of a hand's memory
# One type for all hands, so one compilation
ARM = record(senses=SENSES, memory=record(words=("i8", MAX_WORDS)), felt=FELT)


@compiled
def move_hand(address: int, arm: Record, sample: Record, grip: Record, order: Record) -> None:
    """Of the sample, only what a person would see and feel goes any further."""
    senses = arm.senses
    senses.t_us, senses.state = sample.t_us, sample.state
    senses.cursor_m, senses.target_m = sample.cursor_m, sample.target_m
    senses.hand_m = complex(sample.master_x_m, sample.master_y_m)
    senses.force_n = complex(sample.command_fx_n, sample.command_fy_n)
    remember(arm.felt, senses, sample.outcome)
    call(address, senses, arm.memory, grip)
    order.buttons = senses.buttons


@compiled
def _move_hand_in(address: int, arm: np.ndarray, state: np.ndarray, command: np.ndarray, order: np.ndarray) -> None:
    move_hand(address, arm[0], state[0].sample, command[0].grip, order[0])


class Arm:
    def __init__(self, hand: type[VirtualHand]) -> None:
        self.hand, self.shared = hand, Shared(ARM)

    @property
    def memory(self) -> Record:
        return np.frombuffer(self.shared.record["memory"]["words"], self.hand.kernel.records[1], 1)[0]

    @property
    def address(self) -> int:
        return self.hand.kernel.address()

    def __call__(self, controller: Controller) -> Callable[[], None]:
        records = self.shared.record, controller.state, controller.command, controller.order
        return partial(_move_hand_in, self.address, *(each.base for each in records))
