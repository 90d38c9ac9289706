"""The controller and its device, as the engine sees them, live or simulated."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from experiment.controller.plan import Plan
from experiment.controller.records import ORDER, SAMPLE
from hardware.device import Traits, blank
from hardware.drivers import Ratings


class Rig(ABC):
    traits: Traits
    ratings: Ratings  # its driver's, with the limits that the open device reports
    live: bool  # it runs on its own clock, whether or not anyone collects
    priority = False  # it was granted real-time scheduling
    is_steered = False  # the engine answers the ticks as they come, so a virtual clock must not run far ahead

    def __init__(self) -> None:
        self.order = blank(ORDER)
        self.order["live_value"] = np.nan
        self.sample_dtype, self._armings = SAMPLE, 0

    @property
    def armed(self) -> bool:
        return bool(self.order["arming"])

    def begin(self, plan: Plan, attempt: int, last: bool = False, random: ArrayLike = 0.0) -> None:
        self.order["serial"] += 1
        self.order["attempt"], self.order["last"], self.order["random"] = attempt, last, random
        self.order["message"], self.sample_dtype = np.nan, plan.sample_dtype
        self.order["live_value"], self.order["complete"] = np.nan, False
        self.deliver(plan)

    def arm(self) -> None:
        self._armings += 1
        self.order["arming"] = self._armings
        self.deliver()

    def disarm(self, gently: bool = False) -> None:
        self.order["arming"], self.order["gently"] = 0, gently
        self.deliver()

    def send(self, message: np.ndarray) -> None:
        self.order["message"][: len(message)] = message
        self.deliver()

    def press(self, buttons: int) -> None:
        """The mouse's buttons. A tick has seen them on return, so the shortest click counts."""
        if buttons != self.order["buttons"]:
            self.order["buttons"] = buttons
            self.deliver()

    def hold_keys(self, keys: int, wheel: float = 0.0) -> None:
        """The keys that are down, and how far the wheel was turned since the last call."""
        if keys != self.order["keys"] or wheel:
            self.order["keys"] = keys
            self.order["wheel"] += wheel
            self.deliver()

    def mark(self, event_bit: int) -> None:
        self.order["events"] |= event_bit
        self.deliver()

    def glide_to(self, value: float) -> None:
        if value != self.order["live_value"]:
            self.order["live_value"] = value
            self.deliver()

    def complete(self) -> None:
        self.order["complete"] = True
        self.deliver()

    @abstractmethod
    def deliver(self, plan: Plan | None = None) -> None:
        """Hand over `order`, and `plan` if given. The next `collect` includes a tick that has acted on them."""

    @abstractmethod
    def collect(self) -> np.ndarray:
        """The samples since the last call. Raises DeviceError once the device or the controller is gone."""

    def connect(self) -> None:  # noqa: B027
        """Wait until the device is running."""

    def point(self, x_m: float, y_m: float) -> None:  # noqa: B027
        """Where the mouse is. Only a rig that is moved by the mouse heeds it."""

    def let_go(self) -> None:  # noqa: B027
        """The mouse no longer holds a simulated handle, until the next `point`."""

    def follow(self, window: int = 0, desktop_to_m: ArrayLike = 0.0) -> None:  # noqa: B027
        """Where the task lies on the desktop, so that the mouse driver can find the pointer at every tick."""

    def close(self) -> None:  # noqa: B027
        """Forces off, for good. Samples that are left can still be collected."""
