"""What a questionnaire file may hold."""

import re
from collections import Counter
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_serializer, model_validator

from questionnaires import consent

# bipolar, likert, choice: the box, counted from 1 at the left or top. slider, number: the value.
# text: the text. None: declined.
Answer: TypeAlias = int | float | str | None

MAX_ITEMS = 200


def _suits_a_column(name: str) -> str:
    if not re.fullmatch("([a-z][a-z0-9_]*)?", name):
        raise ValueError("use lower-case letters, digits and _, starting with a letter")
    return name


Key = Annotated[str, Field(max_length=40), AfterValidator(_suits_a_column)]
Name = Annotated[str, Field(min_length=1, max_length=40), AfterValidator(_suits_a_column)]
Label = Annotated[str, Field(max_length=200)]
Paragraph = Annotated[str, Field(max_length=4000)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]

SETTINGS = {
    "bipolar": {"left", "right", "boxes", "mirrored"},
    "likert": {"left", "right", "boxes", "mirrored"},
    "slider": {"left", "right", "minimum", "maximum", "step", "mirrored"},
    "number": {"minimum", "maximum", "step", "mirrored"},
    "choice": {"options", "agree", "must_agree"},
    "text": set(),
}
KINDS = {
    "likert": "A row of boxes under a question, as from 'not at all' to 'very'.",
    "bipolar": "A row of boxes between two opposite words.",
    "slider": "A mark on a line.",
    "choice": "One of several options.",
    "number": "A number that is typed.",
    "text": "Words that are typed.",
}


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    kind: Literal["bipolar", "likert", "slider", "choice", "number", "text"]
    """How it is answered."""
    key: Key = ""
    """A name for the answer in the tables, such as age. Items are also numbered from 1."""
    text: Paragraph = ""
    """The question."""
    left: Label = ""
    """The words at the left end of the scale."""
    right: Label = ""
    """The words at its right end."""
    boxes: int = Field(5, ge=2, le=11, strict=True)
    """How many there are to choose from."""
    options: tuple[Label, ...] = Field((), max_length=12)
    """The answers to choose from."""
    minimum: Number = 0
    """The lowest answer."""
    maximum: Number = 100
    """The highest answer."""
    step: Number = Field(1, gt=0)
    """From one possible answer to the next."""
    mirrored: bool = False
    """It is scored the other way round."""
    optional: bool = False
    """The form can be sent without it."""
    agree: Label = ""
    """For consent: the option that gives it, word for word."""
    must_agree: bool = False
    """Any other option ends the session."""

    @property
    def is_scored(self) -> bool:
        return self.kind not in ("choice", "text")

    @property
    def answer_range(self) -> tuple[float, float]:
        if self.kind in ("slider", "number"):
            return self.minimum, self.maximum
        return 1, len(self.options) or self.boxes

    @property
    def score_range(self) -> tuple[float, float]:
        return (-(self.boxes - 1) / 2, (self.boxes - 1) / 2) if self.kind == "bipolar" else self.answer_range

    @property
    def asks_consent(self) -> bool:
        return consent.asks_consent(vars(self))

    @property
    def agreeing_option(self) -> int | None:
        """The answer that gives consent. None if the item asks for none, or is a stored one that leaves it in doubt."""
        return consent.agreeing_option(vars(self))

    @field_serializer("agree")
    def _spelt_out(self, agree: str) -> str:
        """So that a stored form says what was meant, and spelling out a plain yes changes no frozen study."""
        return self.options[self.agreeing_option - 1] if self.agreeing_option else agree

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for name in sorted(set().union(*SETTINGS.values()) - SETTINGS[self.kind]):
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"'{name}' does not apply to a {self.kind} item")
        if self.kind == "bipolar" and not (self.left and self.right):
            raise ValueError("a bipolar item needs 'left' and 'right'")
        if self.kind != "bipolar" and not self.text:
            raise ValueError(f"a {self.kind} item needs 'text'")
        if self.kind == "choice" and not 2 <= len(set(self.options)) == len(self.options):
            raise ValueError("a choice needs two or more 'options', all different")
        if self.agree and self.agree not in self.options:
            raise ValueError(f"'agree' must be one of the options, word for word: {', '.join(self.options)}")
        if self.step > self.maximum - self.minimum:
            raise ValueError("'maximum' must lie at least one 'step' above 'minimum'")
        if self.must_agree and self.optional:
            raise ValueError("an item cannot be both 'must_agree' and 'optional'")
        return self


class Scoring(BaseModel):
    """How a subscale's item scores become one number."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    rule: Literal["mean", "sum"] = "mean"
    rescale: tuple[Number, Number] | None = None  # what the lowest and the highest possible result become

    @model_validator(mode="after")
    def _rescales_upwards(self) -> Self:
        if self.rescale and self.rescale[0] >= self.rescale[1]:
            raise ValueError("'rescale' needs the lowest result and then the highest, as in [0, 100]")
        return self


_PLAIN_MEAN = Scoring()


class Questionnaire(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    format_version: Literal[1] = 1
    name: Name
    title: Label
    """Above each of its screens."""
    instructions: Paragraph = ""
    """What people read before the questions."""
    source: Paragraph = ""
    """Where it was published."""
    one_per_page: bool = False
    """Each question has a screen to itself."""
    items: tuple[Item, ...] = Field(min_length=1, max_length=MAX_ITEMS)
    subscales: dict[Name, tuple[int, ...]] = Field({}, max_length=32)  # the item numbers of each
    scoring: dict[Name, Scoring] = {}  # of the subscales that are not the plain mean of their items' scores

    def with_subscales(self) -> Self:
        """In a form that has none, each rating stands for itself."""
        scored = {number: item for number, item in enumerate(self.items, 1) if item.is_scored}
        single = {
            item.key or (self.name if len(scored) == 1 else f"{self.name}_item{number}"): (number,)
            for number, item in scored.items()
        }
        return self if self.subscales else self.model_copy(update={"subscales": single})

    def subscale_range(self, name: str) -> tuple[float, float]:
        """The lowest and the highest possible score."""
        return self.scoring_of(name).rescale or self.unscaled_range(name)

    def subscale_rule(self, name: str) -> str:
        """In words, such as 'mean score of items 1, 3, 5'."""
        scoring = self.scoring_of(name)
        kind = "mean score" if scoring.rule == "mean" else "sum of the scores"
        rule = f"{kind} of items {', '.join(map(str, self.subscales[name]))}"
        return rule + (", rescaled to run from {:g} to {:g}".format(*scoring.rescale) if scoring.rescale else "")

    def scoring_of(self, name: str) -> Scoring:
        return self.scoring.get(name, _PLAIN_MEAN)

    def unscaled_range(self, name: str) -> tuple[float, float]:
        lows, highs = zip(*(self.items[number - 1].score_range for number in self.subscales[name]), strict=True)
        count = len(lows) if self.scoring_of(name).rule == "mean" else 1
        return sum(lows) / count, sum(highs) / count

    @model_validator(mode="after")
    def _items_can_be_told_apart(self) -> Self:
        for key, count in Counter(item.key for item in self.items if item.key).items():
            if count > 1:
                raise ValueError(f"{count} items have the key '{key}'")
        return self

    @model_validator(mode="after")
    def _subscales_can_be_scored(self) -> Self:
        for name in self.scoring.keys() - self.subscales.keys():
            raise ValueError(f"[scoring] names '{name}', which is not one of the [subscales]")
        for name, numbers in self.subscales.items():
            if not 1 <= len(set(numbers)) == len(numbers):
                raise ValueError(f"subscale '{name}' needs one or more item numbers, all different")
            for number in numbers:
                if not 1 <= number <= len(self.items):
                    raise ValueError(f"subscale '{name}' names item {number}; items run from 1 to {len(self.items)}")
                if not self.items[number - 1].is_scored:
                    raise ValueError(f"subscale '{name}' names item {number}, whose kind has no score")
        return self
