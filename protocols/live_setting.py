"""A setting that a procedure changes while an attempt runs."""

from typing import NamedTuple


class LiveSetting(NamedTuple):
    """A number of the task or of a force law, by its dotted name, and the range that it may be given."""

    setting: str
    low: float
    high: float
