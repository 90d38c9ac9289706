"""What a new user does first: open a bundled study in the console, and press Start."""

import os
import signal
from contextlib import ExitStack

import pytest

from experiment.console.launch import Launch
from experiment.engine.creation import create_study
from protocols.source import bundled_names
from tests.console.driver import Console
from tests.display.driver import Driver
from tests.hardware.fake_haply import FakeHaply
from tests.studies import study_of

pytestmark = pytest.mark.real_time


@pytest.fixture(scope="module")
def console(screen, tmp_path_factory):
    opened = Console(screen, tmp_path_factory.mktemp("console"))
    yield opened
    opened.kill()


@pytest.fixture
def open_study(console, tmp_path):
    def opened(study):
        console.focus()
        console.click("Open a study…")
        console.type("Study folder", str(study.folder))
        console.click("Open")
        console.sees(str(study.folder), "Next: subject")

    yield opened
    for live_folder in tmp_path.glob("*/.live"):
        if process := Launch(live_folder).process():
            os.killpg(process.pid, signal.SIGKILL)
    console.focus()
    console.until(lambda: console.find("Close") or console.find("Open a study…"))
    if console.find("Close"):
        console.click("Close")


def wait_for_welcome(console):
    console.until(lambda: "On their screen: Welcome" in console.text() or console.find("Close"))
    assert "On their screen: Welcome" in console.text(), console.text()


def end_the_sitting(console):
    console.focus()
    console.click("End the sitting…", "End the sitting")


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_protocol_starts_with_the_defaults(name, console, screen, open_study, tmp_path):
    study = create_study(tmp_path / name, name)
    open_study(study)
    with ExitStack() as stack:
        if study.protocol().setup.device == "haply":
            board = stack.enter_context(FakeHaply(free=True))
            board.start_at(0.0, 0.0)
            console.type("Port", board.port)
        console.click("Start…", "Start")
        wait_for_welcome(console)
        window = Driver(screen).xdotool("search", "--onlyvisible", "--name", "^Munin", "getwindowgeometry")
        assert "Geometry: 1280x720" in window
        assert ("force" in console.text().lower()) == (study.protocol().setup.device != "mouse"), console.text()
        end_the_sitting(console)
        console.sees("Subject 1 is unfinished", "The session was left.")


def test_a_warning_is_shown_at_the_time_and_stops_nothing(console, open_study, tmp_path):
    study = study_of(tmp_path, conditions={"waHSC": {"block": {"repetitions": 1}}})
    open_study(study)
    console.click("Start…", "Start")
    wait_for_welcome(console)
    end_the_sitting(console)
    console.click("Close")

    console.choose("Operator", "Virtual")
    console.choose("Screen", "None")
    console.choose("Speed", "3")
    console.click("Start…", "This is somebody else", "Start")
    console.until(lambda: "Subject 1 is unfinished. This starts somebody" in console.find("Warnings").get("text", ""))
    console.until(lambda: "2|simulated|complete" in console.text())
    assert not console.find("Close"), console.text()
