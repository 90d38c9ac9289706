"""What a design lets one compare: the conditions within each phase, and one condition across phases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from experiment.analysis import inference
from experiment.analysis.cohort import Cohort
from experiment.analysis.contrasts import PersonMeans
from experiment.analysis.inference import Result, noting_absent
from experiment.analysis.period_model import PeriodModel
from experiment.plugins.basis import Basis
from protocols.hypotheses import Axis, Side, Sides, Untestable, arrange

WITH_COVARIATES = ("period_adjusted", "group_adjusted")


@dataclass
class CellSet:
    """One measure in some cells, which are the levels of `factor`."""

    cohort: Cohort
    measure: str
    factor: str  # condition or phase
    cells: dict[str, str]  # by level; also those without the measure
    people: pd.Index
    phase: str = ""  # what the cells and the people have in common
    condition: str = ""
    group: str = ""
    task: str = ""  # if the measure was taken in several, the one whose cells count
    basis: Basis | None = None  # likewise

    @property
    def by_rank(self) -> bool:
        return self.cohort.by_rank(self.measure)

    def within(self, group: str) -> "CellSet":
        people = self.cohort.groups[group]
        done = self.cohort.did.loc[people].any()
        return replace(
            self, cells={k: cell for k, cell in self.cells.items() if done[cell]}, people=people, group=group
        )

    @cached_property
    def levels(self) -> list[str]:
        """Those in which the measure was taken."""
        taken, valued = self.cohort.cells_with(self.measure), self.cohort.means[self.measure].loc[self.people].count()
        return [level for level, cell in self._of_task.items() if cell in taken and (valued[cell] or not self.group)]

    @property
    def lacking(self) -> list[str]:
        """The other levels, of the tasks that have the measure."""
        tasks = _tasks_with(self.cohort, self.measure)
        others = (level for level in self._of_task if level not in self.levels)
        return [level for level in others if _task_in(self.cohort, self.cells[level]) in tasks]

    @cached_property
    def _of_task(self) -> dict[str, str]:
        cells = {level: cell for level, cell in self.cells.items() if self.task in ("", _task_in(self.cohort, cell))}
        if self.basis is None:
            return cells
        return {level: cell for level, cell in cells.items() if self.basis in self.bases_in(cell)}

    def bases_in(self, cell: str) -> list[Basis]:
        """Those that these people have there."""
        bases = self.cohort.bases(self.measure).items()
        found = (basis for (group, name), basis in bases if name == cell and self.group in ("", group))
        return list(dict.fromkeys(found))

    @cached_property
    def values(self) -> pd.DataFrame:
        """By person and level."""
        return self._by_level(self.cohort.means[self.measure], self.levels)

    @cached_property
    def did(self) -> pd.DataFrame:
        """By person and level, whether a value is due. None is due in a group that has none, such as of force."""
        did = self._by_level(self.cohort.did, self.levels)
        if not self.cohort.groups:
            return did
        return did & self.values.notna().groupby(self.cohort.people.group, dropna=False).transform("any")

    def _by_level(self, table: pd.DataFrame, levels: list[str]) -> pd.DataFrame:
        part = table.loc[self.people, [self.cells[level] for level in levels]]
        return part.set_axis(pd.Index(levels, name=self.factor), axis=1)

    def tagged(self, results: list[Result], family: str) -> list[Result]:
        tags = {"metric": self.measure, "phase": self.phase, "condition": self.condition, "group": self.group}
        if self.task:
            results = inference.noting(results, f"In the task {self.task}.")
        if self.basis and any(self.basis):
            results = inference.noting(results, f"Only of the values {in_words(self.basis)}.")
        return [replace(result, family=family, basis=self.basis, **tags) for result in results]  # type: ignore[arg-type]

    def pair(self, a: str, b: str, people: pd.Index | None = None) -> Result:
        """Paired if anybody did both. Thirty-two conditions have 496 pairs in each group, so this avoids pandas."""
        subjects, values, did = self._arrays
        rows = slice(None) if people is None else self.people.get_indexer(people)
        columns = [self.levels.index(a), self.levels.index(b)]
        subjects, values, did = subjects[rows], values[rows][:, columns], did[rows][:, columns]
        given, effect = np.isfinite(values), f"{a} vs {b}"
        if did.all(axis=1).any() or not len(subjects):
            expected, present = did.all(axis=1), given.all(axis=1)
            result = inference.paired(values[present, 0], values[present, 1], effect, self.by_rank)
        else:
            expected, present = did.any(axis=1), given.any(axis=1)
            result = inference.independent(values[given[:, 0], 0], values[given[:, 1], 1], effect, self.by_rank)
        return noting_absent([replace(result, levels=(a, b))], subjects[expected], subjects[present])[0]

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.people.to_numpy(), self.values.to_numpy(), self.did.to_numpy()

    def pairs(self) -> list[Result]:
        return inference.bonferroni([self.pair(a, b) for a, b in combinations(self.levels, 2)])

    @cached_property
    def whole(self) -> pd.DataFrame:
        """The values of the people who have one wherever they should."""
        return self.values[self.did.any(axis=1) & (self.values.notna() == self.did).all(axis=1)]

    @cached_property
    def group_samples(self) -> dict[str, np.ndarray]:
        """In each group that did any level, each person's mean over the levels."""
        overall = self.whole.mean(axis=1)
        return {
            group: overall[overall.index.intersection(people)].to_numpy()
            for group, people in self.cohort.groups.items()
            if people.empty or self.did.loc[people].any(axis=None)
        }

    def group_pair(self, a: str, b: str) -> Result:
        samples = self.group_samples
        return replace(
            inference.independent(samples[a], samples[b], f"group {a} vs group {b}", self.by_rank), levels=(a, b)
        )

    def group_pairs(self) -> list[Result]:
        return inference.bonferroni([self.group_pair(a, b) for a, b in combinations(self.group_samples, 2)])

    @cached_property
    def positions(self) -> pd.DataFrame:
        """By person and level, the place among these blocks, from 1."""
        return self._by_level(self.cohort.positions, list(self.cells)).rank(axis=1)

    @cached_property
    def period_model(self) -> PeriodModel:
        return PeriodModel(self.values, self.positions)

    @cached_property
    def _sides(self) -> dict[str, Side]:
        """By level."""
        cells = [cell for cell in self.cohort.design_cells if self.measure in cell.metrics]
        everyone = Side(cells).at("group", self.group) if self.group else Side(cells)
        places = self.cohort.cells.loc[[self.cells[level] for level in self.levels]]
        return {
            level: everyone.at("phase", phase).at("condition", condition)
            for level, phase, condition in zip(self.levels, places.phase, places.condition, strict=True)
        }

    @cached_property
    def _means(self) -> PersonMeans:
        return PersonMeans(self.cohort, self.measure)

    def adjusted(self, levels: Sequence[str]) -> Result | None:
        """These levels compared as a hypothesis would be. None where that is the plain test."""
        sides: Sides = {(level,): self._sides[level] for level in levels}
        return self._with_covariates([Axis(self.factor, tuple(levels))], sides)

    def adjusted_effect(self, factors: Sequence[str]) -> Result | None:
        """Likewise, of the main effect or the interaction of factors that cross in these conditions."""
        whole = Side([cell for side in self._sides.values() for cell in side.cells])
        axes = [Axis(factor, tuple(whole.names(factor))) for factor in factors]
        result = self._with_covariates(axes, whole.divided(axes))
        return result and replace(result, effect=":".join(factors), levels=())

    def _with_covariates(self, axes: list[Axis], sides: Sides) -> Result | None:
        try:
            result = self._means.test(arrange(axes, sides))
        except Untestable:
            return None
        return result if result.tested and result.test.startswith(WITH_COVARIATES) else None


def cell_sets(cohort: Cohort, measure: str) -> list[CellSet]:
    """Those that have any value of the measure."""
    cells, people = cohort.cells, cohort.people.index
    found = []
    for phase, of_phase in cells.groupby("phase", sort=False):
        by_condition = dict(zip(of_phase.condition, of_phase.index, strict=True))
        found.append(CellSet(cohort, measure, "condition", by_condition, people, phase=phase))
    across_phases = dict(list(cells[cells.condition.duplicated(keep=False)].groupby("condition", sort=False)))
    alone = cells.drop_duplicates("phase", keep=False)
    if alone.condition.nunique() > 1:  # phases of one condition each can be compared as they are
        across_phases[""] = alone
    for condition, of_condition in across_phases.items():
        by_phase = dict(zip(of_condition.phase, of_condition.index, strict=True))
        found.append(CellSet(cohort, measure, "phase", by_phase, people, condition=condition))
    if measure not in cohort.subscales and len(tasks := _tasks_with(cohort, measure)) > 1:
        # Only a hypothesis compares the numbers of two tasks, which may share no more than their name.
        found = [replace(cell_set, task=task) for cell_set in found for task in tasks]
    if cohort.bases(measure):
        found = [part for cell_set in found for part in _by_basis(cell_set)]
    least_levels = {"condition": 1, "phase": 2}
    return [cell_set for cell_set in found if len(cell_set.levels) >= least_levels[cell_set.factor]]


def _by_basis(cell_set: CellSet) -> Iterator[CellSet]:
    """Groups that have different bases in one cell are not compared either."""
    parts = [cell_set]
    if any(len(cell_set.bases_in(cell)) > 1 for cell in cell_set.cells.values()):
        parts = [cell_set.within(group) for group in cell_set.cohort.groups]
    for part in parts:
        for basis in dict.fromkeys(basis for cell in part.cells.values() for basis in part.bases_in(cell)):
            yield replace(part, basis=basis)


def in_words(basis: Basis) -> str:
    """Such as "with a reference of 200 N/m"."""
    if basis.anchor:
        return f"with {basis.anchor}"
    return f"in {basis.unit}" if basis.unit else f"of {basis.quantity}"


def _task_in(cohort: Cohort, cell: str) -> str:
    return cohort.tasks[cohort.cells.condition[cell]]


def _tasks_with(cohort: Cohort, measure: str) -> list[str]:
    return list(dict.fromkeys(_task_in(cohort, cell) for cell in cohort.cells_with(measure)))


def residuals(cohort: Cohort, measure: str) -> pd.Series:
    """Indexed by cell: of the model with block position where that applies, and otherwise of the plain ANOVA."""
    parts: dict[str, np.ndarray] = {}  # a cell's are of the first set that has it beside another
    for cell_set in sorted(cell_sets(cohort, measure), key=lambda found: len(found.levels) == 1):
        if cell_set.factor == "condition" and any(cell_set.period_model.effects()):
            left = cell_set.period_model.residuals()
        else:
            values = cell_set.whole
            values = values - values.groupby(cohort.people.group, dropna=False).transform("mean")
            values = values.sub(values.mean(axis=1).where(values.count(axis=1) > 1, 0), axis=0)
            left = {level: column.dropna().to_numpy() for level, column in values.items()}
        parts = {cell_set.cells[level]: part for level, part in left.items()} | parts
    found = pd.concat(pd.Series(part, [cell] * len(part), float) for cell, part in parts.items())
    return found if found.abs().max() > 1e-9 else found[:0]
