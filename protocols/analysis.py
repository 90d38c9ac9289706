"""The analysis plan: how trials are measured, and what is tested."""

from pydantic import Field

from protocols.fields import Positive, Table


class Analysis(Table):
    filter_hz: Positive = Field(10.0, le=100)
    filter_order: int = Field(4, ge=1, le=8, strict=True)
    reversal_travel_m: Positive = 1e-4
    max_gap_s: Positive = 0.005
    alpha: Positive = Field(0.05, lt=0.5)
    order_pair: tuple[str, str] | None = None
    """The two conditions whose order of execution is analysed."""


class Hypothesis(Table):
    """Each metric is lower in one condition than in another."""

    name: str
    text: str = ""
    metrics: tuple[str, ...] = Field(min_length=1)
    lower: str
    higher: str
