"""A protocol: base settings, and the conditions and groups that differ from them."""

import re
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationError, create_model, model_validator

from protocols.analysis import Analysis, Hypothesis
from protocols.condition import Condition
from protocols.errors import ProtocolError
from protocols.fields import Table, explain
from protocols.plugins import FORCES, TASKS, Plugins, approve
from protocols.safety import Safety
from protocols.schedule import TRAINING, group_conditions
from protocols.source import merged
from protocols.texts import Texts
from protocols.upgrades import FORMAT_VERSION, upgraded

DEFAULT_TASK = "steering"
NAME = re.compile(r"\w([\w .+%-]{0,38}[\w+%])?")
FORCE_NAME = Annotated[str, Field(pattern=r"^\w[\w -]{0,39}$")]  # it begins the names of two columns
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


class Forms(Table):
    before: tuple[str, ...] = Field(("consent", "intake"), max_length=10)
    after: tuple[str, ...] = Field((), max_length=10)


class Protocol(Condition):
    condition_type: ClassVar[type[Condition]]

    format_version: Literal[1, 2] = 2
    title: str = ""
    setup: Setup = Setup()
    safety: Safety = Safety()
    forms: Forms = Forms()
    texts: Texts = Texts()
    analysis: Analysis = Analysis()
    plugins: dict[str, str] = Field(default_factory=dict, max_length=16)
    """Python files beside the protocol with a task, force laws or metrics, and the names of installed metrics."""
    training: Differences = Field(default_factory=dict)
    """How the training block differs from the base. It has no guidance or questionnaires unless it asks for them.
    With block.repetitions = 0 there is none."""
    conditions: dict[str, Differences] = Field(min_length=1, max_length=32)
    """How each differs from the base, or from the condition named by `like`."""
    groups: dict[str, Differences] = Field(default_factory=dict, max_length=16)
    """Between-subject groups: how each differs from the base, and optionally which `conditions` it does."""
    hypotheses: tuple[Hypothesis, ...] = Field((), max_length=50)

    @model_validator(mode="before")
    @classmethod
    def _training_is_plain(cls, given: Any) -> Any:
        if isinstance(training := given.get("training", {}), dict):
            defaults: Differences = cls.training_defaults(training) | {"block": {"questionnaires": []}}
            given = given | {"training": merged(defaults, training)}
        return given | {"format_version": FORMAT_VERSION} if given.get("format_version") == 1 else given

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
    def resolved(self) -> dict[tuple[str, str], Any]:
        """The full settings by group and condition, training included. Each is of the task's `condition_type`."""
        return {
            (group, name): self._resolve(group, name)
            for group, names in self.design.items()
            for name in (TRAINING, *names)
        }

    def condition(self, name: str, group: str = "") -> Any:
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

    def metrics(self) -> list[Any]:
        """The task's, and those of the plug-ins."""
        found = [*self.task.metrics, *Plugins(tuple(self.plugins.items())).metrics()]
        return list({metric.name: metric for metric in found}.values())

    def varied(self, condition: Condition, differences: Differences) -> Condition:
        """Raises ValidationError."""
        settings = condition.model_dump(include=set(self.condition_type.model_fields))
        return self.condition_type.model_validate(merged(settings, differences))

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class is made for its task, so another process must make it again."""
        return _unpickled, (self.model_dump(mode="json"),)

    def _resolve(self, group: str, name: str) -> Condition:
        of_group = {key: value for key, value in self.groups.get(group, {}).items() if key != "conditions"}
        place = ("training" if name == TRAINING else f"condition '{name}'") + (f" of group {group!r}" if group else "")
        try:
            condition = self.varied(self, merged(of_group, self._differences(name, ())))
        except ValidationError as error:
            raise ValueError(f"in {place}, {explain(error)}") from None
        if condition.task.kind != self.task.kind:
            raise ValueError(f"in {place}, task.kind differs from the base. A protocol has one kind of task")
        return condition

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


def json_schema(protocol: Protocol) -> dict[str, Any]:
    """For editors. Differences are described as a condition in which nothing is required."""
    schema = protocol.model_json_schema()
    for table in (schema, *schema["$defs"].values()):
        table.pop("required", None)
    schema["properties"]["forces"] = {"type": "object", "additionalProperties": {"type": "object"}}
    settings = {key: schema["properties"][key] for key in protocol.condition_type.model_fields}

    def differences(**extra: object) -> dict[str, Any]:
        return {"type": "object", "properties": settings | extra, "additionalProperties": False}

    name = {"type": "string"}
    schema["properties"]["extends"], schema["properties"]["plugins"] = name, {"type": "array", "items": name}
    schema["properties"]["training"] |= differences(like=name)
    schema["properties"]["conditions"]["additionalProperties"] = differences(like=name)
    schema["properties"]["groups"]["additionalProperties"] = differences(conditions={"type": "array", "items": name})
    return schema


def validate(settings: dict[str, Any], origin: object) -> Protocol:
    """Of settings as they are written today. This loads the task, the force laws and the plug-ins that they name."""
    if isinstance(version := settings.get("format_version"), int) and version > FORMAT_VERSION:
        raise ProtocolError(f"{origin} has format version {version}, from a newer munin. Upgrade munin.")
    task, plugins = settings.get("task"), Plugins(tuple(settings.get("plugins", {}).items()))
    try:
        plugins.metrics()
        task_type = plugins.find(TASKS, task.get("kind", DEFAULT_TASK) if isinstance(task, dict) else DEFAULT_TASK)
        return _protocol_type(plugins, task_type).model_validate(merged({"texts": task_type.texts}, settings))
    except ProtocolError:
        raise
    except ValueError as error:
        raise ProtocolError(f"{origin}: {explain(error) if isinstance(error, ValidationError) else error}.") from None


def validate_stored(stored: dict[str, Any], origin: object) -> Protocol:
    """Of the dump that a session or a freeze keeps, in any format."""
    return validate(upgraded(stored), origin)


@cache
def _protocol_type(plugins: Plugins, task_type: Any) -> type[Protocol]:
    def force_law(given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError('a force is a table, as in [forces.drag] with law = "damper"')
        return plugins.find(FORCES, given.get("law")).model_validate(given)

    forces: Any = dict[FORCE_NAME, Annotated[SerializeAsAny[Table], BeforeValidator(force_law)]]
    fields: dict[str, Any] = {"task": (task_type, ...), "forces": (forces, Field(default_factory=dict, max_length=8))}
    condition_type: Any = create_model("Condition", __base__=task_type.condition_type, **fields)
    bases: Any = condition_type, Protocol
    protocol_type: type[Protocol] = type("Protocol", bases, {"__module__": __name__})
    protocol_type.condition_type = bases[0]
    return protocol_type


def _unpickled(stored: dict[str, Any]) -> Protocol:
    for text in filter(None, stored["plugins"].values()):
        approve(text)
    return validate(stored, "the protocol")
