"""The controller's own process: read, tick, write. It touches no disk, window or camera."""

import gc
import math
import multiprocessing
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

import psutil

from experiment.controller.kernel import Kernel, bytes_of
from experiment.controller.placement import Mirrored, Placed
from experiment.controller.plan import bind, copy_plan
from experiment.controller.pointer_device import PointerDevice
from experiment.controller.shared import RING, Shared
from experiment.controller.signals import ending_by, leave_terminal
from hardware.camera.calibration import Placement
from hardware.desktop import desktop_pointer
from hardware.device import COMMAND, READING, Device, Record, Status, Traits, blank, overwrite
from hardware.drivers import DeviceChoice
from hardware.errors import DeviceError
from hardware.pacing import claim_priority

if TYPE_CHECKING:
    from experiment.controller.tick import Controller

Hand = Callable[["Controller"], Callable[[], None]]  # gives a function that sets the grip from the latest sample

START_UP_S = 60.0
ENGINE_SILENCE_S = 1.0
TICKS_BETWEEN_CHECKS = 10
NO_RAMP_S = 1e-6  # over by the next tick, which divides by it


_watched = cache(psutil.Process)


def control(
    choice: DeviceChoice,
    kernels: list[Kernel],
    placement: Placement | None,
    mirrored: bool,
    hand: Hand | None,
    shared: Shared,
    engine: Connection,
) -> None:
    """Sends the engine the device's traits once it runs, and a DeviceError if it fails."""
    from experiment.controller.tick import Controller  # here, so that the engine's process need not load it

    leave_terminal()
    trial_run = Controller()  # compiles before anything is live
    trial_run.tick()
    if hand:
        hand(trial_run)()
    for kernel in kernels:
        kernel.address()
    try:
        with ending_by(partial(shared.record.__setitem__, "signalled", True)), closing(choice.open()) as device:
            if placement and not device.traits.simulated_slave:  # only a real slave stands on the sheet
                device = Placed(device, placement)
            if mirrored:
                device = Mirrored(device)
            gc.disable()
            gc.freeze()  # or Python searches all that was imported at exit, while the engine waits
            priority = claim_priority()
            if device.traits.simulated and not (device.traits.renders_force or hand) and (ask := desktop_pointer()):
                device = PointerDevice(device, ask, shared.record)  # its thread inherits the priority
            _await_running(device, shared.record)
            engine.send((device.traits, priority))
            is_real = device.traits.has_handle and not device.traits.simulated
            abandoned = _loop(Controller(), kernels, device, None if is_real else hand, shared.record)
    except DeviceError as error:
        engine.send(error)
    except BrokenPipeError:  # the engine died while this was starting
        pass
    else:
        if abandoned:
            forces = ", and the forces are off" if device.traits.renders_force else ""
            print(f"munin: The engine died{forces}. Carry on with `munin run --resume`.", file=sys.stderr)


def _closing(mailbox: Record) -> bool:
    return bool(mailbox["closing"] or mailbox["signalled"])


def _engine_lives() -> bool:
    """A killed process loses its memory at once, but may take 100 ms to be gone."""
    engine = multiprocessing.parent_process()
    try:
        return engine is not None and engine.is_alive() and _watched(engine.pid).memory_info().rss > 0
    except psutil.NoSuchProcess:
        return False


def _await_running(device: Device, mailbox: Record) -> None:
    reading, idle, deadline_s = blank(READING), blank(COMMAND), time.monotonic() + START_UP_S
    while reading["status"] != Status.RUNNING and not _closing(mailbox) and _engine_lives():
        device.read(reading)
        device.write(idle)
        if reading["status"] == Status.EMERGENCY:
            raise DeviceError("The red button is down. Pull it up, then start again.")
        if time.monotonic() > deadline_s:
            raise DeviceError(f"The device is still {Status(reading['status']).name.lower()} after a minute.")


def fit_to_device(plan: Record, traits: Traits) -> None:
    limits = plan["limits"]
    limits["max_force_n"] = min(limits["max_force_n"], traits.max_force_n)
    if not traits.renders_force:  # a pointer may jump, and nothing can run away
        limits["max_speed_m_s"] = math.inf
        limits["ramp_s"] = NO_RAMP_S  # a trial waits for the ramp, and would miss a click meanwhile
    if traits.hold_n_m is not None:
        plan["hold"] = traits.hold_n_m, traits.max_force_n


def _loop(controller: "Controller", kernels: list[Kernel], device: Device, hand: Hand | None, mailbox: Record) -> bool:
    """Returns whether it ended because the engine died."""
    plan, order, reading, command = controller.plan, controller.order, controller.reading, controller.command
    ring, move_hand = mailbox["ring"], hand and hand(controller)
    sample = bytes_of(controller.state).view(ring.dtype)[: ring.shape[1]]
    latest = controller.state["sample"]
    plans_taken, engine_beats, heard_s = 0, 0, time.monotonic()
    while not _closing(mailbox):
        device.read(reading)
        latest["host_us"] = time.perf_counter_ns() // 1000 - int(reading["age_us"])
        posted = mailbox["posted"]
        if posted != mailbox["taken"]:
            overwrite(order, mailbox["order"])
            if plans_taken != mailbox["plans_posted"]:
                plans_taken = mailbox["plans_posted"]
                copy_plan(mailbox["plan"], plan)
                bind(plan, kernels)
                fit_to_device(plan, device.traits)
        news = controller.tick()
        if move_hand:
            move_hand()
        else:
            command["grip"] = mailbox["grip"]
        device.write(command)

        if news and mailbox["written"] - mailbox["collected"] < RING:  # a stalled engine loses no attempt's ticks
            ring[mailbox["written"] % RING] = sample
            mailbox["written"] += 1
        mailbox["taken"] = posted
        mailbox["controller_beats"] += 1
        if mailbox["controller_beats"] % TICKS_BETWEEN_CHECKS == 0:
            if not _engine_lives():
                return True
            if engine_beats != mailbox["engine_beats"]:
                engine_beats, heard_s = mailbox["engine_beats"], time.monotonic()
            order["engine_silent"] = time.monotonic() - heard_s > ENGINE_SILENCE_S
    return False
