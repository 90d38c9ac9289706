"""How a console reaches a running session: one datagram each way, on this computer only.

The session never waits for a console, so closing or killing one cannot disturb it.
"""

import contextlib
import json
import secrets
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from experiment.errors import Refusal

LOOPBACK = "127.0.0.1"
MAX_DATAGRAM = 60_000
ATTENDED_S = 3.0

Message = dict[str, Any]


class Remote:
    """The session's end. Its address and a secret are in `file`, which only this user can read."""

    def __init__(self, file: Path) -> None:
        self._file, self._secret, self._heard_s = file, secrets.token_hex(16), -ATTENDED_S
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((LOOPBACK, 0))
        self._socket.setblocking(False)
        self._console_at: tuple[int, int] | None = None
        file.touch(0o600)
        file.write_text(json.dumps({"port": self._socket.getsockname()[1], "secret": self._secret}), encoding="utf-8")

    @property
    def attended(self) -> bool:
        return time.monotonic() - self._heard_s < ATTENDED_S

    @property
    def console_at(self) -> tuple[int, int] | None:
        """The top left corner of the screen that a console is on, while there is one."""
        return self._console_at if self.attended else None

    def serve(self, answer: Callable[[Message], Message]) -> None:
        while True:
            try:
                data, sender = self._socket.recvfrom(MAX_DATAGRAM)
            except OSError:  # nothing is waiting
                return
            secret, _, text = data.partition(b" ")
            if not secrets.compare_digest(secret, self._secret.encode()):
                continue
            self._heard_s, request = time.monotonic(), json.loads(text)
            if corner := request.pop("console_at", None):
                self._console_at = corner[0], corner[1]
            reply = {"to": request["do"], **answer(request)}
            with contextlib.suppress(OSError):
                self._socket.sendto(json.dumps(reply).encode(), sender)

    def close(self) -> None:
        self._socket.close()
        with contextlib.suppress(OSError):
            self._file.unlink()


class Caller:
    """The console's end. It never blocks either: replies are picked up later."""

    def __init__(self, file: Path) -> None:
        address = json.loads(file.read_text(encoding="utf-8"))
        self._secret = address["secret"]
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.connect((LOOPBACK, address["port"]))
        self._socket.setblocking(False)

    def send(self, do: str, **details: Any) -> None:
        data = f"{self._secret} {json.dumps({'do': do, **details}, ensure_ascii=False)}".encode()
        if len(data) > MAX_DATAGRAM:
            raise Refusal(f"That text is too long: the limit is {MAX_DATAGRAM // 4} characters.")
        with contextlib.suppress(OSError):  # the session has ended
            self._socket.send(data)

    def replies(self) -> list[Message]:
        replies = []
        with contextlib.suppress(OSError):
            while True:
                replies.append(json.loads(self._socket.recv(MAX_DATAGRAM)))
        return replies

    def close(self) -> None:
        self._socket.close()
