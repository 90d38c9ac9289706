"""The settings that may differ from one condition to the next."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import Field, model_validator

from protocols.fields import NonNegative, Positive, Table
from protocols.procedure import ProcedureTable

if TYPE_CHECKING:
    from experiment.plugins import ForceLaw, Task
else:  # pydantic is given the classes that a protocol names
    ForceLaw = Task = Any


class BlockSettings(Table):
    repetitions: int = Field(3, ge=0, le=500, strict=True)
    """Completed trials per path."""
    questionnaires: tuple[str, ...] = Field((), max_length=10)
    """Shown after the block: bundled names, or files beside the protocol."""
    trial_questionnaires: tuple[str, ...] = Field((), max_length=5)
    """Shown after every completed trial."""
    max_attempts: int = Field(30, ge=1, strict=True)
    """A trial is skipped after this many collisions and time-outs."""
    time_limit_s: Annotated[Positive, Field(le=3600)] | None = None
    """An attempt that takes longer ends, and is done again."""
    max_still_s: Positive = Field(10.0, le=3600)
    """An attempt that stands still for this long is interrupted, and done again."""
    visual_delay_s: NonNegative = Field(0.0, le=5)
    """The tool is shown this much later than it moves."""
    visual_gain: Positive = Field(1.0, ge=0.05, le=20)
    """The dot is shown this many times as far from the start as the tool is. The task still judges the tool itself."""
    carry_back: bool = False
    """Before each attempt, the robot takes the relaxed hand to the start. It lets go if it is resisted."""
    carry_speed_m_s: Positive = Field(0.1, ge=0.01, le=0.3)
    """The most at which it does that."""
    instructions: str = ""
    """A page before the block."""
    feedback: Literal["none", "time", "score", "points"] = "none"
    """After each trial: how long it took, how many of the set's trials were hit at the first try, or the points."""
    points_per_hit: int = Field(10, ge=0, le=10000, strict=True)
    """With points as the feedback. They add up over the whole study."""
    break_s: NonNegative = Field(0.0, le=7200)
    """A timed break before the next block."""
    break_every: int | None = Field(None, ge=1, strict=True)
    """That break also comes after every so many trials."""

    @model_validator(mode="after")
    def _breaks_have_a_length(self) -> Self:
        if self.break_every and not self.break_s:
            raise ValueError("break_every needs break_s, the length of the break")
        return self

    def unused_keys(self) -> dict[str, str]:
        return {} if self.carry_back else {"carry_speed_m_s": "carry_back is false"}


class Condition(Table):
    """`protocols.condition_types` narrows `task` and `forces`, and adds a table for each procedure."""

    procedure_names: ClassVar[tuple[str, ...]] = ()
    plain_trial: ClassVar[ProcedureTable] = ProcedureTable()

    task: Task
    """What people do."""
    block: BlockSettings = BlockSettings()
    forces: dict[str, ForceLaw] = Field(default_factory=dict)
    """By name, those that act beside any of the task."""

    @classmethod
    def of(cls, condition: "Condition") -> Self:
        """For a type checker: the same condition, as the `condition_type` of its task."""
        return cast(Self, condition)

    @model_validator(mode="after")
    def _procedures_know_the_units(self) -> Self:
        for table in self.procedure_tables:
            table.take_units(self.task.setting_units())
        return self

    @property
    def procedure_tables(self) -> list[ProcedureTable]:
        """The base may have several, for its conditions to choose from."""
        return [table for name in self.procedure_names if (table := getattr(self, name))]

    @property
    def procedure(self) -> ProcedureTable:
        return next(iter(self.procedure_tables), self.plain_trial)

    @property
    def asks_what_is_felt(self) -> bool:
        """With a mouse it is then only a demonstration."""
        return self.procedure.is_felt or self.task.hand_is_passive

    def trial_count(self, repetitions: int | None = None) -> int:
        """In one block. `repetitions` are those of a phase that states them."""
        procedure = self.procedure
        if procedure.stated_trials and self.block.repetitions and not repetitions:
            return procedure.stated_trials
        return procedure.trials_per_repetition(len(self.task.path_numbers)) * (repetitions or self.block.repetitions)

    @classmethod
    def training_defaults(cls, training: dict[str, Any]) -> dict[str, Any]:
        """The differences that take the task's own help away, where `training` does not ask for it."""
        return {}

    def in_words(self) -> str:
        return ", ".join(self.parts_in_words()) or "the task as it is"

    def parts_in_words(self) -> list[str]:
        block = self.block
        parts = [*self.task.in_words(self), *(law.with_lag_in_words() for law in self.forces.values() if law.enabled)]
        if block.visual_delay_s:
            parts.append(f"a visual delay of {block.visual_delay_s:g} s")
        if block.visual_gain != 1:
            parts.append(f"a visual gain of {block.visual_gain:g}")
        if block.carry_back:
            parts.append(f"the hand carried back to the start at up to {block.carry_speed_m_s:g} m/s")
        if block.time_limit_s:
            parts.append(f"a time limit of {block.time_limit_s:g} s")
        if words := self.procedure.in_words():
            parts.append(words)
        return parts + self.procedure.reference_in_words()
