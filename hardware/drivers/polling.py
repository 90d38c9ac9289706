"""A serial board that speaks only when asked: each force message gets one reply. It has no clock and no watchdog."""

import contextlib
import time

from hardware.device import MAX_US, WATCHDOG_US, Record, Status
from hardware.drivers.ports import SerialWire
from hardware.errors import DeviceError
from hardware.pacing import Pacer

BAUD = 115_200  # native USB ignores it
ASK_AGAIN_NS = 10_000_000  # soon enough that one lost reply does not make the reading stale
ANSWER_S = 0.3
PORT_RELEASE_S = 0.5  # a dead process's port may stay locked for a moment


def open_port(name: str, port: str | None, patience_s: float) -> SerialWire:
    if not port:
        raise DeviceError(f"The {name} needs --port. `python -m serial.tools.list_ports` lists the ports.")
    return SerialWire(port, BAUD, patience_s)


def send_zero(name: str, port: str | None, zero: bytes) -> None:
    """After the process that held the board has died."""
    deadline_s = time.perf_counter() + PORT_RELEASE_S
    while True:
        try:
            with contextlib.closing(open_port(name, port, 0.0)) as wire:
                return wire.send(zero)
        except DeviceError as error:
            if time.perf_counter() > deadline_s:
                raise DeviceError(f"The {name} may still be pushing: unplug its power. {error}") from None
            time.sleep(0.002)


class PolledBoard:
    """`zero` is the message of no force. A force message's reply is `size` bytes, of which the first is `header`."""

    def __init__(self, name: str, port: str | None, rate_hz: float, zero: bytes, header: int, size: int) -> None:
        self._zero, self._header, self._size = zero, header, size
        self.wire = open_port(name, port, 0.5 / rate_hz)
        self._pacer = Pacer(rate_hz)
        self._heard = b""
        self._ticks = self._asked_tick = self._sampled_tick = self._round_trip_ns = self._lost = 0
        self._asked_ns = self._arrived_ns = time.perf_counter_ns()
        self._is_waiting = self._is_pushing = False

    def ask_patiently(self, message: bytes, header: int, size: int) -> bytes | None:
        """While opening: the reply, if one comes."""
        self._forget()
        self.wire.send(message)
        deadline_s = time.perf_counter() + ANSWER_S
        while not (reply := self._listen(header, size)) and time.perf_counter() < deadline_s:
            pass
        self._arrived_ns = time.perf_counter_ns()
        return reply

    def poll(self, reading: Record) -> bytes | None:
        """Wait for the next tick, and fill in the reading's status and timing. Returns the new reply, if any."""
        self._ticks += self._pacer.wait()
        if not (self._is_waiting or self._is_pushing):  # no command came
            self._ask(self._zero)
        reply = self._listen(self._header, self._size) if self._is_waiting else None
        now_ns = time.perf_counter_ns()
        if reply:
            self._sampled_tick, self._arrived_ns, self._is_waiting = self._asked_tick, now_ns, False
            self._round_trip_ns = now_ns - self._asked_ns
        elif self._is_waiting and now_ns - self._asked_ns > ASK_AGAIN_NS:
            self._lost += 1
            self._forget()
        reading["t_us"] = self._sampled_tick * self._pacer.period_ns // 1000
        reading["status"] = Status.RUNNING.value
        reading["age_us"] = min((now_ns - self._arrived_ns) // 1000, MAX_US)
        reading["late_us"] = self._pacer.late_us
        reading["round_trip_us"] = min(self._round_trip_ns // 1000, MAX_US)
        reading["lost_frames"] = self._lost
        return reply

    def push(self, message: bytes) -> None:
        """One message at a time, so that a slow board builds no queue of old forces. Letting go never waits."""
        if time.perf_counter_ns() - self._arrived_ns >= WATCHDOG_US * 1000:
            message = self._zero
        if not self._is_waiting or (self._is_pushing and message == self._zero):
            self._ask(message)

    def close(self) -> None:
        with contextlib.suppress(DeviceError):
            self.wire.send(self._zero)
        self.wire.close()

    def _ask(self, message: bytes) -> None:
        self.wire.send(message)
        self._is_pushing = message != self._zero
        if not self._is_waiting:
            self._is_waiting, self._asked_ns, self._asked_tick = True, time.perf_counter_ns(), self._ticks

    def _listen(self, header: int, size: int) -> bytes | None:
        """The newest reply. There is no sync or checksum, so only a whole number of replies is believed."""
        self._heard = heard = self._heard + self.wire.receive()
        if len(heard) % size or set(heard[::size]) != {header}:
            return None
        self._heard = b""
        return heard[-size:]

    def _forget(self) -> None:
        self.wire.discard()
        self._heard, self._is_waiting = b"", False
