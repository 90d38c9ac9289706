"""Taking in a subject's folder that the study does not list: after a restored backup, or from a second computer."""

import os
import shutil
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from experiment.engine import provenance
from experiment.engine.design import Design
from experiment.engine.enrolment import register_lock, session_lock
from experiment.errors import Refusal
from experiment.outputs import appearing_whole
from experiment.storage.exclusions import standing_exclusions
from experiment.storage.integrity import damage_in
from experiment.storage.journal import Entry, Journal, StorageError
from experiment.storage.merging import merge_folder
from experiment.storage.progress import Progress
from experiment.storage.session import codes_in_common, identity_of
from experiment.storage.study import JOURNAL, MODELS, Session, Study, folder_number, sha256_of
from hardware.drivers import is_only_a_model
from protocols.schema import validate_stored
from questionnaires.schema import Questionnaire

ENROLMENT = ("subject", "kind", "group", "row", "order", "driver", "device", "operator")


class NothingNew(Refusal):
    """The study has all that the folder holds."""


class Adopted(NamedTuple):
    session: Session
    remarks: list[str]


class Found:
    """What a subject's folder says of itself, and what the study around it says, if there is one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries = Journal(folder / JOURNAL).entries() if (folder / JOURNAL).is_file() else []
        if not self.entries or self.entries[0].kind != "session_planned":
            raise Refusal(f"{folder} is not a subject's folder. Name one such as OTHER_STUDY/sub-03.")
        self.planned, self.progress = self.entries[0], Progress.of(self.entries)
        self.protocol = validate_stored(self.progress.protocol, folder / JOURNAL)
        self.home = Study(folder.parent) if (folder.parent / JOURNAL).is_file() else None
        self.listed = _owner(self.home, self.planned) if self.home else None

    def is_of(self, study: Study) -> bool:
        if self.planned.detail["study"]:
            return self.planned.detail["study"] == study.identity
        return all(sitting.get("seed", study.seed) == study.seed for sitting in self.progress.sittings)


def adopt(study: Study, folder: Path, reason: str = "", kind: str | None = None, group: str | None = None) -> Adopted:
    """A folder in the study is taken in where it lies. Any other is copied, and left as it is."""
    folder = Path(os.path.normpath(folder.absolute()))  # not resolved: a link is known by its own name
    found, inside = Found(folder), folder.parent.samefile(study.folder)
    with register_lock(study), ExitStack() as stack:
        if found.home and found.listed and os.access(found.home.live_folder, os.W_OK):
            stack.enter_context(session_lock(found.home, found.listed))
        known = _owner(study, found.planned)
        if any(person and person.to_erase for person in (known, found.listed)):
            raise Refusal(f"The person in {folder} asked for their data to be erased. Delete the folder.")
        if known and os.path.lexists(known.folder):
            return _adopt_again(study, found, known)
        place = _enrolment(study, found, known or found.listed, kind, group)
        former, hashes = place["subject"], _model_hashes(study, found)
        taken = study.used_numbers(apart_from=folder if inside else None)
        if not known and former in taken:
            place["subject"] = max(taken) + 1
        session = known or Session(study.folder, **place, identity=identity_of(found.planned))
        state = _state(study, found, session, hashes)
        differences = [] if known else _differences(study, found, session, state)
        if differences and not reason.strip():
            raise Refusal(
                f"{folder} was not recorded as this study's sessions are: {'; '.join(differences[:5])}. "
                "To take it in all the same, add --reason TEXT. The report will show it."
            )

        names = _take_models(study, found, hashes)
        if session.kind == "participant" and found.progress.attempts and not study.frozen():
            provenance.hold_to_frozen(study, state | {"model": _all_models(study, found)})
        _take_folder(folder, session.folder, inside)
        _rename_models(session, found, names)
        if not known:
            if differences:  # an amendment, for the report, that leaves the freeze as it is
                changes = [f"{session.label} was adopted although {difference}" for difference in differences]
                study.journal.append("amended", {"reason": reason, "changes": changes, "state": study.frozen()})
            study.journal.append("enrolled", place | {"identity": session.identity})
            study.journal.append("adopted", {"subject": session.subject, "formerly": former, "folder": str(folder)})
        _carry_over(study, found, session, inside)
    return Adopted(session, _remarks(study, replace(session), former))


def _adopt_again(study: Study, found: Found, session: Session) -> Adopted:
    """Another copy of somebody's folder may hold a later visit, an exclusion, or a file that is damaged here."""
    if session.folder.exists() and session.folder.samefile(found.folder):
        study.journal.mend()
        return Adopted(session, _remarks(study, session, session.subject))
    with session_lock(study, session):
        hashes = _model_hashes(study, found)
        has_news = merge_folder(session, found.folder)
        _rename_models(session, found, _take_models(study, found, hashes))
        if not (has_news or (found.listed and found.listed.withdrawal and not session.withdrawal)):
            raise NothingNew(
                f"The person in {found.folder} is subject {session.subject} of this study already, "
                "and that folder holds nothing new."
            )
        _carry_over(study, found, session, inside=False)
    return Adopted(session, _remarks(study, replace(session), session.subject))


def _owner(study: Study, planned: Entry) -> Session | None:
    return next((session for session in study.sessions() if session.began_with(planned)), None)


def _enrolment(
    study: Study, found: Found, listed: Session | None, kind: str | None, group: str | None
) -> dict[str, Any]:
    if listed:
        return {name: getattr(listed, name) for name in ENROLMENT}
    if found.planned.detail["enrolment"]:
        return dict(found.planned.detail["enrolment"])
    # Format 1 kept all this in the study's journal alone.
    order = [block.condition for block in found.progress.blocks.values() if block.number]
    slots = [s for s, its_order in found.protocol.orders.items() if its_order == order and group in (None, s.group)]
    if len(slots) != 1:
        raise Refusal(f"{found.folder} does not say which group it was in. Add --group with the right one.")
    if not kind:
        raise Refusal(
            f"{found.folder} does not say what kind of session it was. Add --kind participant, pilot or simulated."
        )
    setup, frozen = found.protocol.setup, study.frozen() or {}
    devices = [sitting["device"]["name"] for sitting in found.progress.sittings if "device" in sitting]
    driver = frozen.get("driver", setup.device)
    operator = frozen.get("operator") or setup.operator or ("mouse" if is_only_a_model(driver) else "hand")
    if kind == "simulated" or any(form.synthetic for form in found.progress.forms):
        kind, operator = "simulated", "virtual"
    who = {"subject": folder_number(found.folder) or study.next_number(), "kind": kind, **slots[0]._asdict()}
    return who | {"order": order, "driver": driver, "device": devices[0] if devices else "mock", "operator": operator}


def _model_hashes(study: Study, found: Found) -> dict[str, str]:
    """The SHA-256 of each model that guided this person, by its file's name."""
    hashes = {}
    for name, digest in found.progress.model_hashes.items():
        at_hand = [sha256_of(file) for file in _model_files(study, found, name)]
        hashes[name] = digest or next(iter(at_hand), "")
        if hashes[name] not in at_hand:
            raise Refusal(
                f"The person in {found.folder} was guided by a model, {MODELS}/{name}, which is not at hand. "
                f"Put the {MODELS} folder of the study that recorded them beside their folder."
            )
    return hashes


def _model_files(study: Study, found: Found, name: str) -> list[Path]:
    return [file for home in (found.folder.parent, study.folder) if (file := home / MODELS / name).is_file()]


def _take_models(study: Study, found: Found, hashes: dict[str, str]) -> dict[str, str]:
    """Each file's name here, by its name there. Another computer may have learnt other numbers under the same name."""
    names = {}
    for name, digest in hashes.items():
        file = study.folder / MODELS / name
        if file.exists() and sha256_of(file) != digest:
            file = file.with_stem(digest[:16])
        if not file.exists():
            with appearing_whole(file) as draft:
                shutil.copyfile(next(f for f in _model_files(study, found, name) if sha256_of(f) == digest), draft)
        names[name] = file.name
    return names


def _rename_models(session: Session, found: Found, names: dict[str, str]) -> None:
    plans = replace(session).progress.plans
    for visit, plan in found.progress.plans.items():
        models = {condition: names[name] for condition, name in plan.models.items()}
        if visit in plans and plans[visit].protocol == plan.protocol and plans[visit].models != models:
            session.journal.append("models_renamed", {"visit": visit, "models": models})


def _take_folder(folder: Path, new: Path, inside: bool) -> None:
    if inside:
        folder.rename(new)
    else:
        with appearing_whole(new) as draft:
            shutil.copytree(folder, draft, copy_function=shutil.copyfile)
            draft.chmod(draft.parent.stat().st_mode)  # the original may be read-only


def _state(study: Study, found: Found, session: Session, hashes: dict[str, str]) -> dict[str, Any]:
    """What the session would have frozen, but with this computer's calibration: each has its own."""
    forms = {name: Questionnaire.model_validate(stored) for name, stored in found.progress.questionnaires.items()}
    design = Design(found.protocol, forms, {}, {})
    state = provenance.fingerprint(study, design, session.driver, session.device, session.operator)
    return state | {"model": sorted({hashes[name] for name in found.progress.models.values()})}


def _all_models(study: Study, found: Found) -> list[str]:
    """A freeze holds the models of every group."""
    design = Design(found.protocol)  # unchecked: what was recorded is taken in, even if it would now be refused
    design.load_models(study.folder, keep_models=True, learnt={})
    return sorted(sha256_of(study.folder / MODELS / name) for name in design.models)


def _differences(study: Study, found: Found, session: Session, state: dict[str, Any]) -> list[str]:
    differences = [] if found.is_of(study) else ["it was recorded in another study"]
    if session.kind == "participant":
        frozen = [entry.detail["state"] for entry in study.entries("frozen", "amended") if entry.detail["state"]]
        candidates = (provenance.changes(frozen_state, _like(frozen_state, state)) for frozen_state in reversed(frozen))
        differences += [f"it differs in {change}" for change in min(candidates, key=len, default=[])]
    return differences


def _like(frozen: dict[str, Any], state: dict[str, Any]) -> dict[str, Any]:
    """Calibrations may differ, and a person meets only their own group's models."""
    models = frozen["model"] if set(state["model"]) <= set(frozen["model"]) else state["model"]
    return state | {"calibration": frozen["calibration"], "model": models}


def _carry_over(study: Study, found: Found, session: Session, inside: bool) -> None:
    """The person's withdrawal, and the places that a later one must list, here and where they came from."""
    withdrew = (found.listed and found.listed.withdrawal) or any(entry.kind == "withdrawn" for entry in found.entries)
    if withdrew and not session.withdrawal:
        study.note_withdrawal(session, erase=False)
    if found.home and found.listed and not inside:
        _carry_over_undone_exclusions(found.home, found.listed, session)
        with suppress(StorageError):  # it may be read-only, or a backup
            found.home.note_copy("the study that adopted them", study.folder, [found.listed.subject])
    if inside:  # backups take unlisted folders along
        copies = [e for e in study.entries("copied") if e.detail["what"] == "backup" and e.time > found.planned.time]
    else:
        study.note_copy("the folder that was adopted", found.folder, [session.subject])
        noted = found.home.entries("copied") if found.home else []
        copies = [entry for entry in noted if found.listed and found.listed.subject in entry.detail["subjects"]]
    for entry in copies:
        study.note_copy(entry.detail["what"], (found.home or study).place_of(entry), [session.subject])


def _carry_over_undone_exclusions(home: Study, listed: Session, session: Session) -> None:
    """Those that only the other study's journal knows to be undone."""
    if listed.problem:
        return
    there, here = listed.progress.exclusions, replace(session).progress.exclusions
    for place in there.keys() - standing_exclusions(home, listed).keys():
        if here.get(place) == there[place]:
            session.journal.append("exclusion_undo_reason", {"place": place, "reason": ""})


def _remarks(study: Study, session: Session, former: int) -> list[str]:
    remarks = damage_in(session)
    if session.code and (shared := codes_in_common(study.sessions()).get(session.subject)):
        remarks.append(shared)
    if session.subject != former:
        remarks.append(
            f"Number {former} is taken here. Write their new number, {session.subject}, on their paper forms."
        )
    return remarks
