"""One person's matches in one phase and condition, as the numbers that are reported."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from experiment.plugins import Row, TrialRecord
from experiment.procedures.adjustment.settings import AdjustmentTable
from experiment.psychophysics.spread import unbiased_sd

JND_PER_SD = NormalDist().inv_cdf(0.75)
MOST_AT_END = 0.25  # of the matches
AT_BOUND = "ran into its bound"
NO_MATCHES = "no matches"


class Estimate(NamedTuple):
    """NaN where there are too few matches."""

    pse: float = math.nan
    pse_low: float = math.nan
    pse_high: float = math.nan
    jnd: float = math.nan
    weber_fraction: float = math.nan

    @property
    def log_jnd(self) -> float:
        return math.log(self.jnd) if self.jnd > 0 else math.nan


class Matches:
    def __init__(self, table: AdjustmentTable, records: Sequence[TrialRecord]) -> None:
        usable = [record for record in records if not record["force_limited"]]
        self.table, self._force_limited = table, len(records) - len(usable)
        self._values = [record["level"] for record in usable]
        self._at_end = sum(record["at_end"] for record in usable)

    @property
    def flag(self) -> str | None:
        if not self._values:
            return NO_MATCHES
        return AT_BOUND if self._at_end > MOST_AT_END * len(self._values) else None

    @property
    def estimate(self) -> Estimate:
        return Estimate() if self.flag else self.at_bounds

    @cached_property
    def at_bounds(self) -> Estimate:
        """Whatever the flag. A match at an end counts as that end, which is nearer the truth than leaving it out."""
        found = estimate_of(self._values, self.table.is_log)
        return found if self.table.reference else found._replace(weber_fraction=math.nan)

    def row(self) -> Row:
        counts = {"matches": len(self._values), "at_end": self._at_end, "force_limited": self._force_limited}
        return {"reference": self.table.reference} | counts | self.estimate._asdict() | {"flag": self.flag}


def estimate_of(values: Sequence[float], is_log: bool) -> Estimate:
    """As of a psychometric curve, the JND is half the distance between the quartiles of a normal distribution."""
    if len(values) < 2:
        return Estimate(*values)
    scaled = np.log(values) if is_log else np.array(values)
    mean, sd, count = scaled.mean(), scaled.std(ddof=1), len(values)
    margin = stdtrit(count - 1, 0.975) * sd / math.sqrt(count)
    pse, low, high = (math.exp(x) if is_log else float(x) for x in (mean, mean - margin, mean + margin))
    reach = JND_PER_SD * unbiased_sd(float(sd), count - 1)
    jnd = pse * math.sinh(reach) if is_log else reach
    return Estimate(pse, low, high, jnd, jnd / abs(pse) if pse else math.nan)
