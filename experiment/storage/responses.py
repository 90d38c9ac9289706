"""The answer to a comparison, as the journal keeps it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ComparisonResponse:
    block: int
    trial: int
    condition: str
    track: int  # 0 for a catch trial
    reference: float
    level: float
    interval: int  # that had the level
    chose_level: bool  # with one interval: said yes
    response_time_s: float | None
    attempts: list[int]  # that completed each interval
    force_limited: bool  # in any of them
    ends_track: bool  # the procedure needs no more trials of this condition in this phase

    @property
    def level_attempt(self) -> int:
        return self.attempts[self.interval - 1]
