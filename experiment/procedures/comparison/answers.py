"""One person's answers in one phase and condition."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from experiment.plugins.results import records_of, table_of
from experiment.procedures.comparison.judgements import Judgement
from experiment.procedures.comparison.settings import Comparison
from experiment.procedures.comparison.thresholds import Threshold, held_at_bounds, threshold
from experiment.reporting import Session


@dataclass
class Answers:
    comparison: Comparison
    given: list[Judgement]  # all that the procedure went by, in order
    fitted: list[Judgement]  # without those that are excluded, or whose force was cut
    asks_side: bool = False  # the level is then chosen by answering "left"

    @classmethod
    def of(cls, session: Session, trials: pd.DataFrame) -> "Answers":
        """`trials` are those to be analysed."""
        phase = session.progress.blocks[int(trials.block.iloc[0])].phase
        given = [Judgement.of(record) for record in session.progress.records_in(phase, trials.condition.iloc[0])]
        fitted = [Judgement.of(record) for record in records_of(session, trials) if not record["force_limited"]]
        comparison = table_of(Comparison, session, trials)
        condition = session.trial_condition(int(trials.block.iloc[0]), int(trials.trial.iloc[0]))
        return cls(comparison, given, fitted, comparison.asks_side(condition))

    @cached_property
    def threshold(self) -> Threshold:
        return threshold(self.comparison, self.fitted, self.given)

    @cached_property
    def at_bounds(self) -> Threshold:
        return held_at_bounds(self.comparison, self.fitted) if self.threshold.flag else self.threshold


People = dict[int, dict[str, Answers]]  # by subject and cell
