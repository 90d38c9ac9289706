"""The printed sheet, and finding it with the camera and the device."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from experiment.cli import options
from experiment.errors import Refusal

if TYPE_CHECKING:
    from hardware.calibration import CameraMapping, Placement
    from hardware.device import Device
    from hardware.sheet import Sheet
    from protocols.schema import Protocol


def underlay(
    folder: options.StudyFolder, out: Annotated[Path, typer.Argument(metavar="OUT.pdf", help="The file to write.")]
) -> None:
    """Write the A3 sheet that lies under the tool, at true scale."""
    from experiment.storage.study import Study

    study = Study(folder)
    if out.suffix.lower() != ".pdf":
        raise Refusal(f"The underlay is a PDF. Give a name that ends in .pdf, not {out}.")
    if out.exists():
        raise Refusal(f"{out} exists already. Choose another name, or remove it.")

    from experiment.analysis.output import appearing_whole
    from hardware.underlay import underlay_pdf

    protocol = study.protocol()
    content = underlay_pdf(_sheet(protocol))
    with appearing_whole(out) as draft:
        draft.write_bytes(content)
    print(f"Wrote {out}. Print it on A3 at 100%, and check the ruler.")
    if len(tasks := protocol.tasks()) > 1:
        for page, task in enumerate(tasks, 1):
            names = dict.fromkeys(name for (_, name), each in protocol.resolved.items() if each.task == task)
            print(f"Sheet {page}: {', '.join(names)}")


def calibrate(
    folder: options.StudyFolder,
    only: Annotated[Literal["camera", "corridor"] | None, typer.Option(help="Leave the other as it is.")] = None,
    click: Annotated[bool, typer.Option("--click", help="Click the crosses instead of finding the markers.")] = False,
    camera: Annotated[str | None, typer.Option(help='A number, a video file or "rendered".')] = None,
    device: options.Device = None,
    port: options.Port = None,
) -> None:
    """Find the printed sheet with the camera, and with the slave."""
    from contextlib import closing
    from dataclasses import replace

    from experiment.storage.study import Study

    study = Study(folder)

    from hardware.calibration import load_calibration, save_calibration
    from hardware.drivers import DeviceChoice

    protocol = study.protocol()
    setup, sheet = protocol.setup, _sheet(protocol)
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
        own = device in (None, setup.device)
        settings, port = (setup.device_options, port or setup.port) if own else ({}, port)
        with closing(DeviceChoice(device or setup.device, port, setup.rate_hz, settings).open()) as opened:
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


def _sheet(protocol: "Protocol") -> "Sheet":
    from hardware.sheet import Sheet
    from protocols.geometry import outline

    return Sheet.around([outline(task) for task in protocol.tasks()])


def _find_with_camera(spec: int | str, folder: Path, sheet: "Sheet", click: bool, screen: int) -> "CameraMapping":
    from contextlib import closing

    import numpy as np

    from hardware.camera import open_camera
    from hardware.fitting import fit_camera
    from hardware.markers import find_markers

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


def _find_with_slave(device: "Device", sheet: "Sheet") -> "Placement":
    import math
    import queue
    import sys
    import threading

    import numpy as np

    from hardware.fitting import fit_placement
    from hardware.touching import slave_position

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


COMMANDS = [underlay, calibrate]
