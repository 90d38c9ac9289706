"""What is frozen at the first real participant, and how it may change afterwards."""

import hashlib
import json
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from experiment.engine.design import Design
from experiment.errors import Refusal
from experiment.storage.study import MODELS, Study, sha256_of
from hardware.camera.calibration import load_calibration
from protocols.schema import validate

LIBRARIES = ("munin-experiment", "numpy", "numba", "psychopy", "pyarrow", "opencv-python", "pyserial")
UNFROZEN = {"setup": {"device", "operator", "port", "screen"}}  # the first two are frozen as they were really used


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), "system": platform.platform()} | {n: version(n) for n in LIBRARIES}


def fingerprint(study: Study, design: Design, driver: str, device: str, operator: str) -> dict[str, Any]:
    models = {name: sha256_of(study.folder / MODELS / name) for name in design.models}
    state = {
        "protocol": design.protocol.model_dump(mode="json", exclude=UNFROZEN),
        "questionnaires": {name: each.model_dump(mode="json") for name, each in design.questionnaires.items()},
        "model": sorted(models.values()),
        "driver": driver,
        "device": device,
        "operator": operator,
        "calibration": asdict(load_calibration(study.calibration_file)),
    }
    return json.loads(json.dumps(state))


def hold_to_frozen(study: Study, now: dict[str, Any]) -> None:
    """Freeze the study if this is its first participant; otherwise refuse any change."""
    if (before := study.frozen()) is None:
        study.journal.append("frozen", _sealed(now))
    elif changes := _changes(before, now):
        raise Refusal(
            f"The study was frozen at its first participant, and has changed since: {'; '.join(changes[:5])}. "
            "Undo that, or record it with `munin amend STUDY --reason TEXT`. Pilots (--pilot) are free to differ."
        )


def amend(study: Study, now: dict[str, Any], reason: str) -> list[str]:
    if not reason.strip():
        raise Refusal("An amendment needs a reason. It will appear in the report.")
    if not (changes := _changes(study.frozen() or now, now)):
        raise Refusal("Nothing has changed since the study was frozen, so there is nothing to amend.")
    study.journal.append("amended", {"reason": reason, "changes": changes, **_sealed(now)})
    return changes


def _sealed(state: dict[str, Any]) -> dict[str, Any]:
    return {"sha256": hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest(), "state": state}


def _changes(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    # Read again, so that a setting which a later release adds is no change.
    protocol = validate(before["protocol"], "the frozen protocol").model_dump(mode="json", exclude=UNFROZEN)
    return list(_differences(before | {"protocol": protocol, "driver": now["driver"]}, now, ""))


def _differences(before: Any, now: Any, place: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(now, dict):
        if place == "protocol.conditions" and before.keys() == now.keys() and list(before) != list(now):
            yield f"{place} are in another order"
        for key in before | now:
            yield from _differences(before.get(key), now.get(key), f"{place}.{key}".lstrip("."))
    elif before != now:
        brief = all(not isinstance(value, dict | list) and len(str(value)) < 40 for value in (before, now))
        yield f"{place} from {before} to {now}" if brief else place
