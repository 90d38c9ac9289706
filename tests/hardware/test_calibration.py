import json
import math

import cv2
import numpy as np
import pytest

from experiment.engine import provenance
from experiment.engine.creation import create_study
from experiment.engine.design import Design
from hardware.camera.calibration import Calibration, CameraMapping, Placement, load_calibration, save_calibration
from hardware.camera.fitting import fit_camera, fit_parallax, fit_placement, judge_parallax
from hardware.camera.markers import find_markers
from hardware.camera.sheet import Sheet
from hardware.camera.underlay import underlay_pdf
from hardware.errors import DeviceError
from protocols.geometry import outline
from tests.display.puppet import FORK
from tests.hardware.pictures import photograph, print_page

SHEET = Sheet.around([outline(FORK)])
WALLS_M = np.concatenate(outline(FORK))
BOTH = Calibration(
    CameraMapping(((3000.0, 0, 640), (0, -3000, 360), (0, 0, 1)), (1280, 720), 0.1, "0"),
    Placement(0.01, -0.02, 0.1, 0.2),
)


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    pdf = tmp_path_factory.mktemp("sheet") / "sheet.pdf"
    pdf.write_bytes(underlay_pdf(SHEET))
    return print_page(pdf)


def calibrated(picture, sheet=SHEET):
    bgra = cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)
    return fit_camera(*find_markers(bgra, sheet), bgra, "0")


def test_the_pdf_is_a3_at_true_scale(printed):
    assert printed.shape == pytest.approx((297 * 5, 420 * 5), abs=1)
    walls = np.flatnonzero(printed[600:900, 1050] < 128)
    assert (walls[walls > 150].mean() - walls[walls < 150].mean()) / 5 == pytest.approx(15, abs=0.2)
    ruler = np.flatnonzero(printed[-76] < 200)
    assert np.ptp(ruler) / 5 == pytest.approx(200, abs=0.4)


def test_the_camera_is_within_half_a_millimetre(printed):
    worst_mm = 0
    for seed in range(10):
        picture, pixels = photograph(printed, seed)
        if seed % 2:
            picture[:, 560:720] = 70  # an arm across the sheet
        misses_m = calibrated(picture).metres(pixels(WALLS_M)) - WALLS_M
        worst_mm = max(worst_mm, 1000 * np.linalg.norm(misses_m, axis=1).max())
    print(f"worst point of any wall: {worst_mm:.2f} mm")
    assert worst_mm < 0.5


def test_a_hidden_row_or_another_studys_sheet_is_refused(printed):
    picture, _ = photograph(printed, 0)
    with pytest.raises(DeviceError, match="printed from this protocol"):
        calibrated(picture, Sheet.around([[WALLS_M * (1, 0.5)]]))
    picture[:360] = 70
    with pytest.raises(DeviceError, match="sees 4 of the sheet's 8 markers"):
        calibrated(picture)


def test_a_tall_corridor_turns_the_page_and_a_large_one_is_refused():
    assert Sheet.around([[WALLS_M[:, ::-1]]]).page_m == (0.297, 0.420)
    with pytest.raises(DeviceError, match="spans 420 x 220 mm"):
        Sheet.around([[WALLS_M * 2]])


def test_touches_give_the_turn_and_shift():
    turn = np.array([[math.cos(2.5), -math.sin(2.5)], [math.sin(2.5), math.cos(2.5)]])
    touched = (SHEET.crosses_m - (0.03, -0.2)) @ turn + np.random.default_rng(1).normal(0, 2e-4, (6, 2))
    placement = fit_placement(SHEET.crosses_m, touched)
    assert (placement.x_m, placement.y_m) == pytest.approx((0.03, -0.2), abs=5e-4)
    assert placement.turn_rad == pytest.approx(2.5, abs=0.003)
    assert 0.1 < placement.error_mm < 0.5


@pytest.mark.parametrize(
    ("touched", "cause"),
    [
        (SHEET.crosses_m * (-1, 1), "mirrored"),
        (SHEET.crosses_m * 0.96, "96.0% of its size"),
        (SHEET.crosses_m * 0, "did not move"),
        (SHEET.crosses_m[[1, 0, 2, 3, 4, 5]], "order of their numbers"),
    ],
)
def test_bad_touches_are_refused_with_their_cause(touched, cause):
    with pytest.raises(DeviceError, match=cause):
        fit_placement(SHEET.crosses_m, touched)


@pytest.mark.parametrize(("tip_m", "lens_x_m"), [(0.005, 0.0), (0.001, 0.0), (0.002, 0.15)])
def test_parallax_is_that_of_a_pinhole_camera(tip_m, lens_x_m):
    def seen_m(points_m):  # where the ray from a lens 0.21 m up, through the tip, meets the paper
        return (lens_x_m, 0) + (points_m - (lens_x_m, 0)) * 0.21 / (0.21 - tip_m)

    clicks_px = BOTH.camera.pixels(seen_m(SHEET.crosses_m)) + np.random.default_rng(0).normal(0, 0.7, (6, 2))
    true_mm = 1000 * np.linalg.norm(seen_m(WALLS_M) - WALLS_M, axis=1).max()
    assert fit_parallax(BOTH.camera, SHEET.crosses_m, clicks_px, WALLS_M) == pytest.approx(true_mm, abs=0.3)
    with pytest.raises(DeviceError, match="scatter"):
        fit_parallax(BOTH.camera, SHEET.crosses_m, clicks_px[[1, 0, 2, 3, 4, 5]], WALLS_M)


def test_too_much_parallax_says_how_far_to_lower_the_tip():
    assert judge_parallax(0.62) == "parallax 0.6 mm"
    with pytest.raises(DeviceError, match="under 40% of its height"):
        judge_parallax(2.5)


def test_a_study_frozen_before_parallax_was_measured_has_not_changed(tmp_path):
    study = create_study(tmp_path / "study", "demo")
    camera = {"homography": [[3e3, 0.0, 640.0], [0.0, -3e3, 360.0], [0.0, 0.0, 1.0]], "size_px": [1280, 720]}
    released = {"camera": camera | {"error_mm": 0.1, "source": "0"}, "placement": None}
    study.calibration_file.write_text(json.dumps({"format_version": 1} | released))
    assert load_calibration(study.calibration_file).camera == BOTH.camera
    now = provenance.fingerprint(study, Design.prepare(study.protocol(), study.folder), "mock", "mock", "mouse")
    assert provenance.changes(now | {"calibration": released}, now) == []


def test_saving_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "calibration.json"
    assert load_calibration(path) == Calibration()
    assert save_calibration(path, BOTH) is None
    kept = save_calibration(path, Calibration(placement=BOTH.placement))
    assert load_calibration(kept) == BOTH
    assert load_calibration(path).camera is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "newer munin"),
        ({"placement": {"x_m": math.nan, "y_m": 0, "turn_rad": 0, "error_mm": 0}}, "nan is not a finite"),
        ({"camera": {"homography": [[0, 0, 0]] * 3}}, "not an invertible"),
        ({"camera": {}}, "'homography' is missing"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, change, message):
    path = tmp_path / "calibration.json"
    path.write_text(json.dumps({"format_version": 1, "camera": None, "placement": None} | change))
    with pytest.raises(DeviceError, match=message):
        load_calibration(path)
