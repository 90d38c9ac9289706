"""The report's words for conditions, factors, groups, settings and measures, and the colour that each has throughout.

A protocol's own, under [analysis.labels], come first. The tables keep the names.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from experiment.analysis.cohort import Cohort
from experiment.analysis.wording import capitalised, listed
from experiment.plugins.basis import Basis
from protocols.analysis import Window
from protocols.factors import VARIANT, Factor, Level, level_name
from protocols.units import Unit, for_people, unit_of

Look = dict[str, Any]  # Matplotlib's color and marker


class Labels:
    def __init__(self, cohort: Cohort) -> None:
        self._records = cohort.records
        self._cohort = cohort = cohort.part_of or cohort  # one task's view must not give out the colours anew
        protocols = [version.protocol for version in cohort.numbered_versions.values()]
        self._protocols = [cohort.protocol, *protocols]
        self._factors: dict[str, Factor] = {}
        for protocol in protocols:
            self._factors |= protocol.factors
        self.terms = cohort.terms

    @cached_property
    def _given(self) -> dict[str, str]:
        """Where two of a kind would have one label, each has its name beside it."""
        stated = self._cohort.analysis.labels
        given = dict(stated)
        for names in self._kinds():
            shown = Counter(stated.get(key, name) for key, name in names.items())
            for key in names.keys() & stated.keys():
                if shown[stated[key]] > 1 and stated[key] != names[key]:
                    given[key] = f"{stated[key]} ({names[key]})"
        return given

    def _kinds(self) -> list[dict[str, str]]:
        """What a reader must tell apart: the names of each kind, by their keys under [analysis.labels]."""
        cohort, protocols = self._cohort, self._protocols
        plain = [
            [*cohort.records, *cohort.subscales],
            [*cohort.analysis.windows, *(phase.name for protocol in protocols for phase in protocol.phases)],
            [name for protocol in protocols for name in protocol.conditions],
            [name for protocol in protocols for name in protocol.groups],
            list(self._factors),
        ]
        kinds = [{name: name for name in names} for names in plain]
        for name, factor in self._factors.items():
            kinds.append({f"{name}.{level}": level for level in map(level_name, factor.levels)})
        return kinds

    def name(self, name: str) -> str:
        """Of a phase or a window."""
        return self._given.get(name, name)

    def window(self, window: Window) -> str:
        """Such as "the last 20 trials of Rotation"."""
        condition = window.condition and self.condition(window.condition)
        return str(window.model_copy(update={"phase": self.name(window.phase), "condition": condition}))

    def measure(self, name: str) -> str:
        """Without its unit."""
        record = self._records.get(name)
        return self._given.get(name, record.label if record else _spaced(name).capitalize())

    def unit(self, measure: str, basis: Basis | None = None) -> Unit:
        """Where its unit differs between conditions, `basis` says which is meant. Those are never rescaled."""
        if basis and len(self._cells_by_unit(measure)) > 1:
            return Unit(basis.unit)
        record = self._records.get(measure)
        return record.shown_unit if record else Unit("")

    def axis(self, measure: str) -> str:
        """For values that were multiplied by the scale of `unit`."""
        if len(by_unit := self._cells_by_unit(measure)) > 1:
            units = (f"{unit or 'no unit'} in {self.cells(cells)}" for unit, cells in by_unit.items())
            return f"{self.measure(measure)}, {'; '.join(units)}"
        return self.unit(measure).caption(self.measure(measure))

    def _cells_by_unit(self, measure: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for (_, cell), basis in self._cohort.bases(measure).items():
            if cell not in found.setdefault(basis.unit, []):
                found[basis.unit].append(cell)
        return found

    def settings(self, names: Sequence[str]) -> str:
        """For a title or an axis, such as "Stiffness of the surface"."""
        return capitalised(listed(dict.fromkeys(map(self.terms.setting, names))))

    def factor(self, name: str) -> str:
        return self._given.get(name, _spaced(name) if name in self._factors else name)

    def level(self, factor: str, level: Level) -> str:
        """Such as "100 N/m" or "near (60 mm)". Conditions, groups and phases are levels too."""
        name = level_name(level)
        if factor == "condition":
            return self.condition(name)
        if factor == "group":
            return self.group(name)
        if factor == "phase":
            return self.name(name)
        return self._given.get(f"{factor}.{name}") or self._with_unit(factor, name)

    def at_level(self, factor: str, level: Level) -> str:
        """With the factor where the level alone says too little, as in "stiffness 100 N/m"."""
        is_a_name = factor in ("condition", "group", "phase", VARIANT, f"group_{VARIANT}")
        if is_a_name or f"{factor}.{level_name(level)}" in self._given:
            return self.level(factor, level)
        return f"{self.factor(factor)} {self.level(factor, level)}"

    def condition(self, name: str) -> str:
        if name in self._given:
            return self._given[name]
        for protocol in self._protocols:
            if name in protocol.conditions:
                return self._crossed(name, protocol.levels(name))
        return name

    def group(self, name: str) -> str:
        if name in self._given:
            return self._given[name]
        return self._crossed(name, self._cohort.protocol.levels(None, name))

    def cell(self, name: str) -> str:
        return self._cells.get(name, name)

    def is_crossed(self, condition: str) -> bool:
        """Whether its label is its factors' levels, which say what it is."""
        return condition not in self._given and self.condition(condition) != condition

    def conditions(self, names: Sequence[str]) -> str:
        """A list in words. Crossed conditions are given by the levels that pick them out, if any do."""
        crossed = [name for name in names if self.is_crossed(name)]
        words = [self.condition(name) for name in names if name not in crossed]
        if len(crossed) > 1 and (together := self._picked_out(crossed)):
            return _listed([*words, together])
        return _listed([self.condition(name) for name in names])

    def cells(self, names: Sequence[str]) -> str:
        if all(name in self._cohort.conditions for name in names):
            return self.conditions(names)
        return _listed([self.cell(name) for name in names])

    def _picked_out(self, names: list[str]) -> str:
        levels = {name: self._cohort.protocol.levels(name) for name in self._cohort.conditions if self.is_crossed(name)}
        first = levels[names[0]]
        shared = {key: level for key, level in first.items() if all(levels[name].get(key) == level for name in names)}
        if {name for name, stated in levels.items() if shared.items() <= stated.items()} != set(names):
            return ""
        if len(names) == len(levels):
            return f"the {len(names)} {'' if len(names) == len(self._cohort.conditions) else 'crossed '}conditions"
        return f"the conditions with {listed(self.at_level(factor, level) for factor, level in shared.items())}"

    def look(self, condition: str) -> Look:
        return self._looks["condition", condition]

    def cell_look(self, cell: str) -> Look:
        """Its condition's colour. A condition that is in several phases has a marker for each."""
        from experiment.analysis.style import MARKERS

        cells = (self._cohort.part_of or self._cohort).cells
        marker = MARKERS[cells.index.get_loc(cell) % len(MARKERS)]
        return self.look(cells.condition[cell]) | {"marker": marker}

    def group_look(self, group: str) -> Look:
        return self._looks["group", group]

    def unknown(self) -> list[str]:
        """The names under [analysis.labels] that the study does not have."""
        known = {key for names in self._kinds() for key in names}
        return [name for name in self._given if name not in known and name not in self.terms.settings]

    @cached_property
    def _cells(self) -> dict[str, str]:
        labels = {}
        for cell, phase, condition in self._cohort.cells[["phase", "condition"]].itertuples():
            label = self.condition(condition)
            labels[cell] = label if cell == condition else f"{label} ({self.name(phase)})"
        return labels

    @cached_property
    def _looks(self) -> dict[tuple[str, str], Look]:
        from experiment.analysis.style import palette  # an export needs no Matplotlib

        whole = self._cohort.part_of or self._cohort
        meanings = [("condition", name) for name in whole.conditions]
        meanings += [("group", name) for name in whole.groups]
        return dict(zip(meanings, palette(len(meanings)), strict=True))

    def _crossed(self, name: str, levels: dict[str, Level]) -> str:
        """A name that the crossing of factors made is given as its levels. A name that somebody chose stays."""
        if not any(f"{factor}_{level_name(level)}" in name for factor, level in levels.items()):
            return name
        return ", ".join(self.at_level(factor, level) for factor, level in levels.items())

    def _with_unit(self, factor_name: str, name: str) -> str:
        factor = self._factors.get(factor_name)
        if factor is None or not factor.setting:
            return self.name(name) if factor_name.endswith(VARIANT) else name
        unit, is_named = for_people(unit_of(factor.setting)), isinstance(factor.levels, dict)
        values = factor.levels if isinstance(factor.levels, dict) else {level_name(v): v for v in factor.levels}
        value = values.get(name)
        if not unit.symbol or isinstance(value, bool) or not isinstance(value, int | float):
            return name
        return f"{name} ({unit.quantity(value)})" if is_named else unit.quantity(value)


def _listed(labels: list[str]) -> str:
    return "; ".join(labels) if any(", " in label for label in labels) else listed(labels)


def _spaced(name: str) -> str:
    return name.replace("_", " ")
