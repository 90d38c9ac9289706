"""The window's end of the process that checks protocols."""

import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from PyQt6.QtCore import QObject, QProcess

from experiment.console.background import PYTHON
from experiment.preview.server import LENGTH_BYTES, Fault, framed

SERVE = [*PYTHON, "-c", "from experiment.preview.server import serve; serve()"]
PATIENCE_S = 90  # with a question whose answer is no longer wanted. The first check of a task compiles


@dataclass
class Question:
    topic: str
    message: bytes
    then: Callable[[Any], object] | None  # None once the answer is no longer wanted
    sent_s: float = 0.0


class Checker(QObject):
    """Only the latest question on a topic is answered, so an answer is never about an older text."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: dict[str, Question] = {}
        self._asked: Question | None = None
        self._received = b""
        self._held = False
        self._process: QProcess | None = None

    def ask(
        self, topic: str, then: Callable[[Any], object], function: Callable[..., Iterator[object]], *arguments: object
    ) -> None:
        """`then` gets each thing that the function yields, or a Fault."""
        self.forget(topic)
        self._waiting[topic] = Question(topic, framed((function, arguments)), then)
        if self._asked and not self._asked.then and time.monotonic() - self._asked.sent_s > PATIENCE_S:
            self.end()
        self._send()

    def forget(self, topic: str) -> None:
        self._waiting.pop(topic, None)
        if self._asked and self._asked.topic == topic:
            self._asked.then = None

    def hold(self, held: bool) -> None:
        """A session must have the processor to itself. What was being answered is asked again after it."""
        self._held = held
        if held and (asked := self._asked):
            self.end()
            if asked.then:
                self._waiting[asked.topic] = asked
        self._send()

    def end(self) -> None:
        if process := self._process:
            self._process, self._asked, self._received = None, None, b""
            process.blockSignals(True)
            process.kill()
            process.waitForFinished()
            process.deleteLater()

    def _send(self) -> None:
        if self._held or self._asked or not self._waiting:
            return
        if self._process is None:
            self._process = QProcess(self)
            self._process.readyReadStandardOutput.connect(self._receive)
            self._process.finished.connect(self._died)
            self._process.start(SERVE[0], SERVE[1:])
        self._asked = self._waiting.pop(next(iter(self._waiting)))
        self._asked.sent_s = time.monotonic()
        self._process.write(self._asked.message)

    def _receive(self) -> None:
        assert self._process
        self._received += self._process.readAllStandardOutput().data()
        while len(self._received) >= (end := LENGTH_BYTES + int.from_bytes(self._received[:LENGTH_BYTES])):
            answer, self._received = pickle.loads(self._received[LENGTH_BYTES:end]), self._received[end:]
            if answer is None:
                self._asked = None
            elif self._asked and self._asked.then:
                self._asked.then(answer)
        self._send()

    def _died(self) -> None:
        assert self._process
        asked, complaint = self._asked, self._process.readAllStandardError().data().decode(errors="replace")
        self.end()
        if asked and asked.then:
            asked.then(Fault(f"The check stopped before it was done. {complaint[-500:]}".strip()))
        self._send()
