"""The console's process."""

import signal
import sys
import traceback
from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication

from experiment.console.style import dress
from experiment.console.window import Window
from experiment.storage.study import Study


class StopKey(QObject):
    """F12, ahead of every widget. A shortcut would be blocked by a modal dialog or an open list."""

    def __init__(self, app: QApplication, stop: Callable[[], None]) -> None:
        super().__init__(app)
        self._stop = stop
        app.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_F12:
            self._stop()
            return True
        return False


def run_console(study: Study | None) -> None:
    app = QApplication.instance() or QApplication(["munin"])
    assert isinstance(app, QApplication)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    dress(app)
    window = Window(study)
    key = StopKey(app, window.stop_forces)

    def survive(kind: type[BaseException], error: BaseException, trace: object) -> None:
        """PyQt would abort, and take the stop button with it."""
        traceback.print_exception(error)
        window.sheets.tell("The console met a fault of its own", "".join(traceback.format_exception(error)))

    sys.excepthook = survive
    window.show()
    app.exec()
    app.removeEventFilter(key)
