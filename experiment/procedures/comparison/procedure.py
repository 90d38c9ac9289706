"""Finds a threshold (JND) by QUEST+, a staircase or constant stimuli: one to four intervals, and then a question."""

from collections.abc import Mapping, Sequence
from typing import Self

from experiment.plugins import (
    Basis,
    Charts,
    Choice,
    Column,
    Condition,
    Row,
    Settings,
    TaskReport,
    Texts,
    TrialRecord,
    TrialRun,
    VirtualObserver,
)
from experiment.plugins.procedure import ANSWER_S
from experiment.plugins.varied import shared_unit
from experiment.procedures.comparison.columns import recorded_columns
from experiment.procedures.comparison.judgements import Judgement
from experiment.procedures.comparison.levels import CATCH, History, has_ended, next_stimulus
from experiment.procedures.comparison.observer import ComparingObserver, OddityObserver, WeakestObserver
from experiment.procedures.comparison.settings import Comparison
from experiment.procedures.comparison.spacing import reachable


class ComparisonProcedure(Comparison):
    name = "comparison"

    def run(self, trial: TrialRun) -> None:
        history, texts = trial.tally(lambda: History(self)), trial.texts
        in_phase = self.model_copy(update={"trials": trial.count})
        track, level, interval = next_stimulus(in_phase, trial.number - 1, history.answers, trial.seed, history.tracks)
        ordinals = texts.first_interval, texts.second_interval, texts.third_interval, texts.fourth_interval
        prompts = [""] if self.intervals == 1 else ordinals[: self.intervals]
        attempts = []
        for number, prompt in enumerate(prompts, 1):
            if number == interval:
                attempts.append(trial.attempt(self.at(level), prompt))
            else:
                attempts.append(trial.attempt(self.reference_shown(), prompt, reference=True))
        choice = self._choice(trial.condition, texts)
        answer = trial.ask(choice, correct=lambda chosen: self.is_right(level, chosen == interval))
        force_limited = any(attempt.force_limited for attempt in attempts)
        judgement = Judgement(track, level, interval, answer.value == interval, force_limited)
        trial.record(reference=self.reference, **judgement._asdict())
        if has_ended(in_phase, [*history.answers, judgement]):
            trial.skip_the_rest()
        trial.feedback(self._feedback(judgement, texts))

    def levels_shown(self) -> list[Settings]:
        return [self.at(level) for level in reachable(self)]

    def seconds(self, attempt_s: float) -> float:
        return self.intervals * attempt_s + ANSWER_S

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        lines: dict[str, list[tuple[float, float]]] = {}
        for record in records:
            if record["track"] != CATCH:
                points = lines.setdefault(f"track {record['track']}", [])
                points.append((len(points) + 1, record["level"]))
        return {self.unit.caption("Level"): dict(sorted(lines.items()))} if lines else {}

    def answers_in_words(self, record: TrialRecord, condition: Condition) -> str:
        chosen = self._choice(condition, Texts()).options[record["answer"] - 1]
        if self.intervals == 1:
            return chosen
        value = record["level"] if record["chose_level"] else record["reference"]
        return f"{chosen} ({self.level_in_words(self.at(value))})"

    def observer(self) -> type[VirtualObserver]:
        if self.intervals <= 2:
            return ComparingObserver
        if self.oddity:
            return OddityObserver
        return WeakestObserver if self.asks_for_weakest else VirtualObserver

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        return recorded_columns(shared_unit(tables))

    def row(self, record: TrialRecord) -> Row:
        return {**record.values, "correct": self.is_right(record["level"], record["chose_level"])}

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        from experiment.procedures.comparison.report import ComparisonReport  # slow to import

        return ComparisonReport(tables)

    def basis(self, measure: str, trials: int) -> Basis:
        return self.threshold_basis(measure, self.reference)

    def measure_names(self, tables: Sequence[Self]) -> list[str]:
        return list(self.names_among(tables).values())

    def usual_texts(self, condition: Condition) -> tuple[str, ...]:
        question, answers = self._usual_question(condition), self._usual_answers(condition)
        if self.answers:
            answers = ()
        return answers if self.question else (question, *answers)

    def _choice(self, condition: Condition, texts: Texts) -> Choice:
        question = self.question or getattr(texts, self._usual_question(condition))
        options = tuple(getattr(texts, name) for name in self._usual_answers(condition))
        values = tuple(range(1, len(options) + 1))
        return Choice(question, self.answers or options, values, sides=self.asks_side(condition))

    def _usual_answers(self, condition: Condition) -> tuple[str, ...]:
        if self.intervals > 1:
            return ("first", "second", "third", "fourth")[: self.intervals]
        return ("left", "right") if self.asks_side(condition) else ("yes", "no")

    def _usual_question(self, condition: Condition) -> str:
        if self.asks_side(condition):
            return "which_side"
        if self.intervals == 1:
            return "noticed" if self.detection else "was_stronger"
        if self.intervals == 2:
            return "which_stronger"
        if self.oddity:
            return "which_different"
        return "which_weakest" if self.asks_for_weakest else "which_strongest"

    def _feedback(self, judgement: Judgement, texts: Texts) -> str:
        lines = []
        if self.feedback:
            right = self.is_right(judgement.level, judgement.chose_level)
            if right is None:  # saying nothing would give away that the two were alike
                right = judgement.chose_level
            lines.append(texts.correct if right else texts.wrong)
        if judgement.force_limited:
            lines.append(texts.too_hard)
        return " · ".join(lines)
