"""Old journal entries in today's form. What is stored is never rewritten, and no other code knows the old forms."""

from typing import Any

from questionnaires.consent import asks_consent

REWORDED = {
    "I know that I will steer a tool with a handle, and answer a few questions between sets of trials.": (
        "I know that I will do a task with my hand while I watch a screen, and may be asked a few questions."
    )
}


def upgraded(version: int, kind: str, detail: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The kind and detail of an entry that was written in format `version`."""
    if version < 2:
        match kind:
            case "enrolled":
                detail["identity"] = None
            case "withdrawn":  # "erased" was written before anything was deleted
                detail |= {"erase": detail["erased"], "found": detail["erased"]}
            case "session_planned":
                detail |= {"identity": None, "study": None, "enrolment": None, "model_hashes": {}}
                for block in detail["blocks"]:
                    block["trials"] = [{"condition": block["condition"], "path": path} for path in block.pop("paths")]
                for item in _items(detail):
                    item["agree"] = ""  # what the person meant is told from the words, or stays in doubt
            case "frozen" | "amended":
                for item in _items(detail["state"]):  # what the study did, so that spelling that out is no change
                    item["agree"] = item["options"][0] if item["options"] and asks_consent(item) else ""
    if version < 3:
        match kind:
            case "models_renamed":
                detail["visit"] = 1
            case "copy_begun" | "copied":
                detail["origin"] = ""
    if version < 4 and kind == "comparison_answered":
        return "trial_recorded", _trial_record(detail)
    return kind, detail


def _trial_record(answered: dict[str, Any]) -> dict[str, Any]:
    attempts, interval = answered["attempts"], answered["interval"]
    option = interval if answered["chose_level"] else 3 - interval
    values = ("reference", "track", "level", "interval", "chose_level", "force_limited")
    return {key: answered[key] for key in ("block", "trial", "condition", "attempts")} | {
        "references": [number for number in attempts if number != attempts[interval - 1]],
        "answers": [
            {"name": "answer", "value": option, "response_time_s": answered["response_time_s"], "correct": None}
        ],
        "values": {key: answered[key] for key in values},
        "is_last": answered["ends_track"],
    }


def _items(holder: dict[str, Any]) -> list[dict[str, Any]]:
    return [item for form in holder["questionnaires"].values() for item in form["items"]]


def bundled_as_today(name: str, form: dict[str, Any]) -> dict[str, Any]:
    """To compare a stored form with today's. Our own rewording of a bundled one is no change by the lab."""
    if name != "consent":
        return form
    return form | {"items": [item | {"text": REWORDED.get(item["text"], item["text"])} for item in form["items"]]}
