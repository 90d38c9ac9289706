"""An identification's trial: one stimulus, and a choice among the names."""

from collections.abc import Mapping, Sequence
from typing import Self

from experiment.plugins import (
    Basis,
    Charts,
    Choice,
    Claim,
    Column,
    Metric,
    Settings,
    TaskReport,
    TrialData,
    TrialRecord,
    TrialRun,
    VirtualObserver,
)
from experiment.procedures.identification.observer import NamingObserver
from experiment.procedures.identification.settings import IdentificationTable

CHOOSING_S, READING_S = 2.0, 1.5
OBJECTIONS = {
    ("information_bits", Claim.ABOVE_A_NUMBER): (
        "It is too high, so that even guessing lies above 0. Test corrected_information_bits, which errs low"
    ),
    ("corrected_information_bits", Claim.BELOW_A_NUMBER): (
        "It errs low, which favours this claim. Test information_bits, which errs high"
    ),
}


def _identified(trial: TrialData) -> bool | None:
    if "stimuli" not in trial.answers or trial.answers.get("force_limited"):
        return None
    correct = trial.answers.get("correct")
    return None if correct is None else bool(correct)


IDENTIFIED = Metric(
    "identified",
    "Named correctly",
    "",
    _identified,
    meaning="1 if the stimulus was given its name, else 0; empty if the force limit cut its force",
    reported=False,
    is_share=True,
)


class Identification(IdentificationTable):
    metrics = (IDENTIFIED,)

    def run(self, trial: TrialRun) -> None:
        introduces = self.introductions > 0 and not any(map(self._has_introduced, trial.earlier_in_set()))
        if introduces:
            self._introduce(trial)
        name, value = trial.balanced(self.levels)
        attempt = trial.attempt(self.at(value))
        answer = trial.ask(Choice(self.question, self.names), correct=name)
        trial.record(level=name, stimuli=self.stimuli, introduced=introduces, force_limited=attempt.force_limited)
        lines = []
        if self.feedback:
            words = trial.phrase(self.confirmation if answer.correct else self.correction)
            lines.append(words.replace("{name}", trial.phrase(name)))
        if attempt.force_limited:
            lines.append(trial.texts.too_hard)
        trial.feedback(" · ".join(lines), hold=self.feedback)

    def seconds(self, attempt_s: float) -> float:
        return attempt_s + CHOOSING_S + (READING_S if self.feedback else 0)

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        right, points = 0, list[tuple[float, float]]()
        for number, record in enumerate(records, 1):
            right += record["answer"] == record["level"]
            points.append((number, right / number))
        return {"Share correct": {"so far": points}}

    def level_in_words(self, level: Settings) -> str:
        words = super().level_in_words(level)
        name = next((name for name, value in self.levels if value == level[self.settings[0]]), words)
        return name if name == words else f"{name} ({words})"

    def observer(self) -> type[VirtualObserver]:
        return NamingObserver

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        return {
            "level": Column(str, "", "What the procedure chose. In an identification, the name of the stimulus"),
            "answer": Column(str, "", "What the person answered"),
            "stimuli": Column(str, "", "The names that there were to choose from, with their values"),
            "introduced": Column(bool, "", "True if each stimulus was presented with its name before this trial"),
            "force_limited": Column(bool, "", "True if the force limit cut the force. The measures leave it out"),
        }

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        from experiment.procedures.identification.report import IdentificationReport  # slow to import

        return IdentificationReport(tables)

    def basis(self, measure: str, trials: int) -> Basis:
        if measure != "information_bits":
            return Basis()
        instead = "Give them equally many names and trials, or test corrected_information_bits"
        return Basis(anchor=f"{len(self.levels)} names in {trials} trials", instead=instead)

    def objection(self, measure: str, claim: Claim) -> str:
        return OBJECTIONS.get((measure, claim), "")

    def _has_introduced(self, record: TrialRecord) -> bool:
        """Whatever its condition. Doing it again within a set would give a hidden change of condition away."""
        return bool(record.values.get("introduced")) and record.values.get("stimuli") == self.stimuli

    def _introduce(self, trial: TrialRun) -> None:
        trial.tell(self.learning_title, self.learning)
        for name, value in self.levels * self.introductions:
            if trial.attempt(self.at(value), name).force_limited:
                trial.feedback(trial.texts.too_hard)
        trial.tell(self.naming_title, self.naming)
