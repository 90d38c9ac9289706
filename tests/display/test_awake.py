"""The desktop is asked to keep the screen on. A private D-Bus plays GNOME and KDE."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from jeepney import HeaderFields, MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

from tests.display.bare_canvas import BareCanvas

CONFIGURATION = """<busconfig><listen>unix:path={socket}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""
GNOME_IDLE = 8


@pytest.fixture
def bus(tmp_path):
    (tmp_path / "bus.conf").write_text(CONFIGURATION.format(socket=tmp_path / "bus"))
    command = ["dbus-daemon", "--config-file", tmp_path / "bus.conf", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            yield daemon.stdout.readline().strip()
        finally:
            daemon.terminate()


def answer(desktop, *reply):
    while (call := desktop.receive(timeout=60)).header.message_type != MessageType.method_call:
        pass
    desktop.send(new_method_return(call, *reply))
    return call.header.fields[HeaderFields.member].lower(), call.body, call.header.fields[HeaderFields.sender]


@pytest.mark.parametrize("service", ["org.gnome.SessionManager", "org.freedesktop.ScreenSaver"], ids=["GNOME", "KDE"])
def test_idling_is_inhibited_for_as_long_as_the_window_is_open(screen, bus, service):
    with open_dbus_connection(bus) as desktop, ThreadPoolExecutor() as threads:
        desktop.send_and_get_reply(message_bus.RequestName(service))
        asked = threads.submit(answer, desktop, "u", (7,))
        with closing(BareCanvas(screen | {"DBUS_SESSION_BUS_ADDRESS": bus})):
            method, arguments, caller = asked.result()
            assert method == "inhibit" and ("gnome" not in service or arguments[-1] & GNOME_IDLE)
            # Both desktops drop the request of a caller that has hung up.
            assert desktop.send_and_get_reply(message_bus.NameHasOwner(caller)).body == (True,)
            asked = threads.submit(answer, desktop)
        assert asked.result()[:2] == ("uninhibit", (7,))
