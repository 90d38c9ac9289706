"""A virtual arm on the simulated handle, with a hand for each task. The controller's process shares its memory."""

from collections.abc import Callable, Mapping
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
from experiment.errors import Refusal
from experiment.plugins import VirtualHand
from experiment.simulation.observer import FELT, remember
from hardware.device import GRIP, Record
from protocols.schema import Protocol

MAX_WORDS = 2**14  # of a hand's memory
MAX_HANDS = 8
CHANGING_S = 0.3  # from the grip of one task's hand to that of the next
WHOLE = KINDS.index("<i8")
LIMP_NS_M = 2.0  # the damping of a relaxed arm
TENSING_S = 0.5  # from limp to its own grip again
# One type for all hands, so one compilation
ARM = record(
    "limpness",
    "change_left",  # the share of the way that the grip has yet to go to this hand's
    chosen="i8",  # the hand that the participant asks for
    acting="i8",  # and the one of the last tick
    sees_no_channel="?",
    senses=SENSES,
    grip=GRIP,
    memories=record(words=("i8", MAX_HANDS * MAX_WORDS)),
    felt=FELT,
)

Hand = tuple[int, int]  # its kernel's address, and its place among the arm's hands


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
def eased(before: float, after: float, share: float) -> float:
    return before + share * (after - before)


@compiled
def change_grip(arm: Record, dt_s: float, grip: Record) -> None:
    """One step from the grip as it is towards that of the hand which has taken over."""
    wanted, share = arm.grip, min(1.0, dt_s / (CHANGING_S * arm.change_left))
    arm.change_left = max(0.0, arm.change_left - dt_s / CHANGING_S)
    grip.x_m, grip.y_m = eased(grip.x_m, wanted.x_m, share), eased(grip.y_m, wanted.y_m, share)
    grip.stiffness_n_m = eased(grip.stiffness_n_m, wanted.stiffness_n_m, share)
    grip.damping_ns_m = eased(grip.damping_ns_m, wanted.damping_ns_m, share)
    grip.mass_kg = eased(grip.mass_kg, wanted.mass_kg, share)


@compiled
def move_hand(hand: Hand, arm: Record, state: Record, plan: Record, grip: Record, order: Record) -> None:
    """Of the sample, only what a person would see and feel goes any further."""
    senses, sample = arm.senses, state.sample
    senses.t_us, senses.state = sample.t_us, sample.state
    senses.cursor_m, senses.target_m = sample.cursor_m, sample.target_m
    senses.hand_m = complex(sample.master_x_m, sample.master_y_m)
    senses.force_n = complex(sample.command_fx_n, sample.command_fy_n)
    senses.carried, senses.wheel = sample.carry in (Carry.carrying.value, Carry.carried.value), 0.0
    if plan.shown_count or not arm.sees_no_channel:
        look(senses, state, plan)
        arm.sees_no_channel = plan.shown_count == 0
    remember(arm.felt, senses, sample.outcome, plan.shown_count)
    if senses.carried and sample.state != AttemptState.running.value:
        imagine_own_way_back(senses, arm.grip)
    address, place = hand
    if place != arm.acting:
        arm.acting, arm.change_left = place, 1.0 if grip.stiffness_n_m else 0.0
    call(address, senses, pointer(arm.memories, place * MAX_WORDS * 8), arm.grip)
    if arm.change_left:
        change_grip(arm, state.io.dt_s, grip)
    else:
        take_hold(arm, state.io.dt_s, grip)
    order.buttons, state.virtual_keys = senses.buttons, senses.keys
    state.turned += senses.wheel


@compiled
def _move_hand_in(
    hand: Hand, arm: np.ndarray, state: np.ndarray, plan: np.ndarray, command: np.ndarray, order: np.ndarray
) -> None:
    move_hand(hand, arm[0], state[0], plan[0], command[0].grip, order[0])


class Arm:
    """`hands` are by task. The first acts until another is chosen."""

    def __init__(self, hands: Mapping[str, type[VirtualHand]]) -> None:
        if len(hands) > MAX_HANDS:
            raise Refusal(f"A virtual participant can do {MAX_HANDS} tasks, and the study has {len(hands)}.")
        self.hands, self.shared = dict(hands), Shared(ARM)

    @classmethod
    def of(cls, protocol: Protocol) -> "Arm":
        return cls({name: task.hand() for name, task in protocol.tasks.items()})

    def memory(self, task: str) -> Record:
        words = self.shared.record["memories"]["words"].reshape(MAX_HANDS, MAX_WORDS)[list(self.hands).index(task)]
        return np.frombuffer(words, self.hands[task].kernel.records[1], 1)[0]

    @property
    def hand_m(self) -> complex:
        return complex(self.shared.record["senses"]["hand_m"])

    def choose(self, task: str) -> None:
        self.shared.record["chosen"] = list(self.hands).index(task)

    def compiled_hands(self) -> list[Hand]:
        """An address holds only in the process that asked for it."""
        return [(hand.kernel.address(), place) for place, hand in enumerate(self.hands.values())]

    def __call__(self, controller: Controller) -> Callable[[], None]:
        records = self.shared.record, controller.state, controller.plan, controller.command, controller.order
        arrays = [shared.base for shared in records]
        moves = [partial(_move_hand_in, hand, *arrays) for hand in self.compiled_hands()]
        chosen = arrays[0]["chosen"]
        return lambda: moves[chosen[0]]()


def validation_of(protocol: Protocol) -> list[str]:
    """How the hand of each task has fared against real people. Raises Refusal if a task has none."""
    words = {name: task.hand().validation() for name, task in protocol.tasks.items()}
    return [f"In {name}: {text}" if len(words) > 1 else text for name, text in words.items()]
