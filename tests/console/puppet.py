"""`munin console`, which also keeps a file up to date with what its widgets say and where they are."""

import json
import sys
from itertools import product
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QTableWidget,
)

from experiment.cli.main import main


def words(widget):
    if isinstance(widget, QTableWidget):
        rows, columns = range(widget.rowCount()), range(widget.columnCount())
        return "\n".join("|".join(widget.item(row, column).text() for column in columns) for row in rows)
    if isinstance(widget, QTabBar):
        return widget.tabText(widget.currentIndex())
    if isinstance(widget, QPlainTextEdit):
        return widget.toPlainText()
    if isinstance(widget, QComboBox):
        return widget.currentText()
    if isinstance(widget, QFileDialog):
        return "a modal dialog" if widget.isModal() else ""
    return widget.text() if isinstance(widget, QLabel | QAbstractButton | QLineEdit | QAbstractSpinBox) else None


def spots(widget):
    """Where each tab is, and each cell that is in sight: by its text, or as "ROW|COLUMN" where rows have headings."""
    found = {}
    if isinstance(widget, QTabBar):
        found = {widget.tabText(i): widget.mapToGlobal(widget.tabRect(i).center()) for i in range(widget.count())}
    if isinstance(widget, QTableWidget):
        for row, column in product(range(widget.rowCount()), range(widget.columnCount())):
            item, heading = widget.item(row, column), widget.verticalHeaderItem(row)
            name = f"{heading.text()}|{widget.horizontalHeaderItem(column).text()}" if heading else item.text()
            if widget.viewport().rect().contains(middle := widget.visualItemRect(item).center()):
                found.setdefault(" ".join(name.split()), widget.viewport().mapToGlobal(middle))
    return {name: [at.x(), at.y()] for name, at in found.items()}


def describe(widget):
    box = widget.rect()
    at = widget.mapToGlobal(box.center())
    ticks = isinstance(widget, QAbstractButton) and widget.isCheckable()
    return {
        "name": widget.accessibleName(),
        "text": words(widget),
        "at": [at.x() - (box.width() // 2 - 8) * ticks, at.y()],
        "spots": spots(widget),
        "enabled": widget.isEnabled(),
        "checked": ticks and widget.isChecked(),
        "label": isinstance(widget, QLabel),
        "rich": isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText,
        "options": [widget.itemText(i) for i in range(widget.count())] if isinstance(widget, QComboBox) else [],
    }


def report():
    widgets = [describe(each) for each in app.allWidgets() if each.isVisible() and words(each) is not None]
    draft = file.with_suffix(".part")
    draft.write_text(json.dumps({"widgets": widgets, "cv2": "cv2" in sys.modules}), encoding="utf-8")
    draft.replace(file)


if __name__ == "__main__":
    file, app, timer = Path(sys.argv.pop(1)), QApplication(["munin"]), QTimer()
    timer.timeout.connect(report)
    timer.start(50)
    main()
