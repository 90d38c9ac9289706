"""How soon the check's verdict follows an edit on the Design page, and for how long the window stands still.

    python -m tests.benchmarks.designing [PROTOCOL ...]

Each study gets a key pressed in every number of its base, in turn. Processor time is what an idle computer would take.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PyQt6.QtCore import QEventLoop, Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QLineEdit, QTableWidget

from experiment.console.design.page import DesignPage
from experiment.console.style import dress
from experiment.console.window import DESIGN, Window
from experiment.engine.creation import create_study

EDITS = 6


class Stalls:
    """The longest time between two turns of the event loop: on the clock, and in the processor's time."""

    def __init__(self):
        self.longest, self._last = np.zeros(2), self._now()
        self._timer = QTimer()
        self._timer.timeout.connect(self._turn)
        self._timer.start(10)

    def _now(self):
        return np.array([time.perf_counter(), time.process_time()])

    def _turn(self):
        now = self._now()
        self.longest, self._last = np.maximum(self.longest, now - self._last), now


def wait(until):
    while not until():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def spent():
    """On the clock, and by the window and the checking process together."""
    checking = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return np.array([time.perf_counter(), time.process_time() + checking])


def measure(name, folder):
    window = Window(create_study(folder / name, name))
    window.show()
    window._turn_to(DESIGN)
    editor = window.findChild(DesignPage).editor
    wait(lambda: editor.verdict and editor.context.overview)
    table = next(t for t in window.findChildren(QTableWidget) if t.accessibleName() == "Settings table")
    rows = [row for row in range(table.rowCount()) if table.item(row, 0).text().replace(".", "").isdigit()]
    stalls, delays = Stalls(), []
    for row in rows[:EDITS]:
        before = table.item(row, 0).text()
        table.setCurrentCell(row, 0)
        QTest.keyClick(table, Qt.Key.Key_F2)
        field = table.findChildren(QLineEdit)[-1]
        field.setText(f"{1.1 * float(before):g}" if "." in before else str(int(before) + 1))
        began, text = spent(), editor.text
        QTest.keyClick(field, Qt.Key.Key_Return)
        wait(lambda text=text: editor.text != text and (editor.verdict or editor.fault))
        delays.append(spent() - began)
        if editor.fault:
            editor.undo()
        wait(lambda: editor.verdict)
    window.close()
    (median_s, median_cpu_s), (most_s, most_cpu_s) = np.median(delays, axis=0), np.max(delays, axis=0)
    print(
        f"{name}, {len(delays)} edits: verdict after {median_s:.2f} s, at most {most_s:.2f} "
        f"(processor {median_cpu_s:.2f}, at most {most_cpu_s:.2f}); "
        f"longest freeze {1000 * stalls.longest[0]:.0f} ms (processor {1000 * stalls.longest[1]:.0f})",
        flush=True,
    )


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    dress(app := QApplication(["munin"]))
    with tempfile.TemporaryDirectory() as scratch:
        for protocol in sys.argv[1:] or ("thesis", "pointing", "stiffness", "retention"):
            measure(protocol, Path(scratch))
