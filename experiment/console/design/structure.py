"""The list of a study's parts, where conditions, factors, phases and the like are added, changed and removed."""

from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtWidgets import QWidget

from experiment.console.design.dialogs import FormSheet, SearchSheet, Values
from experiment.console.design.editor import Editor
from experiment.console.sheets import DialogSheet
from experiment.console.widgets import TableWidget, button, column, label, panel, row
from experiment.preview.offers import Offer, Offers
from protocols.catalogue import Setting
from protocols.drafts import Texts
from protocols.editing import Edit, key_of, moved_up, value_at
from protocols.errors import ProtocolError
from protocols.parts import FORM_TIMES, LISTED, NAMED, Part, Settings, forms_at, kept_table, parts_of, removal
from protocols.source import nested
from protocols.statements import Key
from questionnaires.library import bundled_names

MEANINGS = {
    "Condition": "One way in which the task is done. Its settings are then changed in the table.",
    "Factor": "A setting with several values. The conditions become every combination of the factors' values.",
    "Group": "People who do something else than the others. Each person is in one group.",
    "Phase": "A part of the session, such as a baseline. Phases run in the order of this list.",
    "Questionnaire": "A form that participants fill in.",
    "Hypothesis": "What you expect. The report tests it.",
    "Force": "Something that the handle does to the hand, such as a wall or a drag.",
    "Procedure": "What a trial asks of the person beyond moving, such as comparing two stimuli.",
}
TABLES = {kind: table for table, kind in (NAMED | LISTED).items()}
NAME = Setting("name", "What you and the report call it.", required=True)
EVERY_CONDITION = "every condition"


class Structure(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._sheets = editor, editor.context.sheets
        self._parts: list[Part] = []
        self._list = TableWidget("Parts", "Part", "Name", "")
        adders = {
            "Questionnaire": self._ask_form,
            "Force": lambda: self._choose("Force", self._offers.forces),
            "Procedure": lambda: self._choose("Procedure", self._offers.procedures),
        }
        buttons = [button(kind, adders.get(kind, partial(self._ask_part, kind))) for kind in MEANINGS]
        for made, meaning in zip(buttons, MEANINGS.values(), strict=True):
            made.setToolTip(meaning)
        self._adding = panel(row(label("Add a", "muted", wrap=False), *buttons, None))
        self._meaning = label(role="muted")
        self._change, self._remove = button("Change…", self._ask_change), button("Remove…", self._ask_removal)
        self._earlier = button("Move up", self._move_up)
        below = row(self._meaning, self._earlier, self._change, self._remove)
        below.setStretch(0, 1)
        self.setLayout(column(self._adding, self._list, below, margin=10))
        self._list.itemSelectionChanged.connect(self._review)
        self._list.cellDoubleClicked.connect(self._change.click)
        editor.changed.connect(self._show)
        self._show()

    @property
    def _offers(self) -> Offers:
        assert self._editor.contents
        return self._editor.contents.offers

    @property
    def _settings(self) -> Settings:
        return self._editor.settings or {}

    @property
    def _selected(self) -> Part | None:
        items = self._list.selectedItems()
        return self._parts[items[0].row()] if items else None

    def _show(self) -> None:
        contents = self._editor.contents
        parts = parts_of(self._settings, tuple(contents.offers.procedures) if contents else ())
        if parts != self._parts:
            self._list.clearSelection()
            self._parts = parts
            self._list.fill([[part.kind, part.name, " ".join(str(part.words).split())[:200]] for part in parts])
        self._adding.setEnabled(contents is not None and self._editor.settings is not None)
        self._review()

    def _review(self) -> None:
        part = self._selected
        self._meaning.setText(MEANINGS[part.kind] if part else "Add a part with a button above, or click one.")
        self._remove.setEnabled(part is not None)
        self._change.setEnabled(bool(part and self._settings_of(part)))
        self._earlier.setVisible(part is not None and part.kind == "Phase" and part.key[-1] != 0)

    def _settings_of(self, part: Part) -> list[Setting]:
        if not self._editor.contents:
            return []
        if part.kind == "Force":
            offer = self._offers.forces.get(str(value_at(self._settings, (*part.key, "law"))))
            return offer.settings if offer else []
        if part.kind == "Procedure":  # a condition's table may hold only what differs from the base's
            return [setting._replace(required=False) for setting in self._offers.procedures[part.name].settings]
        return self._offers.parts.get(part.kind, [])

    def _ask(self, title: str, settings: Sequence[Setting], edits: Callable[[Values], list[Edit]]) -> None:
        editor = self._editor
        self._sheets.ask(FormSheet(editor, title, "Add", settings, {}, lambda given: editor.with_edits(edits(given))))

    def _new(self, key: Key, table: Values) -> list[Edit]:
        if value_at(self._settings, key):
            raise ProtocolError(f"There is a {key[-1]} already. Choose another name, or change that one.")
        return [Edit(key, nested(table))]

    def _ask_part(self, kind: str) -> None:
        table, settings = TABLES[kind], self._offers.parts[kind]

        def edits(given: Values) -> list[Edit]:
            if table in LISTED:
                return self._new((table, len(self._settings.get(table, []))), given)
            if (name := given.pop("name").strip()) in self._settings.get(table, {}):
                raise ProtocolError(f"There is a {kind.lower()} {name} already. Choose another name.")
            return self._new((table, name), given)

        named = [NAME._replace(meaning=f"{NAME.meaning} {MEANINGS[kind]}"), *settings]
        self._ask(f"Add a {kind.lower()}", settings if table in LISTED else named, edits)

    def _where(self) -> Setting:
        names = (EVERY_CONDITION, *self._settings.get("conditions", {}))
        return Setting("for", "Where it applies.", choices=names, required=True)

    def _choose(self, kind: str, offers: dict[str, Offer]) -> None:
        names, entries = list(offers), [(name, offer.meaning) for name, offer in offers.items()]

        def chosen(number: int) -> None:
            self._ask_plugin(kind, names[number], offers[names[number]].settings)

        self._sheets.ask(SearchSheet(f"Add a {kind.lower()}", entries, chosen))

    def _ask_plugin(self, kind: str, name: str, settings: list[Setting]) -> None:
        def edits(given: Values) -> list[Edit]:
            place = _place(given.pop("for"))
            if kind == "Procedure":
                return self._new((*place, name), given)
            taken = {part.name for part in self._parts if part.kind == "Force"}
            names = [name, *(f"{name}_{number}" for number in range(2, len(taken) + 2))]
            return self._new((*place, "forces", next(n for n in names if n not in taken)), {"law": name} | given)

        in_order = sorted(settings, key=lambda setting: not setting.required)
        self._ask(f"Add the {kind.lower()} {name}", [self._where(), *in_order], edits)

    def _ask_form(self) -> None:
        files = [file.name for file in self._editor.file.parent.glob("*.toml") if file != self._editor.file]
        meaning = "A bundled one, or a file in the study's folder. Its questions can be changed on the next tab."
        form = Setting("form", meaning, choices=(*bundled_names(), *sorted(files)), required=True)
        times = {when: key for key, when in FORM_TIMES.items()}
        when = Setting("when", "When it is filled in.", choices=tuple(times), required=True)

        def edits(given: Values) -> list[Edit]:
            key, place = times[given["when"]], _place(given["for"])
            if place and key[0] == "forms":
                raise ProtocolError(f"A form {given['when']} belongs to no condition. Choose “{EVERY_CONDITION}”.")
            own = value_at(self._settings, (*place, *key))
            asked = forms_at(self._settings, key) if own is None else own
            if given["form"] in asked:
                raise ProtocolError(f"{given['form']} is asked {given['when']} already.")
            return [Edit((*place, *key), [*asked, given["form"]])]

        self._ask("Add a questionnaire", [form, when, self._where()], edits)

    def _ask_change(self) -> None:
        if not (part := self._selected):
            return
        settings = self._settings_of(part)
        keys = {setting.name: key_of(self._settings, part.key, setting.name) for setting in settings}
        values = {name: value_at(self._settings, key) for name, key in keys.items()}
        keep = part.key if part.kind == "Procedure" else kept_table((*part.key, ""))

        def texts_with(given: Values) -> Texts:
            return self._editor.with_edits(Edit(keys[name], value, keep) for name, value in given.items())

        self._sheets.ask(FormSheet(self._editor, f"{part.kind} {part.name}", "Change", settings, values, texts_with))

    def _ask_removal(self) -> None:
        if not (part := self._selected):
            return
        (edits, others), text = removal(self._settings, part), self._editor.text
        also = f"This also removes what names it: {', '.join(others)}. " if others else ""
        self._sheets.ask(
            DialogSheet(
                f"Remove the {part.kind.lower()} {part.name}?",
                label(f"{also}Undo brings it back."),
                verb="Remove",
                then=lambda: self._carry_out(lambda: self._editor.with_edits(edits)),
                current=lambda: self._editor.text == text,
            )
        )

    def _move_up(self) -> None:
        if part := self._selected:
            above = self._parts.index(part) - 1
            self._carry_out(lambda: {self._editor.file: moved_up(self._editor.text, part.key)})
            self._list.selectRow(above)

    def _carry_out(self, texts: Callable[[], Texts]) -> None:
        try:
            self._editor.change(texts())
        except ProtocolError as error:
            self._sheets.tell("That was not done", str(error))


def _place(condition: str) -> Key:
    return () if condition == EVERY_CONDITION else ("conditions", condition)
