"""Whether a protocol's names refer to things that it has, and its phases can be met. Each check raises ValueError."""

import re
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from pydantic import ValidationError

from protocols.fields import explain
from protocols.phases import MAX_TRIALS, Phase
from protocols.runs import overflowing
from protocols.schedule import TRAINING
from protocols.source import nested

if TYPE_CHECKING:
    from protocols.schema import Protocol

NAME = re.compile(r"\w([\w .+%-]*[\w+%])?")
MAX_ROWS = 1000


def check_names(protocol: "Protocol") -> None:
    conditions, groups, phases = list(protocol.conditions), list(protocol.groups), [p.name for p in protocol.phases]
    for kind, names in (("condition", [TRAINING, *conditions]), ("group", groups), ("phase", phases)):
        longest = 120 if protocol.factors else 40  # crossing joins names
        for name in names:
            if not NAME.fullmatch(name) or len(name) > longest:
                raise ValueError(
                    f"the {kind} name '{name}' must be 1 to {longest} letters, digits, spaces or . + % - _, "
                    "begin with a letter or digit, and not end in a space, . or -"
                )
            if sum(name.casefold() == other.casefold() for other in names) > 1:
                raise ValueError(f"the {kind} name '{name}' is used twice")
    check_known("analysis.order_pair", protocol.analysis.order_pair or (), "condition", conditions)
    for group, names in protocol.listed.items():
        check_known(f"group '{group}'", names, "condition", conditions)
    for phase in protocol.phases:
        _check_names_in(phase, conditions, groups)
        _check_procedure_stays(phase, protocol.procedure_names)
    if idle := set(conditions).difference(*protocol.listed.values()):
        raise ValueError(f"no group does the condition '{min(idle)}'")


def _check_names_in(phase: Phase, conditions: list[str], groups: list[str]) -> None:
    place = f"phase '{phase.name}'"
    check_known(place, phase.conditions, "condition", conditions)
    check_known(place, phase.groups, "group", groups)
    in_phase = phase.conditions or conditions
    for key in ("repetitions", "max_run", "gradual_in"):
        if isinstance(named := getattr(phase, key), dict | tuple):
            check_known(f"{place}: {key}", named, "condition", in_phase)
    for row in phase.rows:
        if row.condition or len(in_phase) > 1:
            check_known(f"{place}: {phase.trials}, line {row.line},", [row.condition or ""], "condition", in_phase)


def _check_procedure_stays(phase: Phase, procedures: Collection[str]) -> None:
    changing = {*nested(phase.gradual), *(table for row in phase.rows for table in row.settings)}
    if names := changing.intersection(procedures):
        raise ValueError(
            f"phase '{phase.name}': the answers of [{min(names)}] are analysed together, "
            "so it cannot change from trial to trial"
        )


def check_known(place: str, mentioned: Collection[str], kind: str, names: Collection[str]) -> None:
    for name in mentioned:
        if name not in names:
            choice = f"the {kind}s are {', '.join(names)}" if names else f"there are no {kind}s"
            raise ValueError(f"{place} names {repr(name) if name else f'no {kind}'}, but {choice}")
    if len(set(mentioned)) < len(mentioned):
        raise ValueError(f"{place} names a {kind} twice")


def check_languages(protocol: "Protocol") -> None:
    for code, language in protocol.languages.items():
        check_known(f"languages.{code}", language.questionnaires, "questionnaire", protocol.asked_questionnaires())
        try:
            protocol.texts_in(code)
        except ValidationError as error:
            raise ValueError(f"languages.{code}.texts: {explain(error)}") from None


def check_blocks(protocol: "Protocol") -> None:
    blocks = [variant.condition.block for variant in protocol.variants]
    forms = protocol.forms
    for asked in (
        forms.before,
        forms.after,
        *(b.questionnaires for b in blocks),
        *(b.trial_questionnaires for b in blocks),
    ):
        if len(set(asked)) < len(asked):
            raise ValueError(f"a questionnaire is listed twice in {list(asked)}")
    for (_, name), condition in protocol.resolved.items():
        if name != TRAINING and not condition.block.repetitions:
            raise ValueError(f"condition '{name}' has no trials: block.repetitions is 0")
    for phase in protocol.phases:
        if not any(phase.conditions_of(group, names) for group, names in protocol.listed.items()):
            raise ValueError(f"nobody does phase '{phase.name}': its groups have none of its conditions")
    for group in protocol.listed:
        phases = protocol.phases_of(group)
        if not phases:
            raise ValueError(f"group '{group}' has no phase")
        _check_visits([phase for phase, _ in phases])
        total = sum(phase.most_sets * _checked_counts(protocol, phase, group).total() for phase, _ in phases)
        if total > MAX_TRIALS:
            place = "phases" if protocol.phases else "block.repetitions"
            raise ValueError(f"{place}: one person would do {total} trials, and the limit is {MAX_TRIALS}")
        if (rows := protocol.row_count(group)) > MAX_ROWS:
            raise ValueError(f'phases: balancing them all takes {rows} people. Give some order = "fixed" or "mixed"')


def _checked_counts(protocol: "Protocol", phase: Phase, group: str) -> Counter[str]:
    counts = protocol.trial_counts(phase, group)
    if not all(counts.values()):
        raise ValueError(f"phase '{phase.name}' has no trials of '{min(counts, key=counts.__getitem__)}'")
    if phase.max_run and (name := overflowing(counts, {name: phase.run_limit(name) for name in counts})):
        others = counts.total() - counts[name]
        raise ValueError(
            f"phase '{phase.name}': max_run cannot be met. With {counts[name]} trials of '{name}' and {others} others, "
            f"some run of it is at least {-(-counts[name] // (others + 1))} long"
        )
    return counts


def _check_visits(phases: list[Phase]) -> None:
    for before, phase in zip([None, *phases], phases, strict=False):
        allowed = (before.visit, before.visit + 1) if before else (1,)
        if phase.visit not in allowed:
            raise ValueError(
                f"phase '{phase.name}' has visit = {phase.visit}. Visits count up from 1 in the written order, "
                f"so give it visit = {' or '.join(map(str, allowed))}"
            )
        if (phase.min_gap_h or phase.max_gap_h) and (not before or before.visit == phase.visit):
            raise ValueError(
                f"phase '{phase.name}': min_gap_h and max_gap_h belong on the first phase of a later visit"
            )
