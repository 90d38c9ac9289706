"""Which people ran under the same settings. The analysis plan is no part of a version."""

import json
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from experiment.engine.provenance import changes
from experiment.storage.study import Session
from protocols.schema import Protocol
from questionnaires.schema import Questionnaire


@dataclass
class Version:
    number: int  # from 1, in the order of the subjects and their visits
    protocol: Protocol
    questionnaires: dict[str, Questionnaire]
    stored: dict[str, Any]  # those two, as the journal has them
    models: dict[tuple[str, str], str] = field(default_factory=dict)  # their files, by group and condition

    def changes_to(self, stored: dict[str, Any], models: dict[tuple[str, str], str]) -> list[str]:
        changed = [] if stored == self.stored else changes(self.stored, stored)
        relearnt = (name for (group, name), file in models.items() if self.models.get((group, name), file) != file)
        return changed + [f"the model of {name}" for name in dict.fromkeys(relearnt)]


def questionnaires_of(session: Session) -> dict[str, Questionnaire]:
    return {name: _form(json.dumps(stored)) for name, stored in session.progress.questionnaires.items()}


@cache
def _form(stored: str) -> Questionnaire:
    return Questionnaire.model_validate(json.loads(stored))


def versions_of(session: Session, known: list[Version]) -> dict[int, Version]:
    """By visit. They differ if the person went on under an amendment."""
    blocks = {block.visit: block.number for block in session.progress.blocks.values()}
    return {visit: _version_of(session.during(block), known) for visit, block in blocks.items()}


def _version_of(session: Session, known: list[Version]) -> Version:
    """Adds to `known` if the session ran under none of them."""
    progress = session.progress
    stored = {"protocol": progress.protocol, "questionnaires": progress.questionnaires}
    models = {(session.group, name): file for name, file in progress.models.items()}
    version = next((each for each in reversed(known) if not each.changes_to(stored, models)), None)
    if version is None:
        known.append(version := Version(len(known) + 1, session.protocol, questionnaires_of(session), stored))
    version.models |= models
    return version
