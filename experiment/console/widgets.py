"""Small parts. All text goes through these as plain text, whatever it looks like."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

GAP = 10
SIDE_WIDTH = 340
MAX_TEXT = 2000

Part = QWidget | QLayout | None  # None is a stretch
Named = TypeVar("Named", bound=QWidget)


def named(widget: Named, name: str) -> Named:
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    """A click leaves no focus on it, so a stray space bar presses nothing."""
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: action())
    return made


def line(name: str, hint: str = "") -> QLineEdit:
    made = named(QLineEdit(), name)
    made.setPlaceholderText(hint)
    made.setMaxLength(MAX_TEXT)
    return made


def passage(name: str, text: str = "") -> QPlainTextEdit:
    """Text of any length, which scrolls and can be copied."""
    made = named(QPlainTextEdit(), name)
    made.setReadOnly(True)
    made.setPlainText(text)
    return made


def restyle(widget: QWidget, name: str, value: str) -> None:
    if widget.property(name) != value and (style := widget.style()):
        widget.setProperty(name, value)
        style.unpolish(widget)
        style.polish(widget)


def _filled(layout: QBoxLayout, parts: Iterable[Part], margin: int) -> QBoxLayout:
    layout.setSpacing(GAP)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def form(fields: dict[str, QWidget]) -> QFormLayout:
    layout = QFormLayout()
    layout.setSpacing(6)
    for name, field in fields.items():
        layout.addRow(label(name, "muted", wrap=False), named(field, name))
    return layout


def panel(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    """On whatever ground is behind it."""
    made, content = QScrollArea(), panel(layout)
    made.setFrameShape(QFrame.Shape.NoFrame)
    made.setWidgetResizable(True)
    made.setWidget(content)
    for widget in filter(None, (content, made.viewport())):
        widget.setAutoFillBackground(False)
    return made


class Card(QFrame):
    def __init__(self, heading: str = "", *parts: Part) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.box = column(*([label(heading, "heading")] if heading else []), *parts, margin=12)
        self.setLayout(self.box)


class DropDown(QComboBox):
    def __init__(self, options: Iterable[tuple[str, object]] = ()) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(options)

    def offer(self, options: Iterable[tuple[str, object]]) -> None:
        self.clear()
        for text, value in options:
            self.addItem(text, value)

    def pick(self, value: object) -> None:
        for index in range(self.count()):
            if self.itemData(index) == value:
                self.setCurrentIndex(index)

    def wheelEvent(self, event: object) -> None:
        """Scrolling past must not change a setting."""


class TableWidget(QTableWidget):
    def __init__(self, name: str, *headings: str) -> None:
        super().__init__(0, len(headings))
        named(self, name).setHorizontalHeaderLabels(headings)
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None and down is not None
        across.setStretchLastSection(True)
        across.setHighlightSections(False)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        down.hide()
        down.setDefaultSectionSize(26)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)

    def fill(self, rows: Sequence[Sequence[object]]) -> None:
        self.setRowCount(len(rows))
        for down, cells in enumerate(rows):
            for across, cell in enumerate(cells):
                self.setItem(down, across, QTableWidgetItem(str(cell)))
        for across in range(self.columnCount() - 1):
            self.resizeColumnToContents(across)


class PathField(QWidget):
    """A path that is typed or browsed for. With `new_name`, browsing picks the place for a new folder."""

    def __init__(self, name: str, path: Path | None = None, new_name: str = "", files: str = "") -> None:
        super().__init__()
        self._new_name, self._files, self._line = new_name, files, line(name)
        self._line.setText(str(path or ""))
        self.setLayout(row(self._line, button("Browse…", self._browse)))
        self.setFocusProxy(self._line)

    @property
    def text(self) -> str:
        return self._line.text().strip().strip('"')  # Windows copies a path with quotes

    @property
    def path(self) -> Path:
        return Path(self.text).expanduser().absolute()

    def _browse(self) -> None:
        dialog = QFileDialog(self, self._line.accessibleName(), str(self.path.parent), self._files)
        dialog.setOption(QFileDialog.Option.DontUseNativeDialog)  # a native one would swallow F12
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile if self._files else QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda picked: self._line.setText(str(Path(picked) / self._new_name)))
        dialog.open()


def clock(t_s: float) -> str:
    return "{}:{:02d}".format(*divmod(int(t_s), 60))
