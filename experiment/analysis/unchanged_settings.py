"""What a trial had of the settings that only other trials change. A table's column for a setting needs both."""

from collections.abc import Hashable

from experiment.analysis.as_run import apart_from_numbers
from experiment.analysis.columns import Columns
from experiment.analysis.layout import widened
from experiment.analysis.versions import Version
from experiment.plugins.task_report import Row
from protocols.condition import Condition
from protocols.fields import why_unused
from protocols.schema import Differences
from protocols.source import dotted


class UnchangedSettings:
    """Making a trial's whole condition is slow, so trials that differ only in numbers share one."""

    def __init__(self) -> None:
        self._by_kind: dict[Hashable, Row] = {}

    def of(self, version: Version, group: str, condition: str, differences: Differences) -> Row:
        """By dotted name, of a trial that differed from its condition in these ways."""
        changed, protocol = dotted(differences), version.protocol
        kind = version.number, group, condition, apart_from_numbers(changed)
        if kind not in self._by_kind:
            in_effect = _in_effect(protocol.varied(protocol.condition(condition, group), differences))
            self._by_kind[kind] = {name: value for name, value in in_effect.items() if name not in changed}
        return self._by_kind[kind]

    def held_by(self, columns: Columns) -> Columns:
        """With types that hold these values too, such as 150.5 beside a table's whole numbers."""
        columns = dict(columns)
        for settings in self._by_kind.values():
            for name in columns.keys() & settings.keys():
                columns[name] = widened(columns[name], type(settings[name]))
        return columns


def _in_effect(condition: Condition) -> Row:
    """The stiffness of a force that is switched off was never felt. Nor was the value that a procedure replaces."""
    return {
        name: value
        for name, value in dotted(condition.model_dump(mode="json")).items()
        if value is not None and name not in condition.procedure.varied and not why_unused(condition, name)
    }
