"""Work that must not hold up the window, and the `munin` commands that do most of it."""

import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal, pyqtSlot

from experiment.errors import Refusal
from protocols.errors import ProtocolError

PYTHON = [sys.executable, "-P", "-X", "utf8"]
MUNIN = [*PYTHON, "-c", "from experiment.cli.main import main; main()"]
PREFIX = "munin: "

Result = TypeVar("Result")


def detached() -> dict[str, Any]:
    """Options for a process that outlives the console and its terminal."""
    options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "env": os.environ | {"PYTHONIOENCODING": "utf-8"}}
    if sys.platform == "win32":
        return options | {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return options | {"start_new_session": True}


def spawn(*command: object) -> "subprocess.Popen[str]":
    pipe = subprocess.PIPE
    return subprocess.Popen(list(map(str, command)), stdout=pipe, stderr=pipe, encoding="utf-8", **detached())


def munin(*arguments: object) -> str:
    """What the command printed. Its refusal is raised here."""
    process = spawn(*MUNIN, *arguments)
    printed, complaint = process.communicate()
    if process.returncode:
        raise Refusal(complaint.removeprefix(PREFIX).strip() or f"munin {arguments[0]} was cut short.")
    return (printed + complaint).strip()


class BackgroundJob(QObject):
    _finished = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._threads = ThreadPoolExecutor()  # joined at exit, so closing the window leaves no job half done
        self._finished.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @pyqtSlot(object)
    def _call(self, deliver: Callable[[], None]) -> None:
        deliver()

    def run(
        self, work: Callable[[], Result], then: Callable[[Result], object], refused: Callable[[str], object]
    ) -> None:
        """`then` or `refused` is called later, in the window's thread."""

        def deliver(future: Future[Result]) -> None:
            try:
                result = future.result()
            except (Refusal, ProtocolError, OSError) as error:
                refused(str(error))
            else:
                then(result)

        def post(future: Future[Result]) -> None:
            with suppress(RuntimeError):  # its parent has been closed meanwhile
                self._finished.emit(lambda: deliver(future))

        self._threads.submit(work).add_done_callback(post)
