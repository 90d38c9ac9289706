"""The pages and forms of a session, in one person's language."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from experiment.engine.screen import Page
from experiment.errors import Refusal
from protocols.condition import Condition
from protocols.errors import ProtocolError
from protocols.languages import Language
from protocols.schema import Protocol
from protocols.texts import Texts, fill
from questionnaires.schema import Item, Questionnaire

WORDS = {"text", "left", "right", "options", "agree"}  # of an item
ABOUT_A_HANDLE = {("consent", "forces"), ("intake", "experience")}  # bundled forms, and the keys of their items


def uses_a_mouse(operator: str, renders_force: bool) -> bool:
    """Also true where a virtual participant rehearses a session on the mouse."""
    return operator == "mouse" or (operator == "virtual" and not renders_force)


def needs_handle(protocol: Protocol) -> bool:
    conditions = (variant.condition for variant in protocol.variants)
    return any(condition.task.needs_handle for condition in conditions if condition.block.repetitions)


class Wording:
    def __init__(
        self, protocol: Protocol, questionnaires: Mapping[str, Questionnaire], language: str = "", mouse: bool = False
    ) -> None:
        if language and language not in protocol.languages:
            offer = f"Choose from {', '.join(protocol.languages)}, or leave" if protocol.languages else "Leave"
            raise Refusal(f"The protocol has no [languages.{language}]. {offer} out --language.")
        self._code, self._language = language, protocol.languages.get(language, Language())
        self._protocol, self._questionnaires, self._mouse = protocol, questionnaires, mouse
        self._stated = protocol.texts_in(language)
        self.texts = self._as_shown(self._stated)
        self._of_conditions: dict[tuple[str, str], Wording] = {}

    def of(self, condition: str, group: str) -> "Wording":
        """With the texts of that condition and its task."""
        if (key := (condition, group)) not in self._of_conditions:
            wording = self._of_conditions[key] = copy(self)
            wording._stated = self._protocol.texts_of(condition, group, self._code)
            wording.texts = self._as_shown(wording._stated)
        return self._of_conditions[key]

    def _as_shown(self, texts: Texts) -> Texts:
        tasks = [variant.condition.task for variant in self._protocol.variants]
        for sentence in {untrue for task in tasks for untrue in task.untrue_instructions()}:
            texts = texts.model_copy(update={"instructions": texts.instructions.replace(sentence, "")})
        return texts.for_a_mouse() if self._mouse else texts

    def phrase(self, text: str) -> str:
        """Any text of the protocol outside [texts]."""
        return self._language.phrases.get(text, text)

    def page(self, name: str, **values: object) -> Page:
        return Page(fill(getattr(self.texts, f"{name}_title"), **values), fill(getattr(self.texts, name), **values))

    def introduction(self, condition: Condition) -> str:
        """Of its procedure, to follow the task's instructions."""
        usual = condition.task.texts.get("instructions", Texts.model_fields["instructions"].default)
        if self._stated.instructions == usual:
            return condition.procedure.introduction() or condition.procedure.fallback_introduction()
        return condition.procedure.introduction()

    def instructions(self, texts: list[str], title: str = "") -> Page | None:
        paragraphs = [self.phrase(text) for text in dict.fromkeys(texts) if text]
        return Page(title or self.texts.instructions_title, "\n\n".join(paragraphs)) if paragraphs else None

    def form(self, name: str) -> tuple[Questionnaire, list[int]]:
        """As it is shown, and which of its items those are, from 0."""
        whole = self._questionnaires[self._language.questionnaires.get(name, name)]
        asked = [index for index, item in enumerate(whole.items) if self._applies(name, item)]
        return whole.model_copy(update={"items": tuple(whole.items[index] for index in asked)}), asked

    def _applies(self, form: str, item: Item) -> bool:
        """Nobody is asked about a video that is not made, or about a handle that they do not hold."""
        if item.key == "video":
            return self._protocol.setup.record_video or item.must_agree
        return (form, item.key) not in ABOUT_A_HANDLE or (needs_handle(self._protocol) and not self._mouse)

    def untranslated(self) -> list[str]:
        protocol, language = self._protocol, self._language
        return [
            *(name for name in protocol.asked_questionnaires() if name not in language.questionnaires),
            *(repr(text[:40]) for text in protocol.phrases() if text not in language.phrases),
            *(f"texts.{name}" for name, _ in self.texts if name not in (*language.texts, "font")),
        ]


def check_translations(protocol: Protocol, questionnaires: Mapping[str, Questionnaire]) -> None:
    """Answers in all languages are pooled, so only the words may differ."""
    for code, language in protocol.languages.items():
        for name, file in language.questionnaires.items():
            original, translation = _structure(questionnaires[name]), _structure(questionnaires[file])
            if part := next((key for key in original | translation if original.get(key) != translation.get(key)), None):
                raise ProtocolError(
                    f"languages.{code}: {file} differs from {name} in its {part}. Only the words may differ, "
                    "and the options must keep their order."
                )


def _structure(form: Questionnaire) -> dict[str, Any]:
    items = {
        f"item {number}": (item.model_dump(exclude=WORDS), len(item.options), item.agreeing_option)
        for number, item in enumerate(form.items, 1)
    }
    return form.model_dump(include={"name", "subscales", "scoring"}) | items
