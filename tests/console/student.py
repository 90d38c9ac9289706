"""Works the Design page in this process, with Qt's own clicks and keys and no screen."""

import time
from contextlib import contextmanager

from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import (
    QApplication,
    QComboBox,
    QLabel,
    QPlainTextEdit,
    QPushButton,
    QTableWidget,
    QTabWidget,
    QWidget,
)

from experiment.console.design.page import DesignPage
from experiment.console.sheets import DialogSheet
from experiment.console.style import dress
from experiment.console.window import Window

PATIENCE_S = 120  # the first check of a task compiles
PARTS, WORDS, TEXT = "Conditions, phases and more", "Instructions and forms", "As text"

# While tests are collected: a typeface would make an application that can have no widgets, and there is only one.
APPLICATION = QApplication.instance() or QApplication(["munin", "-platform", "offscreen"])
dress(APPLICATION)


@contextmanager
def student_at_a_console():
    student = Student()
    try:
        yield student
    finally:
        student.leave_study()
        student.window.close()
        student.window.deleteLater()
        QTest.qWait(1)


class Student:
    def __init__(self):
        self.window, self.study = Window(None), None
        self.window.resize(1366, 768)
        self.window.show()

    @property
    def editor(self):
        return self.window.findChildren(DesignPage)[-1].editor

    @property
    def protocol(self):
        """As it is on disk, once the page says that all is saved."""
        self.sees("Ready to run")
        assert not self.shown(DialogSheet), self.text()
        return self.study.protocol()

    def shown(self, kind):
        return [widget for widget in self.window.findChildren(kind) if widget.isVisible()]

    def text(self):
        labels = [label.text() for label in self.shown(QLabel)]
        return "\n".join(labels + [field.toPlainText() for field in self.shown(QPlainTextEdit)])

    def until(self, check):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := check()):
            assert time.monotonic() < deadline, self.text()
            QTest.qWait(10)
        return found

    def sees(self, *words):
        self.until(lambda: all(word in self.text() for word in words))

    def find(self, name, kind=QWidget):
        def is_it(widget):
            text = widget.text() if isinstance(widget, QPushButton) else ""
            return widget.isEnabled() and name in (widget.accessibleName(), text)

        return self.until(lambda: list(filter(is_it, self.shown(kind))))[-1]

    def wait_for_check(self):
        self.until(lambda: self.editor.verdict or self.editor.fault)

    def click(self, *names):
        for name in names:
            QTest.mouseClick(self.find(name, QPushButton), Qt.MouseButton.LeftButton)

    def leave_study(self):
        for sheet in reversed(self.window.findChildren(DialogSheet)):
            sheet.close()
        if self.study:
            self.editor.discard()
            self.editor.close()

    def open(self, study):
        self.leave_study()
        self.click("Open a study…")
        self.fill({"Study folder": str(study.folder)})
        self.click("Open")
        self.until(lambda: self.window.findChildren(DesignPage) and self.editor.file == study.protocol_file)
        self.study = study
        self.click("Design")
        self.wait_for_check()

    def turn_to(self, name):
        (tabs,) = self.shown(QTabWidget)
        tabs.setCurrentIndex([tabs.tabText(number) for number in range(tabs.count())].index(name))

    def fill(self, values):
        """A list is picked from the field's suggestions, one after the other."""
        for name, value in values.items():
            field = self.find(name)
            if isinstance(field, QPlainTextEdit):
                field.selectAll()
                QTest.keyClicks(field, value)
            elif not isinstance(field, QComboBox):
                field.setText(value)
            elif isinstance(value, list):
                for item in value:
                    self._pick(field, field.findData(item))
            elif field.isEditable():
                field.setEditText(value)
            else:
                self._pick(field, field.findText(value))

    def _pick(self, field, number):
        assert number >= 0, [field.itemText(number) for number in range(field.count())]
        field.setCurrentIndex(number)
        field.activated.emit(number)

    def select(self, table_name, text):
        table = self.find(table_name)
        item, *_ = self.until(
            lambda: table.findItems(text, Qt.MatchFlag.MatchEndsWith | Qt.MatchFlag.MatchCaseSensitive)
        )
        self._click_item(table, item)

    def _click_item(self, table, item):
        table.scrollToItem(item)
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualItemRect(item).center())

    def choose(self, entry):
        self.select("Found", entry)
        self.click("Choose")

    def confirm(self, verb, values):
        if any(name not in [field.accessibleName() for field in self.shown(QWidget)] for name in values):
            self.click("More settings")
        self.fill(values)
        self.click(verb)
        self.wait_for_check()

    def add(self, kind, values, chosen=None):
        self.turn_to(PARTS)
        self.click(kind)
        if chosen:
            self.choose(chosen)
        self.confirm("Add", values)

    def change(self, name, values):
        self.turn_to(PARTS)
        self.select("Parts", name)
        self.click("Change…")
        self.confirm("Change", values)

    def remove(self, name):
        self.turn_to(PARTS)
        self.select("Parts", name)
        self.click("Remove…")
        self.confirm("Remove", {})

    def cell(self, row, column):
        self.turn_to("Settings")
        table = self.find("Settings table", QTableWidget)
        rows = [table.verticalHeaderItem(number).text() for number in range(table.rowCount())]
        columns = [" ".join(table.horizontalHeaderItem(at).text().split()) for at in range(table.columnCount())]
        return table.item(rows.index(row), columns.index(column))

    def open_cell(self, row, column):
        item = self.cell(row, column)
        self._click_item(item.tableWidget(), item)

    def enter(self, typed):
        field = self.find("Value")
        self.fill({"Value": typed})
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.until(lambda: field not in self.shown(QWidget))
