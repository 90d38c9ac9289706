"""Which metrics measure which of a person's trials: those of the trial's own task and procedure."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from experiment.analysis.plan import AnalysisPlan
from experiment.plugins.metric import Metric, in_context
from experiment.plugins.task_report import Row
from protocols.condition import Condition
from protocols.schema import Protocol


@dataclass
class TrialMetrics:
    plan: AnalysisPlan
    stored: Protocol
    by_kind: dict[tuple[str, str], list[Metric]] = field(default_factory=dict)  # by task and procedure

    def __post_init__(self) -> None:
        for variant in self.stored.variants:
            if variant.condition.block.repetitions:
                self.of(variant.condition)

    def of(self, condition: Condition) -> list[Metric]:
        if (kind := (condition.task.name, condition.procedure.name)) not in self.by_kind:
            self.by_kind[kind] = self.plan.metrics_for(self.stored, condition)
        return self.by_kind[kind]

    @property
    def everything(self) -> list[Metric]:
        """In the order of their columns. Of two with one name, either."""
        found = (metric for metrics in self.by_kind.values() for metric in metrics)
        return _by_name([*self.stored.metrics(), *found])

    def of_procedures(self, names: Iterable[str]) -> list[Metric]:
        """Those that measure the trials of these."""
        wanted = set(names)
        kinds = (metrics for (_, procedure), metrics in self.by_kind.items() if procedure in wanted)
        return _by_name(metric for metrics in kinds for metric in metrics)

    def in_context(self, rows: list[Row]) -> list[Row]:
        """All the person's rows, in order, with the values that depend on other trials which the metric measures."""
        depending = {(metric.name, metric.in_context): metric for found in self.by_kind.values() for metric in found}
        for key, metric in depending.items():
            if metric.in_context and (measured := self._measured_by(key, rows)):
                for row, with_value in zip(measured, in_context(measured, [metric]), strict=True):
                    row.update(with_value)
        return rows

    def _measured_by(self, key: tuple[str, object], rows: list[Row]) -> list[Row]:
        kinds = {
            kind
            for kind, metrics in self.by_kind.items()
            if any((metric.name, metric.in_context) == key for metric in metrics)
        }
        return [row for row in rows if (row["task_name"], row["procedure_name"]) in kinds]


def _by_name(metrics: Iterable[Metric]) -> list[Metric]:
    return list({metric.name: metric for metric in metrics}.values())
