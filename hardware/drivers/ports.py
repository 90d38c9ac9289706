"""The host's end of a serial port or of UDP, with the system's errors put into words."""

import contextlib
import errno
import re
import select
import socket
import sys
from typing import Protocol

import serial

from hardware.errors import DeviceError

if sys.platform == "win32":
    PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    PORT_ERRORS = (OSError, termios.error)

WRITE_TIMEOUT_S = 0.005  # pyserial spins for ever on a full buffer when this is 0
MAX_BACKLOG = 4096  # datagrams taken in one go, so that a flood cannot hold the loop
UDP_PORT = re.compile(r"udp://([\w.-]+):(\d+)/?(?:\?local=(\d+))?", re.IGNORECASE)


class Wire(Protocol):
    def receive(self) -> bytes:
        """All that has arrived, after waiting a little if nothing has."""

    def send(self, data: bytes) -> None: ...

    def discard(self) -> None:
        """Drop all that has arrived."""

    def close(self) -> None: ...


class SerialWire:
    def __init__(self, port: str, baud: int, patience_s: float) -> None:
        self._name = port
        try:
            self._port = serial.Serial(port, baud, timeout=patience_s, write_timeout=WRITE_TIMEOUT_S, exclusive=True)
        except (*PORT_ERRORS, ValueError) as error:
            raise DeviceError(f"Cannot open {port}: {why_closed(error)}") from None
        if sys.platform == "linux":
            with contextlib.suppress(ValueError):  # only USB serial adapters have the timer
                self._port.set_low_latency_mode(True)

    def receive(self) -> bytes:
        try:
            data = self._port.read(self._port.in_waiting or 1)
            if data and (more := self._port.in_waiting):
                data += self._port.read(more)
        except PORT_ERRORS:
            raise self._lost() from None
        return data

    def send(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except serial.SerialTimeoutException:
            pass  # the device has stopped reading, which its replies will show
        except PORT_ERRORS:
            raise self._lost() from None

    def discard(self) -> None:
        try:
            self._port.reset_input_buffer()
        except PORT_ERRORS:
            raise self._lost() from None

    def close(self) -> None:
        with contextlib.suppress(*PORT_ERRORS):
            self._port.close()

    def _lost(self) -> DeviceError:
        return DeviceError(f"The connection to {self._name} was lost. Check the cable and the device's power.")


def why_closed(error: Exception) -> str:
    code, text = getattr(error, "errno", None), str(error)  # on Windows pyserial gives only the text
    if code == errno.ENOENT or "FileNotFoundError" in text:
        return (
            "there is no such port. Check the cable; `python -m serial.tools.list_ports` lists the ports. "
            "A network address is written udp://HOST:PORT."
        )
    if code in (errno.EAGAIN, errno.EBUSY) or "PermissionError" in text:
        return "the port is busy. Close the other program that uses it."
    if code in (errno.EACCES, errno.EPERM):
        return "you have no permission. Join the port's group (usually dialout), then log in again."
    return f"it is not a serial port, or refuses these settings ({text})."


class UdpWire:
    """Not connected, because a Simulink target sends from another port than the one it listens on."""

    def __init__(self, port: str, patience_s: float) -> None:
        match = UDP_PORT.fullmatch(port)
        if not match or not all(0 < int(number) < 2**16 for number in match.groups()[1:] if number):
            raise DeviceError(
                f"Cannot read the address '{port}'. Write udp://HOST:PORT, or udp://HOST:PORT?local=PORT "
                "if the device sends to a fixed port of this computer. Ports go from 1 to 65535."
            )
        self._name, self._patience_s = port, patience_s
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._device = socket.gethostbyname(match[1]), int(match[2])
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as route:
                route.connect(self._device)  # sends nothing: it finds the one interface to listen on
                self._socket.bind((route.getsockname()[0], int(match[3] or 0)))
        except (OSError, UnicodeError) as error:
            self._socket.close()
            if getattr(error, "errno", None) == errno.EADDRINUSE:
                raise DeviceError(
                    f"Cannot open {port}: local port {match[3]} is busy. Close the program that uses it."
                ) from None
            raise DeviceError(f"Cannot open {port}: {error}. Check the address and the cable.") from None
        self._socket.setblocking(False)

    def receive(self) -> bytes:
        select.select([self._socket], [], [], self._patience_s)
        return self._drain()

    def _drain(self) -> bytes:
        data = b""
        try:
            for _ in range(MAX_BACKLOG):
                datagram, (host, _) = self._socket.recvfrom(2**16)
                if host == self._device[0]:
                    data += datagram
        except (BlockingIOError, ConnectionError):  # Windows reports a closed port here
            pass
        except OSError as error:
            raise self._lost(error) from None
        return data

    def send(self, data: bytes) -> None:
        try:
            self._socket.sendto(data, self._device)
        except (BlockingIOError, ConnectionError):
            pass
        except OSError as error:
            raise self._lost(error) from None

    def discard(self) -> None:
        self._drain()

    def close(self) -> None:
        self._socket.close()

    def _lost(self, error: OSError) -> DeviceError:
        return DeviceError(f"The connection to {self._name} was lost ({error.strerror}). Check the cable.")
