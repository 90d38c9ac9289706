"""The page on which a study is designed."""

from typing import NamedTuple

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from experiment.console.context import Context
from experiment.console.widgets import column, row


class Selection(NamedTuple):
    """Where in the study the student has clicked. A name is empty if they have not chosen one."""

    group: str = ""
    phase: str = ""
    condition: str = ""


class DesignPage(QWidget):
    changed = pyqtSignal()  # `selection` or `runnable`

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.selection = Selection()
        self.runnable = True  # what the page shows is in protocol.toml, and has passed the check
        self.trying = row()  # for the buttons that try the study out, at the foot of the page
        self.setLayout(column(None, self.trying, margin=12))
