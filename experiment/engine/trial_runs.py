"""Running a procedure's trial: its attempts and questions, and what the journal keeps of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import cast

import numpy as np

from experiment.controller.codes import AttemptState, Outcome
from experiment.engine.briefing import Briefing
from experiment.engine.frame_loop import FrameLoop, Left
from experiment.engine.recorder import Recorder
from experiment.engine.screen import Page, Steering
from experiment.engine.wording import Wording
from experiment.errors import Refusal
from experiment.plugins.place import Place
from experiment.plugins.procedure import Charts, Procedure
from experiment.plugins.questions import Question
from experiment.plugins.trial_run import AnyTally, Attempted, EachFrame, Tally, TrialRun
from experiment.storage.session import Session
from experiment.storage.trial_records import Answer, AnswerValue, RecordedValue, TrialRecord
from hardware.errors import DeviceError
from protocols.blocks import Block, PlannedTrial
from protocols.condition import Condition
from protocols.procedure import Settings
from protocols.schedule import TRAINING
from protocols.shown import is_shown
from protocols.source import dotted, merged, nested

RETRIED = (Outcome.collision, Outcome.false_start, Outcome.timeout)
TAKEN = (
    "subject",
    "cohort",
    "simulated",
    "group",
    "phase",
    "visit",
    "block",
    "condition",
    "trial",
    "question",
    "excluded",
)
MAX_STEPS = 1000  # attempts and questions in one trial
MAX_ASKINGS = 100  # of one question

Attempter = Callable[
    [PlannedTrial, int | None, str, EachFrame | None], Outcome
]  # one go, given its interval and its prompt


class BeginAgain(BaseException):
    """Leaves a procedure's `run`. It is no Exception, so that the procedure cannot catch it by mistake."""


class TrialRunner:
    def __init__(
        self, session: Session, loop: FrameLoop, wording: Wording, briefing: Briefing, seed: int, recorder: Recorder
    ) -> None:
        self.recorder = recorder
        self.session, self.loop, self.wording, self.briefing = session, loop, wording, briefing
        self.limited: set[int] = set()  # the attempts whose force was cut
        self.questions_asked = 0
        self._progress, self._seed = session.progress, seed
        self._restarts_on_pause = False
        self._tallies: dict[tuple[str, type, int], tuple[Tally, int]] = {}  # each with the number of its records

    def observe(self, samples: np.ndarray) -> None:
        if samples["saturated"].any():
            cut = (samples["state"] == AttemptState.running) & (samples["saturated"] != 0)
            self.limited.update(np.unique(samples["attempt"][cut]).tolist())

    def interrupt(self) -> None:
        """Nobody remembers an interval across a pause, so the trial begins again."""
        self.loop.replan |= self._restarts_on_pause

    def run(
        self, block: Block, trial: int, condition: Condition, attempt: Attempter, show_feedback: Callable[[], None]
    ) -> bool:
        """Whether the trial came to its end."""
        planned, procedure = block.trials[trial - 1], Procedure.of(condition)
        places = self._progress.places(block.phase, planned.condition)
        run = LiveTrialRun(
            condition=condition,
            path=planned.path,
            number=places[block.number, trial],
            count=len(places),
            earlier=self._progress.records_in(block.phase, planned.condition),
            seed=f"{self._seed}/{self.session.subject}/{block.phase}/{planned.condition}",
            texts=self.wording.of(planned.condition, self.session.group).texts,
            runner=self,
            place=(block.number, trial),
            planned=planned,
            attempter=attempt,
            show_feedback=show_feedback,
        )
        self._restarts_on_pause = procedure.keeps_records
        try:
            procedure.run(run)
        except BeginAgain:
            return False
        except (Left, Refusal, DeviceError, OSError):
            raise
        except Exception as error:  # a lab's code may raise anything
            run.keep_answers()
            raise Refusal(f"The procedure '{procedure.name}' failed: {type(error).__name__}: {error}") from error
        finally:
            self._restarts_on_pause = False
        run.conclude()
        if run.holds_feedback:  # only now, so that a pause or a kill meanwhile costs no trial
            show_feedback()
        return True

    def tally(self, seed: str, earlier: Sequence[TrialRecord], empty: Callable[[], AnyTally]) -> AnyTally:
        """One is kept of each kind for each phase and condition, which `seed` names. A voiding begins it anew."""
        fresh = empty()
        key = seed, type(fresh), len(self._progress.voided)
        tally, added = self._tallies.get(key, (fresh, 0))
        for record in earlier[added:]:
            tally.add(record)
        self._tallies[key] = tally, len(earlier)
        return cast(AnyTally, tally)

    def series(self) -> Charts:
        """What the procedures draw of the latest phase, with a line for each condition."""
        progress, charts = self._progress, Charts()
        if not (latest := next(reversed(progress.records.values()), None)):
            return charts
        phase = progress.blocks[latest.block].phase
        names = [TRAINING] if latest.condition == TRAINING else self.session.protocol.design[self.session.group]
        for name in sorted(names):
            if records := progress.records_in(phase, name):
                procedure = Procedure.of(self.session.trial_condition(records[-1].block, records[-1].trial))
                for title, lines in procedure.series(records).items():
                    charts.setdefault(title, {}).update({f"{name}, {line}": lines[line] for line in lines})
        return charts


@dataclass
class LiveTrialRun(TrialRun):
    runner: TrialRunner
    place: tuple[int, int]  # block and trial
    planned: PlannedTrial
    attempter: Attempter
    show_feedback: Callable[[], None]
    holds_feedback: bool = False
    _prompts: dict[int, str] = field(default_factory=dict)  # by completed attempt
    _references: list[int] = field(default_factory=list)
    _answers: list[Answer] = field(default_factory=list)
    _answers_kept: int = 0
    _values: dict[str, RecordedValue] = field(default_factory=dict)
    _is_last: bool = False
    _changed: dict[str, float] = field(default_factory=dict)  # the live setting of the attempt under way
    _ended_with: dict[str, float] = field(default_factory=dict)  # and of the last that is no reference

    @property
    def _procedure(self) -> Procedure:
        return Procedure.of(self.condition)

    def earlier_in_set(self) -> list[TrialRecord]:
        progress = self.runner.session.progress
        blocks = {block.number for block in self.runner.briefing.set_of(progress.blocks[self.place[0]])}
        return [record for record in progress.records.values() if record.block in blocks]

    def tally(self, empty: Callable[[], AnyTally]) -> AnyTally:
        return self.runner.tally(self.seed, self.earlier, empty)

    def attempt(
        self,
        settings: Settings | None = None,
        prompt: str = "",
        *,
        reference: bool = False,
        each_frame: EachFrame | None = None,
    ) -> Attempted:
        self._next_step()
        planned, loop = self._with(settings), self.runner.loop
        interval = len(self._prompts) + 1 if self._procedure.keeps_records else None
        if each_frame:
            procedure = self._procedure
            loop.steering = Steering(tuple(self._prompts.values()), procedure.observer(), procedure.needs_every_frame)
        try:
            outcome = self._one_go(planned, interval, prompt, each_frame)
            while outcome in RETRIED and not loop.replan:
                outcome = self._one_go(planned, interval, prompt, each_frame)
        finally:
            loop.steering = None
        if outcome != Outcome.completed or loop.replan:
            raise BeginAgain
        ended = next(reversed(self.runner.session.progress.attempts.values()))
        self._prompts[ended.number] = self.phrase(prompt)
        if reference:
            self._references.append(ended.number)
        else:
            self._ended_with = self._changed
        return Attempted(
            number=ended.number,
            duration_s=round((ended.ended_t_s or 0) - (ended.started_t_s or ended.ended_t_s or 0), 6),
            end_m=None if ended.x_m is None or ended.y_m is None else (ended.x_m, ended.y_m),
            missed=ended.missed,
            force_limited=ended.number in self.runner.limited,
            feedback=self.runner.briefing.feedback(self.condition.block.feedback, ended),
            hand_m=(float(loop.latest["master_x_m"]), float(loop.latest["master_y_m"])),
        )

    def _one_go(
        self, planned: PlannedTrial, interval: int | None, prompt: str, each_frame: EachFrame | None
    ) -> Outcome:
        self._changed = {}
        return self.attempter(planned, interval, self.phrase(prompt), each_frame)

    def change(self, value: float) -> None:
        self.runner.loop.change(value)
        self._changed = {self.runner.loop.live_setting().setting: float(value)}

    def complete(self) -> None:
        self.runner.loop.complete()

    def event(self, name: str) -> None:
        self.runner.recorder.keep_ticks_of(self.runner.session.progress.blocks[self.place[0]])
        self.runner.loop.mark(name)

    def ask(
        self,
        question: Question,
        name: str = "answer",
        *,
        correct: AnswerValue | Callable[[AnswerValue], bool | None] | None = None,
        feedback: bool = False,
    ) -> Answer:
        _check_name(name)
        if isinstance(question, Place):
            question = self._on_the_scene(question)
        else:
            self._before_a_page()
        shown = replace(
            question.translated(self.phrase),
            intervals=tuple(self._prompts.values()),
            observer=self._procedure.observer(),
        )
        given, response_time_s = self._possible_answer(shown)
        value = question.value_of(given)
        answer = Answer(name, value, response_time_s, _judged(value, correct))
        self._answers.append(answer)
        self.runner.loop.feedback = ""  # a place has shown it
        if feedback and answer.correct is not None:
            self.feedback(self.texts.correct if answer.correct else self.texts.wrong)
        return answer

    def answered(self, value: AnswerValue, response_time_s: float | None = None, name: str = "answer") -> None:
        _check_name(name)
        self._answers.append(Answer(name, value, response_time_s, None))
        self.keep_answers()

    def tell(self, title: str, body: str) -> None:
        self._before_a_page()
        if not self.runner.loop.ask(Page(self.phrase(title), self.phrase(body)), keep_armed=True):
            raise BeginAgain

    def feedback(self, words: str, *, hold: bool = False) -> None:
        self.runner.loop.feedback = self.phrase(words)
        self.holds_feedback = hold

    def phrase(self, words: str) -> str:
        return self.runner.wording.phrase(words)

    def record(self, **values: RecordedValue) -> None:
        for name, value in values.items():
            _check_name(name)
            self._values[name] = _storable(name, value)

    def skip_the_rest(self) -> None:
        self._is_last = True

    def conclude(self) -> None:
        if not self._procedure.keeps_records:
            if len(self._prompts) != 1 or self._answers or self._values:
                raise Refusal(f"The procedure '{self._procedure.name}' keeps no records, so it must be one attempt.")
            return
        record = TrialRecord(
            *self.place,
            condition=self.planned.condition,
            attempts=list(self._prompts),
            references=self._references,
            answers=self._answers,
            values=self._values,
            is_last=self._is_last,
            ended_with=self._ended_with,
        )
        self.runner.session.record("trial_recorded", self.runner.loop.t_s, **asdict(record))

    def keep_answers(self) -> None:
        """The trial's record will hold them again, but a kill may come first."""
        block, trial = self.place
        for answer in self._answers[self._answers_kept :]:
            self.runner.session.record("answer_given", self.runner.loop.t_s, block=block, trial=trial, **asdict(answer))
        self._answers_kept = len(self._answers)

    def _possible_answer(self, question: Question) -> tuple[AnswerValue, float]:
        """With the time since the question was first shown. The window lets no other through, but an observer may."""
        taken_s = 0.0
        for _ in range(MAX_ASKINGS):
            self.runner.questions_asked += 1
            response = self.runner.loop.ask(replace(question, number=self.runner.questions_asked), keep_armed=True)
            if response is None or response.given is None:
                raise BeginAgain
            taken_s += response.response_time_s or 0.0
            question = replace(question, reason=question.objection(response.given, self.texts))
            if not question.reason:
                return response.given, taken_s
        raise ValueError(f"'{question.title}' got {MAX_ASKINGS} impossible answers in a row. {question.reason}")

    def _next_step(self) -> None:
        if len(self._prompts) + len(self._answers) >= MAX_STEPS:
            raise ValueError(f"a trial may have {MAX_STEPS} attempts and questions, and this one does not end")
        self.keep_answers()

    def _on_the_scene(self, place: Place) -> Place:
        """It has room for the line of feedback, so it need not wait until that is read."""
        self._next_step()
        (block, trial), runner = self.place, self.runner
        progress, done = runner.briefing.caption(runner.session.progress.blocks[block], trial)
        place = replace(place, scene=self.scene, task=self.condition.task.name, texts=self.texts)
        return replace(place, feedback=runner.loop.feedback, progress=progress, fraction_done=done)

    def _before_a_page(self) -> None:
        """A page would cover a line of feedback before it was read."""
        self._next_step()
        loop = self.runner.loop
        if loop.feedback:
            loop.replan = False
            self.show_feedback()
            loop.feedback = ""
            if loop.replan:
                raise BeginAgain

    def _with(self, settings: Settings | None) -> PlannedTrial:
        if not settings:
            return self.planned
        if not is_shown(self._procedure, settings):
            raise ValueError(f"{dotted(settings)} is not among its levels_shown, so it was never checked")
        return replace(self.planned, settings=merged(self.planned.settings, nested(settings)))


def _judged(value: AnswerValue, correct: AnswerValue | Callable[[AnswerValue], bool | None] | None) -> bool | None:
    if correct is None:
        return None
    verdict = correct(value) if callable(correct) else value == correct
    return None if verdict is None else bool(verdict)


def _check_name(name: str) -> None:
    if not (name.isidentifier() and name.isascii() and len(name) <= 40):
        raise ValueError(f"{name!r} cannot name a column. Use up to 40 letters, digits and _")
    if name in TAKEN:
        raise ValueError(f"the tables have a column named {name!r} already. Choose another name")


def _storable(name: str, value: object) -> RecordedValue:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"{name} is a {type(value).__name__}. Record a number, a text, True, False or None")
