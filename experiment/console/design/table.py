"""The table of the settings that will really run, in which a value is changed."""

import re
from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from PyQt6.QtCore import QAbstractItemModel, QModelIndex, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPen
from PyQt6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from experiment.console.design.dialogs import FormSheet, SearchSheet
from experiment.console.design.editor import Editor
from experiment.console.design.fields import field_for, is_prose, value_in
from experiment.console.style import BLUE, INK, MUTED, PALE_AMBER, PALE_RED, PAPER, RED
from experiment.console.widgets import DropDown, button, column, label, named, panel, row
from experiment.preview.grid import ABSENT, Cell, Column, Grid, Place, Row, places_for
from protocols.catalogue import Setting
from protocols.drafts import Draft, Texts
from protocols.editing import Edit, value_at
from protocols.errors import ProtocolError
from protocols.parts import kept_table

HINT = "Click a value to change it. Yellow values are a condition's or a phase's own. Grey ones follow the base."
ON_OTHER_TABS = ("texts.", "forms.")
TRIALS = Setting("trials", "How many one person does. They follow from the repetitions, the paths and the sets.")
COLUMN_WIDTHS = 84, 190
SHOWN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


class OpenCell(NamedTuple):
    """As things were when somebody began to type in it."""

    setting: Setting
    column: Column
    place: Place
    value: Any
    draft: Draft


def _worth_showing(rows: list[Row]) -> list[str]:
    """Those that differ, and then those that the file states. If it leaves its task as it comes, all of the task's."""
    stated = {row.setting.name for row in rows if row.is_stated and not row.setting.name.startswith(ON_OTHER_TABS)}
    of_task = {row.setting.name for row in rows if row.setting.name.startswith("task.")}
    if stated & of_task <= {"task.kind"}:
        stated |= of_task
    shown = [row for row in rows if row.differs or row.setting.name in stated]
    shown.sort(key=lambda row: (not row.differs, row.cells[-1].is_fixed, "array" in row.setting.types))
    return [row.setting.name for row in shown]


class ValueDelegate(QStyledItemDelegate):
    def __init__(self, parent: QWidget, opened: Callable[[], QWidget], closed: Callable[[QWidget], None]) -> None:
        super().__init__(parent)
        self._opened, self._closed = opened, closed

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        """The chosen cell gets a frame, since its colour has a meaning of its own."""
        super().paint(painter, option, index)
        if painter and isinstance(table := self.parent(), QTableWidget) and index == table.currentIndex():
            painter.setPen(QPen(QColor(BLUE), 2))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))

    def createEditor(self, parent: QWidget | None, option: QStyleOptionViewItem, index: QModelIndex) -> QWidget:
        field = self._opened()
        field.setParent(parent)
        if isinstance(field, QComboBox) and not field.isEditable():
            field.activated.connect(lambda: self._finish(field))
            QTimer.singleShot(0, field.showPopup)
        return field

    def setEditorData(self, editor: QWidget | None, index: QModelIndex) -> None:
        """It was made with its value."""

    def setModelData(self, editor: QWidget | None, model: QAbstractItemModel | None, index: QModelIndex) -> None:
        if editor:
            self._closed(editor)

    def _finish(self, field: QWidget) -> None:
        self.commitData.emit(field)
        self.closeEditor.emit(field)


class SettingsTable(QWidget):
    selected = pyqtSignal()

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._grid = editor, Grid([], [])
        self._rows: list[Row] = []  # those that are shown
        self._order: list[str] = []  # of their names, which stays, so that no row moves under the pointer
        self._typed: dict[tuple[str, str], Edit] = {}  # by setting and heading, until it is saved
        self._mistake = ""  # in what was typed last, which is then not even in the draft
        self._table = table = named(QTableWidget(), "Settings table")
        self._delegate = ValueDelegate(table, self._open_field, self._close_field)
        table.setItemDelegate(self._delegate)
        table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        table.setEditTriggers(QTableWidget.EditTrigger.AnyKeyPressed | QTableWidget.EditTrigger.EditKeyPressed)
        table.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        table.setWordWrap(False)
        table.setCornerButtonEnabled(False)
        if across := table.horizontalHeader():
            across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        if down := table.verticalHeader():
            down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            down.setDefaultSectionSize(28)
        self._meaning, self._fault = named(label(HINT), "Meaning"), named(label(role="fault"), "Refusal")
        self._places, self._reset = named(DropDown(), "A change goes to"), button("Take this value out", self._take_out)
        self._where = panel(row(label("A change goes to", "muted", wrap=False), self._places, self._reset))
        self._places.setMinimumWidth(390)
        self._meaning.setMinimumHeight(38)
        self._meaning.setAlignment(Qt.AlignmentFlag.AlignTop)
        below = row(button("Add a setting…", self._ask_setting), None, self._where)
        self.setLayout(column(table, self._fault, self._meaning, below, margin=10))
        table.currentCellChanged.connect(self._select)
        table.cellClicked.connect(self._begin)
        self._places.activated.connect(self._begin)
        editor.changed.connect(self._show)
        self._show()

    def showEvent(self, event: object) -> None:
        self._show()

    def resizeEvent(self, event: object) -> None:
        self._fit_columns()

    @property
    def column(self) -> Column | None:
        number = self._table.currentColumn()
        return self._grid.columns[number] if 0 <= number < len(self._grid.columns) else None

    @property
    def _row(self) -> Row | None:
        number = self._table.currentRow()
        return self._rows[number] if 0 <= number < len(self._rows) else None

    def _current(self) -> tuple[Setting, Column, Cell]:
        assert self._row and self.column
        return self._row.setting, self.column, self._cell(self._row, self._table.currentColumn())

    def _unsaved(self, setting: Setting, heading: str) -> Edit | None:
        edit, editor = self._typed.get((setting.name, heading)), self._editor
        return edit if edit and not editor.verdict and value_at(editor.settings, edit.key) == edit.value else None

    def _cell(self, shown: Row, number: int) -> Cell:
        cell, edit = shown.cells[number], self._unsaved(shown.setting, self._grid.columns[number].heading)
        if edit is None or edit.value is None:
            return cell
        return cell._replace(text=shown.setting.typed(edit.value), value=edit.value)

    def _show(self) -> None:
        editor = self._editor
        self.setEnabled(editor.contents_fit)
        if editor.verdict:
            self._typed.clear()
        if editor.contents and self.isVisible():
            self._fill(editor.contents.grid)
        self._explain()

    def _fill(self, grid: Grid) -> None:
        table, chosen = self._table, self._row
        self._order = list(dict.fromkeys([*self._order, *_worth_showing(grid.rows)]))
        by_name = {shown.setting.name: shown for shown in grid.rows}
        trials = Row(TRIALS, [Cell(column.trials, is_fixed=True) for column in grid.columns], False, False)
        self._grid, self._rows = grid, [trials, *(by_name[name] for name in self._order if name in by_name)]
        table.setRowCount(len(self._rows))
        table.setColumnCount(len(grid.columns))
        table.setHorizontalHeaderLabels([column.heading for column in grid.columns])
        table.setVerticalHeaderLabels([r.setting.label for r in self._rows])
        table.clearSpans()
        for down, shown in enumerate(self._rows):
            for across in range(len(grid.columns)):
                self._fill_cell(shown, down, across)
            if all(cell == ABSENT for cell in shown.cells[1:]):  # it is of the whole study
                table.setSpan(down, 0, 1, len(grid.columns))
            if chosen and chosen.setting.name == shown.setting.name and down != table.currentRow():
                table.setCurrentCell(down, table.currentColumn())
        self._fit_columns()

    def _fit_columns(self) -> None:
        table, (least, most) = self._table, COLUMN_WIDTHS
        across, down = table.horizontalHeader(), table.verticalHeader()
        assert across is not None and down is not None
        share = (self.width() - down.sizeHint().width() - 40) // max(1, table.columnCount())
        for number in range(table.columnCount()):
            table.setColumnWidth(number, max(least, across.sectionSizeHint(number), min(share, most)))

    def _fill_cell(self, shown: Row, down: int, across: int) -> None:
        """Its item is kept, since somebody may be typing in it."""
        if (item := self._table.item(down, across)) is None:
            self._table.setItem(down, across, item := QTableWidgetItem())
        cell, is_refused = self._cell(shown, across), self._is_refused(shown, across)
        item.setText(cell.text[:200])
        if is_refused:
            ground, ink = PALE_RED, RED
        elif cell.origin or (cell.is_fixed and cell.value is not None):  # such as by a table of trials
            ground, ink = PALE_AMBER, INK
        else:
            ground, ink = PAPER, MUTED if across else INK
        item.setBackground(QColor(ground))
        item.setForeground(QColor(ink))
        is_typed_here = not (cell.is_fixed or is_prose(shown.setting, cell.value))
        item.setFlags(SHOWN | Qt.ItemFlag.ItemIsEditable if is_typed_here else SHOWN)

    def _is_refused(self, shown: Row, across: int) -> bool:
        """What was typed here; or, after a change elsewhere, every value of a setting that the refusal names."""
        if not (fault := self._editor.fault):
            return False
        if self._typed:
            return self._unsaved(shown.setting, self._grid.columns[across].heading) is not None
        return "." in shown.setting.name and shown.setting.name in re.findall(r"\w+(?:\.\w+)+", fault)

    def _select(self) -> None:
        self._mistake = ""
        self._places.clear()
        self._explain()
        self.selected.emit()

    def _explain(self) -> None:
        cells = product(self._rows, range(len(self._grid.columns)))
        fault = self._mistake or (self._editor.fault if any(self._is_refused(*cell) for cell in cells) else "")
        self._fault.setText(fault[:400])
        self._fault.setVisible(bool(fault))
        if not (self._row and self.column):
            self._meaning.setText(HINT)
            self._where.hide()
            return
        setting, _, cell = self._current()
        name = "" if setting is TRIALS else f"  [{setting.name}]"
        self._meaning.setText(f"{setting.label}. {setting.meaning} {cell.remark}".strip() + name)
        self._where.setVisible(not cell.is_fixed)
        places = [place.words for place in self._places_here()]
        if places != [self._places.itemText(number) for number in range(self._places.count())]:
            self._places.offer((words, None) for words in places)
        self._reset.setEnabled(cell.origin is not None and not cell.origin.is_level)

    def _places_here(self) -> list[Place]:
        setting, shown, cell = self._current()
        return places_for(setting.name, shown, cell, self._editor.settings or {})

    def _begin(self) -> None:
        setting, _, cell = self._current()
        if cell.is_fixed:
            return
        if not is_prose(setting, cell.value):
            self._table.setFocus()
            self._table.editItem(self._table.currentItem())
            return
        key = self._places_here()[self._places.currentIndex()].key

        def texts_with(values: dict[str, Any]) -> Texts:
            return self._editor.with_edits(Edit(key, value, kept_table(key)) for value in values.values())

        values = {setting.name: cell.value}
        self._editor.context.sheets.ask(FormSheet(self._editor, setting.label, "Change", [setting], values, texts_with))

    def _open_field(self) -> QWidget:
        setting, shown, cell = self._current()
        if isinstance(cell.value, list) and "array" not in setting.types:  # the two ends of a gradual setting
            setting = setting._replace(types=frozenset({"array"}), item_types=setting.types)
        place = self._places_here()[self._places.currentIndex()]
        self._opened = OpenCell(setting, shown, place, cell.value, self._editor.draft)
        return named(field_for(setting._replace(default=None), cell.value), "Value")

    def _close_field(self, field: QWidget) -> None:
        setting, shown, place, before, draft = self._opened
        try:
            if (value := value_in(field, setting)) == before:
                return
            if draft is not self._editor.draft:
                raise ProtocolError("Another program changed the file while you typed. Type your value again.")
            self._set(setting, shown, place, value)
        except ProtocolError as error:
            self._mistake = str(error)
            self._explain()

    def _set(self, setting: Setting, shown: Column, place: Place, value: Any) -> None:
        edit = Edit(place.key, value, kept_table(place.key))
        texts = self._editor.with_edits([edit])
        self._mistake, self._typed[setting.name, shown.heading] = "", edit
        self._editor.change(texts)

    def _take_out(self) -> None:
        setting, shown, cell = self._current()
        assert cell.origin
        try:
            self._set(setting, shown, cell.origin, None)
        except ProtocolError as error:
            self._mistake = str(error)
            self._explain()

    def _ask_setting(self) -> None:
        rows = self._grid.rows
        entries = [(r.setting.label, r.setting.meaning) for r in rows]
        self._editor.context.sheets.ask(SearchSheet("Add a setting", entries, lambda number: self._add(rows[number])))

    def _add(self, added: Row) -> None:
        """It is shown with the value that runs now. Nothing is written until that is changed."""
        name = added.setting.name
        if name not in self._order:
            self._order.insert(0, name)
        self._show()
        across = next((number for number, cell in enumerate(added.cells) if not cell.is_fixed), 0)  # the base, mostly
        self._table.setCurrentCell([r.setting.name for r in self._rows].index(name), across)
        self._begin()
