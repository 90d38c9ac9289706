"""The virtual participants against Table 2, and the adapters on them: `python -m tests.benchmarks.participants`.

Neither the fit nor any adapter's tuning used this seed. It takes about ten minutes.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from experiment.engine.design import Design
from experiment.simulation.rehearsal import rehearse_all
from protocols.source import merged
from tests.benchmarks.fit_population import TABLE_2, cell_statistics
from tests.conftest import run_munin
from tests.simulation.outcomes import recognition, reference_moved
from tests.studies import bundled, design_of, study_of

SEED, PEOPLE = 47, 80
PEAK, MEAN = "max_conflict_force_n", "mean_conflict_force_n"
FRAMES = {"adaptation": {"method": "frames"}}


def left(middle_m, end_m):
    return {"middle": {"left_m": middle_m}, "end": {"left_m": end_m}}


OTHER_ERRORS = {
    "17.5 mm to the right": ("thesis", left(-0.0175, -0.0175)),
    "25 mm to the left": ("thesis", left(0.025, 0.025)),
    "12.5 mm to the left": ("thesis", left(0.0125, 0.0125)),
    "10 mm to the left": ("thesis", left(0.01, 0.01)),
    "middle left, end right": ("thesis", left(0.015, -0.015)),
    "15 mm left and 15 mm ahead": (
        "thesis",
        merged(left(0.015, 0.015), {"middle": {"ahead_m": 0.015}, "end": {"ahead_m": 0.015}}),
    ),
    "end frame turned 15°": ("thesis", {"end": {"turn_deg": 15.0}}),
    "curved tunnel, 17.5 mm left": ("tunnel", left(0.0175, 0.0175)),
    "curved tunnel, 15 mm right": ("tunnel", left(-0.015, -0.015)),
    "straight tunnel, 17.5 mm left": ("steering", left(0.0175, 0.0175)),
}


def alone(base, condition, people, rate_hz=1000, **options):
    """One condition after the training, so that the same people meet each variant with the same luck."""
    settings = bundled(base) | {"conditions": {"it": merged(condition, {"guidance": {"enabled": True}})}}
    design = design_of(settings | {"hypotheses": [], "analysis": {}}, setup={"rate_hz": rate_hz})
    return rehearse_all(design, people, SEED, **options).filter(condition="it").fill_nan(None)


def cut(trials, baseline, metric):
    return f"{1 - trials[metric].mean() / baseline[metric].mean():.0%}"


def main():
    trials = rehearse_all(design_of("extended"), PEOPLE, SEED).fill_nan(None)
    for metric, published in TABLE_2.items():
        for condition in [*published, "wfHSC"]:
            mean, sd = cell_statistics(trials, metric, condition)
            theirs = published.get(condition)
            beside = f"published {theirs}, off by {(mean - theirs[0]) / theirs[1]:+.2f} SD" if theirs else ""
            print(f"{metric:22} {condition:7} {mean:.2f} ({sd:.2f}) {beside}")
    for condition in ("waHSC", "wfHSC"):
        pair = trials.filter(condition=condition), trials.filter(condition="wHSC")
        print(f"{condition} against wHSC: peak force cut {cut(*pair, PEAK)}, mean force cut {cut(*pair, MEAN)}")

    fixed = alone("thesis", {}, 4 * PEOPLE)
    adapting = alone("thesis", FRAMES, 4 * PEOPLE, measure=reference_moved)
    for people in (PEOPLE, 4 * PEOPLE):
        a, b = (each.filter(pl.col("subject") <= people) for each in (fixed, adapting))
        changes = {name: f"{a[name].mean():.3f} to {b[name].mean():.3f}" for name in ("completion_time_s", "wall_hits")}
        moved = b["moved_mm"]
        print(f"Correct reference, {people} people: {changes}; moved {moved.mean():.2f} mm on average,", end=" ")
        print(f"over 1 mm in {(moved > 1).mean():.1%} of trials, at most {moved.max():.1f} mm")

    wrong = {"guidance": {"error": left(0.0175, 0.0175)}}
    for method in ("igmm", "frames"):
        slow, fast = (alone("thesis", wrong | {"adaptation": {"method": method}}, PEOPLE, hz) for hz in (500, 2000))
        print(
            f"{method} at 500 Hz and 2 kHz:", {m: f"{slow[m].mean():.3f}, {fast[m].mean():.3f}" for m in (PEAK, MEAN)}
        )
    baseline = alone("thesis", wrong, 16)
    for method in ("direct", "generative"):
        adapted = alone("thesis", wrong | {"adaptation": {"method": method}}, 16)
        print(f"{method}, 16 people: peak cut {cut(adapted, baseline, PEAK)}, mean cut {cut(adapted, baseline, MEAN)}")
    for name, (base, error) in OTHER_ERRORS.items():
        baseline, adapted = (alone(base, {"guidance": {"error": error}} | each, PEOPLE) for each in ({}, FRAMES))
        peaks = f"{baseline[PEAK].mean():.2f} N to {adapted[PEAK].mean():.2f} N"
        print(f"{name}: peak {peaks}, cut {cut(adapted, baseline, PEAK)}")

    with tempfile.TemporaryDirectory() as folder:
        study = study_of(Path(folder), bundled("assist"), model={"demonstrations": "demonstrations.csv"})
        run_munin("teach", study.folder, "--operator", "virtual", "--headless", "--speed", "max")
        for name, design in (
            ("synthetic", design_of("assist")),
            ("taught", Design.prepare(study.protocol(), study.folder)),
        ):
            trials = rehearse_all(design, PEOPLE, SEED, measure=recognition)
            into_mm = trials.filter(condition="Recognised")["into_branch_mm"].drop_nulls().to_numpy()
            print(
                f"Recognition, {name}: within 1 cm in {np.mean(into_mm < 10):.1%}; median {np.median(into_mm):.1f} mm"
            )


if __name__ == "__main__":
    main()
