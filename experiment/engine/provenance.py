"""What is frozen when the first real participant consents, and how it may change afterwards."""

import hashlib
import json
import platform
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

from experiment.engine.design import Design, learners
from experiment.engine.enrolment import register_lock
from experiment.errors import Refusal
from experiment.storage.study import MODELS, Session, Study, sha256_of
from experiment.storage.upgrades import bundled_as_today
from hardware.camera.calibration import load_calibration
from hardware.errors import DeviceError
from protocols.errors import ProtocolError
from protocols.recorders import Recorders
from protocols.schema import Protocol, validate_stored
from questionnaires.errors import QuestionnaireError
from questionnaires.library import load
from questionnaires.schema import Questionnaire

LIBRARIES = ("munin-experiment", "numpy", "numba", "psychopy", "pyarrow", "opencv-python", "pyserial")
UNFROZEN = {
    "setup": {"device", "operator", "port", "screen"},  # the first two are frozen as they were really used
    "recorders": set(Recorders.model_fields),
}
ANALYSIS_PLAN = ("analysis", "hypotheses")  # free to change, but kept as at the freeze so that the report can tell


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), "system": platform.platform()} | {n: version(n) for n in LIBRARIES}


def calibration_of(study: Study) -> dict[str, Any]:
    return json.loads(json.dumps(asdict(load_calibration(study.calibration_file))))


def fingerprint(study: Study, design: Design, driver: str, device: str, operator: str) -> dict[str, Any]:
    equipment = {"driver": driver, "device": device, "operator": operator}
    return _state(study, design.protocol, design.questionnaires) | equipment


def present_state(study: Study, protocol: Protocol) -> dict[str, Any]:
    """Of this protocol with today's other files. Learns and writes nothing."""
    return _state(study, protocol, {name: load(name, study.folder) for name in protocol.questionnaire_names()})


def changes_since_freeze(study: Study) -> list[str]:
    """What would stop the next participant until it is undone or amended. Learns and writes nothing."""
    if (before := study.frozen()) is None:
        return []
    try:
        return changes(before, before | present_state(study, study.protocol()))
    except (ProtocolError, QuestionnaireError, DeviceError, Refusal, OSError) as error:
        return [f"its files cannot be read ({str(error).rstrip('.')})"]


def describe_changes(changed: list[str]) -> str:
    return (
        f"The study was frozen at its first participant, and has changed since: {'; '.join(changed[:5])}. "
        "Undo that, or record it with `munin amend STUDY --reason TEXT`. Pilots (--pilot) are free to differ."
    )


def refuse_changes(study: Study, now: dict[str, Any]) -> None:
    if (before := study.frozen()) and (changed := changes(before, now)):
        raise Refusal(describe_changes(changed))


def hold_to_frozen(study: Study, now: dict[str, Any]) -> None:
    """Freeze the study if this is its first participant; otherwise refuse any change."""
    refuse_changes(study, now)
    if study.frozen() is None:
        study.journal.append("frozen", _sealed(now))


def has_consented(session: Session, design: Design) -> bool:
    """Also true if the protocol asks for no consent."""
    if session.progress.visit > 1:
        return True
    forms = (
        name
        for name in design.protocol.forms.before
        if any(item.must_agree for item in design.questionnaires[name].items)
    )
    return all(session.progress.answered(name, None) for name in forms) and not session.progress.refused_consent


@dataclass
class FreezeOnConsent:
    """Called during a participant's session. Somebody who refuses, or leaves before agreeing, freezes nothing."""

    study: Study
    session: Session
    design: Design
    state: dict[str, Any]
    done: bool = False

    def __call__(self) -> None:
        if not self.done and has_consented(self.session, self.design):
            self.done = True
            with register_lock(self.study):
                hold_to_frozen(self.study, self.state)


def amend(study: Study, now: dict[str, Any], reason: str) -> list[str]:
    if not reason.strip():
        raise Refusal("An amendment needs a reason. It will appear in the report.")
    before = study.frozen() or now
    if not (changed := changes(before, now)):
        raise Refusal(
            "Nothing has changed since the study was frozen, so there is nothing to amend. "
            "[analysis] and [[hypotheses]] may change without an amendment."
        )
    protocol = now["protocol"] | {key: before["protocol"][key] for key in ANALYSIS_PLAN}
    study.journal.append("amended", {"reason": reason, "changes": changed, **_sealed(now | {"protocol": protocol})})
    return changed


def changes(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return list(_differences(_comparable(before), _comparable(now), ""))


def _state(study: Study, protocol: Protocol, questionnaires: Mapping[str, Questionnaire]) -> dict[str, Any]:
    files = {study.folder / MODELS / learner.name(study.folder) for learner in learners(protocol).values()}
    state = {
        "protocol": protocol.model_dump(mode="json", exclude=UNFROZEN),
        "questionnaires": {name: form.model_dump(mode="json") for name, form in questionnaires.items()},
        "model": sorted(sha256_of(file) if file.exists() else "not learnt yet" for file in files),
        "calibration": calibration_of(study),
    }
    return json.loads(json.dumps(state))


def _sealed(state: dict[str, Any]) -> dict[str, Any]:
    return {"sha256": hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest(), "state": state}


def _comparable(state: dict[str, Any]) -> dict[str, Any]:
    """Read again, so that a setting which a later release adds is no change."""
    settings = {key: value for key, value in state["protocol"].items() if key not in ANALYSIS_PLAN}
    forms = [(name, bundled_as_today(name, form)) for name, form in state["questionnaires"].items()]
    return state | {
        "protocol": validate_stored(settings, "the frozen protocol").model_dump(mode="json", exclude=UNFROZEN),
        "questionnaires": {name: Questionnaire.model_validate(form).model_dump(mode="json") for name, form in forms},
        "driver": None,  # the device's own name says more
    }


def _are_like_tables(before: Any, now: Any) -> bool:
    """Two lists of as many tables, such as phases or their rows."""
    are_lists = isinstance(before, list) and isinstance(now, list)
    return are_lists and len(before) == len(now) and all(isinstance(value, dict) for value in (*before, *now))


def _differences(before: Any, now: Any, place: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(now, dict):
        if place == "protocol.conditions" and before.keys() == now.keys() and list(before) != list(now):
            yield f"{place} are in another order"
        for key in before | now:
            yield from _differences(before.get(key), now.get(key), f"{place}.{key}".lstrip("."))
    elif _are_like_tables(before, now):
        for number, (old, new) in enumerate(zip(before, now, strict=True), 1):
            yield from _differences(old, new, f"{place}.{old.get('name') or number}")
    elif before != now:
        brief = all(not isinstance(value, dict | list) and len(str(value)) < 40 for value in (before, now))
        before, now = ("not set" if value is None else value for value in (before, now))
        yield f"{place} from {before} to {now}" if brief else place
