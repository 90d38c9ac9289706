"""Studies with a known truth, over a protocol's real schedule, as the cohorts that the report is made from.

People differ, cells and groups differ in spread, everybody gains from block to block, the last square is incomplete,
and some cells are missing. One cohort holds many studies, each as a measure of its own, since that is much quicker.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from experiment.analysis.cohort import PERSON_IN_CELL, Cohort
from experiment.analysis.cohort_building import with_cells
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.versions import Version
from experiment.engine.design import read_questionnaires
from experiment.engine.hypothesis_checks import planned_cells
from experiment.plugins.metric import Metric
from experiment.plugins.task_report import TaskReport
from protocols.blocks import schedule
from protocols.factors import level_name
from protocols.schedule import next_slot

PEOPLE = 19  # fills no square
MISSING = 0.03  # of each person's cells
PRACTICE = 1.5  # gained from a phase's first block to its last, most of it early. People's SD is 1
CELL_SPREADS = (0.2, 0.8, 0.3, 1.0, 0.5)  # the SD of a person's own effect of a cell, in turn
GROUP_SPREADS = (1.0, 1.8, 1.3)
TRIAL_SD = 0.5


class PlantedDesign:
    def __init__(self, protocol, people=PEOPLE):
        self.protocol = protocol
        self.trials = _scheduled(protocol, people)
        self._cells = planned_cells(protocol, read_questionnaires(protocol, Path()))
        self._metrics = {metric.name: metric for metric in protocol.metrics()}

    def is_count(self, metric):
        return metric in self._metrics and self._metrics[metric].test == "ranks"

    def where(self, name, factor=None):
        """Which trials belong to a condition, phase, window, group or level. It does not ask the report's code."""
        trials = self.trials
        if window := self.protocol.analysis.windows.get(name):
            inside = trials[(trials.phase == window.phase) & trials.condition.eq(window.condition or trials.condition)]
            runs = inside.groupby(["subject", "blocked_condition"]).cumcount(ascending=bool(window.first))
            return trials.index.isin(runs.index[runs < window.size])
        columns = [factor] if factor else ["condition", "phase", "group", *self.protocol.factors]
        return next(trials[column] == name for column in columns if (trials[column] == name).any()).to_numpy()

    def values(self, metric, truth, studies, random):
        """By trial and study. `truth` has each trial's expected value, over the people and the orders."""
        trials = self.trials
        person, cell, place = (trials.groupby(by, sort=False).ngroup().to_numpy() for by in _LEVELS)
        group_spread = np.resize(GROUP_SPREADS, len(trials))[pd.factorize(trials.group)[0], None]
        cell_spread = np.resize(CELL_SPREADS, len(trials))[cell, None]
        skill = random.normal(size=(person.max() + 1, studies))[person] * group_spread
        own_effect = random.normal(size=(place.max() + 1, studies))[place] * cell_spread * group_spread
        expected = (truth + trials.practice.to_numpy())[:, None]
        if self.is_count(metric):
            spread = 0.4 * own_effect - (0.4 * cell_spread * group_spread) ** 2 / 2  # leaves the mean as it is
            values = random.poisson(0.5 * np.exp(0.5 * (expected + skill / group_spread) + spread)).astype(float)
        else:
            values = expected + skill + own_effect + random.normal(0, TRIAL_SD, skill.shape)
        measured = {cell[:3] for cell in self._cells if metric in cell.metrics}
        values[~pd.MultiIndex.from_frame(trials[["group", "phase", "condition"]]).isin(measured)] = np.nan
        values[random.random((place.max() + 1, studies))[place] < MISSING] = np.nan
        return values

    def cohort(self, metric, values):
        """With a measure like `metric` for each column of `values`. Its `records` name them."""
        table = pd.DataFrame(values, self.trials.index).add_prefix("study_")
        record = self._metrics.get(metric, Metric(metric, metric, "", float))
        trials = self.trials
        person_measures = table.groupby([trials.subject, trials.cell]).mean()
        if metric in self._metrics:
            trials, person_measures = trials.join(table), person_measures[[]]
        people = trials.groupby("subject")[["group"]].first().replace("", None).assign(simulated=True)
        nothing = pd.DataFrame(columns=[*PERSON_IN_CELL, "questionnaire", "block", "trial"])
        version = Version(1, self.protocol, {}, {})
        return Cohort(
            name="planted",
            plan=AnalysisPlan.of(self.protocol),
            people=people,
            versions=dict.fromkeys(people.index, version),
            numbered_versions={1: version},
            recorded_trials=trials,
            attempts=nothing,
            answers=nothing,
            scores=nothing,
            quality=nothing,
            person_measures=person_measures,
            exported={},
            factors={},
            between=set(),
            subscales={},
            records={
                name: replace(record, name=name, period=None) for name in table
            },  # no angle comes near a half turn
            report=TaskReport(),
            differences={},
        )


_LEVELS = (["subject"], ["cell"], PERSON_IN_CELL)


def _scheduled(protocol, people):
    """As trials.csv would have them, without training."""
    rows, taken = [], []
    for subject in range(1, people + 1):
        taken.append(slot := next_slot(protocol.orders, taken))
        blocks = schedule(protocol, slot, 1, subject)[1:]
        for block in blocks:
            place = {"subject": subject, "group": slot.group, "phase": block.phase, "visit": block.visit}
            place |= {
                "block": block.number,
                "blocked_condition": block.condition,
                "excluded": False,
                "protocol_version": 1,
            }
            place["practice"] = _practice(block, blocks)
            for number, trial in enumerate(block.trials, 1):
                levels = {
                    name: level_name(level) for name, level in protocol.levels(trial.condition, slot.group).items()
                }
                done = {
                    "condition": trial.condition,
                    "task_name": protocol.task_of(trial.condition).name,
                    "path": trial.path,
                }
                rows.append(place | levels | done | {"trial": number})
    trials = pd.DataFrame(rows)
    phases = trials.groupby("condition").phase.nunique()
    return with_cells(trials, phases.index[phases > 1])


def _practice(block, blocks):
    """It sums to zero in each phase. No analysis could tell practice between phases from their effect."""
    alike = [other.number for other in blocks if other.phase == block.phase]
    if len({other.condition for other in blocks if other.phase == block.phase}) < 2:
        return 0.0
    curve = PRACTICE * np.linspace(1, 0, len(alike)) ** 2
    return (curve - curve.mean())[alike.index(block.number)]
