"""Adaptation from trial to trial: who can be averaged together, and the two-state fits."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from experiment.analysis.cohort import Cohort
from experiment.plugins.task_report import ReportTable
from experiment.tasks.reaching.two_state import TwoStateFit, fit_two_state
from protocols.schedule import TRAINING

MEASURED = ["reach_angle_deg", "lateral_error_m", "adaptation_index"]


def modelled(trials: pd.DataFrame) -> pd.DataFrame:
    """One person's trials after training, numbered through, with the model's `perturbation` and `deviation`.

    Those are in degrees for a rotation, and in Ns/m for a curl field, where only a channel measures the deviation.
    """
    trials = trials[trials.condition != TRAINING].sort_values(["block", "trial"])
    numbers = trials[[*MEASURED, "rotation_deg", "curl_ns_m", "compared_ns_m"]].astype(float)
    trials = trials.assign(**numbers, number=np.arange(1, len(trials) + 1))
    trials[MEASURED] = trials[MEASURED].mask(trials.excluded.astype(bool), axis=0)
    clamped, skipped = trials.clamped.astype(bool), trials.status == "skipped"
    if trials.curl_ns_m.any():
        perturbation, deviation = -trials.curl_ns_m, trials.adaptation_index * trials.compared_ns_m
    else:
        before = trials.reach_angle_deg[~trials.rotation_deg.ne(0).cummax()]
        baseline_deg = np.nan_to_num(before.iloc[len(before) // 2 :].mean())
        perturbation, deviation = trials.rotation_deg, trials.reach_angle_deg - baseline_deg
        clamped |= trials.cursor == "hidden"
    return trials.assign(perturbation=perturbation.mask(clamped | skipped), deviation=deviation)


def fitted(trials: pd.DataFrame) -> TwoStateFit | None:
    """None where there is too little to fit, or the trials had errors that the model does not describe."""
    rotated = trials.rotation_deg.ne(0)
    if not (trials.mirror_deg.notna().any() or (rotated & (trials.clamped | trials.curl_ns_m.any())).any()):
        with suppress(ValueError):
            return fit_two_state(trials.perturbation, trials.deviation)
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
        return bool(self.first.curl_ns_m.any())

    def wide(self, column: str) -> pd.DataFrame:
        """A row for each person, and a column for each trial."""
        return pd.DataFrame({subject: own.set_index("number")[column] for subject, own in self.people.items()}).T

    @cached_property
    def fits(self) -> dict[int, TwoStateFit]:
        return {subject: fit for subject, own in self.people.items() if (fit := fitted(own))}

    @cached_property
    def median_fit(self) -> TwoStateFit | None:
        """Only where everyone met the same perturbation on the same trial."""
        if len(self.people) > 1 and len(self.wide("perturbation").drop_duplicates()) == 1:
            return fitted(self.first.assign(deviation=self.wide("deviation").median().to_numpy()))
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
        order = ", ".join(dict.fromkeys(first.groupby("block").condition.first())) * (len(orders) > 1)
        found.append(Course(f"{': '.join(filter(None, [group, order])) or 'Everyone'} (n = {len(people)})", people))
    return found


def table(found: list[Course]) -> ReportTable:
    rows = []
    for course in (each for each in found if each.fits):
        if course.median_fit:
            rows.append({"people": course.name, "fit": "To the median"} | course.median_fit._asdict())
        own = pd.DataFrame(course.fits.values()).median().to_dict()
        rows.append({"people": course.name, "fit": "Median of each person's own"} | own)
    caption = "Two-state model: the share that each state keeps from trial to trial, and learns of each error"
    return ReportTable("two_state_fits", caption, rows, {"mse": "Mean squared error"})
