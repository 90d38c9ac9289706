"""`api.measure`, on movements whose metrics are known."""

import numpy as np
import pandas as pd
import pytest

from experiment.api import Refusal, measure
from experiment.tasks.steering.metrics import spectral_arc_length

LINE = {"centre_line_m": [(0, 0), (0.1, 0), (0.2, 0)], "width_m": 0.01}


def wavy(rate_hz=1000, jitter=0.0):
    t_s = np.arange(4 * rate_hz + 1) / rate_hz
    t_s[1:-1] += np.random.default_rng(0).uniform(-jitter, jitter, len(t_s) - 2) / rate_hz
    return pd.DataFrame({"t_s": 1.7e9 + t_s, "x_m": 0.05 * t_s, "y_m": 0.003 * np.sin(2 * np.pi * t_s)})


@pytest.mark.parametrize("trace", [wavy(), wavy(125, jitter=0.3)])
def test_a_sine_in_a_straight_corridor(trace):
    found = measure(trace.assign(fx_n=3.0, fy_n=-4.0), **LINE)
    fine = wavy(10_000)
    expected = {"completion_time_s": 4, "y_reversals": 8, "max_conflict_force_n": 5, "difficulty": 20}
    expected |= {"lateral_rms_m": 0.003 / 2**0.5, "least_clearance_m": 0.002}
    expected["path_length_m"] = np.hypot(fine.x_m.diff(), fine.y_m.diff()).sum()
    assert found[list(expected)].to_dict() == pytest.approx(expected, rel=0.005)


def test_tremor_is_no_reversal_and_what_was_not_given_is_not_measured():
    trace = wavy()
    trace.y_m = 1e-4 * np.sin(2 * np.pi * 8 * (trace.t_s - 1.7e9))
    trace.loc[100:110, "x_m"] = np.nan
    found = measure(trace)
    assert found.y_reversals == 0 < measure(trace, reversal_travel_m=1e-4).y_reversals
    assert not {"lateral_rms_m", "max_conflict_force_n", "wall_hits"} & set(found.index)


def test_smoothness_gives_its_authors_example_and_falls_with_a_second_movement():
    t_s = np.arange(-1, 1, 0.01)
    bell = np.exp(-5 * t_s**2)
    assert spectral_arc_length(bell, 100) == pytest.approx(-1.41403, abs=1e-5)
    assert spectral_arc_length(np.tile(bell, 2), 100) < -2


@pytest.mark.parametrize(
    ("trace", "options", "why"),
    [
        (wavy().drop(columns="y_m"), {}, "no column y_m"),
        (wavy()[::-1], {}, "goes backwards"),
        (wavy().assign(t_s=np.arange(4001)), {}, "t_s is in seconds"),
        (wavy()[:1], {}, "two or more"),
        (wavy().assign(x_m="1,5"), {}, "must hold numbers"),
        (wavy(), {"width_m": 0.01}, "both centre_line_m and width_m"),
        (wavy(), {"filter": 5}, "filter"),
    ],
)
def test_bad_input_is_refused_with_its_cause(trace, options, why):
    with pytest.raises(Refusal, match=why):
        measure(trace, **options)
