"""The engine's end of the controller's process."""

import multiprocessing
import threading
import time
from dataclasses import replace
from multiprocessing.connection import wait

import numpy as np
from numpy.typing import ArrayLike

from experiment.controller.kernel import Kernel
from experiment.controller.plan import Plan, copy_plan
from experiment.controller.process import Hand, control
from experiment.controller.rig import Rig
from experiment.controller.shared import MAILBOX, Shared, ring_samples
from hardware.camera.calibration import Placement
from hardware.device import GRIP, blank
from hardware.drivers import DeviceChoice, ratings
from hardware.errors import DeviceError

# The mouse pulls the handle as an arm would, so that guidance visibly moves the tool.
MOUSE_N_M, MOUSE_NS_M, MOUSE_KG = 600.0, 30.0, 0.5
PATROL_S = 0.05
FROZEN_PATROLS = 10


class LiveRig(Rig):
    """Starts in the background. Call `connect` before anything else."""

    live = True

    def __init__(
        self,
        choice: DeviceChoice,
        kernels: list[Kernel],
        placement: Placement | None = None,
        hand: Hand | None = None,
        mirrored: bool = False,
    ) -> None:
        super().__init__()
        self._choice = choice
        self.shared, spawn = Shared(MAILBOX), multiprocessing.get_context("spawn")
        self._mailbox = self.shared.record
        self._pipe, other_end = spawn.Pipe(duplex=False)
        arguments = choice, kernels, placement, mirrored, hand, self.shared, other_end
        self._process = spawn.Process(target=control, args=arguments, daemon=True)
        self._process.start()
        other_end.close()
        self._guard = threading.Thread(target=self._stand_guard, name="guard", daemon=True)
        self._failure: DeviceError | None = None

    def connect(self) -> None:
        if isinstance(message := self._receive(), DeviceError):
            raise message
        self.traits, self.priority = message
        reported = ("max_force_n", "max_stiffness_n_m", "max_damping_ns_m", "hold_n_m")
        limits = {name: getattr(self.traits, name) for name in reported}
        self.ratings = replace(ratings(self._choice.name, self._choice.options), **limits)
        if not self.traits.watchdog:
            self._choice.prepare_zero()
        self._guard.start()

    def deliver(self, plan: Plan | None = None) -> None:
        mailbox = self._mailbox
        mailbox["order"] = self.order
        self.order["events"] = self.order["wheel"] = 0  # the tick takes them from its own copy
        if plan is not None:
            copy_plan(plan.record, mailbox["plan"])
            mailbox["plans_posted"] += 1
        mailbox["engine_beats"] += 1
        mailbox["posted"] += 1
        while mailbox["taken"] != mailbox["posted"] and self._guard.is_alive():
            time.sleep(0.0005)

    def collect(self) -> np.ndarray:
        gone, written = not self._guard.is_alive(), int(self._mailbox["written"])
        first = int(self._mailbox["collected"])
        self._mailbox["engine_beats"] += 1
        if gone and first == written and not self._mailbox["closing"]:
            self._failure = self._failure or self._receive()  # type: ignore[assignment]
            raise self._failure  # type: ignore[misc]
        samples = ring_samples(self._mailbox, first, written, self.sample_dtype)
        self._mailbox["collected"] = written
        return samples

    def point(self, x_m: float, y_m: float) -> None:
        self._mailbox["grip"] = (x_m, y_m, MOUSE_N_M, MOUSE_NS_M, MOUSE_KG)

    def let_go(self) -> None:
        self._mailbox["grip"] = blank(GRIP)

    def follow(self, window: int = 0, desktop_to_m: ArrayLike = 0.0) -> None:
        if window:
            self._mailbox["desktop_to_m"] = desktop_to_m
        self._mailbox["window"] = window

    def press(self, buttons: int) -> None:
        super().press(buttons & ~self._mailbox["polled_buttons"])  # or one click could count twice

    def close(self) -> None:
        self._mailbox["closing"] = True
        if self._guard.ident:
            self._guard.join()
        else:
            self._process.terminate()  # if it holds the device already, it closes that first
            self._process.join()

    def _receive(self) -> DeviceError | tuple:
        try:
            return self._pipe.recv()
        except EOFError:
            return DeviceError("The controller's process died.")

    def _stand_guard(self) -> None:
        """Outlive the controller, and zero a device that cannot do so itself."""
        beats, still = -1, 0
        while not wait([self._process.sentinel], PATROL_S):
            still = still + 1 if beats == self._mailbox["controller_beats"] else 0
            beats = self._mailbox["controller_beats"]
            if still >= FROZEN_PATROLS:
                self._process.kill()
        self._process.join()
        if self._process.exitcode and not self.traits.watchdog:
            try:
                self._choice.zero()
            except DeviceError as error:
                self._failure = DeviceError(
                    f"The controller died and the motors may still push: cut their power. {error}"
                )
