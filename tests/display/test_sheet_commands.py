"""munin underlay and munin calibrate, from the study's folder to the stored file."""

import io
import subprocess

import numpy as np
import pytest

from experiment.cli.sheet import calibrate
from experiment.engine.creation import create_study
from experiment.errors import Refusal
from hardware.camera.calibration import load_calibration
from hardware.camera.sheet import Sheet
from hardware.device import Status, Traits
from hardware.drivers import DeviceChoice
from protocols.geometry import outline
from tests.conftest import MUNIN
from tests.display.driver import Driver
from tests.display.puppet import FORK
from tests.hardware.pictures import photograph, print_page, write_video

CROSSES_M = Sheet.around([outline(FORK)]).crosses_m


@pytest.fixture
def study(tmp_path):
    return create_study(tmp_path / "my study", "demo")


def test_from_the_printed_sheet_to_a_calibration(munin, study, tmp_path):
    with study.protocol_file.open("a", encoding="utf-8") as file:
        file.write("\n[conditions.Narrow]\ntask.width_m = 0.006\n")
    pdf = tmp_path / "sheet.pdf"
    assert "Sheet 2: Narrow" in munin("underlay", study.folder, pdf).stdout
    assert "already exists" in munin("underlay", study.folder, pdf, ok=False).stderr
    picture, pixels = photograph(print_page(pdf, page=2), seed=3)
    video = write_video(tmp_path / "camera.avi", [picture] * 2)
    assert " mm over 32 points" in munin("calibrate", study.folder, "--camera", video, "--only", "camera").stdout
    assert load_calibration(study.calibration_file).camera.metres(pixels(CROSSES_M)) == pytest.approx(
        CROSSES_M, abs=5e-4
    )


def test_clicked_crosses(study, screen, tmp_path):
    video = write_video(tmp_path / "camera.avi", [np.full((360, 640, 3), 200, np.uint8)] * 2)
    command = [MUNIN, "calibrate", study.folder, "--camera", video, "--click", "--only", "camera"]
    driver = Driver(screen)
    with subprocess.Popen(command, env=screen) as process:
        try:
            driver.wait_for("cross 1")
            driver.click((5, 400))
            driver.press("BackSpace", "space")
            for cross in CROSSES_M[1:]:
                driver.click(cross * (4000, -4000) + (640, 360))
            assert process.wait(60) == 0
        finally:
            process.kill()
    mapping = load_calibration(study.calibration_file).camera
    assert mapping.pixels((0.05, 0.02)) == pytest.approx((419.5, 139.5), abs=0.6)


class HeldSlave(io.TextIOBase):
    """A device, and the keyboard of someone who holds its slave on one place after another."""

    traits = Traits("munin", 5, simulated=False, simulated_slave=False, watchdog=True)

    def __init__(self, steps):
        self.steps, self.ticks, self.armed = list(steps), 0, []
        self.place, self.speed = np.zeros(2), 0

    def readline(self):
        if not self.steps:
            return ""
        line, self.place, self.speed = self.steps.pop(0)
        arrived = self.ticks
        while self.ticks < arrived + 150:  # the link must be served while a person takes their time
            pass
        return line

    def read(self, reading):
        self.ticks += 1
        reading["slave_x_m"], reading["slave_y_m"] = self.place + self.speed * (self.ticks % 100)
        reading["status"] = Status.RUNNING

    def write(self, command):
        self.armed.append(bool(command["armed"] or command["fx_n"] or command["fy_n"]))

    def close(self):
        pass


def touch(monkeypatch, study, steps):
    slave = HeldSlave(steps)
    monkeypatch.setattr(DeviceChoice, "open", lambda _: slave)
    monkeypatch.setattr("sys.stdin", slave)
    calibrate(study.folder)
    return slave


def test_touched_crosses(monkeypatch, study, capsys):
    rests = [("\n", cross - (0.01, 0.2), 0) for cross in CROSSES_M]
    slave = touch(monkeypatch, study, [("\n", np.zeros(2), 1e-4), *rests[:5], ("s\n", np.zeros(2), 0)])
    placement = load_calibration(study.calibration_file).placement
    assert (placement.x_m, placement.y_m, placement.turn_rad) == pytest.approx((0.01, 0.2, 0), abs=1e-6)
    assert "still moving" in capsys.readouterr().out
    assert len(slave.armed) == slave.ticks and not any(slave.armed)


def test_giving_up_stores_nothing(monkeypatch, study):
    with pytest.raises(Refusal, match="nothing was changed"):
        touch(monkeypatch, study, [("\n", CROSSES_M[0], 0)])
    assert not study.calibration_file.exists()
