import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiment.engine.design import Design
from hardware.conformance import command_of
from hardware.device import READING, blank
from hardware.drivers import forcedimension, inverse3, openhaptics, ratings
from hardware.drivers.plane import Axes, Plane, PlaneSettings
from hardware.errors import DeviceError
from protocols.errors import ProtocolError
from tests.studies import bundled, protocol_of

PLAIN = Axes((1, 0, 0), (0, 1, 0), (0, 0, 1))
ARMED = command_of(armed=1)


def located(plane, position_m, *times_s):
    reading = blank(READING)
    for t_s in times_s:
        reading["t_us"] = round(t_s * 1e6)
        plane.locate(position_m, reading)
    return reading


@pytest.mark.parametrize(
    ("name", "place_m", "force_n"),
    [("horizontal", (0.009, 0.018, 0.027), (1, 2, 0)), ("vertical", (0.009, 0.027, -0.018), (1, 0, 2))],
)
def test_either_plane_around_a_chosen_centre(name, place_m, force_n):
    plane = Plane(PlaneSettings(name, (0.001, 0.002, 0.003), hold_n_m=0), PLAIN, openhaptics.TOUCH)
    reading = located(plane, (0.01, 0.02, 0.03), 0)
    assert (reading["master_x_m"], reading["master_y_m"], reading["channels"][0]) == pytest.approx(place_m)
    assert plane.force_n(command_of(fx_n=1, fy_n=2, armed=1)) == force_n


@settings(derandomize=True, deadline=None, database=None)
@given(*[st.floats(width=32) | st.floats(-4, 4, width=32)] * 2, st.floats(-1, 1) | st.just(math.nan))
def test_the_three_axes_stay_inside_the_limit_and_the_task_comes_first(fx_n, fy_n, off_m):
    plane = Plane(PlaneSettings(max_force_n=3), PLAIN, forcedimension.MODELS["omega"])
    located(plane, (0, 0, off_m), 0, 5)
    force_n = plane.force_n(command_of(fx_n=fx_n, fy_n=fy_n, armed=1))
    assert math.hypot(*force_n) <= 3 + 1e-9
    if math.hypot(fx_n, fy_n) <= 3 and math.isfinite(off_m):
        assert force_n[:2] == (fx_n, fy_n)


def test_the_hold_fades_in_at_each_arming_and_is_recorded():
    plane = Plane(PlaneSettings(), PLAIN, openhaptics.TOUCH)
    for armed_s in (10, 20):
        located(plane, (0, 0, 0.005), armed_s)
        assert plane.force_n(command_of()) == (0, 0, 0)
        for since_s, hold_n in [(0, 0), (1, -0.5), (2, -1), (3, -1)]:
            located(plane, (0, 0, 0.005), armed_s + since_s)
            assert plane.force_n(ARMED)[2] == pytest.approx(hold_n)
        assert located(plane, (0, 0, 0.005), armed_s + 3)["channels"][:2] == pytest.approx([0.005, -1])


@pytest.mark.parametrize("rated", [openhaptics.TOUCH, inverse3.RATED, forcedimension.MODELS["falcon"]])
def test_the_stiffest_hold_settles_a_free_frictionless_handle_despite_2_ms_of_delay(rated):
    plane = Plane(PlaneSettings(hold_n_m=min(rated.max_stiffness_n_m / 2, 1000)), PLAIN, rated)
    off_m, speeds_m_s, forces_n = 0.05, [0.0], [0.0, 0.0]
    for tick in range(2500):
        located(plane, (0, 0, off_m), tick / 1000)
        forces_n.append(plane.force_n(ARMED)[2])
        speeds_m_s.append(speeds_m_s[-1] + forces_n[-3] / rated.handle_kg / 1000)
        off_m += (speeds_m_s[-1] + speeds_m_s[-2]) / 2000
    assert abs(off_m) < 1e-6 and np.abs(speeds_m_s).max() < 0.5


def test_ratings_follow_the_options():
    assert ratings("forcedimension", {"model": "falcon"}).max_stiffness_n_m == 3000
    assert [ratings(name, {}).max_force_n for name in ("forcedimension", "openhaptics", "inverse3")] == [5, 3.3, 3.3]
    assert ratings("openhaptics", {"max_force_n": 2}).max_force_n == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"plane": "flat"}, "'horizontal' or 'vertical'"),
        ({"centre_m": [0, 0, 20]}, "metres"),
        ({"centre_m": [0, 0]}, "centre_m"),
        ({"hold_n_m": 300}, "0 to 200"),
        ({"max_force_n": math.nan}, "at most 5"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(DeviceError, match=cause):
        ratings("openhaptics", options)


def test_a_task_beyond_the_devices_reach_is_refused_unless_the_lab_knows_better():
    def on_a_falcon(**options):
        settings = bundled("haply")
        settings["setup"] = {"device": "forcedimension", "device_options": {"model": "falcon", **options}}
        Design(protocol_of(settings)).check()

    with pytest.raises(ProtocolError, match="goes 56 mm from its origin, and 'forcedimension' reaches 40 mm"):
        on_a_falcon()
    on_a_falcon(reach_m=0.06)
