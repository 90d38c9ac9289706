"""The report's words for conditions, factors, groups and measures, and the colour that each one has throughout.

A protocol's own, under [analysis.labels], come first. The tables keep the names.
"""

from functools import cached_property
from typing import Any

from experiment.analysis.cohort import Cohort
from protocols.factors import VARIANT, Factor, Level, level_name
from protocols.units import Unit, for_people, unit_of

Look = dict[str, Any]  # Matplotlib's color and marker


class Labels:
    def __init__(self, cohort: Cohort) -> None:
        self._cohort, self._given = cohort, cohort.analysis.labels
        protocols = [version.protocol for version in cohort.numbered_versions.values()]
        self._protocols = [cohort.protocol, *protocols]
        self._factors: dict[str, Factor] = {}
        for protocol in protocols:
            self._factors |= protocol.factors

    def name(self, name: str) -> str:
        """Of a phase or a window."""
        return self._given.get(name, name)

    def measure(self, name: str) -> str:
        """Without its unit."""
        record = self._cohort.records.get(name)
        return self._given.get(name, record.label if record else _spaced(name).capitalize())

    def unit(self, measure: str) -> Unit:
        record = self._cohort.records.get(measure)
        return record.shown_unit if record else Unit("")

    def axis(self, measure: str) -> str:
        """For values that were multiplied by the scale of `unit`."""
        return self.unit(measure).caption(self.measure(measure))

    def factor(self, name: str) -> str:
        return self._given.get(name, _spaced(name))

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

    def look(self, condition: str) -> Look:
        return self._looks["condition", condition]

    def cell_look(self, cell: str) -> Look:
        """That of its condition."""
        return self.look(self._cohort.cells.condition[cell])

    def group_look(self, group: str) -> Look:
        return self._looks["group", group]

    def unknown(self) -> list[str]:
        """The names under [analysis.labels] that the study does not have."""
        cohort = self._cohort
        known = {*cohort.records, *cohort.subscales, *cohort.analysis.windows, *self._factors}
        for protocol in self._protocols:
            known |= {*protocol.conditions, *protocol.groups, *(phase.name for phase in protocol.phases)}
        for name, factor in self._factors.items():
            known |= {f"{name}.{level_name(level)}" for level in factor.levels}
        return [name for name in self._given if name not in known]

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

        meanings = [("condition", name) for name in self._cohort.conditions]
        meanings += [("group", name) for name in self._cohort.groups]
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


def _spaced(name: str) -> str:
    return name.replace("_", " ")
