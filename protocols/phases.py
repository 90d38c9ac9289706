"""Phases: the parts of a study that come in the written order, such as baseline, practice and retention."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from protocols.fields import NonNegative, Positive, Table
from protocols.results import MAX_SETS, Criterion, FromResult, by_dotted_setting
from protocols.runs import NO_LIMIT
from protocols.source import dotted, nested

MAX_TRIALS = 10_000  # of one person

Repetitions = Annotated[int, Field(ge=1, le=MAX_TRIALS, strict=True)]
Value = Annotated[float, Field(strict=True)]


class Row(Table):
    """One trial of a phase's file."""

    line: int = Field(0, exclude=True)  # for messages
    condition: str | None = None
    path: int = Field(1, ge=1)
    settings: dict[str, Any] = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)  # by the name of their column in trials.csv


class Phase(Table):
    name: str
    """What you and the report call it."""
    conditions: tuple[str, ...] = ()
    """By default all. A group does those of them that are its own."""
    groups: tuple[str, ...] = ()
    """Who does this phase. By default everyone."""
    order: Literal["balanced", "fixed", "mixed"] = "balanced"
    """A block for each condition, by a Williams square or as listed; or one block of them all, shuffled."""
    repetitions: Repetitions | dict[str, Repetitions] | None = None
    """Per path and set: one number, or one for each condition. By default each condition's own."""
    max_run: Repetitions | dict[str, Repetitions] | None = None
    """In a mixed phase, the most trials of one condition in a row: one number, or one for each condition."""
    sets: int = Field(1, ge=1, le=MAX_SETS, strict=True)
    """How many times the phase's blocks are done, each time shuffled anew. With `until`, the least."""
    until: Criterion | None = None
    """Sets go on until the person meets it. It is judged after each."""
    cycles: bool = False
    """Every path comes once before any comes again."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """How every trial of this phase differs from its condition."""
    gradual: dict[str, tuple[Value, Value]] = Field(default_factory=dict)
    """Settings that change in equal steps, each as [value in the first trial, value in the last]."""
    gradual_in: tuple[str, ...] = ()
    """The conditions that `gradual` applies to. By default all."""
    from_results: dict[str, FromResult] = Field(default_factory=dict, max_length=4)
    """Settings that are taken from the person's own result in an earlier phase."""
    trials: str | None = None
    """A CSV file beside the protocol with a row for each trial."""
    rows: tuple[Row, ...] = Field((), max_length=MAX_TRIALS)
    """Filled in from that file."""
    visit: int = Field(1, ge=1, le=100, strict=True)
    """On which of their visits people do it."""
    min_gap_h: NonNegative | None = None
    """On the first phase of a later visit: the least hours since the visit before it ended."""
    max_gap_h: Positive | None = None
    """Likewise, the most."""
    instructions: str = ""
    """A page before the phase."""
    announced: bool = True
    """Off: it runs on from the block before, with no page and no new count, so that nothing gives the change away."""

    @field_validator("gradual", mode="before")
    @classmethod
    def _by_dotted_name(cls, given: Any) -> Any:
        given = dotted(given) if isinstance(given, dict) else given
        for key, value in given.items() if isinstance(given, dict) else ():
            if not isinstance(value, list | tuple):
                raise ValueError(f"give {key} as [value in the first trial, value in the last]")
        return given

    @field_validator("from_results", mode="before")
    @classmethod
    def _by_dotted_setting(cls, given: Any) -> Any:
        return by_dotted_setting(given) if isinstance(given, dict) else given

    @field_validator("settings")
    @classmethod
    def _as_tables(cls, given: dict[str, Any]) -> dict[str, Any]:
        return nested(given)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if self.max_run and self.order != "mixed":
            raise ValueError('max_run needs order = "mixed"')
        if self.instructions and not self.announced:
            raise ValueError("a phase that is not announced has no page for its instructions")
        if self.trials and not self.rows:
            raise ValueError(f"{self.trials} has not been read")
        if self.rows and (self.repetitions or self.cycles):
            raise ValueError("a file of trials lists every trial, so leave out repetitions and cycles")
        if self.max_gap_h and self.max_gap_h <= (self.min_gap_h or 0):
            raise ValueError("max_gap_h must be above min_gap_h")
        return self

    @model_validator(mode="after")
    def _can_end_after_any_set(self) -> Self:
        if not self.until:
            return self
        if self.until.max_sets < self.sets:
            raise ValueError("with `until`, `sets` is the least that anybody does, so max_sets cannot be below it")
        if self.gradual:
            raise ValueError("with `until`, the last trial is not known beforehand, so `gradual` cannot reach it")
        if not self.announced:
            raise ValueError("with `until`, each set is judged in a pause, so the phase must be announced")
        return self

    @property
    def most_sets(self) -> int:
        return self.until.max_sets if self.until else self.sets

    @property
    def is_one_block(self) -> bool:
        return self.order == "mixed" or bool(self.rows)

    def conditions_of(self, group: str, of_group: list[str]) -> list[str]:
        """Of a group that has the conditions `of_group`. Empty if it passes over this phase."""
        if self.groups and group not in self.groups:
            return []
        listed = self.conditions or dict.fromkeys(row.condition for row in self.rows if row.condition) or of_group
        return [name for name in listed if name in of_group]

    def rows_of(self, names: list[str]) -> list[tuple[str, Row]]:
        """Those of a group that does these conditions, each with its condition."""
        return [(row.condition or names[0], row) for row in self.rows if (row.condition or names[0]) in names]

    def repetitions_of(self, name: str) -> int | None:
        return self.repetitions.get(name) if isinstance(self.repetitions, dict) else self.repetitions

    def run_limit(self, name: str) -> int:
        limit = self.max_run.get(name) if isinstance(self.max_run, dict) else self.max_run
        return limit or NO_LIMIT

    def is_gradual_in(self, name: str) -> bool:
        return bool(self.gradual) and (not self.gradual_in or name in self.gradual_in)

    def gradual_values(self, name: str, share: float) -> dict[str, Any]:
        ends = self.gradual if self.is_gradual_in(name) else {}
        return nested({key: float(f"{first + share * (last - first):.12g}") for key, (first, last) in ends.items()})
