"""All that the choice of levels and the fit know of a trial."""

from typing import NamedTuple, Protocol, Self

from experiment.plugins import TrialRecord


class Answered(Protocol):
    @property
    def track(self) -> int: ...
    @property
    def level(self) -> float: ...
    @property
    def interval(self) -> int: ...
    @property
    def chose_level(self) -> bool: ...


class Judgement(NamedTuple):
    track: int  # 0 for a catch trial
    level: float
    interval: int  # that had the level
    chose_level: bool  # with one interval: said yes
    force_limited: bool  # in any interval

    @classmethod
    def of(cls, record: TrialRecord) -> Self:
        return cls(*(record[name] for name in cls._fields))
