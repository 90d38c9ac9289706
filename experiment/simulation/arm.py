"""A virtual hand on the simulated handle. Its memory is shared with the controller's process."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numba import carray

from experiment.compiled import compiled
from experiment.controller.codes import AttemptState, Carry
from experiment.controller.kernel import SENSES, record
from experiment.controller.plan import KINDS
from experiment.controller.pointers import call, pointer
from experiment.controller.shared import Shared
from experiment.controller.tick import COLUMNS_AT, Controller
from experiment.plugins import VirtualHand
from experiment.simulation.observer import FELT, remember
from hardware.device import GRIP, Record

MAX_WORDS = 2**14  # of a hand's memory
WHOLE = KINDS.index("<i8")
LIMP_NS_M = 2.0  # the damping of a relaxed arm
TENSING_S = 0.5  # from limp to its own grip again
# One type for all hands, so one compilation
ARM = record("limpness", senses=SENSES, grip=GRIP, memory=record(words=("i8", MAX_WORDS)), felt=FELT)


@compiled
def look(senses: Record, state: Record, plan: Record) -> None:
    """Of the channels, only those that are on the screen."""
    floats = carray(pointer(state, COLUMNS_AT), len(state.columns), np.float32)
    for place in range(plan.shown_count):
        column = plan.shown[place].column
        if plan.shown[place].is_point:
            senses.shown[place] = complex(floats[column], floats[column + 1])
        elif plan.shown[place].kind == WHOLE:
            senses.shown[place] = state.columns[column]
        else:
            senses.shown[place] = floats[column]
    for place in range(plan.shown_count, len(senses.shown)):
        senses.shown[place] = np.nan


@compiled
def imagine_own_way_back(senses: Record, grip: Record) -> None:
    """A kernel that saw its limp hand disobey would try ever harder, and fling it once it took hold again."""
    intended_m = complex(grip.x_m, grip.y_m)
    senses.cursor_m += intended_m - senses.hand_m
    senses.hand_m, senses.force_n = intended_m, 0j


@compiled
def take_hold(arm: Record, dt_s: float, grip: Record) -> None:
    """As the hand's kernel says, but for as far as it is limp."""
    wanted = arm.grip
    arm.limpness = 1.0 if arm.senses.carried else max(0.0, arm.limpness - dt_s / TENSING_S)
    grip.x_m, grip.y_m, grip.mass_kg = wanted.x_m, wanted.y_m, wanted.mass_kg
    grip.stiffness_n_m = (1 - arm.limpness) ** 2 * wanted.stiffness_n_m
    grip.damping_ns_m = LIMP_NS_M if arm.senses.carried else wanted.damping_ns_m


@compiled
def move_hand(address: int, arm: Record, state: Record, plan: Record, grip: Record, order: Record) -> None:
    """Of the sample, only what a person would see and feel goes any further."""
    senses, sample = arm.senses, state.sample
    senses.t_us, senses.state = sample.t_us, sample.state
    senses.cursor_m, senses.target_m = sample.cursor_m, sample.target_m
    senses.hand_m = complex(sample.master_x_m, sample.master_y_m)
    senses.force_n = complex(sample.command_fx_n, sample.command_fy_n)
    senses.carried, senses.wheel = sample.carry in (Carry.carrying.value, Carry.carried.value), 0.0
    look(senses, state, plan)
    remember(arm.felt, senses, sample.outcome, plan.shown_count)
    if senses.carried and sample.state != AttemptState.running.value:
        imagine_own_way_back(senses, arm.grip)
    call(address, senses, arm.memory, arm.grip)
    take_hold(arm, state.io.dt_s, grip)
    order.buttons, state.virtual_keys = senses.buttons, senses.keys
    state.turned += senses.wheel


@compiled
def _move_hand_in(
    address: int, arm: np.ndarray, state: np.ndarray, plan: np.ndarray, command: np.ndarray, order: np.ndarray
) -> None:
    move_hand(address, arm[0], state[0], plan[0], command[0].grip, order[0])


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
        records = self.shared.record, controller.state, controller.plan, controller.command, controller.order
        return partial(_move_hand_in, self.address, *(shared.base for shared in records))
