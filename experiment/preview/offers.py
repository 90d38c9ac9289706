"""What can be added to a protocol, each with the settings that its form asks for."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel

from experiment.engine.hypothesis_checks import testable_metrics
from experiment.preview.grid import OF_THE_STUDY, Grid
from protocols.analysis import Hypothesis
from protocols.catalogue import Setting, settings_of
from protocols.factors import Factor, level_name
from protocols.phases import Phase
from protocols.plugins import FORCES, PROCEDURES
from protocols.schema import Protocol
from questionnaires.schema import Questionnaire

NOT_TYPED = ("rows", "law")  # a file fills in the one, and the choice of a force the other


class Offer(NamedTuple):
    meaning: str
    settings: list[Setting]


class Offers(NamedTuple):
    parts: dict[str, list[Setting]]  # by the kinds of `protocols.parts`
    forces: dict[str, Offer]
    procedures: dict[str, Offer]


def offers_of(protocol: Protocol, questionnaires: dict[str, Questionnaire], grid: Grid) -> Offers:
    """No metrics are suggested while one of the protocol's questionnaires is missing."""
    conditions, phases = list(protocol.conditions), [phase.name for phase in protocol.phases]
    spans, groups = [*phases, *protocol.analysis.windows], list(protocol.groups)
    levels = [level_name(level) for factor in protocol.factors.values() for level in factor.levels]
    compared = [*levels, *conditions, *spans, *groups]
    has_all_forms = questionnaires.keys() >= set(protocol.asked_questionnaires())
    metrics = testable_metrics(protocol, questionnaires) if has_all_forms else []
    varied = [row.setting.name for row in grid.rows if _can_vary(row.setting)]
    names = dict.fromkeys(("conditions", "condition", "gradual_in", "like"), conditions)
    names |= dict.fromkeys(("lower", "higher", "same"), compared)
    names |= {"phase": spans, "baseline": spans, "group": groups, "groups": groups, "setting": varied}
    names |= {"metric": metrics, "metrics": metrics, "factor": list(protocol.factors)}
    names["interaction"] = [*protocol.factors, "group", "phase", "condition"]

    def suggesting(settings: Iterable[Setting]) -> list[Setting]:
        asked = (setting for setting in settings if setting.name not in NOT_TYPED)
        return [s._replace(suggestions=tuple(dict.fromkeys(names.get(s.name.rpartition(".")[2], ())))) for s in asked]

    def plugins(group: str, offered: Iterable[str]) -> dict[str, Offer]:
        found = {}
        for name in offered:
            with suppress(ValueError):  # one that cannot be loaded says why when a protocol names it
                kind: type[BaseModel] = protocol.found_plugins.find(group, name)
                found[name] = Offer(_meaning(kind), suggesting(settings_of(kind)))
        return found

    like = Setting("like", "It begins as a copy of this condition. Left empty, it begins as the base.")
    own = Setting(
        "conditions", "Those that its people do. By default all.", frozenset({"array"}), frozenset({"string"})
    )
    parts = {"Condition": suggesting([like]), "Group": suggesting([own])}
    parts |= {kind.__name__: suggesting(settings_of(kind)) for kind in (Factor, Phase, Hypothesis)}
    laws = protocol.found_plugins.names(FORCES)
    return Offers(parts, plugins(FORCES, laws), plugins(PROCEDURES, protocol.procedure_names))


def _meaning(kind: type) -> str:
    """The first paragraph of its docstring, or else of its file's."""
    words = kind.__doc__ or sys.modules[kind.__module__].__doc__ or ""
    return " ".join(words.partition("\n\n")[0].split())


def _can_vary(setting: Setting) -> bool:
    is_simple = bool(setting.choices) or "number" in setting.types or "integer" in setting.types
    return is_simple and setting.name.partition(".")[0] not in OF_THE_STUDY
