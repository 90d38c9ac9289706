"""How a virtual participant does a task."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from experiment.controller.kernel import Kernel
from experiment.plugins.scene import Point, Scene
from hardware.device import Record

Traits = Mapping[str, Sequence[float]]  # of a population: each one's median, and its log-normal spread over people


class Seen(NamedTuple):
    """What was on the screen at each tick of an attempt, as complex numbers. NaN where a thing was hidden."""

    cursor_m: np.ndarray
    target_m: np.ndarray
    shown: np.ndarray  # [channels, ticks], of the channels that are said to be shown, in their order


class VirtualHand:
    """Its kernel sets the grip at every tick. It gets what a person sees and feels, and never the condition."""

    kernel: ClassVar[Kernel]

    def __init__(self, memory: Record, rng: np.random.Generator, sitting: int = 0) -> None:
        """Draw one person from `rng` into `memory`. `sitting` counts the times that the session was resumed."""
        self.memory = memory

    @classmethod
    def validation(cls) -> str:
        """How it has fared against real people. Every sweep says so."""
        return "This task's virtual participant has not been compared with real people."

    def look(self, scene: Scene, visual_delay_s: float) -> None:
        """Called whenever the scene has changed."""

    def take_over(self, hand_m: complex) -> None:
        """Called when its task follows another, which has left the handle here. Go on from there."""

    def sensation(self, hand_m: np.ndarray, force_n: np.ndarray) -> float:
        """How strong an interval of a comparison felt, from its ticks. By default, its root mean square force."""
        return float(np.sqrt(np.mean(abs(force_n) ** 2)))

    def sensation_with_sight(self, hand_m: np.ndarray, force_n: np.ndarray, seen: Seen) -> float:
        """For a hand that also goes by what it saw. By default, its `sensation`."""
        return self.sensation(hand_m, force_n)

    def aim(self, start_m: Point, target_m: Point) -> Point:
        """Asked where it will aim in the next attempt. It must then do so. By default, at the target."""
        return target_m

    def felt_place(self, hand_m: np.ndarray) -> Point:
        """Where it feels that it is at the end of these ticks. By default, where it is."""
        return float(hand_m[-1].real), float(hand_m[-1].imag)

    def liking(self) -> float:
        """From -1 to 1, of the trials since it was last asked. It colours the synthetic ratings."""
        return 0.0


def drawn(population: Traits, rng: np.random.Generator) -> dict[str, float]:
    """One person's traits."""
    return {name: median * rng.lognormal(0, spread) for name, (median, spread) in population.items()}
