"""The console's tie to whichever session of a study is running, whoever started it."""

import ctypes
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from experiment.console.launch import Launch
from experiment.engine.remote import Caller, Message

PRACTICE = "practice"
POLL_MS, PATROL_MS = 100, 400
SILENT_S = 2.0
ANY_PROCESS = -1


def is_running(address: Path) -> bool:
    """The lock tells. A killed session's address is cleared away, so that nothing is sent to it."""
    try:
        with FileLock(address.with_suffix(".lock"), timeout=0):
            address.unlink(missing_ok=True)
    except Timeout:
        return True
    except OSError:  # no session can run in a folder that cannot be written
        pass
    return False


class Link(QObject):
    attached = pyqtSignal()
    changed = pyqtSignal()
    answered = pyqtSignal(dict)  # a reply to anything but "status"
    ended = pyqtSignal(str, str)  # its name, if it got that far, and its failure, if it had one

    def __init__(self, parent: QObject, live_folder: Path) -> None:
        super().__init__(parent)
        self.launch = Launch(live_folder)
        self.name = ""  # "sub-07" or PRACTICE
        self.status: Message = {}  # empty until it has answered
        self.busy = False  # something is starting or running
        self.stopping = False  # a stop has yet to be confirmed
        self.stops = 0
        self.expects_force = True  # of the device that is chosen, until a session says
        self.console_at: tuple[int, int] | None = None  # the top left corner of the console's screen
        self._folder, self._heard_s, self._written_ns = live_folder, 0.0, 0
        self._caller: Caller | None = None
        for period_ms, task in ((POLL_MS, self._poll), (PATROL_MS, self.patrol)):
            timer = QTimer(self)
            timer.timeout.connect(task)
            timer.start(period_ms)

    @property
    def renders_force(self) -> bool:
        return self.status.get("renders_force", self.expects_force)

    @property
    def answering(self) -> bool:
        return bool(self.status) and time.monotonic() - self._heard_s < SILENT_S

    @property
    def subject(self) -> int | None:
        return int(self.name.removeprefix("sub-")) if self.name not in ("", PRACTICE) else None

    def start(self, arguments: list[str]) -> None:
        self.launch.start(arguments)
        self.busy = True
        self.changed.emit()

    def send(self, do: str, **details: Any) -> None:
        if sys.platform == "win32" and do in ("prepared", "arm", "decide"):  # the other window then takes the keyboard
            ctypes.windll.user32.AllowSetForegroundWindow(ANY_PROCESS)
        if self._caller:
            self._caller.send(do, **details)

    def stop(self) -> None:
        """Repeated until confirmed. A start is cancelled: it cannot listen yet, and its pre-flight pushes."""
        self.stopping, self.stops = self.busy, self.stops + 1
        self.send("stop")
        if not self.name:
            self.launch.cancel()

    def leave(self) -> None:
        self.send("leave")
        if not self.answering:
            self.launch.cancel()

    def patrol(self) -> None:
        if not self.name:
            addresses = [*sorted(self._folder.glob("sub-*.json")), *self._folder.glob(f"{PRACTICE}.json")]
            if found := next(filter(is_running, addresses), None):
                self.name, self.busy = found.stem, True
                self.attached.emit()
        if self.name and is_running(address := self._folder / f"{self.name}.json"):
            self._connect(address)
        elif self.launch.process():
            self.busy = True
        elif (failure := self.launch.take_failure()) or self.busy:
            name, self.name, self.status, self.busy, self.stopping = self.name, "", {}, False, False
            self._hang_up()
            self.ended.emit(name, failure)
            self.changed.emit()

    def _connect(self, address: Path) -> None:
        with suppress(OSError, ValueError):  # not written yet, or gone already
            if (written_ns := address.stat().st_mtime_ns) != self._written_ns:
                self._hang_up()
                self._caller, self._written_ns = Caller(address), written_ns

    def _hang_up(self) -> None:
        if self._caller:
            self._caller.close()
        self._caller, self._written_ns = None, 0

    def _poll(self) -> None:
        trace = []
        for reply in self._caller.replies() if self._caller else ():
            if reply["to"] == "status":
                self.status, self._heard_s = reply, time.monotonic()
                trace += reply["trace"]
            else:
                self.stopping &= reply["to"] != "stop"
                self.answered.emit(reply)
        if self.status:
            self.status["trace"] = trace
        if self.stopping:
            self.send("stop")
        self.send("status", console_at=self.console_at)
        if self.busy:
            self.changed.emit()
