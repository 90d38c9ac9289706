"""One person's answers in one phase and condition."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from experiment.procedures.comparison.judgements import Judgement
from experiment.procedures.comparison.settings import Comparison
from experiment.procedures.comparison.thresholds import Threshold, held_at_bounds, threshold
from experiment.storage.session import Session


@dataclass
class Answers:
    comparison: Comparison
    given: list[Judgement]  # all that the procedure went by, in order
    fitted: list[Judgement]  # without those that are excluded, or whose force was cut

    @classmethod
    def of(cls, session: Session, trials: pd.DataFrame) -> "Answers":
        """`trials` are those to be analysed."""
        progress, kept = session.progress, set(zip(trials.block.tolist(), trials.trial.tolist(), strict=True))
        comparison = session.trial_condition(*min(kept)).procedure
        assert isinstance(comparison, Comparison)
        records = progress.records_in(progress.blocks[min(kept)[0]].phase, trials.condition.iloc[0])
        fitted = [record for record in records if (record.block, record.trial) in kept and not record["force_limited"]]
        return cls(comparison, list(map(Judgement.of, records)), list(map(Judgement.of, fitted)))

    @cached_property
    def threshold(self) -> Threshold:
        return threshold(self.comparison, self.fitted, self.given)

    @cached_property
    def at_bounds(self) -> Threshold:
        return held_at_bounds(self.comparison, self.fitted) if self.threshold.flag else self.threshold


People = dict[int, dict[str, Answers]]  # by subject and cell
