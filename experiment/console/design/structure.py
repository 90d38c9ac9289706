"""The list of a study's parts, where conditions, factors, phases and the like are added, changed and removed."""

from functools import partial

from PyQt6.QtWidgets import QWidget

from experiment.console.design.adding import MEANINGS, Adding
from experiment.console.design.dialogs import FormSheet, Values
from experiment.console.design.editor import Editor
from experiment.console.widgets import TableWidget, button, column, label, panel, row
from protocols.catalogue import Setting
from protocols.drafts import Texts
from protocols.editing import Edit, key_of, moved_up, value_at
from protocols.errors import ProtocolError
from protocols.parts import KINDS, Part, Settings, kept_table, parts_of
from protocols.removals import removal


class Structure(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._sheets = editor, editor.context.sheets
        self._parts: list[Part] = []
        self._list = TableWidget("Parts", "Part", "Name", "")
        self._adders = {kind: button(kind, partial(self._ask_addition, kind)) for kind in KINDS}
        for kind, adder in self._adders.items():
            adder.setToolTip(MEANINGS[kind])
        self._adding = panel(adders := row(label("Add a", "muted", wrap=False), *self._adders.values(), None))
        adders.setSpacing(6)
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
            self._list.fill([[part.kind, part.name, " ".join(part.words.split())[:200]] for part in parts])
        self._adding.setEnabled(contents is not None and self._editor.settings is not None)
        self._adders["Window"].setVisible(any(part.kind == "Phase" for part in parts))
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
        offers, stated = self._editor.contents.offers, value_at(self._settings, part.key)
        if part.kind == "Force":
            offer = offers.forces.get(str(stated["law"]))
            return offer.settings if offer else []
        if part.kind == "Procedure":  # a condition's table may hold only what differs from the base's
            return [setting._replace(required=False) for setting in offers.procedures[part.name].settings]
        if part.kind == "Hypothesis":
            for claim in offers.claims.values():
                if all(setting.name in stated for setting in claim.settings if setting.required):
                    return claim.settings
        return offers.parts.get(part.kind, [])

    def _ask_addition(self, kind: str) -> None:
        Adding(self._editor).ask(kind)

    def _ask_change(self) -> None:
        if not (part := self._selected):
            return
        settings = self._settings_of(part)
        keys = {setting.name: key_of(self._settings, part.key, setting.name) for setting in settings}
        values = {name: value_at(self._settings, key) for name, key in keys.items()}

        def texts_with(given: Values) -> Texts:
            keep = part.key if part.kind == "Procedure" else kept_table((*part.key, ""))
            return self._editor.with_edits(Edit(keys[name], value, keep) for name, value in given.items())

        title = f"Change the {part.kind.lower()} {part.name}"
        self._sheets.ask(FormSheet(self._editor, title, "Change", settings, values, texts_with, MEANINGS[part.kind]))

    def _ask_removal(self) -> None:
        if not (part := self._selected):
            return
        try:
            edits, others = removal(self._settings, part)
        except ProtocolError as error:
            self._sheets.tell("That cannot be removed", str(error))
            return
        editor, title = self._editor, f"Remove the {part.kind.lower()} {part.name}?"
        also = f"This also removes what names it: {', '.join(others)}. " if others else ""
        words = f"{also}Undo brings it back."
        self._sheets.ask(FormSheet(editor, title, "Remove", [], {}, lambda _: editor.with_edits(edits), words))

    def _move_up(self) -> None:
        if part := self._selected:
            above = self._parts.index(part) - 1
            self._editor.attempt(lambda: {self._editor.file: moved_up(self._editor.text, part.key)})
            self._list.selectRow(above)
