"""How soon the check's verdict follows an edit on the Design page, and for how long the window stands still.

    python -m tests.benchmarks.designing [PROTOCOL ...]

Each study gets a new value in its first numbers, words typed into its welcome and its text, and two dialogs opened.
Processor time is that of the window and of the checking process together, on all cores.
"""

import gc
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtTest import QTest

from experiment.engine.creation import create_study
from tests.console.student import PARTS, TEXT, WORDS, student_at_a_console

EDITS = 6
LOOK_MS = 2000  # for which somebody looks at the page before they change it


class Stalls:
    """The longest time between two turns of the event loop: on the clock, and in its thread's processor time."""

    def __init__(self):
        self.longest, self._last = np.zeros(2), self._now()
        self._timer = QTimer()
        self._timer.timeout.connect(self._turn)
        self._timer.start(5)

    def _now(self):
        return np.array([time.perf_counter(), time.thread_time()])

    def _turn(self):
        now = self._now()
        self.longest, self._last = np.maximum(self.longest, now - self._last), now


def spent():
    checking = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return np.array([time.perf_counter(), time.process_time() + checking])


def delay_of(student, field, key):
    """From this key to the verdict. Nothing else is looked at meanwhile, since looking takes time too."""
    editor = student.editor
    began, text = spent(), editor.text
    QTest.keyClick(field, key)
    student.until(lambda: editor.text != text and (editor.verdict or editor.fault))
    delay = spent() - began
    if editor.fault:
        editor.undo()
    student.until(lambda: editor.verdict)
    return delay


def change_numbers(student):
    table = student.find("Settings table")
    numbers = [row for row in range(table.rowCount()) if table.item(row, 0).text().replace(".", "").isdigit()]
    for row in numbers[:EDITS]:
        before = table.item(row, 0).text()
        student.open_cell(table.verticalHeaderItem(row).text(), "Base")
        student.fill({"Value": f"{1.1 * float(before):g}" if "." in before else str(int(before) + 1)})
        yield delay_of(student, student.find("Value"), Qt.Key.Key_Return)


def type_words(student):
    for tab, name, key in ((WORDS, "Words", "a"), (TEXT, "Protocol text", "#")):
        student.turn_to(tab)
        QTest.qWait(LOOK_MS)
        yield delay_of(student, student.find(name), key)


def open_dialogs(student):
    for tab, opener in ((PARTS, "Phase"), ("Settings", "Add a setting…")):
        student.turn_to(tab)
        for name in (opener, "Cancel"):
            QTest.qWait(50)
            student.click(name)


def measure(name, folder):
    with student_at_a_console() as student:
        student.open(create_study(folder / name, name))
        QTest.qWait(LOOK_MS)
        stalls = Stalls()
        delays = [*change_numbers(student), *type_words(student)]
        open_dialogs(student)
    (median_s, median_cpu_s), (most_s, most_cpu_s) = np.median(delays, axis=0), np.max(delays, axis=0)
    print(
        f"{name}, {len(delays)} edits: verdict after {median_s:.2f} s, at most {most_s:.2f} "
        f"(processor {median_cpu_s:.2f}, at most {most_cpu_s:.2f}); "
        f"longest freeze {1000 * stalls.longest[0]:.0f} ms (processor {1000 * stalls.longest[1]:.0f})",
        flush=True,
    )


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as the command does
    with tempfile.TemporaryDirectory() as scratch:
        for protocol in sys.argv[1:] or ("thesis", "pointing", "stiffness", "retention"):
            measure(protocol, Path(scratch))
