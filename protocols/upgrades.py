"""A stored protocol in today's form. It keeps its meaning, and no other code knows the old forms."""

from typing import Any

from protocols.source import merged
from protocols.task_kinds import stated_kind

FORMAT_VERSION = 3
LEVELS_OF_FORMAT_2 = {"spacing": "linear", "expect_bias": False}
SCORE_OF_FORMAT_2 = "{score} of {trials} at the first try"
# Parts of steering's texts, which until format 3 were also those of a lab's task that had none.
STEERING_WORDS = {
    "welcome": "In this study you steer a tool through a narrow corridor. At times the handle",
    "instructions": "Two red arrows show a start and a target. Bring the tool to the start",
    "set": "This set has {trials} trials. Be as fast as you can without touching a wall.",
}
# The default instructions of formats 2 and 3, by task.
FORMER_INSTRUCTIONS = {
    "probing": (
        "Bring the dot into the circle and hold it there. Then feel for what the screen asks.\n\n"
        "If there is a surface, press gently down into it and come back up. The dot is hidden while it is inside."
    ),
    "reaching": (
        "Bring the dot into the grey circle and hold it there. While the dot is hidden, a ring shows how far "
        "away it is: make the ring shrink.\n\n"
        "When a green target appears, bring the dot to it in one quick, straight movement."
    ),
}


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    if stored.get("format_version") == 1:
        stored = stored | {"format_version": 2, "training": _training_of_format_1(stored)}
    if stored.get("format_version") == 2:
        stored = _with_defaults_of_format_2(stored) | {"format_version": 3}
    return stored


def as_frozen(settings: dict[str, Any], frozen: dict[str, Any]) -> dict[str, Any]:
    """A study's protocol file with the defaults that held when it was `frozen`, so that all its people do the same."""
    settings = _with_former_words(settings, frozen)
    if frozen["format_version"] >= 3:
        return settings
    if frozen["texts"].get("score_feedback") == SCORE_OF_FORMAT_2:  # reaching has had words of its own since
        settings = merged({"texts": {"score_feedback": SCORE_OF_FORMAT_2}}, settings)
    return _with_defaults_of_format_2(settings)


def _with_former_words(settings: dict[str, Any], frozen: dict[str, Any]) -> dict[str, Any]:
    kind, texts = stated_kind(frozen), frozen["texts"]
    if kind in (None, "steering") or kind != stated_kind(settings):
        return settings
    former = {name: texts[name] for name, words in STEERING_WORDS.items() if words in texts.get(name, "")}
    if kind in FORMER_INSTRUCTIONS and texts.get("instructions") == FORMER_INSTRUCTIONS[kind]:
        former["instructions"] = texts["instructions"]
    return merged({"texts": former}, settings) if former else settings


def _with_defaults_of_format_2(settings: dict[str, Any]) -> dict[str, Any]:
    """Where they have changed since. What the settings state stays."""
    former: dict[str, Any] = {}
    if isinstance(task := settings.get("task"), dict) and task.get("kind") == "probing":
        former["task"] = {"min_duration_s": 0.0}
    if isinstance(settings.get("comparison"), dict):
        former |= {"comparison": LEVELS_OF_FORMAT_2, "training": {"comparison": {"easy": False}}}
    else:
        settings = _with_levels_of_format_2(settings)
    return merged(former, settings)


def _with_levels_of_format_2(part: Any) -> Any:
    """In each comparison that a condition, group, level or phase brings."""
    if isinstance(part, list):
        return [_with_levels_of_format_2(item) for item in part]
    if not isinstance(part, dict):
        return part
    part = {name: _with_levels_of_format_2(value) for name, value in part.items()}
    if isinstance(comparison := part.get("comparison"), dict) and "setting" in comparison:
        part["comparison"] = LEVELS_OF_FORMAT_2 | comparison
    return part


def _training_of_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It took guidance and questionnaires from the base, unless it said otherwise."""
    training = stored["training"]
    if not training.get("block", {}).get("repetitions", 1):
        return training
    inherited: dict[str, Any] = {"block": {"questionnaires": stored["block"]["questionnaires"]}}
    if any("guidance" in group for group in stored["groups"].values()):
        inherited["guidance"] = {}
    elif stored["guidance"]["enabled"] and not training.keys() & {"like", "guidance"}:
        inherited["guidance"] = {"enabled": True}
    return merged(inherited, training)
