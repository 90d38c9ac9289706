"""Running the emulator in real time, on a pseudo-terminal or on loopback."""

import contextlib
import gc
import os
import signal
import socket
import sys
import threading
from collections import deque
from typing import NoReturn, TextIO

from hardware.device import WATCHDOG_US
from hardware.drivers.packets import COMMAND_FRAME, Command
from hardware.drivers.ports import MAX_BACKLOG
from hardware.emulator.munin import Emulator
from hardware.errors import DeviceError
from hardware.pacing import Pacer, claim_priority

MAX_CATCH_UP_TICKS = 10  # after a longer stall the clock slips, or the emulator would trip its own watchdog
FLUSH_EVERY_US = 20_000
LOG_HEADER = "emulator_t_us,applied_fx_n,applied_fy_n,armed,tripped,heard,faults\n"


class Terminal:
    port: str
    _near: int

    def __init__(self) -> None:
        if sys.platform == "win32":
            raise DeviceError("Windows has no pseudo-terminals. Add --udp.")
        import tty

        self._near, far = os.openpty()  # the far end stays open, so that hosts can come and go
        tty.setraw(far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(far)

    def exchange(self, emulator: Emulator) -> None:
        received = b""
        with contextlib.suppress(BlockingIOError):
            received = os.read(self._near, 2**16)
        with contextlib.suppress(BlockingIOError):  # nobody is reading
            os.write(self._near, emulator.tick(received))


class Loopback:
    """Answers one host, until that host has been silent for as long as the watchdog waits."""

    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self._host: tuple[str, int] | None = None
        self._silent_us = float(WATCHDOG_US)
        self.port = "udp://{}:{}".format(*self._socket.getsockname())

    def exchange(self, emulator: Emulator) -> None:
        received = b""
        self._silent_us += 1e6 / emulator.rate_hz
        with contextlib.suppress(BlockingIOError, ConnectionError):
            for _ in range(MAX_BACKLOG):
                datagram, sender = self._socket.recvfrom(2**16)
                if sender == self._host or self._silent_us > WATCHDOG_US:
                    self._host, self._silent_us = sender, 0.0
                    received += datagram
        reply = emulator.tick(received)
        if reply and self._host:
            with contextlib.suppress(BlockingIOError, ConnectionError):
                self._socket.sendto(reply, self._host)


def serve(emulator: Emulator, end: Terminal | Loopback, log: TextIO | None) -> NoReturn:
    """Print the port, then run until interrupted, obeying the lines of standard input."""
    Emulator().tick(COMMAND_FRAME.pack(*Command(sequence=1)))  # compiles before the clock starts
    gc.freeze()
    claim_priority()
    orders = listen()
    if log:
        log.write(LOG_HEADER)
    print(end.port, flush=True)
    pacer = Pacer(emulator.rate_hz)
    while True:
        for _ in range(min(pacer.wait(), MAX_CATCH_UP_TICKS)):
            end.exchange(emulator)
            if log and "freeze" not in emulator.faults:
                record(emulator, log)
        while orders:
            obey(emulator, orders.popleft())
            if log:
                log.flush()


def listen() -> deque[str]:
    """The lines of standard input, as they come. It may be closed, empty, or a terminal that is not ours."""
    orders: deque[str] = deque()

    def collect() -> None:
        # Unbuffered, because Python cannot shut down while a thread holds the lock of sys.stdin.
        with contextlib.suppress(OSError), open(0, "rb", buffering=0, closefd=False) as lines:
            for line in lines:
                if line.strip():
                    orders.append(line.decode(errors="replace").strip())

    if sys.platform != "win32":
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # or `munin emulate &` would be stopped by the shell
    if sys.stdin:
        threading.Thread(target=collect, daemon=True).start()
    return orders


def obey(emulator: Emulator, line: str) -> None:
    answer = f"{line} at {emulator.machine['t_us']} us"
    try:
        emulator.order(line)
    except DeviceError as error:
        answer = str(error)
    with contextlib.suppress(OSError):  # whoever read the port may have left
        print(answer, flush=True)


def record(emulator: Emulator, log: TextIO) -> None:
    machine = emulator.machine
    log.write(
        f"{machine['t_us']},{machine['applied_fx_n']:.6g},{machine['applied_fy_n']:.6g},"
        f"{machine['command']['armed']},{machine['tripped']},{emulator.heard:d},"
        f"{' '.join(sorted(emulator.faults))}\n"
    )
    if machine["t_us"] % FLUSH_EVERY_US < machine["step_us"]:
        log.flush()
