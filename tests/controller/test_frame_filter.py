import numpy as np
import pytest
import shapely

from experiment.controller.codes import AttemptState
from tests.controller.bench import Bench, adapted, guidance_of
from tests.studies import design_of

WRONG = {"middle": {"left_m": 0.0175}, "end": {"left_m": 0.0175}}


def bench_of(error, path=2, rate_hz=1000):
    settings = {"guidance": {"error": error}, "adaptation": {"method": "frames"}, "detection": {"walls": False}}
    design = design_of("thesis", conditions={"tested": settings})
    right_m = guidance_of(design.trial("", "cHSC", path)).references[path].curve_m
    return Bench(design.trial("", "tested", path), rate_hz).get_ready(), right_m[30:1050:5]


def force_n(samples):
    running = samples[samples["state"] == AttemptState.running]
    return np.hypot(running["guidance_fx_n"], running["guidance_fy_n"])


def distance_m(points_m, line_m):
    return shapely.distance(shapely.linestrings(line_m), shapely.points(points_m))


def test_a_correct_reference_stays_put_under_a_wavering_hand():
    bench, right_m = bench_of({})
    samples = bench.move(*right_m + 0.002 * np.sin(np.arange(len(right_m)) / 6)[:, None] * [0, 1])
    assert not adapted(bench.trial, samples).any() and force_n(samples).max() > 0.4


def test_it_finds_the_shifted_frames():
    bench, right_m = bench_of(WRONG)
    bench.move(*right_m)
    assert adapted(bench.trial, bench.sample)[[4, 7]] == pytest.approx([-0.0175, -0.0175], abs=0.004)


@pytest.mark.parametrize("turn_deg", [15, -15])
@pytest.mark.parametrize(("frame", "leg", "parameter"), [("start", slice(50, 250), 2), ("end", slice(820, 1020), 8)])
def test_it_recovers_a_turned_frame(frame, leg, parameter, turn_deg):
    bench, right_m = bench_of({frame: {"turn_deg": turn_deg}})
    before_m = distance_m(bench.curve_m[leg], right_m).max()
    bench.move(*right_m)
    assert before_m > 0.009 and distance_m(bench.curve_m[leg], right_m).max() < before_m / 3
    assert np.degrees(adapted(bench.trial, bench.sample)[parameter]) == pytest.approx(-turn_deg, abs=5)


def test_a_still_hand_changes_nothing():
    bench, right_m = bench_of(WRONG)
    bench.move(*right_m[:80])
    before = adapted(bench.trial, bench.sample).copy()
    assert before.any() and (adapted(bench.trial, bench.wait(3)) == before).all()


def test_moving_backwards_keeps_what_was_learnt():
    bench, right_m = bench_of(WRONG)
    bench.move(*right_m[:150])
    assert force_n(bench.move(*right_m[150:70:-1]))[300:].max() < 0.8
    assert force_n(bench.move(*right_m[70:]))[300:].max() < 1.7


@pytest.mark.parametrize("seed", range(6))
def test_no_scribble_folds_the_reference(seed):
    rng = np.random.default_rng(seed)
    bench, right_m = bench_of(WRONG, path=1 + seed % 4)
    pieces_m = np.diff(bench.curve_m, axis=0)
    for point_m in right_m[20:180:4] + rng.normal(0, 0.015, (40, 2)):
        bench.move(point_m, speed_m_s=0.3)
        assert ((np.diff(bench.curve_m, axis=0) * pieces_m).sum(axis=1) > 0).all()
    assert np.abs(adapted(bench.trial, bench.sample)).max() > 0.01


def test_the_loop_rate_does_not_matter():
    slow, fast = (force_n(bench.move(*right_m)) for bench, right_m in (bench_of(WRONG, 2, hz) for hz in (500, 2000)))
    assert (slow.max(), slow.mean()) == pytest.approx((fast.max(), fast.mean()), rel=0.05)
