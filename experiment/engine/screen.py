"""What the engine shows to a participant, and what it hears back.

The engine calls `Screen.frame` over and over. A view that compares equal to the last one is the
same screen, so half-filled answers stay; a form also keeps them across a `Notice` that interrupts it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Protocol

from experiment.plugins import Disc, Scene
from questionnaires.schema import Answer, Questionnaire


@dataclass(frozen=True)
class Page:
    """Text to read, with a button to go on."""

    title: str
    body: str  # paragraphs are separated by a blank line


@dataclass(frozen=True)
class Form:
    questionnaire: Questionnaire
    number: int  # differs between two showings of one questionnaire
    may_decline: bool


@dataclass(frozen=True)
class Notice:
    """The session is held, with forces off, until the experimenter acts."""

    title: str
    body: str
    asks_to_leave: bool = False  # offers `Texts.stay` and `Texts.leave`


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


View = Page | Form | Notice | TaskView


class Action(Enum):
    GO_ON = auto()  # from a Page
    STOP = auto()  # F12, at any time
    ARM = auto()  # F5, on a Notice
    ESCAPE = auto()  # Escape or the window's close button, at any time
    STAY = auto()
    LEAVE = auto()


@dataclass(frozen=True)
class Response:
    action: Action | None = None
    answers: tuple[Answer, ...] | None = None  # a Form was sent: one per item, all None if declined
    pointer_m: tuple[float, float] | None = None  # the mouse in task coordinates, on a TaskView
    buttons: int = 0  # of the mouse, that are down or were pressed since the last frame
    frame_age_s: float | None = None  # of the camera picture that was just drawn
    trouble: str | None = None  # why the task cannot be seen, such as an unplugged camera


class Screen(Protocol):
    def frame(self, view: View) -> Response:
        """Draw one frame, at no more than the display's rate, and report the input since the last one."""

    def record(self, file: Path | None) -> None:
        """Record the camera's pictures of the task from now on, or stop."""

    def close(self) -> None: ...
