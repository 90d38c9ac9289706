"""The analysis plan: how trials are measured, and what is tested."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from protocols.factors import Factor, Level, level_name
from protocols.fields import Positive, Table


class Analysis(Table):
    filter_hz: Positive = Field(10.0, le=100)
    filter_order: int = Field(4, ge=1, le=8, strict=True)
    reversal_travel_m: Positive = 3e-4
    """A change of direction counts after this much travel. Below 0.3 mm, a hand's tremor counts too."""
    max_gap_s: Positive = 0.005
    alpha: Positive = Field(0.05, lt=0.5)
    order_pair: tuple[str, str] | None = None
    """The two conditions whose order of execution is analysed."""
    extra_metrics: tuple[str, ...] = Field((), max_length=50)
    """Metrics to test and draw, beyond the task's usual ones and those that hypotheses name."""
    outlier_iqr: Positive = 3.0
    """A value this many interquartile ranges beyond a quartile is flagged. It stays in the analysis."""


def _as_name(given: Any) -> Any:
    return level_name(given) if isinstance(given, int | float) else given


Compared = Annotated[str, BeforeValidator(_as_name, json_schema_input_type=Level)]


class Hypothesis(Table):
    """Each metric is lower in one condition, phase, group or level of a factor than in another."""

    name: str
    text: str = ""
    metrics: tuple[str, ...] = Field(min_length=1)
    lower: Compared
    higher: Compared
    factor: str | None = None
    """Whose levels those two are, if their names leave a doubt."""
    phase: str | None = None
    """Where it is meant, if what it compares is in several phases."""
    condition: str | None = None
    """Likewise, if it compares two phases or two groups."""
    group: str | None = None
    """Only among the people of this group."""

    def factors_among(self, factors: Mapping[str, Factor]) -> list[str]:
        """Those that it could be meant of."""
        named = (name for name in factors if self.factor in (None, name))
        return [name for name in named if {self.lower, self.higher} <= set(map(level_name, factors[name].levels))]
