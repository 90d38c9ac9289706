"""What a questionnaire file may hold."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

# bipolar, likert, choice: the box, counted from 1 at the left or top. slider, number: the value.
# text: the text. None: declined.
Answer: TypeAlias = int | float | str | None


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["bipolar", "likert", "slider", "choice", "number", "text"]
    key: str = ""  # a name for the answer, such as "age"; items are also numbered from 1
    text: str = ""
    left: str = ""  # the anchors of a bipolar, likert or slider item
    right: str = ""
    boxes: int = 5
    options: tuple[str, ...] = ()  # of a choice
    minimum: float = 0  # of a slider or number
    maximum: float = 100
    step: float = 1
    mirrored: bool = False
    optional: bool = False  # the form can be sent without it
    must_agree: bool = False  # consent: any option but the first ends the session


class Questionnaire(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[1] = 1
    name: str
    title: str
    instructions: str = ""
    source: str = ""
    one_per_page: bool = False
    items: tuple[Item, ...]
    subscales: dict[str, tuple[int, ...]] = {}  # the mean score of these item numbers
