"""When somebody's next visit is due."""

from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple


class NextVisit(NamedTuple):
    number: int
    last_ended: datetime
    min_gap_h: float | None = None
    max_gap_h: float | None = None

    @property
    def opens(self) -> datetime:
        return self.last_ended + timedelta(hours=self.min_gap_h or 0)

    @property
    def closes(self) -> datetime | None:
        return self.last_ended + timedelta(hours=self.max_gap_h) if self.max_gap_h else None

    @property
    def gap_h(self) -> float:
        return (datetime.now(UTC) - self.last_ended) / timedelta(hours=1)

    @property
    def state(self) -> Literal["early", "due", "overdue"]:
        if self.min_gap_h and self.gap_h < self.min_gap_h:
            return "early"
        return "overdue" if self.max_gap_h and self.gap_h > self.max_gap_h else "due"

    def in_words(self) -> str:
        """In local time."""
        opens, closes = (moment and f"{moment.astimezone():%a %d %b %H:%M}" for moment in (self.opens, self.closes))
        if self.state == "overdue":
            return f"visit {self.number} is overdue since {closes}"
        since = "now" if self.state == "due" else f"from {opens}"
        return f"visit {self.number} is due {since}" + (f", until {closes}" if closes else "")
