"""Which version of the study a later visit runs, if the study has changed since the visit before it."""

from dataclasses import replace
from typing import Any

from experiment.engine import provenance
from experiment.engine.design import Design
from experiment.engine.enrolment import plan_entry
from experiment.engine.resuming import as_of_today
from experiment.errors import Refusal
from experiment.storage.study import MODELS, Session, Study, sha256_of
from protocols.blocks import Block, schedule
from protocols.errors import ProtocolError
from protocols.schema import Protocol, validate, validate_stored
from protocols.upgrades import as_frozen
from questionnaires.errors import QuestionnaireError


def changes_since_last_visit(study: Study, session: Session) -> list[str]:
    """Without what every sitting takes from today's file. Empty if there is nothing to choose now."""
    progress = session.progress
    if not progress.may_change_version:
        return []
    last = session.during(progress.blocks_of(progress.visit - 1)[0].number)
    try:
        today = provenance.present_state(study, _todays_protocol(study, session))
    except (ProtocolError, QuestionnaireError, OSError):  # the session needs no file, and warns of a broken one
        today = study.frozen() or {}
        if session.kind != "participant" or not today:
            return []
    begun_with = as_of_today(study, last, warn=lambda _: None)
    now = validate_stored(today["protocol"], study.protocol_file)
    changed = provenance.changes(
        _for_later_visits(begun_with, last.progress.questionnaires), _for_later_visits(now, today["questionnaires"])
    )
    changed = [change for change in changed if change != "protocol.forms.before"]
    files = (study.folder / MODELS / name for name in last.progress.models.values())
    models = {sha256_of(file) for file in files if file.exists()}
    return changed if models <= set(today["model"]) else [*changed, "model"]


def _todays_protocol(study: Study, session: Session) -> Protocol:
    """A default that a later release changed is no amendment. Before the freeze, the session's own defaults hold."""
    if study.frozen():
        return study.protocol()
    return validate(as_frozen(study.settings(), session.progress.plans[1].protocol), study.protocol_file)


def _for_later_visits(protocol: Protocol, questionnaires: dict[str, Any]) -> dict[str, Any]:
    """Without the forms that only the first visit asks."""
    later = protocol.model_copy(update={"forms": protocol.forms.model_copy(update={"before": ()})})
    asked = later.asked_questionnaires()
    for language in protocol.languages.values():
        asked += [file for name, file in language.questionnaires.items() if name in asked]
    return {
        "protocol": protocol.model_dump(mode="json"),
        "questionnaires": {name: questionnaires[name] for name in asked},
    }


def choose_version(study: Study, session: Session, amended: bool, changes: list[str]) -> None:
    """Record the choice. The caller holds the session's lock."""
    plan = _amended_plan(study, session) if amended else None
    session.record("version_chosen", visit=session.progress.visit, amended=amended, changes=changes, plan=plan)


def _amended_plan(study: Study, session: Session) -> dict[str, Any]:
    design = Design.prepare(_todays_protocol(study, session), study.folder, keep_models=True)
    if session.kind == "participant" and (unrecorded := provenance.changes_since_freeze(study)):
        raise Refusal(provenance.describe_changes(unrecorded))
    try:
        return plan_entry(session, design, _blocks_to_come(study, session, design.protocol))
    except ValueError as misfit:
        raise Refusal(
            f"Subject {session.subject} cannot go on under the amended protocol: {misfit}. "
            "Add --as-before to run the version of their last visit."
        ) from None


def _blocks_to_come(study: Study, session: Session, protocol: Protocol) -> list[Block]:
    """Numbered on from those that are done. Raises ValueError if the protocol does not fit this person."""
    progress = session.progress
    if changed := protocol.retasked(session.protocol):
        raise ValueError(f"it has another kind of task in the condition '{changed[0]}'")
    if session.slot not in protocol.orders:
        raise ValueError("it no longer has their group, or their row of the square")
    if progress.person.language not in ("", *protocol.languages):
        raise ValueError(f"it no longer has their language, {progress.person.language}")
    done = [block for block in progress.blocks.values() if block.visit < progress.visit]
    planned = schedule(protocol, session.slot, study.seed, session.subject)
    to_come = [block for block in planned if block.visit >= progress.visit]
    if not to_come or to_come[0].visit != progress.visit:
        raise ValueError(f"it has no visit {progress.visit} for them")
    if repeated := {block.phase for block in done} & {block.phase for block in to_come}:
        raise ValueError(f"they have done its phase '{min(repeated)}' already")
    return [replace(block, number=number) for number, block in enumerate(to_come, len(done))]
