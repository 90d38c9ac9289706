"""Paired comparisons: each trial shows two of the levels, and asks which the person prefers.

Their choices give a preference scale (Thurstone's case V), and its slope says which way they lean.
"""

from itertools import permutations
from statistics import NormalDist

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field, PositiveFloat

from experiment.plugins import Choice, Column, Metric, Plot, Procedure, TaskReport


def preference_scale(trials):
    """For each level, the z-score of the share of its trials in which it was preferred."""
    shown = pd.concat([trials.first_level, trials.second_level]).value_counts().sort_index()
    wins = trials.preferred.value_counts().reindex(shown.index, fill_value=0)
    return ((wins + 0.5) / (shown + 1)).map(NormalDist().inv_cdf)


def slope(trials):
    scale = preference_scale(trials)
    return np.polyfit(np.log2(scale.index), scale, 1)[0] if len(scale) > 1 else None


class PairedReport(TaskReport):
    measures = (Metric("preference_slope", "Preference for each doubling", "z", slope),)
    main_measures = ("preference_slope",)

    def figures(self, cohort):
        figure = Figure(figsize=(6, 3.5), layout="constrained")
        axes = figure.subplots()
        for condition, trials in cohort.trials.groupby("condition"):
            scales = [preference_scale(of_person) for _, of_person in trials.groupby("subject")]
            mean = pd.concat(scales, axis=1).mean(axis=1).sort_index()
            axes.plot(np.log2(mean.index), mean, marker="o", label=condition)
            axes.set_xticks(np.log2(mean.index), [f"{level:g}" for level in mean.index])
        axes.set(xlabel="Level", ylabel="Preference, z")
        axes.legend()
        yield Plot("preference", "The mean preference scale.", figure, measures=["preference_slope"])

    def describe(self, condition):
        return f"In each trial people met two levels of {condition.paired.setting}, and said which they preferred."


class Paired(Procedure):
    name = "paired"

    setting: str
    levels: list[PositiveFloat] = Field(min_length=2, max_length=20)
    question: str = "Which did you prefer?"
    instructions: str = "You will do this twice in each trial. Then say which of the two you preferred."

    def levels_shown(self):
        return [{self.setting: level} for level in self.levels]

    def trials_per_repetition(self, paths):
        return len(self.levels) * (len(self.levels) - 1)

    def run(self, trial):
        first, second = trial.balanced(list(permutations(self.levels, 2)))
        trial.attempt({self.setting: first}, trial.texts.first_interval)
        trial.attempt({self.setting: second}, trial.texts.second_interval)
        options = trial.texts.first, trial.texts.second
        trial.ask(Choice(self.question, options, values=(first, second)), "preferred")
        trial.record(first_level=first, second_level=second)

    @classmethod
    def columns(cls, tables):
        return {"preferred": Column(float, "", "The level that the person chose")}

    @classmethod
    def report(cls, tables):
        return PairedReport()
