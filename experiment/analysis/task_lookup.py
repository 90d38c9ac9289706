"""The one place where the analysis learns of a condition's task."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

from protocols.condition import Condition


def task_of(condition: Condition) -> Any:
    """An object with `name`, `metrics` and `report()`."""
    return SimpleNamespace(
        name="steering",
        metrics=import_module("experiment.tasks.steering.metrics").METRICS,
        report=lambda: import_module("experiment.tasks.steering.report").SteeringReport(),
    )
