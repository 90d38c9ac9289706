"""A serial board on a pseudo-terminal. It runs in a thread, so keep the test's own mostly asleep during a session."""

import contextlib
import os
import select
import threading
import time
import tty

from hardware.pacing import claim_priority


def soon(condition):
    deadline_s = time.monotonic() + 5
    while not condition() and time.monotonic() < deadline_s:
        time.sleep(0.002)
    return condition()


class FakeBoard:
    """`sizes` has each message's length by its first byte. A subclass has `answer(message)`."""

    def __init__(self, sizes):
        self.messages, self._sizes = [], sizes
        self.tamper = bytes  # applied to each reply
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.unplug()

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            os.close(self._near)
            os.close(self._far)

    def _serve(self):
        claim_priority()
        pending = b""
        while self._plugged:
            if select.select([self._near], [], [], 0.02)[0]:
                pending += os.read(self._near, 4096)
            while pending and len(pending) >= (size := self._sizes[pending[0]]):
                message, pending = pending[:size], pending[size:]
                self.messages.append(message)
                if reply := self.answer(message):
                    with contextlib.suppress(BlockingIOError):
                        os.write(self._near, self.tamper(reply))
