"""The [adjustment] table, and the values that a person can set."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from experiment.plugins import LiveSetting, Settings, VariesSetting
from experiment.procedures.adjustment.dial import Effect
from protocols.source import dotted

Level = Annotated[float, Field(strict=True)]

USUAL_RATIO = 2.5  # from the reference to either end
USUAL_LINEAR_RANGE = (0.2, 1.8)  # times the reference
INSTRUCTIONS = (
    "Two things take turns: the standard, and yours. Change yours until it is the same as the standard.\n\n"
    "The Up key gives more, and the Down key less. You can hold a key down, or turn the mouse's wheel.\n\n"
    "Take as many turns as you need. When they match, press Enter."
)


class AdjustmentTable(VariesSetting):
    worded_keys = ("instructions", "reference_prompt", "prompt", "noted", *(effect.name for effect in Effect))

    reference: Level
    """The standard's value, in the unit of the setting."""
    trials: int = Field(12, ge=1, le=500, strict=True)
    """Matches in a block, in place of block.repetitions. Half of them start above the reference."""
    range: tuple[Level, Level] | None = None
    """The lowest and highest value. By default 2.5 times less and more than the reference."""
    scale: Literal["log", "linear"] | None = None
    """Of the steps, the mean and the SD. By default "log" for a magnitude whose values are all above 0."""
    steps: int = Field(60, ge=10, le=200, strict=True)
    """From one end of the range to the other. A press, or a notch of the wheel, is one."""
    live: bool | None = None
    """Whether a change acts at once, and not from the person's next turn. By default, for one number of a force."""
    reference_settings: dict[str, Any] = Field(default_factory=dict)
    """Whatever else differs in the reference's turns."""

    instructions: str = Field(INSTRUCTIONS, max_length=5000)
    """A page before its first trial."""
    reference_prompt: str = Field("The standard", min_length=1, max_length=200)
    """On the screen during the standard."""
    prompt: str = Field("Yours · Up key: more · Down key: less · Enter: match", min_length=1, max_length=200)
    """On the screen while people adjust their own."""
    noted: str = Field("Your match is noted", max_length=200)
    """On the screen once they have matched it."""
    more: str = Field("More", max_length=200)
    """For a moment after a step up."""
    less: str = Field("Less", max_length=200)
    """For a moment after a step down."""
    at_most: str = Field("It goes no higher", max_length=200)
    """At the top of the range."""
    at_least: str = Field("It goes no lower", max_length=200)
    """At the bottom of the range."""
    too_soon: str = Field("Feel yours before you confirm a match", max_length=200)
    """If people confirm before they have felt their own."""
    confirmed: str = Field("Matched. Carry on to the end of the trial", max_length=200)
    """If people confirm while a turn must still be finished."""

    @model_validator(mode="after")
    def _has_room_on_both_sides(self) -> Self:
        if self.scale == "log" and not self._is_positive:
            raise ValueError('a "log" scale needs a reference and a range above 0. Raise them, or use "linear"')
        low, high = self.bounds
        if not low < self.reference < high:
            raise ValueError(f"give range = [low, high], with the reference of {self.reference:g} between them")
        if self.live and len(self.settings) > 1:
            raise ValueError("only one setting can change at once. Name one, or leave out live")
        if overridden := dotted(self.reference_settings).keys() & set(self.settings):
            raise ValueError(f"reference_settings sets {min(overridden)}, which has the value of reference there")
        return self

    @property
    def _is_positive(self) -> bool:
        return min((self.reference, *(self.range or ()))) > 0

    @property
    def is_log(self) -> bool:
        """People judge magnitudes by their ratio, but not angles."""
        return self.scale == "log" if self.scale else self._is_positive and self.unit.symbol != "°"

    @property
    def bounds(self) -> tuple[float, float]:
        if self.range:
            return self.range
        factors = (1 / USUAL_RATIO, USUAL_RATIO) if self.is_log else USUAL_LINEAR_RANGE
        low, high = sorted(float(f"{self.reference * factor:.6g}") for factor in factors)
        return low, high

    @property
    def values(self) -> tuple[float, ...]:
        """All that can be set, from the lowest."""
        return _spaced(*self.bounds, self.steps, self.is_log)

    @property
    def step_in_words(self) -> str:
        lowest, second, *_ = self.values
        if self.is_log:
            return f"{100 * (second / lowest - 1):.2g}%"
        return self.shown_unit.quantity(float(f"{second - lowest:.3g}"))

    @property
    def range_in_words(self) -> str:
        return self.shown_unit.quantities(self.bounds, " to ")

    def live_setting(self) -> LiveSetting | None:
        is_live = self.is_felt and len(self.settings) == 1 if self.live is None else self.live
        return LiveSetting(self.settings[0], *self.bounds) if is_live else None

    def levels_shown(self) -> list[Settings]:
        return [self.at(value) for value in self.values]

    def extremes_shown(self) -> list[Settings]:
        return [self.at(end) for end in self.bounds]

    def reference_shown(self) -> Settings:
        return {**dotted(self.reference_settings), **self.at_rest()}

    def at_rest(self) -> Settings:
        return self.at(self.reference)

    @classmethod
    def in_training(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        return {"trials": 2}

    def measure_names(self, tables: Sequence[Self]) -> list[str]:
        return ["pse", "jnd", "log_jnd", "weber_fraction"] if self.reference else ["pse", "jnd", "log_jnd"]

    def in_words(self) -> str:
        return (
            f"{self.settings_in_words} adjusted to match {self.shown_unit.quantity(self.reference)}, "
            f"over {self.range_in_words} in steps of {self.step_in_words}"
        )


@lru_cache(64)
def _spaced(low: float, high: float, steps: int, is_log: bool) -> tuple[float, ...]:
    """Rounded to about a hundredth of the smallest step."""
    values = np.geomspace(low, high, steps + 1) if is_log else np.linspace(low, high, steps + 1)
    decimals = 2 - int(np.floor(np.log10(values[1] - values[0])))
    return low, *values[1:-1].round(decimals).tolist(), high
