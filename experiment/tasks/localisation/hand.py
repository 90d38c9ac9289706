"""A virtual person whose hand is carried, and who feels it a little beside where it is."""

import cmath

import numpy as np

from experiment.plugins import Record, Seen, VirtualHand, hand_kernel, record
from experiment.plugins.hand import drawn
from experiment.plugins.scene import Point

# Assumed, and fitted to nobody
POPULATION = {"noise_m": (0.007, 0.25)}  # the SD of a felt place along each axis: its median, and its spread
USUAL_BIAS_M, BIAS_SD_M = 0.005 + 0j, 0.005  # over people, along each axis
ARM_KG, ARM_NS_M = 0.6, 10.0


@hand_kernel(record("unused"))
def rest(senses: Record, _: Record, grip: Record) -> None:
    grip.x_m, grip.y_m = senses.hand_m.real, senses.hand_m.imag
    grip.stiffness_n_m, grip.damping_ns_m, grip.mass_kg = 0.0, ARM_NS_M, ARM_KG


class RelaxedHand(VirtualHand):
    kernel = rest

    def __init__(self, memory: Record, rng: np.random.Generator, sitting: int = 0) -> None:
        self.memory = memory
        self.noise_m = drawn(POPULATION, rng)["noise_m"]
        self.bias_m = USUAL_BIAS_M + complex(*rng.normal(0, BIAS_SD_M, 2))
        self._rng = rng.spawn(sitting + 1)[-1]  # a resumed one has new luck

    def felt_place(self, hand_m: np.ndarray) -> Point:
        felt_m = complex(hand_m[-1]) + self.bias_m + complex(*self._rng.normal(0, self.noise_m, 2))
        return felt_m.real, felt_m.imag

    def sensation_with_sight(self, hand_m: np.ndarray, force_n: np.ndarray, seen: Seen) -> float:
        """How far to the left of the mark the hand feels, or of the middle if there is none."""
        mark_m = complex(seen.target_m[-1])
        return (mark_m.real if cmath.isfinite(mark_m) else 0.0) - self.felt_place(hand_m)[0]
