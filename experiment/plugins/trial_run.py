"""What a procedure's `run` can do and know."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from experiment.plugins.questions import Question
from experiment.plugins.scene import Point, Scene
from experiment.plugins.trial import Trial
from experiment.storage.trial_records import Answer, AnswerValue, RecordedValue, TrialRecord
from protocols.condition import Condition
from protocols.procedure import Settings
from protocols.texts import Texts

Option = TypeVar("Option")
EachFrame = Callable[[np.ndarray], None]  # gets an attempt's new ticks


class Tally(Protocol):
    def add(self, record: TrialRecord) -> None: ...


AnyTally = TypeVar("AnyTally", bound=Tally)


class Attempted(NamedTuple):
    """An attempt that was completed."""

    number: int
    duration_s: float
    end_m: tuple[float, float] | None  # where the tool was when the movement ended
    missed: bool  # off its target
    force_limited: bool  # the force limit cut its force
    feedback: str  # the words that block.feedback has for it
    hand_m: Point  # where the handle is now


@dataclass
class TrialRun(ABC):
    """If the session is paused or the trial is voided, `run` is left at its present call, and begins again."""

    condition: Condition  # the trial's settings
    path: int
    number: int  # from 1, among this condition's trials in this phase
    count: int  # of those
    earlier: Sequence[TrialRecord]  # of those, in the order done
    seed: str  # of this person, phase and condition
    texts: Texts  # in the person's language

    @cached_property
    def rng(self) -> random.Random:
        """This trial's own chance. It gives the same numbers if the trial begins again."""
        return random.Random(f"{self.seed}/{self.number}/trial")

    @cached_property
    def scene(self) -> Scene:
        """What the person sees of the task, with its start and its way."""
        return Trial(self.condition, self.path).scene

    def balanced(self, options: Sequence[Option]) -> Option:
        """This trial's option. Over the phase each comes equally often, as far as the count allows, shuffled."""
        return options[_shuffled(len(options), self.count, self.seed)[self.number - 1]]

    @abstractmethod
    def earlier_in_set(self) -> Sequence[TrialRecord]:
        """Of any condition, in this set as the participant counts them: it runs on through unannounced phases."""

    @abstractmethod
    def tally(self, empty: Callable[[], AnyTally]) -> AnyTally:
        """`empty()`, to which each of `earlier` has been added. Only read it.

        It is kept from trial to trial, so that a long phase does not go through all its records each time.
        """

    @abstractmethod
    def attempt(
        self,
        settings: Settings | None = None,
        prompt: str = "",
        *,
        reference: bool = False,
        each_frame: EachFrame | None = None,
    ) -> Attempted:
        """Have the task done with these settings, until it is completed. `prompt` is shown meanwhile.

        The last attempt that is no `reference` gives the trial its metrics. `each_frame` gets the new ticks about
        60 times a second, with their `state`, `keys`, `wheel` and `buttons`. It may call the next three.
        """

    @abstractmethod
    def change(self, value: float) -> None:
        """Give the procedure's `live_setting` a new value in the attempt under way, which goes on as it was.

        It glides there in 0.2 s. An attempt that is done again begins at the value of its settings. The trial's
        row has the value that its attempt ended with.
        """

    @abstractmethod
    def complete(self) -> None:
        """End the running attempt as completed, whatever its task says. Only with a `live_setting`."""

    @abstractmethod
    def event(self, name: str) -> None:
        """Name this moment, with one of the procedure's `events`. It is stored with the tick, and sent as a marker."""

    @abstractmethod
    def ask(
        self,
        question: Question,
        name: str = "answer",
        *,
        correct: AnswerValue | Callable[[AnswerValue], bool | None] | None = None,
        feedback: bool = False,
    ) -> Answer:
        """The answer is stored under `name`. `correct` is the right value, or a function that judges one.

        With `feedback` the person is told whether it was right.
        """

    @abstractmethod
    def answered(self, value: AnswerValue, response_time_s: float | None = None, name: str = "answer") -> None:
        """Store an answer that no question asked for, such as one that was given during an attempt."""

    @abstractmethod
    def tell(self, title: str, body: str) -> None:
        """Show a page of text until the person goes on."""

    @abstractmethod
    def feedback(self, words: str, *, hold: bool = False) -> None:
        """Show a line under the prompt, until the next attempt begins to run.

        That may be at once. With `hold` it is the headline, and the next trial waits for long enough to read it.
        """

    @abstractmethod
    def phrase(self, words: str) -> str:
        """In the person's language. Questions, prompts, pages and feedback are translated without it."""

    @abstractmethod
    def record(self, **values: RecordedValue) -> None:
        """Keep these with the trial. Each gets a column, and later trials find it in `earlier`."""

    @abstractmethod
    def skip_the_rest(self) -> None:
        """This condition needs no more trials in this phase."""


@lru_cache(64)
def _shuffled(options: int, count: int, seed: str) -> list[int]:
    chance = random.Random(f"{seed}/balanced")
    order = chance.sample(range(options), options)
    return chance.sample([order[trial % options] for trial in range(count)], count)
