import numpy as np
import pytest
from scipy import signal

from experiment.analysis.metrics import attempt_metrics, low_pass, reversals
from protocols.analysis import Analysis

T_S = np.arange(4000) / 1000


def metrics(y_m=0.0, fx_n=0.0, fy_n=0.0, t_s=T_S, keep=slice(None), rate_hz=1000, **options):
    columns = {
        "t_us": np.round(t_s * 1e6).astype(int),
        "slave_y_m": y_m,
        "guidance_fx_n": fx_n,
        "guidance_fy_n": fy_n,
    }
    samples = {name: np.broadcast_to(values, t_s.shape)[keep] for name, values in columns.items()}
    return attempt_metrics(samples, Analysis(), rate_hz, **options)


def wave(hz, t_s=T_S):
    return np.sin(2 * np.pi * hz * t_s)


@pytest.mark.parametrize("order", [1, 2, 4, 5, 8])
@pytest.mark.parametrize(("length", "cutoff"), [(40, 0.01), (7013, 0.01), (900, 0.4), (3000, 0.002)])
def test_the_filter_is_scipys(order, length, cutoff):
    walk = np.random.default_rng(order).normal(size=(2, length)).cumsum(axis=1)
    expected = signal.sosfiltfilt(signal.butter(order, cutoff, fs=1, output="sos"), walk)
    np.testing.assert_allclose(low_pass(walk, cutoff, order), expected, atol=1e-8, rtol=0)


def test_a_sine_reverses_twice_a_cycle_whatever_its_ripple():
    result = metrics(0.005 * wave(1) + 0.0002 * wave(60))
    assert (result.completion_time_s, result.y_reversals, result.y_reversals_literal) == (4, 8, 8)


def test_only_the_literal_count_includes_tremor_below_the_threshold():
    result = metrics(0.00003 * wave(2))
    assert (result.y_reversals, result.y_reversals_literal) == (0, 16)


@pytest.mark.parametrize("y_m", [0.05, 0.3 * T_S])
def test_rest_and_steady_travel_have_no_reversals(y_m):
    assert metrics(y_m)[1:3] == (0, 0)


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
    assert np.isnan(metrics(guided=False).max_conflict_force_n)


def test_the_cutoff_is_in_device_time_when_ticks_are_missed():
    at_cutoff = wave(10) * np.hanning(len(T_S))
    kept = (np.arange(len(T_S)) % 3 != 1) & ((T_S < 0.1) | (T_S > 0.1095))
    result = metrics(fx_n=at_cutoff, keep=kept)
    assert result.max_conflict_force_n == pytest.approx(0.5, abs=0.01)
    assert (result.completion_time_s, result.longest_gap_s) == (4, 0.011)


def test_another_rate_filters_alike():
    t_s = np.arange(1000) / 250
    result = metrics(fx_n=wave(10, t_s) * np.hanning(1000), t_s=t_s, rate_hz=250)
    assert result.max_conflict_force_n == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("ticks", [1, 2, 10])
def test_a_jump_to_the_target_still_has_metrics(ticks):
    assert metrics(fx_n=2.0, keep=slice(ticks)).max_conflict_force_n == pytest.approx(2)
