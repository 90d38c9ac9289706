"""The page on which a study is designed."""

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QTabWidget, QWidget

from experiment.console.context import Context
from experiment.console.design.checker import Checker
from experiment.console.design.editor import Editor
from experiment.console.design.structure import Structure
from experiment.console.design.table import SettingsTable
from experiment.console.design.text import TextTab
from experiment.console.design.verdict import VerdictPanel
from experiment.console.design.wording import WordingTab
from experiment.console.widgets import button, column, named, row

WATCH_MS = 500


class DesignPage(QWidget):
    changed = pyqtSignal()

    def __init__(self, context: Context, checker: Checker) -> None:
        super().__init__()
        self.editor = editor = Editor(self, context, checker)
        self._table, self._text = SettingsTable(editor), named(TextTab(editor), "Protocol text")
        self._verdict, self._tabs = VerdictPanel(editor), QTabWidget()
        self._tabs.addTab(self._table, "Settings")
        self._tabs.addTab(Structure(editor), "Conditions, phases and more")
        self._tabs.addTab(WordingTab(editor), "Instructions and forms")
        self._tabs.addTab(self._text, "As text")
        self._undo, self._redo = button("Undo", editor.undo), button("Redo", editor.redo)
        for keys, pressed in ((QKeySequence.StandardKey.Undo, self._undo), (QKeySequence.StandardKey.Redo, self._redo)):
            QShortcut(keys, self, pressed.click, context=Qt.ShortcutContext.WindowShortcut)
        self.foot = row(self._undo, self._redo, None)
        self.setLayout(row(column(self._tabs, self.foot), self._verdict, margin=12))
        self._watch = QTimer(self)
        self._watch.timeout.connect(editor.watch)
        self._table.selected.connect(self._review)
        editor.changed.connect(self._review)
        self._review()

    def showEvent(self, event: object) -> None:
        self.editor.watch()
        self._watch.start(WATCH_MS)

    def hideEvent(self, event: object) -> None:
        self._watch.stop()

    def _review(self) -> None:
        editor = self.editor
        self._undo.setEnabled(editor.draft.can_undo)
        self._redo.setEnabled(editor.draft.can_redo)
        if editor.fault and (editor.settings is None or editor.contents is None):
            self._tabs.setCurrentWidget(self._text)
        chosen = self._table.column
        self._verdict.look_at(chosen.group if chosen else "", chosen.condition if chosen else "")
        self.changed.emit()
