"""The dialogs that add a part to a study."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

from experiment.console.design.dialogs import FormSheet, SearchSheet, Values
from experiment.console.design.editor import Editor
from experiment.preview.offers import Offer
from protocols import additions
from protocols.catalogue import Setting
from protocols.drafts import Texts
from protocols.editing import Edit
from protocols.errors import ProtocolError
from protocols.parts import FORM_TIMES, LISTED, Settings, parts_of
from protocols.removals import ONLY_CONDITION
from protocols.statements import Key
from questionnaires.editing import item_settings, new_form

MEANINGS = {
    "Condition": "One way in which the task is done. Its values are changed in the table of settings.",
    "Factor": "A setting with several values. The conditions become every combination of the factors' values.",
    "Group": "People who do something else than the others. Each person is in one group.",
    "Phase": "A part of the session, such as a baseline. Phases run in the order of the list.",
    "Force": "Something that the handle does to the hand, such as a wall or a drag.",
    "Procedure": "What a trial asks of the person beyond moving, such as comparing two stimuli.",
    "Questionnaire": "A form that participants fill in. Its questions are changed under “Instructions and forms”.",
    "Window": "The first or the last trials of a phase, which a hypothesis can then name.",
    "Hypothesis": "What you expect. The report tests it.",
}
NAME = Setting("name", "What you and the report call it.", required=True)
OTHERS = Setting("other_group", "A name for everybody else. They do the study as it is now.", required=True)
WHEN = Setting("when", "When it is filled in.", choices=tuple(FORM_TIMES.values()), required=True)
TITLE = Setting("title", "Above each of its screens.", required=True)
EVERY_CONDITION, NEW_PHASE, NEW_FORM = "every condition", "a new one, at the end", "Your own"


class Adding:
    """For the study as it is at this moment."""

    def __init__(self, editor: Editor) -> None:
        assert editor.contents and editor.settings is not None
        self._editor, self._offers = editor, editor.contents.offers
        self._settings: Settings = editor.settings

    def ask(self, kind: str) -> None:
        offers = self._offers
        if kind == "Condition":
            self._ask_condition()
        elif kind == "Group" and not self._names("Group"):
            self._ask_first_groups()
        elif kind == "Hypothesis":
            self._choose("What do you expect of a measure?", _meanings(offers.claims), self._ask_hypothesis)
        elif kind == "Force":
            self._choose("Add a force", _meanings(offers.forces), self._ask_force)
        elif kind == "Procedure":
            self._choose("Add a procedure", _meanings(offers.procedures), self._ask_procedure)
        elif kind == "Questionnaire":
            forms = {NEW_FORM: "Begin with one rating, and add questions of any kind afterwards."} | offers.forms
            self._choose("Add a questionnaire", forms, self._ask_form)
        else:
            settings = offers.parts[kind] if kind in LISTED else [NAME, *offers.parts[kind]]
            proposed = additions.last_visit(self._settings) if kind == "Phase" else {}
            self._ask_part(kind, settings, proposed, MEANINGS[kind])

    def _choose(self, title: str, meanings: dict[str, str], then: Callable[[str], None]) -> None:
        entries = list(meanings.items())
        self._editor.context.sheets.ask(SearchSheet(title, entries, lambda number: then(entries[number][0])))

    def _ask(
        self, title: str, words: str, settings: Sequence[Setting], proposed: Values, add: Callable[[Values], Texts]
    ) -> None:
        def texts_with(changed: Values) -> Texts:
            return add({name: value for name, value in (proposed | changed).items() if value is not None})

        self._editor.context.sheets.ask(FormSheet(self._editor, title, "Add", settings, proposed, texts_with, words))

    def _ask_part(self, kind: str, settings: list[Setting], proposed: Values, words: str) -> None:
        def add(given: Values) -> Texts:
            return self._editor.with_edits(additions.new_part(self._settings, kind, given))

        self._ask(f"Add a {kind.lower()}", words, settings, proposed, add)

    def _names(self, kind: str) -> list[str]:
        return [part.name for part in parts_of(self._settings) if part.kind == kind]

    def _ask_condition(self) -> None:
        def add(given: Values) -> Texts:
            phase = given.pop("phase", NEW_PHASE)
            edits = additions.new_condition(self._settings, given, None if phase == NEW_PHASE else phase)
            return self._editor.with_edits(edits)

        settings = [NAME, *self._offers.parts["Condition"]]
        if phases := self._names("Phase"):
            settings.append(Setting("phase", "In which it is done.", choices=(NEW_PHASE, *phases), required=True))
        words = MEANINGS["Condition"]
        if not self._names("Condition"):
            words += f" The study as it is now becomes the condition {ONLY_CONDITION}."
        self._ask("Add a condition", words, settings, {}, add)

    def _ask_first_groups(self) -> None:
        def add(given: Values) -> Texts:
            if given[OTHERS.name].strip() == given["name"].strip():
                raise ProtocolError("Give the two groups different names.")
            others = additions.new_part(self._settings, "Group", {"name": given.pop(OTHERS.name)})
            return self._editor.with_edits(others + additions.new_part(self._settings, "Group", given))

        settings = [NAME, *self._offers.parts["Group"], OTHERS]
        self._ask("Add a group", MEANINGS["Group"], settings, {OTHERS.name: "control"}, add)

    def _ask_hypothesis(self, claim: str) -> None:
        offer, taken = self._offers.claims[claim], self._names("Hypothesis")
        name = next(name for number in count(len(taken) + 1) if (name := f"H{number}") not in taken)
        self._ask_part("Hypothesis", offer.settings, {"name": name}, offer.meaning)

    def _where(self) -> Setting:
        return Setting(
            "where", "Where it applies.", choices=(EVERY_CONDITION, *self._names("Condition")), required=True
        )

    def _ask_force(self, law: str) -> None:
        edits = partial(additions.new_force, self._settings)
        self._ask_plugin("force", law, self._offers.forces[law], edits)

    def _ask_procedure(self, name: str) -> None:
        edits = partial(additions.new_procedure, self._settings)
        self._ask_plugin("procedure", name, self._offers.procedures[name], edits)

    def _ask_plugin(self, noun: str, name: str, offer: Offer, edits: Callable[[Key, str, Values], list[Edit]]) -> None:
        def add(given: Values) -> Texts:
            place = _place(given.pop("where"))
            return self._editor.with_edits(edits(place, name, given))

        self._ask(f"Add the {noun} {name}", offer.meaning, [self._where(), *offer.settings], {}, add)

    def _ask_form(self, name: str) -> None:
        editor = self._editor

        def asking(form: str, given: Values) -> Texts:
            time = next(key for key, when in FORM_TIMES.items() if when == given["when"])
            return editor.with_edits(additions.form_asked(self._settings, _place(given["where"]), time, form))

        def writing(given: Values) -> Texts:
            item = {"kind": "likert"} | {
                setting.name: given[setting.name] for setting in rating if setting.name in given
            }
            file, text = new_form(editor.draft, editor.file.parent, given["title"], item)
            return asking(file.name, given) | {file: text}

        rating = [setting for setting in item_settings("likert") if setting.name in ("text", "left", "right")]
        place, proposed = [WHEN, self._where()], {"when": FORM_TIMES["block", "questionnaires"]}
        if name == NEW_FORM:
            self._ask("Write a questionnaire", "", [TITLE, *rating, *place], proposed, writing)
        else:
            self._ask(
                f"Add the questionnaire {name}", MEANINGS["Questionnaire"], place, proposed, partial(asking, name)
            )


def _meanings(offers: dict[str, Offer]) -> dict[str, str]:
    return {name: offer.meaning for name, offer in offers.items()}


def _place(condition: str) -> Key:
    return () if condition == EVERY_CONDITION else ("conditions", condition)
