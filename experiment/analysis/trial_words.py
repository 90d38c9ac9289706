"""A procedure's trial as the experimenter reads it, in the console and in a replay."""

from typing import NamedTuple

from experiment.plugins import Procedure
from experiment.storage.session import Session
from experiment.storage.trial_records import TrialRecord
from protocols.condition import Condition


class TrialWords(NamedTuple):
    """Each is empty where the trial has none."""

    level: str = ""
    answer: str = ""
    verdict: str = ""  # right or wrong

    @classmethod
    def of(cls, session: Session, block: int, trial: int) -> "TrialWords":
        if not (record := session.progress.records.get((block, trial))):
            return cls()
        condition = session.trial_condition(block, trial)
        procedure = Procedure.of(condition)
        judged = [answer.correct for answer in record.answers if answer.correct is not None]
        return cls(
            level=", then ".join(_levels(session, record, condition)),
            answer=procedure.answers_in_words(record, condition),
            verdict=", ".join("right" if is_right else "wrong" for is_right in judged),
        )

    def in_words(self) -> str:
        parts = [self.level and f"Level: {self.level}", self.answer and f"Answer: {self.answer}", self.verdict]
        return " · ".join(filter(None, parts))


def _levels(session: Session, record: TrialRecord, condition: Condition) -> list[str]:
    """The trial's own. Two attempts without a reference were compared with each other, so then both."""
    procedure, conditions = Procedure.of(condition), [condition]
    if record.counted_attempt is None:
        return []
    if len(record.attempts) == 2 and not record.references:
        first = session.progress.attempts[record.attempts[0]]
        conditions.insert(0, session.during(record.block).protocol.varied(condition, first.settings))
    return list(filter(None, (procedure.level_in_words(procedure.level_in(shown)) for shown in conditions)))
