"""What a protocol must know of a procedure: the values that it shows, and how many trials it has.

`experiment.plugins.Procedure` adds how a trial runs and what is concluded.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from pydantic import PrivateAttr

from protocols.fields import Table
from protocols.live_setting import LiveSetting
from protocols.plugins import PROCEDURES
from protocols.source import dotted, written
from protocols.units import value_in_words

if TYPE_CHECKING:
    from experiment.plugins import Metric
    from protocols.condition import Condition

Settings = Mapping[str, Any]  # in which an attempt differs from its condition, by dotted name
PLAIN = "plain"  # the procedure of a condition that names none. It has no table


class ProcedureTable(Table):
    group: ClassVar[str] = PROCEDURES
    name: ClassVar[str]  # of its table, as in [NAME]
    metrics: ClassVar[tuple["Metric", ...]] = ()
    events: ClassVar[tuple[str, ...]] = ()  # that its `run` may name with `trial.event`
    worded_keys: ClassVar[tuple[str, ...]] = ("instructions", "question", "answers")
    """Those of its keys that participants read. A language's `phrases` translate them."""

    @classmethod
    def of(cls, condition: "Condition") -> Self:
        """`condition.procedure`, which a type checker then knows to be of this class."""
        return cast(Self, condition.procedure)

    _stated_units: Mapping[str, str] = PrivateAttr(default_factory=dict)

    def take_units(self, units: Mapping[str, str]) -> None:
        """Its condition gives it the task's `setting_units`."""
        self._stated_units = units

    def levels_shown(self) -> list[Settings]:
        """All that it may give to an attempt. `munin check` tests each, and an attempt with any other is refused."""
        return []

    def extremes_shown(self) -> list[Settings]:
        """Those that are tested on every path and in every phase. Any value between two of them may be shown too."""
        return self.levels_shown()

    def live_setting(self) -> LiveSetting | None:
        """The number that `trial.change` changes while an attempt runs. Its range must be among `extremes_shown`."""
        return None

    def reference_shown(self) -> Settings | None:
        """Of the attempt that the levels are judged against, if there is one."""
        return None

    def at_rest(self) -> Settings:
        """The values of the varied settings outside its trials, as in free practice."""
        return {}

    def trials_per_repetition(self, paths: int) -> int:
        """A block has `block.repetitions` times as many, unless the table has a key `trials`."""
        return paths

    @classmethod
    def in_training(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        """How its table differs there by default. `stated` is what [training] says of it."""
        return {}

    @classmethod
    def check(cls, conditions: Sequence["Condition"]) -> None:
        """Gets the settings of all the study's trials with this procedure. Raise ValueError if they cannot work."""

    def in_words(self) -> str:
        """For `munin check`, and for where the report explains a condition."""
        settings = dotted(self.model_dump(exclude=set(self.worded_keys), exclude_defaults=True))
        return f"{self.name} ({', '.join(f'{key} = {written(value)}' for key, value in settings.items())})"

    def reference_in_words(self) -> list[str]:
        """Whatever else differs in its reference, to follow `in_words`."""
        reference = dotted(self.reference_shown() or {})
        others = (name for name in reference if name not in self.varied)
        return [f"{name} {value_in_words(name, reference[name])} in the reference only" for name in others]

    def usual_texts(self, condition: Any) -> tuple[str, ...]:
        """The names of those under [texts] that it asks its question with. The report lists them."""
        return ()

    def introduction(self) -> str:
        """The page before its first trial."""
        return getattr(self, "instructions", "")

    def fallback_introduction(self) -> str:
        """In its place, where the protocol has no instructions of its own that would explain a trial."""
        return ""

    def phrases(self) -> list[str]:
        """What participants read."""
        phrases = [self.introduction()]
        for key in self.worded_keys:
            words = getattr(self, key, None) or ()
            phrases += [words] if isinstance(words, str) else list(words)
        return phrases

    @property
    def stated_trials(self) -> int | None:
        """In a block, in place of block.repetitions."""
        return getattr(self, "trials", None)

    @property
    def varied(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(setting for level in self.extremes_shown() for setting in dotted(level)))

    @property
    def is_felt(self) -> bool:
        """Whether it varies a force, and not something that is seen."""
        return bool(self.varied) and all(setting.split(".")[0] not in ("task", "block") for setting in self.varied)
