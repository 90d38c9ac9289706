"""Which task a pile of tables comes to. What a table says of a task holds only for the task that it was said of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from protocols.condition import Condition
from protocols.plugins import TASKS, Plugins


def stated_kind(table: Mapping[str, Any]) -> Any:
    """None if it names no task."""
    task = table.get("task")
    return task.get("kind") if isinstance(task, dict) else None


class TaskKinds(NamedTuple):
    plugins: Plugins
    base: str  # the kind under [task]

    def last(self, tables: Iterable[Mapping[str, Any]]) -> str:
        """The kind that holds once these are laid on the base."""
        stated = [kind for table in tables if (kind := stated_kind(table)) is not None]
        return stated[-1] if stated else self.base

    def for_last(self, tables: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """Each without what it says of another task than the last. Raises ValueError."""
        last, kept = self.last(tables), []
        for count, table in enumerate(tables, 1):
            kind = self.last(tables[:count])
            kept.append(table if kind == last else self.without_task(table, kind))
        return kept

    def without_task(self, table: Mapping[str, Any], kind: str) -> dict[str, Any]:
        """What any task can have of it: the block, the forces and the procedures. Raises ValueError."""
        tables_of_task = self.plugins.find(TASKS, kind).condition_type.model_fields.keys() - Condition.model_fields
        return {key: value for key, value in table.items() if key not in {"task", "texts", *tables_of_task}}
