"""A protocol: base settings, and the conditions and groups that differ from them."""

import re
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from protocols.analysis import Analysis, Hypothesis
from protocols.condition import Condition
from protocols.errors import ProtocolError
from protocols.fields import NonNegative, Positive, Table, explain
from protocols.schedule import TRAINING, group_conditions
from protocols.source import merged
from protocols.task import Task
from protocols.texts import Texts

NAME = re.compile(r"\w([\w .+%-]{0,38}[\w+%])?")
TRIAL_METRICS = (
    "completion_time_s",
    "wall_hits",
    "y_reversals",
    "max_conflict_force_n",
    "mean_conflict_force_n",
    "y_reversals_literal",
)
Differences = dict[str, Any]


class Setup(Table):
    """What a session uses unless the command line says otherwise."""

    device: str = "mock"
    port: str | None = None
    device_options: dict[str, Any] = Field(default_factory=dict)
    operator: Literal["hand", "mouse", "virtual"] | None = None
    """Without it: the mouse on a simulated device, the hand on a real one."""
    rate_hz: int = Field(1000, ge=250, le=4000, strict=True)
    camera: int | str | None = None
    """A camera's number, a video file, or "rendered". Without it the task is drawn."""
    record_video: bool = False
    """Only of participants who agree to it."""
    screen: int = Field(0, ge=0, strict=True)


class Safety(Table):
    max_force_n: Positive = Field(5.0, le=5)
    """On the sum of guidance and cues."""
    ramp_s: Positive = Field(2.0, ge=0.2, le=10)
    max_speed_m_s: Positive = Field(1.0, le=2)
    """A real handle that moves faster has been let go."""
    handle_kg: Positive = Field(0.25, ge=0.001, le=100)
    """With the damping and the delay, what the gains' stability is checked against."""
    handle_damping_ns_m: Positive = Field(5.0, le=1000)
    slave_kg: NonNegative = Field(0.26, le=100)
    """0 for a slave that is only drawn, and stands at the master."""
    delay_s: Positive = Field(0.002, le=0.02)


class Forms(Table):
    before: tuple[str, ...] = Field(("consent", "intake"), max_length=10)
    after: tuple[str, ...] = Field((), max_length=10)


class Protocol(Condition):
    format_version: Literal[1] = 1
    title: str = ""
    setup: Setup = Setup()
    safety: Safety = Safety()
    forms: Forms = Forms()
    texts: Texts = Texts()
    analysis: Analysis = Analysis()
    training: Differences = Field(
        default_factory=lambda: {"guidance": {"enabled": False}, "block": {"questionnaires": []}}
    )
    """How the training block differs from the base. With block.repetitions = 0 there is none."""
    conditions: dict[str, Differences] = Field(min_length=1, max_length=32)
    """How each differs from the base, or from the condition named by `like`."""
    groups: dict[str, Differences] = Field(default_factory=dict, max_length=16)
    """Between-subject groups: how each differs from the base, and optionally which `conditions` it does."""
    hypotheses: tuple[Hypothesis, ...] = Field((), max_length=50)

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        for kind, names in (("condition", [TRAINING, *self.conditions]), ("group", list(self.groups))):
            for name in names:
                if not NAME.fullmatch(name):
                    raise ValueError(f"the {kind} name '{name}' must be 1 to 40 letters, digits, spaces or . + % - _")
                if sum(name.casefold() == other.casefold() for other in names) > 1:
                    raise ValueError(f"the {kind} name '{name}' is used twice")
        mentions = {f"hypothesis {each.name}": (each.lower, each.higher) for each in self.hypotheses}
        mentions["analysis.order_pair"] = self.analysis.order_pair or ()  # type: ignore[assignment]
        for place, mentioned in (mentions | {f"group '{g}'": c for g, c in self.design.items()}).items():
            for name in mentioned:
                if name not in self.conditions:
                    raise ValueError(f"{place} names '{name}', but the conditions are {', '.join(self.conditions)}")
            if len(set(mentioned)) < len(mentioned):
                raise ValueError(f"{place} names a condition twice")
        if idle := set(self.conditions).difference(*self.design.values()):
            raise ValueError(f"no group does the condition '{min(idle)}'")
        for asked in (
            self.forms.before,
            self.forms.after,
            *(each.block.questionnaires for each in self.resolved.values()),
        ):
            if len(set(asked)) < len(asked):
                raise ValueError(f"a questionnaire is listed twice in {list(asked)}")
        for (_, name), condition in self.resolved.items():
            if name != TRAINING and not condition.block.repetitions:
                raise ValueError(f"condition '{name}' has no trials: block.repetitions is 0")
        return self

    @property
    def design(self) -> dict[str, list[str]]:
        """The conditions that each group does. Without groups there is one, named ""."""
        return group_conditions(self.conditions, self.groups)

    @cached_property
    def resolved(self) -> dict[tuple[str, str], Condition]:
        """The full settings by group and condition, training included."""
        return {
            (group, name): self._resolve(group, name)
            for group, names in self.design.items()
            for name in (TRAINING, *names)
        }

    def condition(self, name: str, group: str = "") -> Condition:
        return self.resolved[group, name]

    def find(self, name: str | None) -> tuple[str, str]:
        """The group and exact name of a condition as someone typed it; of the last one if they typed none."""
        for group, exact in reversed(self.resolved):
            if name is None or name.casefold() == exact.casefold():
                return group, exact
        raise ProtocolError(f"There is no condition '{name}'. Choose from {', '.join(self.conditions)}.")

    def questionnaire_names(self) -> list[str]:
        after_blocks = (name for each in self.resolved.values() for name in each.block.questionnaires)
        return list(dict.fromkeys([*self.forms.before, *after_blocks, *self.forms.after]))

    def tasks(self) -> list[Task]:
        """The distinct corridors."""
        tasks = {each.task.model_dump_json(): each.task for each in self.resolved.values() if each.block.repetitions}
        return list(tasks.values())

    def _resolve(self, group: str, name: str) -> Condition:
        settings = self.model_dump(include=set(Condition.model_fields))
        settings = merged(settings, {k: v for k, v in self.groups.get(group, {}).items() if k != "conditions"})
        try:
            return Condition.model_validate(merged(settings, self._differences(name, ())))
        except ValidationError as error:
            place = "training" if name == TRAINING else f"condition '{name}'"
            raise ValueError(f"in {place}{f' of group {group!r}' if group else ''}, {explain(error)}") from None

    def _differences(self, name: str, visited: tuple[str, ...]) -> Differences:
        own = dict(self.training if name == TRAINING else self.conditions[name])
        like = own.pop("like", None)
        if like is None:
            return own
        if not isinstance(like, str) or like not in self.conditions or like in (*visited, name):
            raise ValueError(
                f"condition '{name}' is like '{like}', which is not under [conditions] or leads back to it"
            )
        return merged(self._differences(like, (*visited, name)), own)


def json_schema() -> dict[str, Any]:
    """For editors. Differences are described as a condition in which nothing is required."""
    schema = Protocol.model_json_schema()
    for table in (schema, *schema["$defs"].values()):
        table.pop("required", None)
    settings = {key: schema["properties"][key] for key in Condition.model_fields}

    def differences(**extra: object) -> dict[str, Any]:
        return {"type": "object", "properties": settings | extra, "additionalProperties": False}

    name = {"type": "string"}
    schema["properties"]["extends"] = name
    schema["properties"]["training"] |= differences(like=name)
    schema["properties"]["conditions"]["additionalProperties"] = differences(like=name)
    schema["properties"]["groups"]["additionalProperties"] = differences(conditions={"type": "array", "items": name})
    return schema


def validate(settings: dict[str, Any], origin: object) -> Protocol:
    if isinstance(version := settings.get("format_version"), int) and version > 1:
        raise ProtocolError(f"{origin} has format version {version}, from a newer munin. Upgrade munin.")
    try:
        return Protocol.model_validate(settings)
    except ValidationError as error:
        raise ProtocolError(f"{origin}: {explain(error)}.") from None
