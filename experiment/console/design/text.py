"""protocol.toml as text."""

import re

from PyQt6.QtGui import QColor, QFontDatabase, QSyntaxHighlighter, QTextCursor, QTextFormat
from PyQt6.QtWidgets import QPlainTextEdit, QTextEdit

from experiment.console.design.editor import Editor
from experiment.console.style import BLUE, MUTED, PALE_RED

COLOURED = {re.compile(r"^\[.*\]"): BLUE, re.compile(r"(^|  )#.*"): MUTED}  # headers and comments


class Colouring(QSyntaxHighlighter):
    def highlightBlock(self, text: str | None) -> None:
        for pattern, colour in COLOURED.items():
            if found := pattern.search(text or ""):
                self.setFormat(found.start(), len(found[0]), QColor(colour))


class TextTab(QPlainTextEdit):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._shown = editor, ""
        self.setReadOnly(True)
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._colouring = Colouring(self.document())
        self.textChanged.connect(self._type)
        editor.changed.connect(self._show)

    def _show(self) -> None:
        self.setReadOnly(not self._editor.is_open)
        text = self._editor.text
        if is_new := text != self._shown:
            self._shown, bar = text, self.verticalScrollBar()
            assert bar
            scrolled = bar.value()
            self.blockSignals(True)
            self.setPlainText(text)
            self.blockSignals(False)
            bar.setValue(scrolled)
        self._mark_fault(scroll=is_new)

    def _type(self) -> None:
        document = self.document()
        assert document
        typed = document.toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")  # plain text loses no-break spaces
        if typed != self._shown and not self.isReadOnly():  # colouring counts as a change too
            self._shown = typed
            self._editor.change({self._editor.file: typed}, typing_in=self.textCursor().blockNumber() + 1)

    def _mark_fault(self, scroll: bool) -> None:
        """The line at which the text stops being TOML."""
        document, marks = self.document(), []
        assert document
        if found := re.search(r"not valid TOML.*\(at (?:line (\d+)|end of document)", self._editor.fault):
            line = document.findBlockByNumber(int(found[1]) - 1) if found[1] else document.lastBlock()
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(line)
            mark.format.setBackground(QColor(PALE_RED))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
            if scroll:
                self.setTextCursor(mark.cursor)
        self.setExtraSelections(marks)
