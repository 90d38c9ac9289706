"""How training differs from the base where [training] does not say."""

from typing import Any

from protocols.condition import Condition
from protocols.factors import inherited
from protocols.plugins import PROCEDURES, Plugins
from protocols.schedule import TRAINING
from protocols.source import merged


def spelt_out_training(given: dict[str, Any], condition_type: type[Condition], plugins: Plugins) -> dict[str, Any]:
    """Of a protocol that is yet to be validated. Doing it again changes nothing."""
    training = given.get("training", {})
    unaided, defaults = condition_type.training_defaults(training), {}
    for name in condition_type.procedure_names:
        table, stated = given.get(name), training.get(name)
        if not isinstance(table, dict) or _with_likeness(given, training).get(name) is False:
            continue
        if any(f"{help_table}." in str(table.get("setting")) for help_table in unaided):
            unaided = {}  # what the procedure varies stays on
        defaults[name] = plugins.find(PROCEDURES, name).in_training(stated if isinstance(stated, dict) else {})
    defaults["block"] = {"questionnaires": [], "trial_questionnaires": []}
    return merged(unaided | defaults, training)


def _with_likeness(given: dict[str, Any], training: dict[str, Any]) -> dict[str, Any]:
    conditions = given.get("conditions")
    if not isinstance(conditions, dict) or not all(isinstance(table, dict) for table in conditions.values()):
        return training
    try:
        return inherited(conditions, training, TRAINING)
    except ValueError:  # it may be like a condition that the factors are yet to make
        return training
