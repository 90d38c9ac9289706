"""The class of a condition's settings, made for its task and for the plug-ins that a protocol can name."""

from collections.abc import Collection
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import BeforeValidator, Field, SerializeAsAny, create_model

from protocols.condition import Condition
from protocols.fields import Table
from protocols.plugins import FORCES, PROCEDURES, Plugins
from protocols.procedure import PLAIN

if TYPE_CHECKING:
    from experiment.plugins import Task

FORCE_NAME = Annotated[str, Field(pattern=r"^\w[\w -]{0,39}$")]  # it begins the names of two columns


@cache
def condition_type(plugins: Plugins, task_type: type["Task"], taken: Collection[str]) -> type[Condition]:
    """`taken` are the protocol's other keys. A force law or a procedure is loaded only when a table names it."""
    law = Annotated[SerializeAsAny[Table], BeforeValidator(partial(_force_law, plugins))]
    fields: dict[str, Any] = {
        "task": (task_type, ...),
        "forces": (dict[FORCE_NAME, law], Field(default_factory=dict, max_length=8)),
    }
    names = tuple(name for name in plugins.names(PROCEDURES) if name != PLAIN)
    for name in names:
        if name in taken or hasattr(Condition, name) or name in task_type.condition_type.model_fields:
            raise ValueError(f"a procedure cannot be named '{name}', which is a table of the protocol. Rename it")
        table = Annotated[SerializeAsAny[Table] | None, BeforeValidator(partial(_procedure, plugins, name))]
        fields[name] = table, Field(None, exclude_if=lambda given: given is None)
    made = cast(type[Condition], create_model("Condition", __base__=task_type.condition_type, **fields))
    made.procedure_names, made.plain_trial = names, plugins.find(PROCEDURES, PLAIN)()
    return made


def _force_law(plugins: Plugins, given: Any) -> Table:
    if not isinstance(given, dict):
        raise ValueError('a force is a table, as in [forces.drag] with law = "damper"')
    return plugins.find(FORCES, given.get("law")).model_validate(given)


def _procedure(plugins: Plugins, name: str, given: Any) -> Table | None:
    if given is None or given is False:
        return None
    if not isinstance(given, dict):
        raise ValueError(f"give a table, as in [{name}], or false")
    return plugins.find(PROCEDURES, name).model_validate(given)
