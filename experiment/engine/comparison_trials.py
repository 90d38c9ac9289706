"""Trials that are one or two intervals of the task and a question. The journal alone decides each level."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from experiment.controller.codes import Outcome, Phase
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.screen import Choice
from experiment.engine.session_commands import Charts
from experiment.engine.wording import Wording
from experiment.psychophysics.procedure import CATCH, has_ended, next_stimulus
from experiment.storage.responses import ComparisonResponse
from experiment.storage.session import Session
from protocols.blocks import Block, PlannedTrial
from protocols.comparison import Comparison
from protocols.schedule import TRAINING
from protocols.source import merged

RETRIED = (Outcome.collision, Outcome.false_start, Outcome.timeout)

Run = Callable[[PlannedTrial, int, str], Outcome]  # one attempt at an interval, given its number and its prompt


class ComparisonTrials:
    def __init__(self, session: Session, loop: FrameLoop, wording: Wording, seed: int) -> None:
        self._session, self._loop, self._wording = session, loop, wording
        self._progress, self._seed = session.progress, seed
        self._limited: set[int] = set()  # the attempts whose force was cut
        self._under_way = False

    def observe(self, samples: np.ndarray) -> None:
        if self._under_way:
            cut = (samples["state"] == Phase.running) & (samples["saturated"] != 0)
            self._limited.update(np.unique(samples["attempt"][cut]).tolist())

    def interrupt(self) -> None:
        """Nobody remembers an interval across a pause, so the trial begins again."""
        self._loop.replan |= self._under_way

    def run(self, block: Block, trial: int, comparison: Comparison, run: Run) -> bool:
        """Whether the trial got its answer."""
        self._under_way = True
        try:
            return self._run(block, trial, comparison, run)
        finally:
            self._under_way = False

    def series(self) -> Charts:
        """The levels of this phase, with a line for each condition and track."""
        lines: dict[str, list[tuple[float, float]]] = {}
        responses, blocks = self._progress.responses.values(), self._progress.blocks
        parts = [(blocks[each.block].phase, each.condition == TRAINING) for each in responses]
        for each, part in zip(responses, parts, strict=True):
            if each.track != CATCH and part == parts[-1]:
                points = lines.setdefault(f"{each.condition}, track {each.track}", [])
                points.append((len(points) + 1, each.level))
        return {"Level": dict(sorted(lines.items()))} if lines else {}

    def _run(self, block: Block, trial: int, comparison: Comparison, run: Run) -> bool:
        planned, texts = block.trials[trial - 1], self._wording.texts
        places = self._progress.places(block.phase, planned.condition)
        earlier = self._progress.responses_in(block.phase, planned.condition)
        comparison = comparison.model_copy(update={"trials": len(places)})
        seed = f"{self._seed}/{self._session.subject}/{block.phase}/{planned.condition}"
        stimulus = next_stimulus(comparison, places.index((block.number, trial)), earlier, seed)
        prompts, attempts = [""] if comparison.intervals == 1 else [texts.first_interval, texts.second_interval], []
        for interval, prompt in enumerate(prompts, 1):
            differences = comparison.differences(stimulus.level if interval == stimulus.interval else None)
            settings = replace(planned, settings=merged(planned.settings, differences))
            while (outcome := run(settings, interval, prompt)) in RETRIED and not self._loop.replan:
                pass
            if outcome != Outcome.completed or self._loop.replan:
                return False
            attempts.append(max(self._progress.attempts))
        if not (answer := self._loop.ask(self._choice(comparison, attempts[-1]), keep_armed=True)):
            return False
        response = ComparisonResponse(
            *(block.number, trial, planned.condition, stimulus.track, comparison.reference),
            *(stimulus.level, stimulus.interval, answer.choice == stimulus.interval - 1, answer.response_time_s),
            attempts=attempts,
            force_limited=not self._limited.isdisjoint(attempts),
            ends_track=False,
        )
        response = replace(response, ends_track=has_ended(comparison, [*earlier, response]))
        self._session.record("comparison_answered", self._loop.t_s, **asdict(response))
        self._loop.feedback = self._feedback(comparison, response)
        return True

    def _choice(self, comparison: Comparison, number: int) -> Choice:
        texts, phrase = self._wording.texts, self._wording.phrase
        if comparison.intervals == 1:
            question, options = texts.noticed if comparison.detection else texts.was_stronger, (texts.yes, texts.no)
        else:
            question, options = texts.which_stronger, (texts.first, texts.second)
        return Choice(
            phrase(comparison.question) or question, tuple(map(phrase, comparison.answers or options)), number
        )

    def _feedback(self, comparison: Comparison, response: ComparisonResponse) -> str:
        texts, right = self._wording.texts, comparison.is_right(response.level, response.chose_level)
        if right is None:  # saying nothing would give away that the two were alike
            right = response.chose_level
        verdict = (texts.correct if right else texts.wrong) if comparison.feedback else ""
        return " · ".join(filter(None, [verdict, texts.too_hard if response.force_limited else ""]))
