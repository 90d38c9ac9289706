"""An outlet's process. Whatever happens to it, the engine never waits for it and the tick knows nothing of it."""

import multiprocessing
import queue
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from experiment.controller.signals import leave_terminal
from experiment.errors import Refusal

START_UP_S, CLOSING_S = 60.0, 3.0
BACKLOG = 2000  # frames: half a minute
READY = "ready"


class News(NamedTuple):
    """Of one frame. Times are on the session's clock."""

    samples: np.ndarray
    markers: list[tuple[int, str]]
    host_lead_us: int


class Outlet:
    """Runs `serve(engine, *arguments)`, which calls `engine.ready()` once it has opened what it needs."""

    def __init__(self, name: str, serve: Callable[..., None], *arguments: Any, wants_news: bool) -> None:
        self.name, self._wants_news, self._failed = name, wants_news, False
        spawn = multiprocessing.get_context("spawn")
        (receiving, self._sending), (self._hearing, telling) = spawn.Pipe(duplex=False), spawn.Pipe(duplex=False)
        self._process = spawn.Process(target=_serve, args=(serve, Engine(receiving, telling), *arguments), daemon=True)
        self._process.start()
        receiving.close()
        telling.close()
        self._waiting: queue.Queue[News | None] = queue.Queue()
        threading.Thread(target=self._forward, name=name, daemon=True).start()

    def connect(self) -> None:
        if (word := self._heard() if self._hearing.poll(START_UP_S) else "It does not answer.") != READY:
            raise Refusal(f"{self.name} cannot start. {word} To do without it, change [recorders] in the protocol.")

    def send(self, news: News) -> str | None:
        """Returns why it has failed, the first time that this is noticed."""
        if self._failed:
            return None
        cause = self._heard() if self._hearing.poll() else "It hangs." if self._waiting.qsize() > BACKLOG else None
        if cause:
            self._failed = True
            self._process.kill()
        elif self._wants_news:
            self._waiting.put(news)
        return cause

    def close(self) -> None:
        self._waiting.put(None)
        self._process.join(CLOSING_S)
        self._process.kill()

    def _heard(self) -> str:
        try:
            return self._hearing.recv()
        except (EOFError, OSError):
            return "Its process died."

    def _forward(self) -> None:
        with suppress(OSError), self._sending:
            while news := self._waiting.get():
                self._sending.send(news)


class Engine(NamedTuple):
    """As an outlet's process sees it."""

    receiving: Connection
    telling: Connection

    def ready(self) -> None:
        self.telling.send(READY)

    def news(self) -> News | None:
        """Waits for it. None once the sitting is over, or the engine has died."""
        try:
            return self.receiving.recv()
        except (EOFError, OSError):
            return None

    def is_gone(self) -> bool:
        """For an outlet that wants no news."""
        try:
            return self.receiving.poll()
        except OSError:
            return True


def _serve(serve: Callable[..., None], engine: Engine, *arguments: Any) -> None:
    leave_terminal()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the engine ends it, after the last marker
    try:
        serve(engine, *arguments)
    except Exception as error:
        with suppress(OSError):
            engine.telling.send(str(error) or repr(error))
