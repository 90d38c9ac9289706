"""The tutorial's clicks, from an empty console to a report, in real windows of 1366 x 768."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest

from experiment.console.launch import Launch
from experiment.display.scene import fitted
from tests.cli.test_rehearsing import contents
from tests.conftest import virtual_screen
from tests.console.designing import design_a_study, type_value
from tests.console.driver import Console
from tests.display.driver import Driver, wait_until
from tests.display.puppet import as_asked_with_a_mouse

pytestmark = pytest.mark.real_time

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


class Student(Console):
    """Remembers every word that the console has shown, and has a browser that only notes what it is to open."""

    def __init__(self, screen, folder):
        self.seen, self.temporary, self._opened = set(), folder / "temporary", folder / "opened.txt"
        self.temporary.mkdir()
        self._opened.touch()
        (folder / "xdg-open").write_text(f'#!/bin/sh\necho "$1" >> "{self._opened}"\n')
        (folder / "xdg-open").chmod(0o755)
        own = {"PATH": f"{folder}{os.pathsep}{screen['PATH']}", "TMPDIR": str(self.temporary)}
        super().__init__(screen | own, folder)

    def widgets(self):
        widgets = super().widgets()
        for widget in widgets:
            self.seen |= {widget["text"], *(part for spot in widget["spots"] for part in spot.split("|"))}
        return widgets

    def reads(self, page):
        self.until(lambda: page.as_uri() in self._opened.read_text())
        return page.read_text(encoding="utf-8")

    def processes(self):
        return set(psutil.Process(self.process.pid).children(recursive=True))


class Hand(Driver):
    def caption(self):
        """Qt has a hidden window that is called munin too."""
        return self.xdotool("search", "--onlyvisible", "--name", "^Munin", "getwindowname", check=False).strip()


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    with virtual_screen("1366x768") as screen:
        student = Student(screen, folder)
        try:
            student.study = design_a_study(student, folder / "pointing")
            yield student
            assert "Traceback" not in student.errors.read_text()
        finally:
            student.kill()
            if process := Launch(folder / "pointing" / ".live").process():
                os.killpg(process.pid, signal.SIGKILL)


def point_round_the_ring(hand, task):
    to_stage = fitted([task.outline()], task.hand_way())

    def click_on(start, target):
        way = np.linspace(start, target, 6)
        hand.glide(task, np.column_stack([way.real, way.imag]), 0.15, to_stage=to_stage)
        hand.xdotool("mousedown", 1, "sleep", 0.1, "mouseup", 1)

    hand.wait_for("Trial 1 of")
    click_on(0j, task.start(1))
    for path in task.path_numbers:
        hand.wait_for(f"Trial {path} of")
        click_on(task.start(path), task.target(path))


def test_from_an_empty_console_to_a_rehearsal_a_pilot_and_a_report(student, tmp_path):
    study, hand = student.study, Hand(student.environment)
    as_designed = contents(study)

    student.click("Try it…")
    student.choose("Start at", "pull_on")
    student.click("Start")
    hand.read("Welcome")
    hand.read("Your task")
    hand.read("Set 1 of 1")
    hand.wait_for("Trial 1 of 5")
    student.focus()
    student.key("F12")
    student.sees("not recorded", "The experimenter stopped")
    student.click("End practice")

    student.click("Rehearse…")
    student.type("Virtual participants", "4")
    student.type("Rehearsal folder", tmp_path / "rehearsal")
    student.click("Rehearse")
    rehearsed = student.reads(tmp_path / "rehearsal" / "report.html")
    assert "A pull to the target raises throughput" in rehearsed and "Simulated" in rehearsed
    assert contents(study) == as_designed and not list(student.temporary.glob("[ms]*"))

    student.click("Run", "Pilot: does not count", "Start…", "Start")
    hand.read("Welcome")
    hand.fill_in(as_asked_with_a_mouse("consent"))
    hand.fill_in(as_asked_with_a_mouse("intake"), [1, 24, 2])
    hand.read("Your task")
    for number in (1, 2):
        hand.read(f"Set {number} of 2")
        point_round_the_ring(hand, study.protocol().task)
    hand.wait_for("Thank you")
    hand.push()
    student.sees("1|pilot|complete", "10 of 10")
    student.focus()
    student.click("Analyse…")
    student.type("Report folder", tmp_path / "report")
    student.click("Analyse")
    piloted = student.reads(tmp_path / "report" / "report.html")
    assert "Throughput" in piloted and "pilot" in piloted and study.frozen() is None
    student.click("Close", "Design")
    assert set(re.findall(r"\*\*(.+?)\*\*", TUTORIAL.read_text(encoding="utf-8"))) <= student.seen


def test_a_refused_design_cannot_be_tried_and_a_refused_sweep_says_why(student):
    type_value(student, "Task: targets|Base", "-1")
    student.sees("The check has refused the design.")
    assert not any(map(student.enabled, ["Try it…", "Rehearse…", "How many people?"]))
    student.click("Undo", "How many people?")
    student.type("Least difference", "a lot")
    student.click("Work it out")
    student.sees("That was not done", "one number above 0")
    student.click("Close")


def test_the_sweep_answers_in_a_sentence(student):
    student.click("How many people?")
    student.type("Least difference", "0.5")
    student.type("Virtual participants", "6")
    student.click("Work it out")
    answer = student.until(lambda: student.find("Answer"))["text"]
    assert answer.startswith("This is simulated") and "not been compared with real people" in answer
    assert re.search(r"Hypothesis Pull .*\d+ participants.* difference of 0.5\.", answer)
    student.click("Close")


@pytest.mark.parametrize(("way", "progress"), [("Cancel", "of 200"), ("the console's death", "Starting…")])
def test_work_that_is_cut_short_leaves_no_process_and_no_file(student, tmp_path, way, progress):
    before = student.processes()
    student.click("Rehearse…")
    student.type("Virtual participants", "200")
    student.type("Rehearsal folder", tmp_path / "rehearsal")
    student.click("Rehearse")
    student.sees(progress)
    working = student.until(
        lambda: len(found := student.processes() - before) > (2 if way == "Cancel" else 1) and found
    )
    assert list(tmp_path.iterdir()) and list(student.temporary.glob("munin-*"))
    if way == "Cancel":
        student.click("Cancel")
        student.settled("Rehearse…")
        assert not student.find("Close")
    else:
        student.kill()
    wait_until(lambda: not any(map(is_alive, working)), lambda: working, 30)
    assert not list(tmp_path.iterdir()) and not list(student.temporary.glob("munin-*"))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
