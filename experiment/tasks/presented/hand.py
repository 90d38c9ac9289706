"""A virtual hand that holds the thing, and leaves any handle alone."""

import numpy as np

from experiment.plugins import Record, Seen, VirtualHand, hand_kernel, record


@hand_kernel(record("unused"))
def rest(senses: Record, hand: Record, grip: Record) -> None:
    grip.stiffness_n_m = grip.damping_ns_m = grip.mass_kg = 0.0


class Holder(VirtualHand):
    kernel = rest

    def sensation_with_sight(self, hand_m: np.ndarray, force_n: np.ndarray, seen: Seen) -> float:
        """The thing's value. The observer adds the noise."""
        return float(seen.shown[0, -1].real)
