"""The analysis plan: how trials are measured, and what is tested."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from protocols.factors import Level, level_name
from protocols.fields import Positive, Table
from protocols.source import dotted

Label = Annotated[str, Field(min_length=1, max_length=80)]
Count = Annotated[int, Field(ge=1, strict=True)]

CLAIMS = ({"lower", "higher"}, {"higher", "than"}, {"lower", "than"}, {"same", "within"}, {"interaction"})


class Window(Table):
    """The first or the last trials of a phase. Conditions that have blocks of their own are each counted alone."""

    phase: str
    """Of which it is a part."""
    first: Count | None = None
    """So many of the phase's first trials."""
    last: Count | None = None
    """So many of the phase's last trials."""
    condition: str | None = None
    """Count and take only this condition's trials."""

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if (self.first is None) == (self.last is None):
            raise ValueError("give either `first` or `last`, as a number of trials")
        return self

    @property
    def size(self) -> int:
        return self.first or self.last or 0

    def __str__(self) -> str:
        trials = "trial" if self.size == 1 else f"{self.size} trials"
        place = f"{self.condition} in {self.phase}" if self.condition else self.phase
        return f"the {'first' if self.first else 'last'} {trials} of {place}"


def _with_dotted_keys(given: Any) -> Any:
    """TOML reads pull.off without quotes as a table."""
    return dotted(given) if isinstance(given, dict) else given


class Analysis(Table):
    filter_hz: Positive = Field(10.0, le=100)
    """The cut-off of the filter that smooths the recordings."""
    filter_order: int = Field(4, ge=1, le=8, strict=True)
    """How steep that filter is."""
    reversal_travel_m: Positive = 3e-4
    """A change of direction counts after this much travel. Below 0.3 mm, a hand's tremor counts too."""
    max_gap_s: Positive = 0.005
    """A longer gap between samples is flagged. The trial stays in."""
    alpha: Positive = Field(0.05, lt=0.5)
    """A p value below this counts as significant."""
    order_pair: tuple[str, str] | None = None
    """The two conditions whose order of execution is analysed."""
    extra_metrics: tuple[str, ...] = Field((), max_length=50)
    """Metrics to test and draw, beyond the task's usual ones and those that hypotheses name."""
    outlier_iqr: Positive = 3.0
    """A value this many interquartile ranges beyond a quartile is flagged. It stays in the analysis."""
    windows: dict[str, Window] = Field(default_factory=dict, max_length=50)
    """Parts of phases. A hypothesis may name one wherever it may name a phase."""
    labels: Annotated[dict[str, Label], BeforeValidator(_with_dotted_keys)] = Field(default_factory=dict)
    """The report's words for a condition, group, phase, window, factor, level, setting or measure."""


def _as_name(given: Any) -> Any:
    return level_name(given) if isinstance(given, int | float) else given


Compared = Annotated[str, BeforeValidator(_as_name, json_schema_input_type=Level)]


class Hypothesis(Table):
    """A claim about each metric, in conditions, phases, windows, groups or levels of a factor."""

    name: str
    """A short name, such as H1."""
    text: str = ""
    """What you expect, in a sentence."""
    metrics: tuple[str, ...] = Field(min_length=1)
    """What is measured. Each is tested."""
    lower: Compared | None = None
    """The condition, level, phase or group in which you expect it to be lower."""
    higher: Compared | None = None
    """The one in which you expect it to be higher."""
    than: float | None = Field(None, strict=True)
    """What `higher` lies above, or `lower` below, in the unit that ends the metric's name: 5 mm is 0.005 m."""
    same: tuple[Compared, Compared] | None = None
    """Two that differ by less than `within`."""
    within: Positive | None = None
    """The margin, in the unit that ends the metric's name: 5 mm is 0.005 m."""
    interaction: tuple[str, ...] | None = Field(None, min_length=2, max_length=4)
    """Factors whose effects depend on each other. "group", "phase" and "condition" count as factors."""
    baseline: str | None = None
    """A phase or window. Each person's value in it is a covariate."""
    factor: str | None = None
    """Whose levels are compared, if their names leave a doubt."""
    phase: str | None = None
    """Where it is meant, if what it compares is in several phases. It may be a window."""
    condition: str | None = None
    """Likewise, if it compares phases or groups."""
    group: str | None = None
    """Only among the people of this group."""

    @model_validator(mode="after")
    def _makes_one_claim(self) -> Self:
        given = {key for claim in CLAIMS for key in claim if getattr(self, key) is not None}
        if given not in CLAIMS:
            raise ValueError(
                f"hypothesis {self.name} has {' and '.join(sorted(given)) or 'no claim'}. Give it lower and higher; "
                "or one of those and than; or same and within; or interaction"
            )
        return self

    @property
    def compared(self) -> tuple[str, ...]:
        """The one or two names that it is about. An interaction has none."""
        return self.same or tuple(name for name in (self.lower, self.higher) if name is not None)
