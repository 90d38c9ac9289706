from types import SimpleNamespace

import numpy as np
import pytest
from scipy import signal

from experiment.errors import Refusal
from experiment.plugins.low_pass import low_pass
from experiment.plugins.metric import Metric, TrialData, metric_row
from experiment.tasks.steering.metrics import METRICS, reversals
from protocols.analysis import Analysis
from protocols.schema import validate

T_S = np.arange(4000) / 1000


def trial(y_m=0.0, fx_n=0.0, fy_n=0.0, t_s=T_S, keep=slice(None), rate_hz=1000, guided=True):
    columns = {
        "t_us": np.round(t_s * 1e6).astype(int),
        "slave_x_m": 0.04 * t_s - 0.08,
        "slave_y_m": y_m,
        "guidance_fx_n": fx_n,
        "guidance_fy_n": fy_n,
    }
    samples = {name: np.broadcast_to(values, t_s.shape)[keep] for name, values in columns.items()}
    task = {"paths": [["line"]], "segments": {"line": {"points_m": [[-0.1, 0.0], [0.1, 0.0]]}}}
    condition = validate({"task": task, "conditions": {"A": {"guidance": {"enabled": guided}}}}, "").condition("A")
    return TrialData(samples, [], condition, 1, Analysis(), rate_hz)


def metrics(*signals, **options):
    return SimpleNamespace(**metric_row(trial(*signals, **options), METRICS))


def wave(hz, t_s=T_S):
    return np.sin(2 * np.pi * hz * t_s)


def test_missed_ticks_leave_all_channels_on_one_grid():
    data = trial(T_S, keep=np.arange(len(T_S)) % 7 != 3)
    assert len(data["t_us"]) == len(data.filtered("slave_y_m")) == 4000
    np.testing.assert_allclose([data["t_s"], data["slave_y_m"]], [T_S, T_S], atol=1e-12)


def test_a_metric_that_fails_is_named():
    with pytest.raises(Refusal, match="metric height_m failed with KeyError: 'slave_z_m'"):
        metric_row(trial(), [Metric("height_m", "Height", "m", lambda data: data["slave_z_m"].max())])


def test_a_sine_reverses_twice_a_cycle_whatever_its_ripple():
    result = metrics(0.005 * wave(1) + 0.0002 * wave(60))
    assert (result.completion_time_s, result.y_reversals, result.y_reversals_literal) == (4, 8, 8)


def test_only_the_literal_count_includes_tremor_below_the_threshold():
    result = metrics(0.00003 * wave(2))
    assert (result.y_reversals, result.y_reversals_literal) == (0, 16)


@pytest.mark.parametrize("y_m", [0.05, 0.3 * T_S])
def test_rest_and_steady_travel_have_no_reversals(y_m):
    assert metrics(y_m).y_reversals == metrics(y_m).y_reversals_literal == 0


@pytest.mark.parametrize(
    ("turns", "count"),
    [([0, 5, 4.5, 9], 0), ([0, 5, 4, 9], 2), ([0, -0.5, 5], 0), ([0, 5, 4.4, 4.6, 3.9], 1), ([0, 5, 4.5], 0)],
)
def test_a_reversal_needs_its_travel(turns, count):
    assert reversals(turns, 1) == count


def test_conflict_force_is_the_magnitude_after_filtering():
    buzz = wave(60) * np.hanning(len(T_S))
    result = metrics(fx_n=3 * wave(0.125) + buzz, fy_n=-4 * wave(0.125))
    assert result.max_conflict_force_n == pytest.approx(5, abs=1e-3)
    assert result.mean_conflict_force_n == pytest.approx(10 / np.pi, abs=2e-3)


def test_force_is_empty_without_guidance():
    assert metrics(guided=False).max_conflict_force_n is None


def test_the_cutoff_is_in_device_time_when_ticks_are_missed():
    at_cutoff = wave(10) * np.hanning(len(T_S))
    kept = (np.arange(len(T_S)) % 3 != 1) & ((T_S < 0.1) | (T_S > 0.1095))
    result = metrics(fx_n=at_cutoff, keep=kept)
    assert result.max_conflict_force_n == pytest.approx(0.5, abs=0.01)
    assert result.completion_time_s == 4


def test_another_rate_filters_alike():
    t_s = np.arange(1000) / 250
    result = metrics(fx_n=wave(10, t_s) * np.hanning(1000), t_s=t_s, rate_hz=250)
    assert result.max_conflict_force_n == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("ticks", [1, 2, 10])
def test_a_jump_to_the_target_still_has_metrics(ticks):
    assert metrics(fx_n=2.0, keep=slice(ticks)).max_conflict_force_n == pytest.approx(2)


@pytest.mark.parametrize("length", [2, 9, 16, 3000])
@pytest.mark.parametrize("order", [1, 2, 3, 4, 7, 8])
def test_the_filter_is_scipys(length, order):
    rows, sections = np.random.default_rng(0).normal(5, 1, (2, length)), signal.butter(order, 0.02, output="sos")
    expected = signal.sosfiltfilt(sections, rows, padlen=min(3 * (order + 1), length - 1))
    np.testing.assert_allclose(low_pass(rows, 0.01, order), expected, atol=1e-10)
