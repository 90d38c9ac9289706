"""The checking process, from a Qt program that has no window."""

import subprocess
import sys

PROGRAM = """
import psutil
from PyQt6.QtCore import QCoreApplication, QEventLoop
from experiment.console.design.checker import Checker

app = QCoreApplication([])
checker, answers = Checker(app), []
checker.ask("topic", answers.append, range, 10, 11)
checker.ask("topic", answers.append, range, 20, 21)
assert psutil.Process().children()
checker.hold(True)
checker.ask("other", answers.append, range, 30, 31)
assert not psutil.Process().children()
checker.hold(False)
while 30 not in answers:
    app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
checker.end()
print(answers)
"""


def test_nothing_is_checked_during_a_session_and_only_the_latest_question_is_answered():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=120)
    assert done.stdout == "[20, 30]\n", done.stderr
