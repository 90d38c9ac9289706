"""The data of people who may be analysed together.

A *cell* is one condition in one phase. Its name is the condition's, with the phase added if it is in several.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from experiment.analysis.averages import condition_means, path_means, ready_to_average
from experiment.analysis.columns import Columns
from experiment.analysis.forms import Subscale
from experiment.analysis.joined_report import JoinedReport
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.tables import Differences
from experiment.analysis.terms import Terms
from experiment.analysis.versions import Version
from experiment.engine.fair_tests import basis_in
from experiment.plugins import Basis, Trial
from experiment.plugins.metric import NO_LIMITS, Limits, Metric
from protocols.analysis import Analysis, Window
from protocols.factors import level_name
from protocols.hypotheses import Cell
from protocols.schedule import TRAINING
from protocols.schema import Protocol

PERSON_IN_CELL = ["subject", "cell"]
TRIAL = ["subject", "block", "trial"]


@dataclass
class Cohort:
    """Complete sessions of one kind of person, on one device, with one kind of operator."""

    name: str
    plan: AnalysisPlan
    people: pd.DataFrame  # participants.csv, indexed by subject
    versions: dict[int, Version]  # by subject, that of their last visit
    numbered_versions: dict[int, Version]  # those of all their visits, by the tables' protocol_version
    recorded_trials: pd.DataFrame  # excluded ones too
    attempts: pd.DataFrame
    answers: pd.DataFrame
    scores: pd.DataFrame
    quality: pd.DataFrame
    person_measures: pd.DataFrame  # by subject and cell
    exported: dict[str, pd.DataFrame]  # the tasks' own tables
    factors: Columns
    between: set[str]  # those of them of which each person has one level
    subscales: dict[str, Subscale]  # by column of scores
    records: dict[str, Metric]  # of the tasks' metrics and per-person measures
    report: JoinedReport
    differences: Differences
    measures_at_bounds: pd.DataFrame = field(default_factory=pd.DataFrame)  # `person_measures` with the flagged ones
    filtered_channels: set[str] = field(default_factory=set)  # by any metric
    devices: dict[int, list[dict]] = field(default_factory=dict)  # by subject: its traits at each sitting
    records_of_tasks: dict[str, dict[str, Metric]] = field(default_factory=dict)  # `records` as each task has them
    part_of: "Cohort | None" = None  # of a view with only one task's or procedure's trials

    def only(self, kind: str, name: str) -> "Cohort | None":
        """A view with the trials whose `kind`, task or procedure, has this name. None if none of them is analysed."""
        if (kind, name) not in self._views:
            self._views[kind, name] = self._view(kind, name)
        return self._views[kind, name]

    @cached_property
    def _views(self) -> dict[tuple[str, str], "Cohort | None"]:
        return {}

    def _view(self, kind: str, name: str) -> "Cohort | None":
        column = f"{kind}_name"
        trials = self.recorded_trials[self.recorded_trials[column] == name]
        if len(trials) == len(self.recorded_trials):
            return self
        if not (self.trials[column] == name).any():
            return None
        people = self.people[self.people.index.isin(trials.subject)]
        cells = pd.MultiIndex.from_frame(trials[PERSON_IN_CELL])
        of_task = self.records_of_tasks.get(name, {}) if kind == "task" else {}
        return replace(
            self,
            people=people,
            recorded_trials=trials,
            attempts=_beside(self.attempts, trials),
            answers=_beside(self.answers, trials),
            scores=_beside(self.scores, trials),
            person_measures=self.person_measures[self.person_measures.index.isin(cells)],
            measures_at_bounds=self.measures_at_bounds[self.measures_at_bounds.index.isin(cells)],
            exported={key: _beside(table, trials) for key, table in self.exported.items()},
            records=self.records | of_task,
            part_of=self.part_of or self,
        )

    @cached_property
    def tasks(self) -> dict[str, str]:
        """By condition, the name of its task."""
        return self.recorded_trials.groupby("condition", sort=False).task_name.last().to_dict()

    @property
    def simulated(self) -> bool:
        return bool(self.people.simulated.any())

    @property
    def protocol(self) -> Protocol:
        """The latest person's."""
        return self.versions[self.people.index[-1]].protocol

    @property
    def analysis(self) -> Analysis:
        return self.plan.settings

    @cached_property
    def terms(self) -> Terms:
        protocols = [version.protocol for version in self.numbered_versions.values()]
        return Terms(protocols, self.analysis.labels, self.records)

    @property
    def alpha(self) -> float:
        return self.analysis.alpha

    @cached_property
    def all_trials(self) -> pd.DataFrame:
        """With training."""
        return self.recorded_trials[~self.recorded_trials.excluded]

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self.all_trials[self.all_trials.condition != TRAINING]

    @cached_property
    def conditions(self) -> list[str]:
        done = list(self.trials.condition.unique())
        return [name for name in dict.fromkeys([*self.protocol.conditions, *done]) if name in done]

    @cached_property
    def groups(self) -> dict[str, pd.Index]:
        """Each group's people. Empty unless there are two groups or more."""
        names = dict.fromkeys([*self.protocol.groups, *self.people.group.dropna()])
        return {name: self.people.index[self.people.group == name] for name in names} if len(names) > 1 else {}

    @cached_property
    def cells(self) -> pd.DataFrame:
        """By name: phase, visit and condition. In the order of the phases, and then of the conditions."""
        cells = self.trials.groupby("cell")[["phase", "visit", "condition"]].first()
        starts = self.trials.groupby("phase").block.min()
        order = cells.assign(start=cells.phase.map(starts), place=cells.condition.map(self.conditions.index))
        return cells.loc[order.sort_values(["start", "place"]).index]

    @cached_property
    def did(self) -> pd.DataFrame:
        """By person and cell."""
        return self._wide(self.recorded_trials.groupby(PERSON_IN_CELL).size()).notna()

    @cached_property
    def positions(self) -> pd.DataFrame:
        """By person and cell, the first block in which they did it. NaN if it was mixed with other conditions."""
        blocks = self.recorded_trials[[*PERSON_IN_CELL, "block"]].drop_duplicates()
        alone = blocks.drop_duplicates(["subject", "block"], keep=False)
        return self._wide(alone.groupby(PERSON_IN_CELL).block.min())

    def _wide(self, values: pd.Series) -> pd.DataFrame:
        return values.unstack().reindex(index=self.people.index, columns=self.cells.index).astype(float)

    def _all_wide(self, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Each column of a table that is indexed by person and cell."""
        people, cells = self.people.index, self.cells.index
        values = table.reindex(pd.MultiIndex.from_product([people, cells])).to_numpy(float, na_value=np.nan)
        by_column = values.T.reshape(table.shape[1], len(people), len(cells))
        return {name: pd.DataFrame(wide, people, cells) for name, wide in zip(table, by_column, strict=True)}

    @cached_property
    def reported(self) -> list[str]:
        """What the tasks report by default and can measure under some settings, and what the plan names."""
        named = {name for each in self.plan.hypotheses for name in each.metrics} | set(self.analysis.extra_metrics)
        protocols = [version.protocol for version in self.numbered_versions.values()]
        usual = set()
        for condition in (variant.condition for protocol in protocols for variant in protocol.variants):
            records = self.records_of_tasks.get(condition.task.name, self.records) | self._records_of_no_task
            usual |= {name for name, record in records.items() if record.reported} - condition.task.lacks(condition)
        return [name for name in self._averaged if name in usual | named]

    @cached_property
    def _records_of_no_task(self) -> dict[str, Metric]:
        """The procedures' measures."""
        of_tasks = {name for records in self.records_of_tasks.values() for name in records}
        return {name: record for name, record in self.records.items() if name not in of_tasks}

    @cached_property
    def _averaged(self) -> list[str]:
        return [name for name, record in self.records.items() if record.test != "none"]

    @cached_property
    def metrics(self) -> list[str]:
        """The reported ones that are taken of each trial, and have values."""
        return [name for name in self.reported if name in self.trials and self.trials[name].notna().any()]

    @cached_property
    def measures(self) -> list[str]:
        """What is tested and drawn."""
        return [name for name in (*self.reported, *self.subscales) if self.cells_with(name)]

    @cached_property
    def _counted(self) -> pd.DataFrame:
        """An excluded trial counts as one without values, so that a path with no other trial is seen to be missing."""
        trials = self.recorded_trials[self.recorded_trials.condition != TRAINING]
        metrics = [name for name in self._averaged if name in trials]
        counted = trials.assign(**trials[metrics].astype(float).mask(trials.excluded, axis=0))
        return ready_to_average(counted, self.records, PERSON_IN_CELL)

    @cached_property
    def path_means(self) -> pd.DataFrame:
        """Each metric by subject, cell and path."""
        return path_means(self._counted, [name for name in self._averaged if name in self._counted], PERSON_IN_CELL)

    @cached_property
    def means(self) -> dict[str, pd.DataFrame]:
        """Every metric, measure and subscale, reported or not, by person and cell."""
        metrics = condition_means(self._counted, list(self.path_means), PERSON_IN_CELL)
        ratings = self.scores.groupby(PERSON_IN_CELL)[list(self.subscales)].mean()
        measures = ready_to_average(self.person_measures.reset_index(), self.records, PERSON_IN_CELL)
        means = self._all_wide(metrics) | self._all_wide(measures.set_index(PERSON_IN_CELL)) | self._all_wide(ratings)
        return {name: values for name, values in means.items() if name in self._averaged or name in self.subscales}

    @cached_property
    def tidy_means(self) -> pd.DataFrame:
        """The same with a row for each person and cell, and the design's columns."""
        design = ["group", "phase", "visit", "condition", *self.factors, "protocol_version"]
        rows = self._counted.groupby(PERSON_IN_CELL)[design].first()
        columns = {"block": self.positions} | self.means
        rows = rows.assign(**{name: wide.unstack().swaplevel() for name, wide in columns.items()})
        return rows.loc[
            [(s, c) for s in self.people.index for c in self.cells.index if (s, c) in rows.index]
        ].reset_index()

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """By subject and cell, for each per-person measure: whether it was left out, and has a value at its bound."""
        return self.person_measures.isna() & self.measures_at_bounds.reindex_like(self.person_measures).notna()

    def with_flagged(self) -> "Cohort | None":
        """The same people, with each flagged value held at its bound. None if no value is flagged."""
        return replace(self, person_measures=self.measures_at_bounds) if self.flagged.any(axis=None) else None

    def window_means(self, window: Window) -> dict[str, pd.DataFrame]:
        """Of what single trials have, the plain mean of the window's trials, by person and cell."""
        if window not in self._window_means:
            trials = self.in_window(window)
            rated = self.scores.dropna(subset="trial").groupby(TRIAL)[list(self.subscales)].mean()
            rated = rated.dropna(axis=1, how="all")
            trials = ready_to_average(
                trials.drop(columns=rated.columns, errors="ignore").join(rated, on=TRIAL), self.records, PERSON_IN_CELL
            )
            means = trials.groupby(PERSON_IN_CELL)[[*self.path_means, *rated]].mean()
            self._window_means[window] = self._all_wide(means)
        return self._window_means[window]

    @cached_property
    def _window_means(self) -> dict[Window, dict[str, pd.DataFrame]]:
        return {}

    def in_window(self, window: Window) -> pd.DataFrame:
        """Skipped and excluded trials keep their places, so that a window is the same stretch for everybody."""
        trials = self._counted[self._counted.phase == window.phase].sort_values(["block", "trial"])
        if window.condition:
            trials = trials[trials.condition == window.condition]
        is_mixed = trials.groupby(["subject", "block"]).condition.nunique().gt(1).any()
        runs = trials.groupby("subject" if is_mixed else PERSON_IN_CELL)
        return runs.head(window.size) if window.first else runs.tail(window.size)

    @cached_property
    def group_names(self) -> np.ndarray:
        """By person; empty texts without groups."""
        return self.people.group.fillna("").to_numpy(str)

    @cached_property
    def cell_numbers(self) -> dict[tuple[str, str], int]:
        """By phase and condition, the cell's column in `means`."""
        return {place: number for number, place in enumerate(zip(self.cells.phase, self.cells.condition, strict=True))}

    @cached_property
    def design_cells(self) -> list[Cell]:
        """What hypotheses are resolved over. Excluded trials and flagged values count, so neither changes a meaning."""
        trials = self.recorded_trials[self.recorded_trials.condition != TRAINING]
        group_of = self.people.group.fillna("")
        taken: dict[tuple[str, str], list[str]] = defaultdict(list)
        with_flagged = self.with_flagged() or self
        for table in (trials, with_flagged.person_measures.reset_index(), self.scores):
            measures = [name for name in (*self._averaged, *self.subscales) if name in table]
            has_values = table[measures].notna().groupby([table.subject.map(group_of), table.cell]).any()
            for place, flags in zip(has_values.index, has_values.to_numpy(), strict=True):
                taken[place] += compress(measures, flags)
        cells = []
        for name, phase, condition in self.cells[["phase", "condition"]].itertuples():
            for subject, group in group_of[self.did[name]].drop_duplicates(keep="last").items():
                levels = self.versions[subject].protocol.levels(condition, group)
                named = {factor: level_name(level) for factor, level in levels.items()}
                cells.append(Cell(group, phase, condition, named, taken[group, name]))
        return cells

    def bases(self, measure: str) -> dict[tuple[str, str], Basis]:
        """By group and cell, what sets the measure's size. Empty if that is the same everywhere."""
        if measure not in self._bases:
            found = {}
            for cell in self.design_cells:
                if measure in cell.metrics:
                    name = self.cells.index[self.cell_numbers[cell.phase, cell.condition]]
                    found[cell.group, name] = basis_in(self.protocol, cell, measure)
            self._bases[measure] = found if len(set(found.values())) > 1 else {}
        return self._bases[measure]

    @cached_property
    def _bases(self) -> dict[str, dict[tuple[str, str], Basis]]:
        return {}

    @cached_property
    def position_shares(self) -> np.ndarray:
        """By person, cell, and block position in a phase: 1 where they did it, less what a balanced order gives.

        All zero for a phase that everybody did in one order.
        """
        parts = [np.zeros((len(self.people), len(self.cells), 0))]
        for phase in self.cells.phase.unique():
            places = self.positions.loc[:, self.cells.phase == phase].rank(axis=1)
            if places.nunique().max() > 1:
                counts, every = places.count(axis=1).to_numpy()[:, None, None], np.arange(1, places.shape[1] + 1)
                shares = (places.reindex(columns=self.cells.index).to_numpy()[:, :, None] == every).astype(float)
                parts.append(shares - shares.sum(axis=2, keepdims=True) * (every <= counts) / counts.clip(min=1))
        return np.concatenate(parts, axis=2)

    @cached_property
    def visits(self) -> set[tuple[int, int]]:
        """By subject and number, those that were made."""
        return set(zip(self.recorded_trials.subject.tolist(), self.recorded_trials.visit.tolist(), strict=True))

    @cached_property
    def run_alike(self) -> list[tuple[Version, str, pd.DataFrame]]:
        """Each version and group, with the trials of the people who ran the same visits under them."""
        trials = self.recorded_trials[["subject", "protocol_version", "group", "visit", "phase", "condition"]]
        visits = trials.groupby(["subject", "protocol_version"]).visit
        keys = [trials.protocol_version, trials.group.fillna(""), visits.transform("min"), visits.transform("max")]
        return [(self.numbered_versions[number], group, alike) for (number, group, _, _), alike in trials.groupby(keys)]

    @cached_property
    def had_forces(self) -> bool:
        """Whether any force was asked of a device that renders one, so that its limits matter."""
        if self.people.device.iloc[0] == "mouse":
            return False
        protocols = [version.protocol for version in self.numbered_versions.values()]
        conditions = (variant.condition for protocol in protocols for variant in protocol.variants)
        return bool(self.quality.saturated_ticks.any()) or any(Trial(condition).plan.acting for condition in conditions)

    def cells_with(self, measure: str) -> list[str]:
        """Where the measure was taken at all: a rating needs its questionnaire, and a metric may need a setting."""
        if measure not in self._cells_by_measure:
            self._cells_by_measure[measure] = self._find_cells_with(measure)
        return list(self._cells_by_measure[measure])

    @cached_property
    def _cells_by_measure(self) -> dict[str, list[str]]:
        return {}

    def _find_cells_with(self, measure: str) -> list[str]:
        if measure in self.subscales:
            taken = self.scores.cell[self.scores.questionnaire == self.subscales[measure].questionnaire]
        elif measure in self.person_measures:
            taken = self.person_measures[measure].dropna().index.get_level_values("cell")
        else:
            taken = self.trials.cell[self.trials[measure].notna()] if measure in self.trials else []
        return list(self.cells.index[self.cells.index.isin(taken)])

    def label(self, measure: str) -> str:
        return self.records[measure].caption if measure in self.records else measure.replace("_", " ").capitalize()

    def explain(self, measure: str) -> tuple[str, str]:
        """Its unit and meaning."""
        if scale := self.subscales.get(measure):
            return "", f"{scale.questionnaire}: {scale.meaning}"
        return self.records[measure].unit, self.records[measure].meaning or self.records[measure].label

    def by_rank(self, measure: str) -> bool:
        return measure in self.records and self.records[measure].test == "ranks"

    def limits(self, measure: str) -> Limits:
        """What it can be at all."""
        if scale := self.subscales.get(measure):
            return Limits(scale.lowest, scale.highest)
        return self.records[measure].limits if measure in self.records else NO_LIMITS

    def period(self, measure: str) -> float | None:
        return self.records[measure].period if measure in self.records else None


def _beside(table: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Its rows of the people, phases and conditions that these trials are of, as far as it has those columns."""
    keys = [key for key in ("subject", "phase", "condition") if key in table]
    wanted, present = (pd.MultiIndex.from_frame(rows[keys].fillna({"phase": ""})) for rows in (trials, table))
    return table[present.isin(wanted)]
