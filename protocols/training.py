"""How training differs from the base where [training] does not say."""

from collections.abc import Iterable
from typing import Any

from protocols.factors import Factor, crossed, inherited
from protocols.plugins import PROCEDURES, TASKS
from protocols.schedule import TRAINING
from protocols.source import merged
from protocols.task_kinds import TaskKinds


def spelt_out_training(given: dict[str, Any], procedures: Iterable[str], kinds: TaskKinds) -> dict[str, Any]:
    """Of a protocol that is yet to be validated. Doing it again changes nothing."""
    training, plugins = given.get("training", {}), kinds.plugins
    task_type = plugins.find(TASKS, _kind_of_training(crossed(given, kinds), training, kinds))
    unaided, defaults = task_type.condition_type.training_defaults(training), {}
    for name in procedures:
        table, stated = given.get(name), training.get(name)
        if not isinstance(table, dict) or _with_likeness(given, training, kinds).get(name) is False:
            continue
        if any(f"{help_table}." in str(table.get("setting")) for help_table in unaided):
            unaided = {}  # what the procedure varies stays on
        defaults[name] = plugins.find(PROCEDURES, name).in_training(stated if isinstance(stated, dict) else {})
    defaults["block"] = {"questionnaires": [], "trial_questionnaires": []}
    return merged(unaided | defaults, training)


def _kind_of_training(given: dict[str, Any], training: dict[str, Any], kinds: TaskKinds) -> str:
    table = _with_likeness(given, training, kinds)
    try:
        levels = table.get("levels", {}).items()
        of_levels = [Factor.model_validate(given["factors"][name]).differences(level) for name, level in levels]
    except (AttributeError, LookupError, TypeError, ValueError):  # what is malformed is left for the schema to refuse
        of_levels = []
    return kinds.last([table, *of_levels])


def _with_likeness(given: dict[str, Any], training: dict[str, Any], kinds: TaskKinds) -> dict[str, Any]:
    conditions = given.get("conditions")
    if not isinstance(conditions, dict) or not all(isinstance(table, dict) for table in conditions.values()):
        return training
    try:
        return inherited(conditions, training, TRAINING, kinds)
    except ValueError:  # it may be like a condition that the factors are yet to make
        return training
