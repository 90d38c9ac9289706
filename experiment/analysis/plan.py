"""The one analysis plan that applies to everyone, and how it differs from the plan at the freeze."""

from dataclasses import dataclass, field

from experiment.plugins.metric import Metric
from experiment.storage.study import Session, Study
from protocols.analysis import Analysis, Hypothesis
from protocols.condition import Condition
from protocols.errors import ProtocolError
from protocols.schema import Protocol, validate_stored


@dataclass(frozen=True)
class AnalysisPlan:
    settings: Analysis
    hypotheses: tuple[Hypothesis, ...] = ()
    protocol: Protocol | None = field(default=None, compare=False, repr=False)  # for its metrics

    @classmethod
    def of(cls, protocol: Protocol) -> "AnalysisPlan":
        return cls(protocol.analysis, protocol.hypotheses, protocol)

    def metrics_for(self, stored: Protocol, condition: Condition) -> list[Metric]:
        """Of a trial. A metric that a lab adds or mends today also measures the sessions of last week."""
        metrics = stored.metrics_of(condition)
        if self.protocol and condition.task.name in self.protocol.tasks:
            metrics += self.protocol.metrics_of(condition)
        return list({metric.name: metric for metric in metrics}.values())

    def changes_since(self, planned: "AnalysisPlan") -> dict[str, str]:
        """Each setting that differs, in words. Labels change no result."""
        before = dict(planned.settings)
        return {
            name: f"{name} from {_shown(before[name])} to {_shown(value)}"
            for name, value in self.settings
            if value != before[name] and name != "labels"
        }


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = tuple(f"{name} ({window})" for name, window in value.items())
    return (" and ".join(value) if isinstance(value, tuple) else str(value or "")) or "none"


def present_plan(study: Study, stored: list[Session], problems: list[str]) -> AnalysisPlan:
    """From protocol.toml or, if that cannot be read, from the last of the `stored` sessions."""
    try:
        return AnalysisPlan.of(study.protocol())
    except ProtocolError as error:
        source = f"stored with subject {stored[-1].subject}" if stored else "of munin's defaults"
        problems.append(f"{error} The analysis plan {source} is used instead.")
        return AnalysisPlan.of(stored[-1].protocol) if stored else AnalysisPlan(Analysis())


def original_plan(study: Study, first: Session) -> AnalysisPlan:
    """As at the freeze. Pilots and simulations freeze nothing, so without one it is as at the `first` session."""
    frozen = study.entries("frozen")
    return AnalysisPlan.of(
        validate_stored(frozen[0].detail["state"]["protocol"], "the frozen protocol") if frozen else first.protocol
    )
