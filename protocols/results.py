"""How a person's own results steer a phase: practice until a criterion, and settings that are taken from a result."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from protocols.fields import Table
from protocols.units import Unit

MAX_SETS = 100
SETS_NEEDED = "sets_needed"  # a measure of each person, in a phase with a criterion

AS_WRITTEN = Unit("")

Number = Annotated[float, Field(strict=True)]


class Criterion(Table):
    metric: str
    """Sets go on until the mean of this metric meets a criterion."""
    below: Number | None = None
    """The mean must be below this, in the metric's unit."""
    above: Number | None = None
    """The mean must be above this, in the metric's unit."""
    last: int | None = Field(None, ge=1, strict=True)
    """The mean is of this many trials, counted as a window's are. By default, of the last set."""
    max_sets: int = Field(ge=1, le=MAX_SETS, strict=True)
    """After this many the session goes on, whether or not the criterion was met."""
    condition: str | None = None
    """Count and take only this condition's trials."""

    @model_validator(mode="after")
    def _has_one_side(self) -> Self:
        if (self.below is None) == (self.above is None):
            raise ValueError("give either `below` or `above`, in the metric's unit")
        return self

    def is_met_by(self, mean: float) -> bool:
        if self.below is not None:
            return mean < self.below
        return self.above is not None and mean > self.above

    def in_words(self, label: str = "", unit: Unit = AS_WRITTEN) -> str:
        """`label` and `unit` are the metric's."""
        trials = "set" if self.last is None else "trial" if self.last == 1 else f"{self.last} trials"
        of_condition = f" of {self.condition}" if self.condition else ""
        side = f"above {unit.quantity(self.above or 0)}" if self.below is None else f"below {unit.quantity(self.below)}"
        return f"a mean {label or self.metric} {side} over the last {trials}{of_condition}"


class FromResult(Table):
    """`times` the result, `plus` a number, held within `range`."""

    phase: str
    measure: str
    """A measure of a procedure or a task, such as jnd, or a metric, whose mean is taken."""
    condition: str | None = None
    """Where the result is taken, if that phase has several."""
    times: Number = 1.0
    plus: Number = 0.0
    range: tuple[Number, Number]
    """The least and the most that anybody gets. `munin check` tests it from end to end."""
    applies_to: tuple[str, ...] = ()
    """The conditions that get the value. By default all of the phase's."""

    @model_validator(mode="after")
    def _can_vary(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError("give `range` as [least, most], with the least below the most")
        if not self.times:
            raise ValueError("with times = 0 the result has no effect. State the value in the phase's `settings`")
        return self

    def applies(self, condition: str) -> bool:
        return not self.applies_to or condition in self.applies_to

    def wanted(self, result: float) -> float:
        """Before it is held within the range."""
        return float(f"{self.times * result + self.plus:.12g}")

    def held(self, value: float) -> float:
        return min(max(value, self.range[0]), self.range[1])

    def at(self, share: float) -> float:
        """Of the way through the range."""
        least, most = self.range
        return float(f"{least + share * (most - least):.12g}")

    def in_words(self, label: str = "", unit: Unit = AS_WRITTEN) -> str:
        """`label` is the measure's, and `unit` the setting's."""
        place = f"{self.condition} in {self.phase}" if self.condition else self.phase
        words = f"the person's {label or self.measure} in {place}"
        if self.times != 1:
            words = f"{self.times:g} times {words}"
        if self.plus:
            words += f", {'plus' if self.plus > 0 else 'less'} {unit.quantity(abs(self.plus))}"
        return f"{words}, held between {unit.quantities(self.range, ' and ')}"


def by_dotted_setting(given: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads a setting's name without quotes as tables within tables."""
    rules: dict[str, Any] = {}
    for key, value in given.items():
        if isinstance(value, dict) and value and all(isinstance(part, dict) for part in value.values()):
            rules |= by_dotted_setting(value, f"{prefix}{key}.")
        else:
            rules[prefix + key] = value
    return rules
