"""Settings that a protocol varies although they are switched off, so that the study would compare nothing."""

from collections.abc import Iterable, Iterator
from typing import Any

from protocols.errors import ProtocolError
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from protocols.source import dotted, merged


def check_idle_settings(protocol: Protocol) -> None:
    for place, setting, conditions in _varied(protocol):
        switches = (_switch_off(each, setting) for each in conditions)
        if (switch := next(switches, "")) and all(switches):
            raise ProtocolError(
                f"The protocol's {place} sets {setting}, which does nothing: wherever it applies, {switch} is false."
            )


def _varied(protocol: Protocol) -> Iterator[tuple[str, str, Iterable[Any]]]:
    """Each place and setting, with the full settings of the trials that it applies to."""
    run = [each for each in protocol.variants if each.name != TRAINING]
    for name, factor in protocol.factors.items():
        if factor.setting:
            yield f"factor '{name}'", factor.setting, (each.condition for each in run)
    for each in run:
        if not each.is_interval and (comparison := each.condition.comparison):
            intervals = [interval.condition for interval in protocol.at_levels(each)]
            yield from ((f"comparison in {each.place}", setting, intervals) for setting in comparison.settings)
    for phase in protocol.phases:
        applied: dict[str, list[Any]] = {}
        for group in protocol.listed:
            names = phase.conditions_of(group, protocol.listed[group])
            trials = [(name, row.settings) for name, row in phase.rows_of(names)] or [(name, {}) for name in names]
            for name, own in trials if names else ():
                differences = merged(phase.differences(name, 0), own)
                for setting in dotted(differences):
                    applied.setdefault(setting, []).append((protocol.condition(name, group), differences))
        for setting, uses in applied.items():
            yield f"phase '{phase.name}'", setting, (protocol.varied(*each) for each in uses)


def _switch_off(condition: Any, setting: str) -> str:
    """The `enabled` above this setting that is false, if there is one."""
    table, (*keys, last) = condition, setting.split(".")
    for depth, key in enumerate(keys, 1):
        table = table.get(key) if isinstance(table, dict) else getattr(table, key, None)
        if last != "enabled" and getattr(table, "enabled", True) is False:
            return ".".join([*keys[:depth], "enabled"])
    return ""
