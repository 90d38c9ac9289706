"""What was decided from a person's results, as the journal has it. A decision is made once, and stands."""

from dataclasses import dataclass
from typing import Literal

Origin = Literal["result", "held", "experimenter", "simulation_rule"]


@dataclass(frozen=True)
class JudgedSet:
    phase: str
    set: int  # of that phase, from 1
    mean: float | None  # None if it could not be taken
    met: bool
    ends_phase: bool
    blocks_not_needed: int  # the phase's last. Those after them move up, so that block numbers have no gap
    reason: str = ""  # why there is no mean


@dataclass(frozen=True)
class ChosenSetting:
    phase: str
    setting: str
    conditions: list[str]  # that get it
    value: float
    origin: Origin
    result: float | None = None
    cause: str = ""  # why the result did not decide
    reason: str = ""  # the experimenter's


@dataclass(frozen=True)
class OpenDecision:
    """A setting that waits for the experimenter."""

    phase: str
    setting: str
    least: float
    most: float
    cause: str
    result: float | None = None

    def in_words(self) -> str:
        return f"Phase {self.phase} needs a value of {self.setting} from {self.least:g} to {self.most:g}. {self.cause}"
