"""What the experimenter must do before an attempt. It waits, with the forces off, until they say that is done."""

from collections.abc import Sequence
from typing import NamedTuple

from experiment.engine.screen import Notice
from protocols.texts import Texts


class Preparation(NamedTuple):
    words: str
    is_secret: bool  # the participant's screen must not show them
    turn: str = ""  # what the participant will read meanwhile, such as "First"


class Preparations:
    def __init__(self) -> None:
        self.awaited: list[Preparation] = []  # the first is asked for
        self.number = 0  # of that one, so that a late or second click cannot count for the next

    def ask(self, preparations: Sequence[Preparation]) -> None:
        self.awaited = list(preparations)
        self.number += 1

    def confirm(self, number: int) -> None:
        if number == self.number:
            self.ask(self.awaited[1:])

    @property
    def words(self) -> str | None:
        return self.awaited[0].words if self.awaited else None

    @property
    def turn(self) -> str:
        return self.awaited[0].turn if self.awaited else ""

    def notice(self, texts: Texts, feedback: str) -> Notice | None:
        """For the participant. `feedback` is on their last answer."""
        if not self.awaited:
            return None
        words, is_secret, _ = self.awaited[0]
        paragraphs = [feedback, texts.preparing, "" if is_secret else words, texts.preparing_help]
        return Notice(texts.preparing_title, "\n\n".join(filter(None, paragraphs)))
