"""Adaptation from trial to trial: who can be averaged together, and the two-state fits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from experiment.plugins import TRAINING
from experiment.reporting import Cohort
from experiment.reporting.angles import TURN_DEG, mean_angle, near, unwrapped
from experiment.tasks.reaching.measures import AIMING
from experiment.tasks.reaching.two_state import TwoStateFit, fit_two_state

MEASURED = ["reach_angle_deg", "lateral_error_m", "adaptation_index"]

Fit = TypeVar("Fit")


def modelled(trials: pd.DataFrame) -> pd.DataFrame:
    """One person's trials after training, numbered through, with the model's `perturbation` and `deviation`.

    Those are in degrees for a rotation, and in Ns/m for a curl field, where only a channel measures the deviation.
    """
    trials = trials[trials.condition != TRAINING].sort_values(["block", "trial"])
    numbers = trials[[*MEASURED, "rotation_deg", "curl_ns_m", "compared_ns_m"]].astype(float)
    trials = trials.assign(**numbers, number=np.arange(1, len(trials) + 1))
    trials[MEASURED] = trials[MEASURED].mask(trials.excluded.astype(bool), axis=0)
    no_error = trials.clamped.astype(bool) | (trials.status == "skipped")
    if has_field(trials):
        perturbation, deviation = -trials.curl_ns_m, trials.adaptation_index * trials.compared_ns_m
    else:
        perturbation, deviation = near(trials.rotation_deg), _less_baseline_deg(trials)
        no_error |= trials.cursor == "hidden"
    return trials.assign(perturbation=perturbation.mask(no_error), deviation=deviation)


def has_field(trials: pd.DataFrame) -> bool:
    return bool(trials.curl_ns_m.any())


def _less_baseline_deg(trials: pd.DataFrame) -> pd.Series:
    """On the side of the circle on which the hand would cancel the largest rotation."""
    rotations_deg = near(trials.rotation_deg).where(trials.cursor != "hidden", 0)
    before = trials.reach_angle_deg[~rotations_deg.ne(0).cummax()]
    settled = before.iloc[len(before) // 2 :].dropna().tolist()
    baseline_deg = mean_angle(settled) if settled else 0.0
    return near(trials.reach_angle_deg - baseline_deg, -max(rotations_deg, key=abs, default=0) / 2)


def fitted(trials: pd.DataFrame, fit: Callable[[pd.Series, pd.Series], Fit]) -> Fit | None:
    """None where there is too little to fit, or the trials had errors that the model does not describe."""
    rotated = trials.rotation_deg.ne(0)
    half_turn = near(trials.rotation_deg).abs().eq(TURN_DEG / 2)  # which can be cancelled either way round
    undescribed = trials.mirror_deg.notna() | half_turn | (rotated & (trials.clamped | has_field(trials)))
    if undescribed.any() or trials.procedure_name.eq(AIMING).any():
        return None
    try:
        return fit(trials.perturbation, trials.deviation)
    except ValueError:
        return None


@dataclass
class Course:
    """People of one group who did the same blocks in the same order, so that their trials can be averaged."""

    name: str
    people: dict[int, pd.DataFrame]

    @property
    def first(self) -> pd.DataFrame:
        return next(iter(self.people.values()))

    @property
    def has_field(self) -> bool:
        return has_field(self.first)

    def wide(self, column: str) -> pd.DataFrame:
        """A row for each person, and a column for each trial."""
        return pd.DataFrame({subject: own.set_index("number")[column] for subject, own in self.people.items()}).T

    def reach_angles_deg(self) -> pd.DataFrame:
        """Likewise, and ready to be averaged over people."""
        angles = self.wide("reach_angle_deg").unstack()
        trials = angles.index.get_level_values(0).to_series(index=angles.index)
        return unwrapped(angles, TURN_DEG, [trials]).unstack(0)

    @cached_property
    def fits(self) -> dict[int, TwoStateFit]:
        return {subject: fit for subject, own in self.people.items() if (fit := fitted(own, fit_two_state))}

    @cached_property
    def median_fit(self) -> TwoStateFit | None:
        """Only where everyone met the same perturbation on the same trial."""
        if len(self.people) > 1 and len(self.wide("perturbation").drop_duplicates()) == 1:
            return fitted(self.first.assign(deviation=self.wide("deviation").median().to_numpy()), fit_two_state)
        return None

    def states(self) -> np.ndarray:
        """Slow and fast: of the fit to the median, or else the mean of the people's own."""
        if self.median_fit:
            return self.median_fit.states(self.first.perturbation)
        return np.mean([fit.states(self.people[subject].perturbation) for subject, fit in self.fits.items()], axis=0)


def courses(cohort: Cohort) -> list[Course]:
    alike: dict[tuple, dict[int, pd.DataFrame]] = {}
    for subject, trials in cohort.recorded_trials.groupby("subject"):
        own = modelled(trials)
        blocks = tuple((frozenset(each.cell), len(each)) for _, each in own.groupby("block"))
        alike.setdefault((own.group.fillna("").iloc[0], blocks), {})[subject] = own
    found = []
    for (group, _), people in alike.items():
        orders = [key for key in alike if key[0] == group]
        first = next(iter(people.values()))
        order = ", ".join(dict.fromkeys(first.groupby("block").condition.first())) if len(orders) > 1 else ""
        found.append(Course(f"{': '.join(filter(None, [group, order])) or 'Everyone'} (n = {len(people)})", people))
    return found
