"""A virtual hand that probes: down until the force is enough, up until it sees the dot outside, and so on."""

import math

import numpy as np

from experiment.plugins import AttemptState, Record, Scene, Seen, VirtualHand, hand_kernel, record
from experiment.plugins.hand import drawn
from hardware.limits import limited

# Assumed, and fitted to nobody: each one's median, and its log-normal spread over people
POPULATION = {"press_n": (1.5, 0.2), "speed_m_s": (0.07, 0.15), "stiffness_n_m": (400.0, 0.15)}
MASS_KG = 0.6
FURTHEST_M = 0.05  # under the start. It gives up on a surface that is softer than that.
UNEVEN = 0.2  # the share by which one press differs from the next
LAG_S = 0.04
HOMING_PER_S = 8.0
CONTACT_N = 0.2
TRUST_IN_SIGHT = 0.5  # where the dot shows another depth than the hand feels

PROBER = record(*POPULATION, start_m="c16", aim_m="c16", aim_m_s="c16", t_us="i8", turns="i8", presses="?", rising="?")


@hand_kernel(PROBER)
def press(senses: Record, hand: Record, grip: Record) -> None:
    dt_s = min(0.004, max(0.0, (senses.t_us - hand.t_us) * 1e-6))
    hand.t_us, way_m = senses.t_us, hand.start_m - hand.aim_m
    wanted_m_s = complex(*limited(HOMING_PER_S * way_m.real, HOMING_PER_S * way_m.imag, hand.speed_m_s))
    if hand.presses and senses.state == AttemptState.running.value and not math.isfinite(senses.target_m.real):
        enough_n = hand.press_n * (1 + UNEVEN * math.sin(hand.turns**2))
        rising = abs(senses.force_n) > enough_n or way_m.imag > FURTHEST_M
        rising |= hand.rising and not senses.cursor_m.imag >= 0  # hidden, or seen inside
        hand.turns += rising != hand.rising
        hand.rising, wanted_m_s = rising, (1j if rising else -1j) * hand.speed_m_s
    hand.aim_m_s += dt_s / LAG_S * (wanted_m_s - hand.aim_m_s)
    hand.aim_m += dt_s * hand.aim_m_s
    if senses.carried and senses.state == AttemptState.running.value:
        hand.aim_m, hand.aim_m_s = senses.hand_m, 0j
    grip.x_m, grip.y_m, grip.mass_kg = hand.aim_m.real, hand.aim_m.imag, MASS_KG
    grip.stiffness_n_m, grip.damping_ns_m = hand.stiffness_n_m, math.sqrt(2 * hand.stiffness_n_m * MASS_KG)


class Prober(VirtualHand):
    kernel = press

    def __init__(self, memory: Record, rng: np.random.Generator, sitting: int = 0) -> None:
        self.memory = memory
        for name, value in drawn(POPULATION, rng).items():
            memory[name] = value

    def look(self, scene: Scene, visual_delay_s: float) -> None:
        assert scene.way_m is not None
        self.memory["start_m"], self.memory["presses"] = complex(*scene.way_m[0]), len(scene.outline) > 1

    def take_over(self, hand_m: complex) -> None:
        self.memory["aim_m"], self.memory["aim_m_s"] = hand_m, 0j

    def sensation(self, hand_m: np.ndarray, force_n: np.ndarray) -> float:
        """Of a surface: how steeply its force rose with depth."""
        touching = force_n.imag > CONTACT_N
        if not (self.memory["presses"] and len(set(hand_m.imag[touching][::10])) > 1):
            return super().sensation(hand_m, force_n)
        return abs(float(np.polyfit(hand_m.imag[touching], force_n.imag[touching], 1)[0]))

    def sensation_with_sight(self, hand_m: np.ndarray, force_n: np.ndarray, seen: Seen) -> float:
        """A surface seems softer if the dot sinks further into it than the hand does."""
        sunk = (seen.cursor_m.imag < 0) & (hand_m.imag < 0)
        if not (self.memory["presses"] and sunk.any()):
            return self.sensation(hand_m, force_n)
        gain = float(seen.cursor_m.imag[sunk].sum() / hand_m.imag[sunk].sum())
        return self.sensation(hand_m, force_n) / gain**TRUST_IN_SIGHT
