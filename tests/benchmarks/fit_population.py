"""Fits the virtual participants to Table 2 of Seuren (2018): `python -m tests.benchmarks.fit_population`.

Only the Manual, cHSC and wHSC columns are used, so every adapter's result is a prediction.
It rewrites population.toml, and takes about ten minutes of processor time.
"""

from pathlib import Path

import numpy as np
import polars as pl

from experiment.engine.design import Design
from experiment.plugins.hand import Traits
from experiment.simulation.rehearsal import rehearse_all
from experiment.tasks.steering.person import POPULATION
from protocols import source
from protocols.schema import validate

# Mean and SD over the 64 cells of person and path
TABLE_2 = {
    "completion_time_s": {"Manual": (7.11, 2.07), "cHSC": (5.60, 1.71), "wHSC": (8.72, 2.23), "waHSC": (8.32, 2.16)},
    "wall_hits": {"Manual": (0.64, 0.71), "cHSC": (0.10, 0.21), "wHSC": (1.11, 1.11), "waHSC": (1.22, 1.35)},
    "y_reversals": {"Manual": (4.08, 1.50), "cHSC": (2.79, 1.19), "wHSC": (5.53, 1.75), "waHSC": (4.72, 1.43)},
    "max_conflict_force_n": {"cHSC": (0.72, 0.16), "wHSC": (3.55, 0.26), "waHSC": (2.59, 0.30)},
}
PREDICTED = "waHSC"

# Median, and the log-normal spread over people. Of the first group, the medians are fitted.
FREE = {
    "stiffness_n_m": (150.0, 0.15),
    "visual_gain": (0.17, 0.1),
    "pace_per_s": (4.6, 0.25),
    "doubt": (6.0, 0.2),
    "conflict_slowing_per_n": (0.1, 0.2),
    "bracing_per_n": (0.4, 0.2),
    "resisting": (0.5, 0.1),
    "yielding": (0.35, 0.15),
    "corner_slowing": (0.4, 0.2),
    "noise_m": (0.0021, 0.12),
    "noise_lag_s": (0.25, 0.1),
}
ASSUMED = {
    "damping_ratio": (0.7, 0.0),
    "mass_kg": (1.0, 0.1),
    "visual_delay_s": (0.2, 0.1),
    "caution": (0.1, 0.2),
    "novice_noise": (0.3, 0.2),
    "learning_s": (150.0, 0.2),
    "pause_s": (0.4, 0.3),
}
ROUNDS, FIRST_SEED = 6, 1000
NUDGE = 0.2  # in the logarithm
CAUTION = 0.5  # weight of a step's size against the misfit


def cell_statistics(trials: pl.DataFrame, metric: str, condition: str) -> tuple[float, float]:
    """Mean and SD, pooled as in Table 2."""
    cells = trials.filter(condition=condition).group_by("subject", "path").agg(pl.col(metric).fill_nan(None).mean())
    values = cells[metric].drop_nulls().to_numpy()
    return float(values.mean()), float(values.std(ddof=1))


def traits_at(logs: np.ndarray) -> Traits:
    fitted = zip(FREE.items(), np.exp(logs), strict=True)
    return {name: (float(f"{median:.4g}"), spread) for (name, (_, spread)), median in fitted} | ASSUMED


def misfit(design: Design, logs: np.ndarray, seed: int, subjects: int) -> np.ndarray:
    """Of each fitted cell, in published SDs."""
    trials = rehearse_all(design, subjects, seed, traits=traits_at(logs))
    return np.array(
        [
            (cell_statistics(trials, metric, condition)[0] - mean) / sd
            for metric, columns in TABLE_2.items()
            for condition, (mean, sd) in columns.items()
            if condition != PREDICTED
        ]
    )


def main() -> None:
    settings = source.read(source.locate("thesis"))
    del settings["conditions"][PREDICTED], settings["hypotheses"], settings["analysis"]
    design = Design.prepare(validate(settings, "thesis"), Path())
    logs = np.log([median for median, _ in FREE.values()])
    slopes = np.zeros(0)
    for seed in range(FIRST_SEED, FIRST_SEED + ROUNDS):  # damped Gauss-Newton, on new people every round
        nudges = NUDGE * np.eye(len(logs))
        rises = [misfit(design, logs + nudge, seed, 6) - misfit(design, logs - nudge, seed, 6) for nudge in nudges]
        measured = np.transpose(rises) / (2 * NUDGE)
        slopes = (slopes + measured) / 2 if slopes.size else measured
        errors = misfit(design, logs, seed, 120)
        print(f"misfit in published SDs: {errors.round(2)}")
        logs -= np.linalg.solve(slopes.T @ slopes + CAUTION * np.eye(len(logs)), slopes.T @ errors)
    lines = "".join(f"{name} = {list(values)}\n" for name, values in traits_at(logs).items())
    heading = (
        "# Written by tests/benchmarks/fit_population.py. Each trait is log-normal over people: [median, spread].\n"
    )
    POPULATION.write_text(heading + lines, encoding="utf-8")


if __name__ == "__main__":
    main()
