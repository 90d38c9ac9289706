"""A virtual person who reaches, and learns from the errors that they see and feel.

They move in minimum-jerk strokes, through an arm that is a spring and a damper. Two pairs of a slow and a fast state
learn between trials: one turns the aim, and the other pushes sideways in proportion to the speed.

Somebody who is asked where they will aim has a strategy in place of the fast state that turns. It learns from the
cursor's miss of the target, and the slow state from the cursor's miss of the aim.
"""

import cmath
import math

import numpy as np

from experiment.compiled import compiled
from experiment.plugins import AttemptState, Record, Scene, VirtualHand, hand_kernel, record
from experiment.plugins.hand import drawn
from experiment.plugins.plane import dot
from experiment.plugins.scene import Point

# Each trait's median, and its log-normal spread over people. The rates are near those of published two-state fits.
POPULATION = {
    "reaction_s": (0.22, 0.12),
    "pace_s": (0.2, 0.08),  # a stroke lasts this times the cube root of its length in target widths
    "aim_noise": (0.04, 0.2),  # standard deviations: of its direction in radians,
    "length_noise": (0.05, 0.2),  # and of its length as a share
    "slow_forgetting": (0.004, 0.3),
    "slow_learning": (0.05, 0.2),
    "fast_forgetting": (0.3, 0.15),
    "fast_learning": (0.3, 0.15),
}
# Of a reach with a reported aim. Assumed: implicit learning then levels off near 18°, whatever the rotation.
AIMING = {"strategy_learning": (0.25, 0.25), "implicit_learning": (0.07, 0.2), "implicit_forgetting": (0.04, 0.2)}
LARGEST_SURPRISE_RAD = math.radians(10)  # a larger one teaches no more
STIFFNESS_N_M, DAMPING_NS_M, ARM_KG = 250.0, 10.0, 1.0
HANDLE_NS_M, HANDLE_KG = 10.0, 0.5  # as it feels to the hand, which is used to it
LOOK_S, CLICK_S, GIVE_UP_S = 0.12, 0.005, 1.0
READY_S = 0.1  # a target that comes sooner than this after the last one was expected
NEAR_ENOUGH, GLANCE_NOISE = 0.45, 0.15  # of the target's width
MAX_CORRECTIONS = 3
FASTEST_M_S = 0.3  # a stroke's mean
REACTION_NOISE = 0.15  # log-normal
NOISE = 8191  # standard normal numbers, drawn in advance

PERSON = record(
    *POPULATION,
    *AIMING,
    *("strategy_rad", "reported_rad"),  # what they would now say, and what they said for this reach
    *("overshoot", "width_m", "now_s", "changed_s", "stroke_s", "stroke_began_s", "pushed", "swept"),
    running="?",
    has_seen="?",
    has_reported="?",
    strokes="i8",  # in this reach
    drawn="i8",
    home_m="c16",
    origin_m="c16",
    target_m="c16",
    aim="c16",  # of the first stroke, as a unit vector
    from_m="c16",
    by_m="c16",
    seen_error="f8",
    misjudged_m="f8",  # how far off the cursor will seem, beyond how far it is
    turn=("f8", 2),  # slow and fast, in radians
    push=("f8", 2),  # in Ns/m, to the left
    noise=("f8", NOISE),
)


@compiled
def draw(person: Record) -> float:
    person.drawn += 1
    return person.noise[person.drawn % NOISE]


@compiled
def stroke(person: Record, by_m: complex, noisy: bool) -> None:
    if noisy:
        by_m *= cmath.exp(complex(person.length_noise * draw(person), person.aim_noise * draw(person)))
        person.misjudged_m = GLANCE_NOISE * person.width_m * draw(person)
    person.from_m, person.by_m, person.stroke_began_s = person.from_m + person.by_m, by_m, person.now_s
    person.stroke_s = max(person.pace_s * max(1.0, abs(by_m) / person.width_m) ** (1 / 3), abs(by_m) / FASTEST_M_S)


@compiled
def update(person: Record, states: np.ndarray, error: float) -> None:
    states[0] -= person.slow_forgetting * states[0] + person.slow_learning * error
    states[1] -= person.fast_forgetting * states[1] + person.fast_learning * error


@compiled
def learn_both_ways(person: Record) -> None:
    """After a reach with a reported aim. A hit leaves the strategy as it is."""
    surprise_rad = cmath.phase(cmath.rect(1.0, person.seen_error - person.reported_rad)) if person.has_seen else 0.0
    surprise_rad = min(max(surprise_rad, -LARGEST_SURPRISE_RAD), LARGEST_SURPRISE_RAD)
    person.turn[0] -= person.implicit_forgetting * person.turn[0] + person.implicit_learning * surprise_rad
    if abs(person.seen_error) * abs(person.target_m - person.origin_m) > person.width_m / 2:
        person.strategy_rad -= person.strategy_learning * person.seen_error


@compiled
def watch(senses: Record, person: Record) -> None:
    """The cursor's error when it is first seen past half-way, less what the arm was felt to be pushed aside."""
    way_m, seen_m = person.target_m - person.origin_m, senses.cursor_m - person.origin_m
    if not person.has_seen and dot(seen_m, seen_m) > dot(way_m, way_m) / 4:
        pushed_aside = (senses.hand_m - person.origin_m) / person.aim
        person.has_seen, person.seen_error = True, cmath.phase(seen_m / way_m / pushed_aside)


@compiled
def reach(senses: Record, person: Record, rested_s: float) -> None:
    turn = cmath.exp(1j * (person.turn[0] + person.turn[1] + person.reported_rad)) if rested_s > 0 else 0j
    if not person.strokes:
        if person.now_s >= person.changed_s and rested_s > 0:
            person.origin_m, person.target_m, person.strokes = senses.hand_m, senses.target_m, 1
            stroke(person, person.overshoot * turn * (senses.target_m - senses.hand_m), True)
            person.aim = person.by_m / abs(person.by_m)
        return
    watch(senses, person)
    if rested_s > LOOK_S:
        error_m = senses.target_m - senses.cursor_m
        seems_m = abs(error_m) + person.misjudged_m
        helps = person.strokes <= MAX_CORRECTIONS and abs(error_m) < abs(person.by_m)  # in a mirror it may not
        if person.overshoot == 1 and helps and seems_m > NEAR_ENOUGH * person.width_m:
            person.strokes += 1
            stroke(person, turn * error_m, True)
        elif rested_s > GIVE_UP_S:  # nothing has happened, so it was not far enough
            person.strokes += 1
            stroke(person, 0.5 * abs(person.target_m - person.origin_m) * person.aim, False)
        else:
            senses.buttons = rested_s < LOOK_S + CLICK_S


@compiled
def go_home(senses: Record, person: Record, rested_s: float) -> None:
    if senses.state == AttemptState.ready.value:
        senses.buttons = rested_s > 0 and (person.now_s - person.changed_s) % GIVE_UP_S > GIVE_UP_S - CLICK_S
    elif rested_s > LOOK_S and person.now_s > person.changed_s + LOOK_S:
        stroke(person, person.home_m - senses.hand_m, False)


@compiled
def notice(senses: Record, person: Record) -> None:
    """A target has appeared, or has gone. They learn when it has gone."""
    person.running, expected = not person.running, person.now_s - person.changed_s < READY_S
    reaction_s = person.reaction_s * math.exp(REACTION_NOISE * draw(person)) * (0.3 if expected else 1.0)
    person.changed_s = person.now_s + person.running * reaction_s
    if person.strokes:
        if person.has_reported:
            learn_both_ways(person)
        else:
            update(person, person.turn, person.seen_error)
        update(person, person.push, STIFFNESS_N_M * person.pushed / person.swept if person.swept else 0.0)
    if not person.running and senses.state != AttemptState.collided.value:  # another try keeps the aim
        person.has_reported, person.reported_rad = False, 0.0
    person.strokes, person.has_seen, person.seen_error, person.pushed, person.swept = 0, False, 0.0, 0.0, 0.0


@hand_kernel(PERSON)
def act(senses: Record, person: Record, grip: Record) -> None:
    if not person.stroke_s:  # a live controller starts before the person has been drawn
        return
    person.now_s, senses.buttons = senses.t_us * 1e-6, 0
    if person.running != (senses.state == AttemptState.running.value):
        notice(senses, person)
    rested_s = person.now_s - person.stroke_began_s - person.stroke_s
    if person.running and senses.carried:
        person.from_m, person.by_m = senses.hand_m, 0j
    elif person.running:
        reach(senses, person, rested_s)
    else:
        go_home(senses, person, rested_s)

    done = min(1.0, (person.now_s - person.stroke_began_s) / person.stroke_s)
    planned_m = person.from_m + person.by_m * done**3 * (10 - 15 * done + 6 * done**2)
    planned_m_s = person.by_m * (30 * (done * (1 - done)) ** 2 / person.stroke_s)
    planned_m_s2 = person.by_m * (60 * done * (1 - done) * (1 - 2 * done) / person.stroke_s**2)
    force_n = (ARM_KG + HANDLE_KG) * planned_m_s2 + (DAMPING_NS_M + HANDLE_NS_M) * planned_m_s
    if person.strokes == 1:
        force_n += 1j * (person.push[0] + person.push[1]) * planned_m_s
        person.pushed += dot(senses.hand_m - planned_m, 1j * planned_m_s)
        person.swept += dot(planned_m_s, planned_m_s)
    anchor_m = planned_m + force_n * (1 / STIFFNESS_N_M)
    grip.x_m, grip.y_m = anchor_m.real, anchor_m.imag
    grip.stiffness_n_m, grip.damping_ns_m, grip.mass_kg = STIFFNESS_N_M, DAMPING_NS_M, ARM_KG


class Reacher(VirtualHand):
    """Was told to end on the target."""

    kernel = act
    overshoot = 1.0

    def __init__(self, memory: Record, rng: np.random.Generator, sitting: int = 0) -> None:
        self.memory = memory
        for name, value in (drawn(POPULATION, rng) | drawn(AIMING, rng.spawn(1)[0])).items():
            memory[name] = value
        memory["noise"] = np.roll(rng.standard_normal(NOISE), 1001 * sitting)  # a resumed one has new luck
        memory["overshoot"], memory["width_m"], memory["stroke_s"] = self.overshoot, math.inf, LOOK_S

    def take_over(self, hand_m: complex) -> None:
        self.memory["from_m"], self.memory["by_m"] = hand_m, 0j

    def look(self, scene: Scene, visual_delay_s: float) -> None:
        assert scene.way_m is not None and scene.widths_m is not None
        self.memory["home_m"], self.memory["width_m"] = complex(*scene.way_m[0]), scene.widths_m[0]

    def aim(self, start_m: Point, target_m: Point) -> Point:
        person = self.memory
        person["strategy_rad"] += person["turn"][1]  # being asked makes what was learnt quickly explicit
        person["has_reported"], person["reported_rad"], person["turn"][1] = True, person["strategy_rad"], 0.0
        aim_m = complex(*start_m) + (complex(*target_m) - complex(*start_m)) * cmath.rect(1, person["reported_rad"])
        return aim_m.real, aim_m.imag


class Slicer(Reacher):
    """Was told to move through the target."""

    overshoot = 1.25
