"""The one place where the analysis learns of a condition's task."""

from typing import Any

from protocols.condition import Condition


def task_of(condition: Condition) -> Any:
    """An object with `name`, `metrics` and `report()`."""
    return condition.task
