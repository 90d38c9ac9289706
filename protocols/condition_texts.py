"""The texts that depend on a condition: those of its task, and those that it states itself."""

from typing import TYPE_CHECKING

from pydantic import ValidationError

from protocols.fields import explain
from protocols.layers import layers_of, place_of
from protocols.texts import Texts, is_of_the_study

if TYPE_CHECKING:
    from protocols.schema import Protocol


def study_texts(protocol: "Protocol", language: str) -> Texts:
    """A welcome that is about the base's task is not true of a study that has another."""
    words = dict(protocol.texts)
    has_other_tasks = protocol.tasks.keys() != {protocol.task.name}
    if has_other_tasks and words["welcome"] == protocol.task.texts.get("welcome"):
        del words["welcome"]
    return Texts.model_validate(words | (protocol.languages[language].texts if language else {}))


def condition_texts(protocol: "Protocol", group: str, name: str, language: str) -> Texts:
    phrases = protocol.languages[language].phrases if language else {}
    words = {key: phrases.get(text, text) for key, text in differing_texts(protocol, group, name).items()}
    return Texts.model_validate(dict(study_texts(protocol, language)) | words)


def differing_texts(protocol: "Protocol", group: str, name: str) -> dict[str, str]:
    """From those under [texts], which are the base task's."""
    task, words = protocol.condition(name, group).task, {}
    if task.kind != protocol.task.kind:
        keys = dict.fromkeys(["instructions", *protocol.task.texts, *task.texts])
        words = {key: task.texts.get(key, Texts.model_fields[key].default) for key in keys if not is_of_the_study(key)}
    for layer in layers_of(protocol, group, name):
        words |= layer.texts
    return {key: text for key, text in words.items() if text != getattr(protocol.texts, key, None)}


def check_condition_texts(protocol: "Protocol") -> None:
    """Raises ValueError."""
    for group, name in protocol.resolved:
        if not (words := differing_texts(protocol, group, name)):
            continue
        if shared := [key for key in words if is_of_the_study(key)]:
            raise ValueError(
                f"{place_of(group, name)} has texts.{shared[0]}, which is the same throughout a study. "
                "State it under [texts]"
            )
        for language in ("", *protocol.languages):
            try:
                condition_texts(protocol, group, name, language)
            except ValidationError as error:
                table = f"its texts in languages.{language}.phrases" if language else "texts"
                raise ValueError(f"in {place_of(group, name)}, {table}: {explain(error)}") from None
