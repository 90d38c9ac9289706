import errno
import os
import socket

import pytest
import serial

from hardware.drivers import DeviceChoice
from hardware.drivers.ports import SerialWire, UdpWire, why_closed
from hardware.errors import DeviceError


@pytest.fixture
def udp():
    sockets = []

    def bound():
        sockets.append(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        sockets[-1].bind(("127.0.0.1", 0))
        sockets[-1].settimeout(5)
        return sockets[-1], sockets[-1].getsockname()[1]

    yield bound
    for each in sockets:
        each.close()


@pytest.mark.parametrize(
    ("port", "options", "cause"),
    [
        (None, {}, "needs --port"),
        ("{folder}/absent", {}, "no such port"),
        ("{folder}", {}, "not a serial port"),
        ("udp://127.0.0.1", {}, "Write udp://HOST:PORT"),
        ("udp://127.0.0.1:70000", {}, "1 to 65535"),
        ("{folder}/absent", {"baud": 115_200}, "440000 or more"),
        ("{folder}/absent", {"bauds": 1}, "no option 'bauds'. It takes baud"),
        ("{folder}/absent", {"baud": "fast"}, "baud = 'fast'"),
    ],
)
def test_refusals(tmp_path, port, options, cause):
    with pytest.raises(DeviceError, match=cause):
        DeviceChoice("munin", port and port.format(folder=tmp_path), options=options).open()


def test_no_permission_names_the_group():
    assert "dialout" in why_closed(serial.SerialException(errno.EACCES, "could not open port"))


def test_a_serial_port_is_exclusive_never_blocks_and_reports_a_hang_up():
    near, far = os.openpty()
    wire = SerialWire(os.ttyname(far), 921_600, 0.002)
    with pytest.raises(DeviceError, match="busy"):
        SerialWire(os.ttyname(far), 921_600, 0.002)
    for _ in range(3):
        wire.send(bytes(100_000))  # more than the buffer holds
    assert wire.receive() == b""
    os.close(near)
    os.close(far)
    for use in (wire.receive, wire.discard, lambda: wire.send(b"x")):
        with pytest.raises(DeviceError, match="was lost"):
            use()
    wire.close()


def test_a_target_may_send_from_any_port_to_a_fixed_one(udp):
    (listener, device_port), (sender, _), (holder, local_port) = udp(), udp(), udp()
    port = f"udp://127.0.0.1:{device_port}?local={local_port}"
    with pytest.raises(DeviceError, match=f"local port {local_port} is busy"):
        UdpWire(port, 5)
    holder.close()
    wire = UdpWire(port, 5)
    wire.send(b"command")
    assert listener.recv(99) == b"command"
    sender.sendto(b"reply", ("127.0.0.1", local_port))
    assert wire.receive() == b"reply"
    wire.close()


def test_a_failed_handshake_frees_the_port():
    near, far = os.openpty()
    for _ in range(2):
        with pytest.raises(DeviceError, match="Nothing answers"):
            DeviceChoice("munin", os.ttyname(far), options={"handshake_s": 0.02}).open()
    os.close(near)
    os.close(far)
