"""Finding the printed sheet with the camera and with the slave, in dialogue with the experimenter."""

import math
import queue
import sys
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from experiment.cli.devices import claim_port, device_choice, with_study_defaults
from experiment.cli.request import Request
from experiment.errors import Refusal
from experiment.storage.study import Study
from hardware.camera.calibration import CameraMapping, Placement, load_calibration, save_calibration
from hardware.camera.capture import open_camera
from hardware.camera.fitting import fit_camera, fit_placement
from hardware.camera.markers import find_markers
from hardware.camera.sheet import Sheet
from hardware.camera.slave_position import slave_position
from hardware.device import Device
from protocols.geometry import outline
from protocols.schema import Protocol


def calibrate(study: Study, request: Request, only: str | None, camera: str | None, click: bool) -> None:

    protocol = study.protocol()
    setup, sheet = protocol.setup, sheet_for(protocol)
    calibration = before = load_calibration(study.calibration_file)
    spec = setup.camera if camera is None else camera
    unused = []
    if only != "corridor":
        if spec is None:
            unused.append("The study has no camera: set camera under [setup], or give --camera.")
        else:
            base = study.folder if camera is None else Path()
            calibration = replace(calibration, camera=_find_with_camera(spec, base, sheet, click, setup.screen))
    if only != "camera":
        choice = device_choice(protocol, with_study_defaults(request, study, protocol).device, request.port)
        with ExitStack() as stack:
            claim_port(stack, choice)
            opened = stack.enter_context(closing(choice.open()))
            if opened.traits.simulated or opened.traits.simulated_slave:
                unused.append(f"The slave of '{opened.traits.name}' is simulated, so it cannot touch the sheet.")
            else:
                calibration = replace(calibration, placement=_find_with_slave(opened, sheet))
    if calibration is before:
        raise Refusal(" ".join(["There is nothing to calibrate.", *unused]))
    kept = save_calibration(study.calibration_file, calibration)
    print(
        *unused,
        f"Wrote {study.calibration_file}." + (f" The one before is {kept.name}." if kept else ""),
        sep="\n",
    )


def sheet_for(protocol: Protocol) -> Sheet:

    return Sheet.around([outline(task) for task in protocol.tasks()])


def _find_with_camera(spec: int | str, folder: Path, sheet: Sheet, click: bool, screen: int) -> CameraMapping:

    with closing(open_camera(spec, sheet.outlines, folder)) as camera:
        if click:
            from experiment.display.picking import pick_crosses

            picks = pick_crosses(camera, len(sheet.crosses_m), screen)
            points_m, points_px = sheet.crosses_m[list(picks)], np.array(list(picks.values()))
        else:
            points_m, points_px = find_markers(camera.frame.bgra, sheet)
        mapping = fit_camera(points_m, points_px, camera.frame.bgra, camera.name)
    print(f"Camera {camera.name}: error {mapping.error_mm:.2f} mm over {len(points_m)} points.")
    return mapping


def _find_with_slave(device: Device, sheet: Sheet) -> Placement:

    lines: queue.SimpleQueue[str] = queue.SimpleQueue()
    touches: dict[int, np.ndarray] = {}
    print("Guidance is off. Hold the tool's tip on each cross and press Enter; s and Enter skips one.")
    cross = 0
    while cross < len(sheet.crosses_m):
        print(f"Cross {cross + 1}: ", end="", flush=True)
        threading.Thread(target=lambda: lines.put(sys.stdin.readline()), daemon=True).start()
        position = slave_position(device, lambda: not lines.empty())
        if not (line := lines.get()):
            raise Refusal("The input ended before the last cross, and nothing was changed.")
        if line.strip().lower() != "s":
            if position is None:
                print("The tool was still moving. Once more.")
                continue
            touches[cross] = position
        cross += 1
    placement = fit_placement(sheet.crosses_m[list(touches)], np.array(list(touches.values())))
    print(
        f"Corridor: error {placement.error_mm:.2f} mm over {len(touches)} crosses; shifted by "
        f"({placement.x_m * 1000:.1f}, {placement.y_m * 1000:.1f}) mm, "
        f"turned by {math.degrees(placement.turn_rad):.1f}°."
    )
    return placement
