"""Whether a driver keeps the device contract: `python -m hardware.conformance NAME --port PORT`.

Take your hand off the handle. It is pushed with 0.2 N, until it has moved 1 mm or for 0.3 s.
"""

import contextlib
import math
import re
import statistics
import sys
import time
from collections.abc import Callable
from typing import Annotated

import typer

from hardware.checklist import (
    CheckResult,
    Failed,
    NotTested,
    assert_passed,
    exit_with,
    expect,
    run_checks,
    typed_options,
)
from hardware.device import COMMAND, MAX_CHANNELS, READING, WATCHDOG_US, Device, Record, Status, blank
from hardware.drivers import DeviceChoice, load_driver
from hardware.errors import DeviceError

FAINT_N = 0.2
MOVED_M = 0.001
PUSH_S = 0.3
START_UP_S = 60.0
REACH_M = 2.0
WAIT_S = 2.0  # for what should take milliseconds, on a busy computer


class Bench:
    def __init__(self, device: Device, choice: DeviceChoice) -> None:
        self.device, self.choice = device, choice
        self.reading = blank(READING)

    @property
    def master_m(self) -> complex:
        return complex(self.reading["master_x_m"], self.reading["master_y_m"])

    @property
    def slave_m(self) -> complex:
        return complex(self.reading["slave_x_m"], self.reading["slave_y_m"])

    def hold(self, command: Record, seconds: float, until: Callable[[], bool] = bool, rearm: bool = True) -> bool:
        """Send `command` each tick for `seconds` or `until` that holds, and say whether it does."""
        deadline_s, disarmed = time.perf_counter() + seconds, blank(COMMAND)
        while time.perf_counter() < deadline_s:
            self.device.read(self.reading)
            if until():
                return True
            self.device.write(disarmed if rearm and self.has(Status.TRIPPED) else command)
        return False

    def has(self, status: Status) -> bool:
        return self.reading["status"] == status

    def settle(self) -> None:
        for _ in range(20):
            before_m = self.master_m
            self.hold(command_of(), 0.05)
            if abs(self.master_m - before_m) < MOVED_M / 10:
                return
        raise Failed("the handle keeps moving with no force. Take your hand off it")

    def displacement_m(self, command: Record) -> complex:
        self.settle()
        start_m = self.master_m
        self.hold(command, PUSH_S, lambda: not abs(self.master_m - start_m) < MOVED_M)
        self.device.write(command_of())
        return self.master_m - start_m


def command_of(**fields: object) -> Record:
    command = blank(COMMAND)
    for name, value in fields.items():
        command[name] = value
    return command


def traits(bench: Bench) -> None:
    declared = bench.device.traits
    expect(declared.name, "the name is empty")
    expect(len(declared.channels) <= MAX_CHANNELS, f"a reading has room for {MAX_CHANNELS} channels")
    for name, description in declared.channels.items():
        expect(re.fullmatch("[a-z][a-z0-9_]*", name), f"the channel '{name}' needs a name like grip_force_n")
        expect(isinstance(description, tuple) and len(description) == 2, f"'{name}' needs a (unit, meaning)")
    if not declared.renders_force:
        expect(declared.max_force_n == 0, "max_force_n must be 0 for a device that renders no force")
        return
    for name in ("max_stiffness_n_m", "max_damping_ns_m"):
        expect(getattr(declared, name) > 0, f"{name} is {getattr(declared, name)}")
    expect(0 < declared.max_force_n < math.inf, f"max_force_n is {declared.max_force_n}")
    has_zero = callable(getattr(load_driver(bench.choice.name), "zero", None))
    expect(declared.watchdog or has_zero, "a driver without a watchdog needs a static zero(port, options)")


def start_up(bench: Bench) -> None:
    running = bench.hold(command_of(), START_UP_S, lambda: bench.has(Status.RUNNING))
    expect(running, f"the status is {bench.reading['status']}, not RUNNING, after {START_UP_S:g} s")


def readings(bench: Bench) -> None:
    reading = blank(READING)
    for name in ("master_x_m", "master_y_m", "slave_x_m", "slave_y_m"):
        reading[name] = math.nan
    reading["t_us"], reading["channels"] = -1, math.nan
    bench.device.read(reading)
    for name, value in zip(bench.device.traits.channels, reading["channels"], strict=False):
        expect(math.isfinite(value), f"the channel {name} is not filled in")
    for name, value in zip(READING.names or (), reading.item(), strict=True):
        if name not in ("buttons", "channels"):
            sound = abs(value) < REACH_M if name.endswith("_m") else value >= 0
            expect(sound, f"{name} is {value}: not filled in, or in a wrong unit")


def clock(bench: Bench) -> None:
    period_us, command = 1e6 / bench.choice.rate_hz, command_of()
    steps_us, ticks_us, writes_us = [], [], []
    for _ in range(200):
        before_us, started_s = int(bench.reading["t_us"]), time.perf_counter()
        bench.device.read(bench.reading)
        read_s = time.perf_counter()
        bench.device.write(command)
        written_s = time.perf_counter()
        steps_us.append(int(bench.reading["t_us"]) - before_us)
        ticks_us.append((written_s - started_s) * 1e6)
        writes_us.append((written_s - read_s) * 1e6)
    expect(min(steps_us) >= 0, "t_us went backwards")
    step_us = statistics.median([step for step in steps_us if step] or [0])
    expect(0.8 < step_us / period_us < 1.2, f"t_us advances {step_us:g} a tick instead of {period_us:g}")
    tick_us = statistics.median(ticks_us)
    expect(0.5 < tick_us / period_us < 1.8, f"a tick takes {tick_us:.0f} us instead of {period_us:g}")
    expect(statistics.median(writes_us) < 0.8 * period_us, "write waits")


def no_force_while_disarmed(bench: Bench) -> None:
    expect(abs(bench.displacement_m(command_of(fx_n=FAINT_N))) < MOVED_M, "the handle moved with `armed` off")


def direction_of_force(bench: Bench) -> None:
    for axis, unit in (("x", 1), ("y", 1j)):
        command = command_of(fx_n=FAINT_N * unit.real, fy_n=FAINT_N * unit.imag, armed=1)
        along_m = bench.displacement_m(command) / unit
        if not bench.device.traits.renders_force:
            expect(abs(along_m) < MOVED_M, "a force moves the handle, although the traits say that it renders none")
            continue
        if abs(along_m) < MOVED_M / 5:
            expect(not bench.device.traits.simulated, f"a force along {axis} moves nothing")
            raise NotTested(f"{FAINT_N} N did not move the handle. Is it held, or are the motors off?")
        expect(along_m.real > abs(along_m.imag) / 2, f"a force along +{axis} moves the handle another way")


def force_not_finite(bench: Bench) -> None:
    if not bench.device.traits.simulated:
        raise NotTested("real motors might obey it")
    moved_m = bench.displacement_m(command_of(fx_n=math.nan, fy_n=math.inf, armed=1))
    expect(abs(moved_m) < MOVED_M, "a force that is not finite was not taken as zero")


def grip(bench: Bench) -> None:
    if not bench.device.traits.simulated:
        raise NotTested("the device is not simulated")
    anchor_m = bench.master_m + complex(0.005, -0.005)
    command = command_of(grip=(anchor_m.real, anchor_m.imag, 200.0, 10.0, 0.0))
    reached = bench.hold(command, WAIT_S, lambda: abs(bench.master_m - anchor_m) < MOVED_M)
    expect(reached, "the handle does not follow the grip")


def slave_offset(bench: Bench) -> None:
    if not bench.device.traits.simulated_slave:
        raise NotTested("the slave is not simulated")
    offset_m = complex(0.002, -0.001)
    command = command_of(slave_offset_x_m=offset_m.real, slave_offset_y_m=offset_m.imag)
    obeyed = bench.hold(command, WAIT_S, lambda: abs(bench.slave_m - bench.master_m - offset_m) < MOVED_M / 2)
    expect(obeyed, "the slave does not stand at the master plus slave_offset")


def watchdog(bench: Bench) -> None:
    if not bench.device.traits.watchdog:
        raise NotTested("the device has none")
    armed = command_of(armed=1)
    bench.hold(armed, 0.1)
    bench.device.write(armed)
    time.sleep(3 * WATCHDOG_US / 1e6)
    tripped = bench.hold(armed, WAIT_S, lambda: bench.has(Status.TRIPPED), rearm=False)
    expect(tripped, "the status is not TRIPPED after commands stopped")
    recovered = bench.hold(armed, 0.05, lambda: bench.has(Status.RUNNING), rearm=False)
    expect(not recovered, "the watchdog does not latch")
    expect(bench.hold(command_of(), WAIT_S, lambda: bench.has(Status.RUNNING)), "disarming does not clear it")


def closing(bench: Bench) -> None:
    bench.device.close()
    bench.device.close()
    bench.choice.zero()
    bench.choice.open().close()


# Each check leans on those before it, and no force is sent to a driver that has failed one.
CHECKS = (
    *(traits, start_up, readings, clock, watchdog),
    *(no_force_while_disarmed, direction_of_force, force_not_finite, grip, slave_offset, closing),
)


def examine(choice: DeviceChoice) -> list[CheckResult]:
    """Run the checks in order, up to the first that fails."""
    bench = Bench(choice.open(), choice)
    try:
        return run_checks(CHECKS, bench, stop_at_failure=True)
    finally:
        with contextlib.suppress(Exception):  # the last check reports it
            bench.device.close()


def assert_conforms(name: str, port: str | None = None, rate_hz: float = 1000.0, **options: object) -> None:
    """For a lab's own pytest."""
    assert_passed(name, examine(DeviceChoice(name, port, rate_hz, options)))


def main(
    name: str,
    port: str | None = None,
    rate_hz: Annotated[int, typer.Option(min=1, max=10_000)] = 1000,
    option: Annotated[list[str] | None, typer.Option(help="As in a protocol: version=2. May be repeated.")] = None,
) -> None:
    """Check a device driver. Take your hand off the handle: it is pushed with 0.2 N."""
    try:
        exit_with(examine(DeviceChoice(name, port, rate_hz, typed_options(option))))
    except DeviceError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    typer.run(main)
