"""The pre-flight check. Each failure names its likely cause."""

import os
import shutil
import time
from pathlib import Path
from typing import Literal, NamedTuple

from experiment.controller.codes import FAULT_CAUSES, Fault
from experiment.controller.plan import Plan, Timing
from experiment.controller.rig import Rig
from experiment.engine.checks import stability_fault
from experiment.engine.design import Design, outlines
from experiment.engine.free_handle import free_handle_fault
from experiment.engine.provenance import changes_since_freeze, describe_changes
from experiment.errors import Refusal
from experiment.storage.quality import timing
from experiment.storage.study import Study
from hardware.camera.calibration import Calibration, load_calibration
from protocols.blocks import schedule
from protocols.schema import Protocol

WATCH_S = 1.0
WARN_ROUND_TRIP_MS, MAX_ROUND_TRIP_MS = 4, 6
WARN_MISSED, MAX_MISSED = 0.005, 0.1
ROUND_RATES_HZ = (2000, 1000, 800, 625, 500, 400, 250)  # each a whole number of microseconds a tick
PROBE_N, PROBE_RISE_S, PROBE_TRAVEL_M = 1.5, 1.5, 0.001
BYTES_PER_TRIAL = 3e6  # about five times the usual
VIDEO_BYTES_PER_TRIAL = 15e6


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "failed"]
    message: str


def insist(findings: list[Finding]) -> None:
    if failures := [f"{finding.check}: {finding.message}" for finding in findings if finding.result == "failed"]:
        raise Refusal(f"The pre-flight check failed. {' '.join(failures)}")


def examine(rig: Rig, protocol: Protocol, study: Study | None, with_camera: bool = True) -> list[Finding]:
    """`rig` is connected. Its handle is pushed, gently, only if the link is sound."""
    traits, rate_hz = rig.traits, protocol.setup.rate_hz
    if not traits.has_handle:  # so no timing matters
        return [Finding("device", "ok", "None is used."), check_disk(study.folder if study else Path(), protocol)]
    force = f"; at most {traits.max_force_n:g} N" if traits.renders_force else ""
    findings = [Finding("device", "ok", f"{traits.name} is running{force}.")]
    rig.collect()
    time.sleep(WATCH_S)
    if len(samples := rig.collect()) < 2:
        findings = [Finding("device", "failed", FAULT_CAUSES[Fault.stale])]
    else:
        measured = timing(samples, rate_hz)
        if traits.renders_force or not traits.simulated:  # a mouse has no link
            findings.append(_round_trip(measured["round_trip_ms"], protocol, rig))
        findings.append(_loop(measured, rate_hz, rig.priority))
    if traits.renders_force and all(finding.result != "failed" for finding in findings):
        findings.append(_direction(rig, protocol))
    if study:
        calibration = load_calibration(study.calibration_file)
        if with_camera and (traits.renders_force or protocol.setup.camera is not None):  # a mouse needs neither
            findings += [_camera(protocol, calibration, study.folder), _placement(rig, protocol, calibration)]
    return [*findings, check_disk(study.folder if study else Path(), protocol)]


def _round_trip(trip_ms: float, protocol: Protocol, rig: Rig) -> Finding:
    measured = f"The latency is {trip_ms:.1f} ms."
    if trip_ms > MAX_ROUND_TRIP_MS:
        cause = (
            "About 16 ms is an FTDI adapter's latency timer: set it to 1 ms."
            if 13 <= trip_ms <= 20
            else "Use a direct cable, with no hub or Wi-Fi."
        )
        return Finding("round trip", "failed", f"{measured} Guidance needs {MAX_ROUND_TRIP_MS} ms or less. {cause}")
    rate_hz, delay_s = protocol.setup.rate_hz, trip_ms / 1000
    for (_, name, *_), trial in Design(protocol).trials():
        fault = stability_fault(trial.plan, rate_hz, delay_s, rig.ratings)
        if fault := fault or free_handle_fault(trial, rate_hz, delay_s, rig.ratings, judges_push=False):
            return Finding("round trip", "failed", f"{measured} In '{name}', {fault}.")
    if trip_ms > WARN_ROUND_TRIP_MS:
        return Finding("round trip", "warning", f"{measured} That is stable, but aim for 2 ms.")
    return Finding("round trip", "ok", measured)


def _loop(measured: dict, rate_hz: int, priority: bool) -> Finding:
    missed = max(measured["missed_ticks"], 0.9 * WATCH_S * rate_hz - measured["ticks"])
    share = missed / (missed + measured["ticks"])
    text = f"{share:.1%} of ticks at {rate_hz} Hz were missed, {'with' if priority else 'without'} real-time priority."
    if share <= WARN_MISSED:
        return Finding("loop timing", "ok", text)
    trip_ms, cause = measured["round_trip_ms"], "Close other programs."
    if measured["lost_frames"]:
        cause = "Frames are being lost: check the cable."
    elif trip_ms * rate_hz > 1100 and share > 0.8 * (1 - 1000 / (trip_ms * rate_hz)):  # it answers one at a time
        held_hz = next((round_hz for round_hz in ROUND_RATES_HZ if round_hz * trip_ms <= 850), None)
        remedy = f"it can hold {held_hz} Hz. Set setup.rate_hz to that" if held_hz else "it is too slow for any rate"
        cause = f"The device takes {trip_ms:.1f} ms to answer, so {remedy}."
    return Finding("loop timing", "failed" if share > MAX_MISSED else "warning", f"{text} {cause}")


def _direction(rig: Rig, protocol: Protocol) -> Finding:
    gentle = {"max_force_n": min(PROBE_N, protocol.safety.max_force_n), "ramp_s": PROBE_RISE_S}
    rig.begin(Plan(None, {}, protocol.safety.model_copy(update=gentle), Timing()), 0)
    for axis, push in (("x", 1 + 0j), ("y", 1j)):
        moved_m, fault = _probe(rig, push)
        if fault:
            return Finding("direction of force", "failed", FAULT_CAUSES[fault])
        if abs(moved_m) < PROBE_TRAVEL_M:
            cause = "Put it in the middle of its reach and let go, and check the motors' power."
            return Finding("direction of force", "failed", f"{PROBE_N} N along {axis} did not move the handle. {cause}")
        if (moved_m / push).real < abs(moved_m) / 2:
            cause = "A motor or encoder has the wrong sign, and guidance would run away."
            return Finding(
                "direction of force", "failed", f"A push along +{axis} moved the handle another way. {cause}"
            )
    return Finding("direction of force", "ok", "The handle moves the way that it is pushed.")


def _probe(rig: Rig, push: complex) -> tuple[complex, Fault]:
    """The arming ramp raises the force until the handle has moved. Returns how it moved."""
    start_m, moved_m, fault = None, 0j, Fault.none
    time.sleep(0.2)  # it comes to rest
    rig.collect()
    rig.order["probe_n"] = PROBE_N * push
    until_s = time.monotonic() + PROBE_RISE_S + 0.3
    try:
        rig.arm()
        while not fault and abs(moved_m) < PROBE_TRAVEL_M and time.monotonic() < until_s:
            time.sleep(0.002)
            for sample in rig.collect()[-1:]:
                here_m = complex(sample["master_x_m"], sample["master_y_m"])
                start_m = here_m if start_m is None else start_m
                moved_m, fault = here_m - start_m, Fault(sample["fault"])
    finally:
        rig.order["probe_n"] = 0
        rig.disarm(gently=True)
    return moved_m, fault


def _camera(protocol: Protocol, calibration: Calibration, folder: Path) -> Finding:
    if protocol.setup.camera is None:
        return Finding("camera", "ok", "None is used: the task is drawn.")
    from hardware.camera.check import check_camera

    health = check_camera(protocol.setup.camera, outlines(protocol), calibration, folder)
    return Finding("camera", "ok" if health.ok else "failed", health.message)


def _placement(rig: Rig, protocol: Protocol, calibration: Calibration) -> Finding:
    if placement := calibration.placement:
        return Finding("calibration", "ok", f"The corridor was placed within {placement.error_mm:.2f} mm.")
    if protocol.setup.camera is None or rig.traits.simulated or rig.traits.simulated_slave:
        return Finding("calibration", "ok", "None is needed: the tool is drawn.")
    return Finding("calibration", "failed", "The device does not know where the sheet lies. Run `munin calibrate`.")


def check_freeze(study: Study) -> Finding:
    if changed := changes_since_freeze(study):
        return Finding("freeze", "failed", describe_changes(changed))
    return Finding("freeze", "ok", "Nothing has changed since." if study.frozen() else "The study is not frozen yet.")


def check_disk(folder: Path, protocol: Protocol) -> Finding:
    trial_file = folder / f".writable-{os.getpid()}"  # on Windows, tempfile retries for ever where it may not write
    try:
        trial_file.write_bytes(b"")
        trial_file.unlink()
    except OSError as error:
        return Finding("disk", "failed", f"{folder} cannot be written to ({error.strerror}).")
    trials = sum(len(block.trials) for block in schedule(protocol, next(iter(protocol.orders)), 0, 0))
    needed = trials * (BYTES_PER_TRIAL + protocol.setup.record_video * VIDEO_BYTES_PER_TRIAL)
    free = shutil.disk_usage(folder).free
    if free < needed:
        text = f"The disk is almost full: {free / 1e6:.0f} MB are free, and a session may need {needed / 1e6:.0f} MB."
        return Finding("disk", "failed", f"{text} Make room first.")
    return Finding("disk", "ok", f"{free / 1e9:.1f} GB are free.")
