"""What the engine shows to a participant, and what it hears back.

The engine calls `Screen.frame` over and over. A view that compares equal to the last one is the
same screen, so half-filled answers stay; a form also keeps them across a `Notice` that interrupts it.

A `Page`, `Form` or `Question` goes to `FrameLoop.ask`, which turns the forces off and returns the `Response`, with
its `response_time_s`. It returns None if a console's command changed the plan: then decide anew what comes next.

    loop.ask(Page(texts.break_title, texts.timed_break, wait_s=60))
    if response := loop.ask(Choice("Which was stiffer?", (texts.first, texts.second))):
        response.given, response.response_time_s

`FrameLoop.attempt` makes the `TaskView`s. What they say can be changed in these ways:

    loop.feedback = "Correct"  # a line under the prompt. It stays, through later attempts too, until it is set to ""
    loop.attempt(..., prompt=texts.first_interval)  # in place of the prompts for ready and running
    Task.prompt(trial, sample, texts)  # asked at every frame; what it returns, such as texts.too_slow, comes first
    Task.success(trial, sample)  # where a green tick appears for a moment after a completed attempt

A reaction time within an attempt counts from the first sample whose `shown_state` is the state in question.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from experiment.plugins import Disc, Question, Scene
from experiment.storage.screens import ScreenScale
from experiment.storage.trial_records import AnswerValue
from protocols.texts import Texts
from questionnaires.schema import Answer, Questionnaire


@dataclass(frozen=True)
class Page:
    """Text to read, with a button to go on.

    With `wait_s` it is a timed break: a countdown runs, and the button comes after it. A virtual clock does not wait.
    """

    title: str
    body: str  # paragraphs are separated by a blank line
    wait_s: float = 0.0
    left_s: int = field(default=0, compare=False)  # of the countdown; `FrameLoop.ask` fills it in


@dataclass(frozen=True)
class Form:
    """It ends early, with None for the items not reached, on a page where a necessary consent is refused."""

    questionnaire: Questionnaire
    number: int  # differs between two showings of one questionnaire
    may_decline: bool


@dataclass(frozen=True)
class Notice:
    """The session is held or waits, with forces off, until the experimenter acts."""

    title: str
    body: str
    asks_to_leave: bool = False  # offers `Texts.stay` and `Texts.leave`
    ends_by_itself: bool = False  # and so not by a click in the console
    reading_s: float = 1.0  # after which a window makes way for a console that it covers
    console_at: tuple[int, int] | None = field(default=None, compare=False)
    """The top left corner of the screen that a console is on. `FrameLoop.show` fills it in."""

    @property
    def needs_experimenter(self) -> bool:
        return not (self.asks_to_leave or self.ends_by_itself)


@dataclass(frozen=True, eq=False)
class Steering:
    """What a rehearsal must know of an attempt whose procedure follows its ticks."""

    intervals: tuple[str, ...]  # these two as in a `Question`
    observer: type
    needs_every_frame: bool


@dataclass(frozen=True)
class TaskView:
    scene: Scene = field(repr=False)
    tool_m: tuple[float, float]  # NaN hides it
    prompt: str
    state: str  # returning, ready, running, collided or done
    progress: str  # such as "Set 2 of 4 · Trial 5 of 12"
    fraction_done: float
    visual_delay_s: float = 0.0  # already applied to `tool_m`; a camera picture must lag as much
    marks: tuple[Disc, ...] = ()
    stimuli: Callable[..., Any] | None = field(default=None, repr=False)  # the task's, for this scene
    sample: Any = field(default=None, repr=False, compare=False)  # for those stimuli
    feedback: str = ""  # a line under the prompt
    success_m: tuple[float, float] | None = None  # where a green tick is drawn
    steering: Steering | None = None
    task: str = ""  # its name, since anybody can see which task it is
    texts: Texts | None = field(default=None, repr=False, compare=False)  # for the words of the scene's signs


View = Page | Form | Question | Notice | TaskView


class Action(Enum):
    GO_ON = auto()  # from a Page
    STOP = auto()  # F12, at any time
    ARM = auto()  # F5, on a Notice
    EXPLAIN = auto()  # F1, on a Notice
    ESCAPE = auto()  # Escape or the window's close button, at any time
    STAY = auto()
    LEAVE = auto()


class Frame(NamedTuple):
    """What happened in a real window during one frame. Times are those of `time.perf_counter()`."""

    flips_s: tuple[float, ...]  # none if the screen showed the same already
    period_s: float  # from one flip to the next, when no frame is dropped
    presses: tuple[tuple[float, str], ...] = ()  # each with its key or button; what may be text is just "typed"
    answered_s: float | None = None  # the press that made the response
    # Only of a TaskView
    moves: tuple[tuple[float, float, float], ...] = ()  # the pointer's time, and x and y in metres
    scale: ScreenScale | None = None
    place: tuple[Any, ...] = ()  # the window's handle, and the homography from the desktop's pixels to metres


@dataclass(frozen=True)
class Response:
    action: Action | None = None
    answers: tuple[Answer, ...] | None = None  # a Form was sent: one per item, all None if declined
    given: AnswerValue | None = None  # the answer to a Question. Of a Choice, the option, counted from 0
    response_time_s: float | None = None
    """From the flip that showed the view (anew, after a pause) to the press. `FrameLoop.ask` fills it in from the
    session's clock, unless a virtual participant has stated one."""
    pointer_m: tuple[float, float] | None = None  # the mouse in task coordinates, on a TaskView
    buttons: int = 0  # of the mouse on a TaskView, down or pressed since the last frame: 1 left, 2 right, 4 middle
    keys: int = 0  # likewise, as bits of `Key`
    wheel: float = 0.0  # notches that the mouse's wheel was turned on a TaskView since the last frame
    frame_age_s: float | None = None  # of the camera picture that was just drawn
    trouble: str | None = None  # why the task cannot be seen, such as an unplugged camera
    is_away: bool = False  # the window has made way for a console
    frame: Frame | None = field(default=None, compare=False)


class Screen(Protocol):
    def frame(self, view: View) -> Response:
        """Draw one frame, at no more than the display's rate, and report the input since the last one."""

    def record(self, file: Path | None) -> None:
        """Record the camera's pictures of the task from now on, or stop."""

    def close(self) -> None: ...
