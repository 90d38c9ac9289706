"""What can be added to a protocol, each with the settings that its dialog asks for."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from experiment.engine.hypothesis_checks import testable_metrics
from experiment.preview.grid import Grid, variable_settings
from protocols.analysis import Hypothesis, Window
from protocols.catalogue import Setting, settings_of
from protocols.factors import Factor, level_name
from protocols.phases import Phase
from protocols.plugins import FORCES, PROCEDURES
from protocols.schema import Protocol
from questionnaires.errors import QuestionnaireError
from questionnaires.library import bundled_names, load
from questionnaires.schema import Questionnaire

Names = dict[str, str]  # each with a word on what it is

NOT_TYPED = ("rows", "law")  # a file fills in the one, and the choice of a force the other
SELDOM_RIGHT_BY_DEFAULT = ("range", "question")
OF_EVERY_FORCE = ("enabled", "lag_s")
CLAIMS = {
    "A difference": ("It is higher in one condition, level, phase or group than in another.", ("higher", "lower")),
    "Above a number": ("It lies above a number that you name, such as 0 or chance.", ("higher", "than")),
    "Below a number": ("It lies below a number that you name.", ("lower", "than")),
    "No difference": ("Two differ by less than a margin that you name.", ("same", "within")),
    "An interaction": ("The effect of one factor depends on another.", ("interaction",)),
}
NARROWING = ("phase", "condition", "group", "factor", "baseline")
USUAL_IN_A_PHASE = ("name", "conditions", "order", "repetitions", "instructions")
PHASE_EXAMPLES = {
    "settings": "a setting and its value, such as task.rotation_deg = 30",
    "gradual": "a setting and its ends, such as task.rotation_deg = [0, 30]",
    "repetitions": "a number, or one for each condition: A = 8, B = 2",
}
FACTOR_EXAMPLES = {"levels": "values, such as 0, 0.6; or with names: off = 0, on = 0.6"}
LIKE = Setting("like", "It begins as a copy of this condition. Left empty, it begins as the base.")
OF_A_GROUP = Setting(
    "conditions", "Those that its people do. By default all.", frozenset({"array"}), frozenset({"string"})
)


class Offer(NamedTuple):
    meaning: str
    settings: list[Setting]


class Offers(NamedTuple):
    parts: dict[str, list[Setting]]  # by the kinds of `protocols.parts`
    claims: dict[str, Offer]  # the kinds of hypothesis
    forces: dict[str, Offer]
    procedures: dict[str, Offer]
    forms: dict[str, str]  # each in words


def offers_of(protocol: Protocol, questionnaires: dict[str, Questionnaire], grid: Grid, folder: Path) -> Offers:
    names = _names(protocol, questionnaires, grid)

    def plugins(group: str, offered: Iterable[str]) -> dict[str, Offer]:
        found = {}
        for name in offered:
            with suppress(ValueError):  # one that cannot be loaded says why when a protocol names it
                kind: type[BaseModel] = protocol.found_plugins.find(group, name)
                settings = _asked(settings_of(kind), names)
                found[name] = Offer(_meaning(kind), sorted(settings, key=_rank))
        return found

    of_phase = sorted(settings_of(Phase), key=lambda setting: setting.name not in USUAL_IN_A_PHASE)
    parts = {
        "Condition": _asked([LIKE], names),
        "Group": _asked([OF_A_GROUP], names),
        "Factor": _with_examples(_asked(settings_of(Factor), names), FACTOR_EXAMPLES),
        "Phase": _with_examples(_asked(of_phase, names), PHASE_EXAMPLES),
        "Window": _asked(settings_of(Window), names | {"phase": {phase.name: "" for phase in protocol.phases}}),
        "Hypothesis": _asked(settings_of(Hypothesis), names),
    }
    share_levels = any(len(owners) > 1 for owners in _factors_by_level(protocol).values())
    further = ("factor", "text", *NARROWING) if share_levels else ("text", *NARROWING)  # only the first is in view
    claims = {
        name: Offer(words, _of_claim(parts["Hypothesis"], keys, further)) for name, (words, keys) in CLAIMS.items()
    }
    forces = plugins(FORCES, protocol.found_plugins.names(FORCES))
    return Offers(parts, claims, forces, plugins(PROCEDURES, protocol.procedure_names), _forms(folder))


def _rank(setting: Setting) -> int:
    """In a plug-in's dialog, which shows only the first few at once."""
    if setting.required:
        return 0
    if setting.name in SELDOM_RIGHT_BY_DEFAULT:
        return 1
    return 3 if setting.name in OF_EVERY_FORCE else 2


def _names(protocol: Protocol, questionnaires: dict[str, Questionnaire], grid: Grid) -> dict[str, Names]:
    """What each key may name in this study."""
    conditions, groups = dict.fromkeys(protocol.conditions, "condition"), dict.fromkeys(protocol.groups, "group")
    spans = {phase.name: "phase" for phase in protocol.phases} | dict.fromkeys(protocol.analysis.windows, "window")
    factors = dict.fromkeys(protocol.factors, "factor")
    levels = {level: f"level of {' and of '.join(owners)}" for level, owners in _factors_by_level(protocol).items()}
    names = {"setting": variable_settings(grid.rows), "factor": factors}
    names |= dict.fromkeys(("conditions", "condition", "gradual_in", "like"), conditions)
    names |= dict.fromkeys(("lower", "higher", "same"), levels | conditions | spans | groups)
    names |= dict.fromkeys(("phase", "baseline"), spans) | dict.fromkeys(("group", "groups"), groups)
    built_in = {"condition": conditions, "phase": spans, "group": groups}
    names["interaction"] = factors | {name: "" for name, members in built_in.items() if members}
    if questionnaires.keys() >= set(protocol.asked_questionnaires()):  # or else the check names the missing one
        names |= dict.fromkeys(("metric", "metrics"), _metrics(protocol, questionnaires))
    return names


def _factors_by_level(protocol: Protocol) -> dict[str, list[str]]:
    owners: dict[str, list[str]] = {}
    for name, factor in protocol.factors.items():
        for level in factor.levels:
            owners.setdefault(level_name(level), []).append(name)
    return owners


def _metrics(protocol: Protocol, questionnaires: dict[str, Questionnaire]) -> Names:
    of_tasks = (metric for by_task in protocol.metrics_by_task.values() for metric in by_task.values())
    labels = {metric.name: metric.meaning or metric.label for metric in (*protocol.metrics(), *of_tasks)}
    return {name: labels.get(name, "") for name in testable_metrics(protocol, questionnaires)}


def _asked(settings: Iterable[Setting], names: dict[str, Names]) -> list[Setting]:
    """With suggestions. One that has nothing to name, such as a group in a study without any, is left out."""
    asked = []
    for setting in settings:
        suggestions = names.get(setting.name.rpartition(".")[2])
        if setting.name not in NOT_TYPED and (suggestions != {} or setting.required):
            asked.append(setting._replace(suggestions=suggestions or {}))
    return asked


def _with_examples(settings: list[Setting], examples: dict[str, str]) -> list[Setting]:
    return [setting._replace(example=examples.get(setting.name, "")) for setting in settings]


def _of_claim(of_hypothesis: list[Setting], keys: tuple[str, ...], further: tuple[str, ...]) -> list[Setting]:
    settings = {setting.name: setting for setting in of_hypothesis}
    needed = [settings[name]._replace(required=True) for name in ("name", "metrics", *keys) if name in settings]
    return needed + [settings[name] for name in dict.fromkeys(further) if name in settings]


def _meaning(kind: type) -> str:
    """The first paragraph of its docstring, or else of its file's."""
    words = kind.__doc__ or sys.modules[kind.__module__].__doc__ or ""
    return " ".join(words.partition("\n\n")[0].split())


def _forms(folder: Path) -> dict[str, str]:
    """The bundled ones, and the files in the study's folder that are questionnaires."""
    forms = {}
    for name in (*bundled_names(), *sorted(file.name for file in folder.glob("*.toml"))):
        with suppress(QuestionnaireError, OSError):
            form = load(name, folder)
            questions = "1 question" if len(form.items) == 1 else f"{len(form.items)} questions"
            forms[name] = f"“{form.title}”, with {questions}. {form.source}".strip()
    return forms
