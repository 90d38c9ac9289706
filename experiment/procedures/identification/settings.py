"""The [identification] table."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, StrictFloat, StrictStr, field_validator

from experiment.plugins import (
    Settings,
    VariesSetting,
)
from experiment.plugins.questions import MAX_OPTIONS

Value = StrictFloat | StrictStr
Name = Annotated[str, Field(max_length=60, pattern=r"\S")]
Pairs = tuple[tuple[Name, Value], ...]


class IdentificationTable(VariesSetting):
    name = "identification"
    worded_keys = (
        "instructions",
        "question",
        "learning_title",
        "learning",
        "naming_title",
        "naming",
        "confirmation",
        "correction",
    )

    levels: Pairs
    """Each name with its value, as in { Soft = 100, Hard = 400 }. Each comes block.repetitions times."""
    introductions: int = Field(1, ge=0, le=5, strict=True)
    """How often each stimulus is presented with its name, before a set's first trial."""
    feedback: bool = False
    """Whether the right name is given after each answer. In training it is."""

    question: str = Field("Which one was that?", min_length=1, max_length=500)
    """What people are asked."""
    instructions: str = (
        "There are several kinds, and each has a name. In every trial you get one of them, and then choose its name. "
        "They come in random order, so the same one may come twice in a row. If you are not sure, guess."
    )
    """A page before its first trial."""
    learning_title: str = "Learn the names"
    """Above the page before the names are learnt."""
    learning: str = (
        "You now get each kind in turn, while the screen shows its name. Try to remember which is which.\n\n"
        "There is nothing to answer yet."
    )
    """The page before the names are learnt."""
    naming_title: str = "Now it is your turn"
    """Above the page before people name them."""
    naming: str = "From now on the name is hidden. After each one, choose which it was."
    """The page before people name them."""
    confirmation: str = "Correct: {name}"
    """After a right answer."""
    correction: str = "Wrong. It was: {name}"
    """After a wrong answer."""

    @field_validator("levels", mode="before", json_schema_input_type=dict[Name, Value] | Pairs | list[str])
    @classmethod
    def _as_pairs(cls, levels: Any) -> Any:
        """Unlike a table, a list is replaced whole, so a condition can have fewer names than the base."""
        if isinstance(levels, dict):
            return list(levels.items())
        if isinstance(levels, list | tuple) and all(isinstance(level, str) for level in levels):
            return [(level, level) for level in levels]
        if isinstance(levels, list | tuple) and all(isinstance(level, list | tuple) for level in levels):
            return levels
        raise ValueError("give each level a name, as in { Soft = 100, Hard = 400 }")

    @field_validator("levels")
    @classmethod
    def _can_be_told_apart(cls, levels: Pairs) -> Pairs:
        if not 2 <= len(levels) <= MAX_OPTIONS:
            raise ValueError(f"give 2 to {MAX_OPTIONS} names, not {len(levels)}. These replace all those of the base")
        for place, (name, value) in enumerate(levels):
            for earlier_name, earlier_value in levels[:place]:
                if name.strip() == earlier_name.strip() or value == earlier_value:
                    raise ValueError(f"'{earlier_name}' and '{name}' must differ both in name and in value")
        return levels

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.levels]

    @property
    def stimuli(self) -> str:
        """In words. It is the same wherever the names mean the same."""
        values = (value if isinstance(value, str) else self.shown_unit.quantity(value) for _, value in self.levels)
        pairs = zip(self.names, values, strict=True)
        return ", ".join(name if name == value else f"{name} ({value})" for name, value in pairs)

    def levels_shown(self) -> list[Settings]:
        return [self.at(value) for _, value in self.levels]

    def at_rest(self) -> Settings:
        return self.levels_shown()[len(self.levels) // 2]

    def trials_per_repetition(self, paths: int) -> int:
        return len(self.levels)

    @classmethod
    def in_training(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        return {"feedback": True}

    def phrases(self) -> list[str]:
        return [*super().phrases(), *self.names]

    def in_words(self) -> str:
        feedback = "with" if self.feedback else "without"
        return f"{self.settings_in_words} as {self.stimuli} (identification, {feedback} feedback)"
