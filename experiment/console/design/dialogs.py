"""The two dialogs of the Design page: several settings that are changed together, and a list to search."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QWidget

from experiment.console.design.editor import Editor
from experiment.console.design.fields import field_for, value_in
from experiment.console.sheets import DialogSheet
from experiment.console.widgets import TableWidget, button, column, label, line, named, panel, row, scrolling
from protocols.catalogue import Setting
from protocols.drafts import Texts
from protocols.errors import ProtocolError

Values = dict[str, Any]  # by dotted name. None takes one out
AT_FIRST = 5  # settings that are shown before "More settings"
MAX_HEIGHT = 380
NAME_WIDTH, LINE_WIDTH = 150, 540


def _explained(setting: Setting, field: QWidget) -> QWidget:
    name = label(setting.label, "name" if setting.required else "")
    name.setFixedWidth(NAME_WIDTH)
    lines = column(row(name, field), label(setting.meaning, "hint"))
    lines.setSpacing(2)
    return panel(lines)


class FormSheet(DialogSheet):
    """It stays open until the check has passed what was typed. `texts_with` gets the values that were changed."""

    def __init__(
        self,
        editor: Editor,
        title: str,
        verb: str,
        settings: Sequence[Setting],
        values: Mapping[str, Any],
        texts_with: Callable[[Values], Texts],
        words: str = "",
    ) -> None:
        self._editor, self._values, self._texts_with = editor, values, texts_with
        self._is_waiting = False
        self._fields = [(setting, field_for(setting, values.get(setting.name))) for setting in settings]
        self._lines = [_explained(setting, field) for setting, field in self._fields]
        for setting, lines in list(zip(settings, self._lines, strict=True))[AT_FIRST:]:
            if not setting.required and values.get(setting.name) is None:
                lines.hide()
        opening = label(words, "muted")
        self._scroll = scrolling(column(*self._lines, None, margin=4))
        self._more = button("More settings", self._show_all)
        self._fault = named(label(role="fault"), "Refusal")
        self._keep = button("Keep it unsaved, and change more", self._keep_unsaved)
        parts = opening, self._scroll, self._fault, row(self._more, self._keep, None)
        draft = editor.draft  # another takes its place when another program changes the file
        super().__init__(
            title,
            *parts,
            verb=verb,
            then=self._try,
            ready=lambda: not self._is_waiting,
            current=lambda: editor.draft is draft,
            closes=False,
        )
        opening.setVisible(bool(words))
        self._scroll.setVisible(bool(settings))
        self._fault.hide()
        self._keep.hide()
        self._more.setVisible(any(lines.isHidden() for lines in self._lines))
        self._fit()
        editor.changed.connect(self._follow)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if self._is_waiting:
            self._is_waiting = False
            self._editor.withdraw()

    def _show_all(self) -> None:
        for lines in self._lines:
            lines.show()
        self._more.hide()
        self._fit()

    def _fit(self) -> None:
        shown = [lines for lines in self._lines if not lines.isHidden()]
        height = sum(lines.heightForWidth(LINE_WIDTH) + 10 for lines in shown) + 12
        self._scroll.setFixedHeight(min(height, MAX_HEIGHT if self._fault.isHidden() else MAX_HEIGHT - 90))

    def _apply(self) -> bool:
        """Whether anything was changed. Raises ProtocolError or OSError."""
        typed = {setting.name: value_in(field, setting) for setting, field in self._fields}
        if missing := [s.label for s, _ in self._fields if s.required and typed[s.name] is None]:
            raise ProtocolError(f"Fill in: {', '.join(missing)}.")
        changed = {name: value for name, value in typed.items() if value != self._values.get(name)}
        return self._editor.change(self._texts_with(changed))

    def _try(self) -> None:
        try:
            self._is_waiting = self._apply()
        except (ProtocolError, OSError) as error:
            self._refuse(str(error), may_keep=False)
            return
        if not self._is_waiting:
            self.close()

    def _keep_unsaved(self) -> None:
        self._try()
        if self._is_waiting:
            self._is_waiting = False
            self.close()

    def _follow(self) -> None:
        editor = self._editor
        if not self.current():
            self._is_waiting = False
        if self._is_waiting and (editor.verdict or editor.fault):
            self._is_waiting = False
            if editor.verdict:
                self.close()
            else:
                self._refuse(editor.fault, may_keep=True)
                editor.withdraw()

    def _refuse(self, why: str, may_keep: bool) -> None:
        self._fault.setText(why[:500])
        self._fault.show()
        self._keep.setVisible(may_keep)
        self._fit()


class SearchSheet(DialogSheet):
    """Each entry is a name and its meaning. `then` gets the number of the one that was chosen."""

    def __init__(self, title: str, entries: Sequence[tuple[str, str]], then: Callable[[int], object]) -> None:
        self._entries, self._found = entries, list(range(len(entries)))
        self._search, self._list = line("Search", "Search by name or meaning"), TableWidget("Found", "Name", "Meaning")
        self._meaning = label(role="muted")
        self._list.setFixedHeight(min(290, 40 + 26 * len(entries)))
        self._meaning.setFixedHeight(54)
        self._meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        parts = self._search, self._list, self._meaning
        super().__init__(title, *parts, verb="Choose", then=lambda: then(self._chosen), ready=self._list.selectedItems)
        self._search.textChanged.connect(self._filter)
        self._list.itemSelectionChanged.connect(self._explain)
        self._list.cellDoubleClicked.connect(self.confirm.click)
        self._filter("")

    @property
    def _chosen(self) -> int:
        return self._found[self._list.currentRow()]

    def _filter(self, typed: str) -> None:
        def has_all(text: str) -> bool:
            return all(word in text.casefold() for word in words)

        def rank(number: int) -> tuple[bool, bool]:
            """Whole words of the name come first, and then parts of them."""
            name = self._entries[number][0]
            return not set(words) <= set(re.findall(r"\w+", name.casefold())), not has_all(name)

        words = typed.casefold().replace("_", " ").replace(".", " ").split()
        self._list.clearSelection()
        found = [number for number, entry in enumerate(self._entries) if has_all(" ".join(entry))]
        self._found = sorted(found, key=rank)
        self._list.fill([self._entries[number] for number in self._found])
        self._list.setColumnWidth(0, min(250, self._list.columnWidth(0)))
        self._list.selectRow(0)
        self._explain()

    def _explain(self) -> None:
        is_chosen = bool(self._list.selectedItems())
        self._meaning.setText(": ".join(self._entries[self._chosen]) if is_chosen else "Nothing has these words.")
