"""Fits the virtual participants to Table 2 of Seuren (2018): `python -m tests.benchmarks.fit_population`.

Only the Manual, cHSC and wHSC columns are used, so every adapter's result is a prediction.
It starts from population.toml, prints better lines for it, and takes three minutes of processor time.
"""

import numpy as np

from experiment.plugins.hand import drawn
from experiment.tasks.steering.person import population
from tests.simulation.outcomes import NO_TRAINING, trials_of, with_conditions
from tests.studies import bundled

# Mean and SD over the 64 cells of person and path
TABLE_2 = {
    "completion_time_s": {"Manual": (7.11, 2.07), "cHSC": (5.60, 1.71), "wHSC": (8.72, 2.23), "waHSC": (8.32, 2.16)},
    "wall_hits": {"Manual": (0.64, 0.71), "cHSC": (0.10, 0.21), "wHSC": (1.11, 1.11), "waHSC": (1.22, 1.35)},
    "y_reversals": {"Manual": (4.08, 1.50), "cHSC": (2.79, 1.19), "wHSC": (5.53, 1.75), "waHSC": (4.72, 1.43)},
    "max_conflict_force_n": {"cHSC": (0.72, 0.16), "wHSC": (3.55, 0.26), "waHSC": (2.59, 0.30)},
}
PREDICTED = "waHSC"

# The drift is not among them, since it is what makes a delay cause errors.
FREE = [
    "stiffness_n_m",
    "visual_gain",
    "pace",
    "doubt",
    "conflict_slowing_per_n",
    "bracing_per_n",
    "resisting",
    "yielding",
    "noise_m",
    "noise_lag_s",
]
FITTED = [(metric, condition) for metric, row in TABLE_2.items() for condition in row if condition != PREDICTED]
FIRST_SEED, ROUNDS = 1000, 3
EXPLORERS, EXPLORING_SPREAD = 200, 0.22  # the people who show what each trait does
PEOPLE = 64  # in each round
CAUTION = 2.0  # weight of a step's size against the misfit


def cell_statistics(trials, metric, condition):
    """Mean and SD, pooled as in Table 2."""
    cells = trials[trials.condition == condition].groupby(["subject", "path"])[metric].mean()
    return cells.mean(), cells.std()


def traits_at(logs, spread=None):
    medians = zip(FREE, np.exp(logs), strict=True)
    return population() | {name: [float(f"{median:.4g}"), spread or population()[name][1]] for name, median in medians}


def sample(settings, traits, people, seed):
    """By person: how far the logarithm of each free trait is from its median, and the mean in each fitted cell."""
    means = trials_of(settings, people, seed, traits=traits).groupby(["subject", "condition"])[list(TABLE_2)].mean()
    persons = (drawn(traits, np.random.default_rng([seed, subject])) for subject in range(1, people + 1))
    offsets = [[np.log(person[name] / traits[name][0]) for name in FREE] for person in persons]
    return np.array(offsets), means.unstack()[FITTED].to_numpy(float)


def main():
    conditions = {name: each for name, each in bundled("thesis")["conditions"].items() if name != PREDICTED}
    settings = with_conditions("thesis", **conditions)
    published, sds = np.transpose([TABLE_2[metric][condition] for metric, condition in FITTED])
    logs = np.log([population()[name][0] for name in FREE])

    # One regression over people who differ in every trait gives all slopes. Hits are often 0, so an SD is added.
    offsets, values = sample(settings | NO_TRAINING, traits_at(logs, EXPLORING_SPREAD), EXPLORERS, FIRST_SEED)
    whole = np.isfinite(values).all(axis=1)
    regressors = np.column_stack([offsets, np.ones(EXPLORERS)])[whole]
    slopes = (np.linalg.lstsq(regressors, np.log(values[whole] + sds))[0][:-1] * (published + sds) / sds).T

    for seed in range(FIRST_SEED + 1, FIRST_SEED + 1 + ROUNDS):  # damped Gauss-Newton, on new people every round
        offsets, values = sample(settings, traits_at(logs), PEOPLE, seed)
        errors = (np.nanmean(values, axis=0) - published) / sds - slopes @ offsets.mean(axis=0)  # less the draw's luck
        print(f"misfit in published SDs: {errors.round(2)}")
        logs -= np.linalg.solve(slopes.T @ slopes + CAUTION * np.eye(len(logs)), slopes.T @ errors)
    print(*(f"{name} = {traits_at(logs)[name]}" for name in FREE), sep="\n")


if __name__ == "__main__":
    main()
