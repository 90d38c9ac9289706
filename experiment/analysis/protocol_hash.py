"""The hash by which a reader matches a report to its preregistration."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from experiment.analysis.plan import AnalysisPlan
from experiment.engine.design import Design
from experiment.engine.provenance import UNFROZEN, changes, present_state
from experiment.storage.study import Session, Study
from protocols.schema import validate_stored


def hash_of_design(design: Design) -> str:
    questionnaires = {name: form.model_dump(mode="json") for name, form in design.questionnaires.items()}
    return _hash(design.protocol.model_dump(mode="json"), questionnaires)


def hash_at_freeze(study: Study) -> str | None:
    frozen = study.entries("frozen")
    if not frozen:
        return None
    state = frozen[0].detail["state"]
    return _hash(state["protocol"], state.get("questionnaires", {}))


def is_as_at_freeze(study: Study, design: Design) -> bool:
    """Of a frozen study. Unlike the hashes, this holds when a later release writes the same settings another way."""
    before = study.entries("frozen")[0].detail["state"]
    now = present_state(study, design.protocol)
    frozen = validate_stored(before["protocol"], "the frozen protocol")
    if AnalysisPlan.of(design.protocol).changes_since(AnalysisPlan.of(frozen)):
        return False
    if frozen.hypotheses != design.protocol.hypotheses:
        return False
    return not changes(before, before | {part: now[part] for part in ("protocol", "questionnaires")})


def hash_of_session(session: Session) -> str:
    assert session.progress.protocol is not None
    return _hash(session.progress.protocol, session.progress.questionnaires)


def _hash(protocol: Mapping[str, Any], questionnaires: Mapping[str, Any]) -> str:
    """Of every setting and the analysis plan, but for labels and what may differ from one computer to the next."""
    settings = dict(protocol)
    for table, free in (UNFROZEN | {"analysis": {"labels"}}).items():
        settings[table] = {key: value for key, value in protocol.get(table, {}).items() if key not in free}
    return hashlib.sha256(json.dumps([settings, sorted(questionnaires.items())]).encode()).hexdigest()
