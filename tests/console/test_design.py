"""The gallery and the Design page in a real window of 1366 x 768, worked with real clicks and keys."""

import psutil
import pytest

from experiment.engine.design import Design
from experiment.engine.provenance import fingerprint, hold_to_frozen
from questionnaires.library import load
from tests.conftest import virtual_screen
from tests.console.designing import add_setting, design_a_study, saved, type_value
from tests.console.driver import Console
from tests.display.driver import wait_until

pytestmark = pytest.mark.real_time


@pytest.fixture(scope="module")
def designed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("design")
    with virtual_screen("1366x768") as screen:
        console = Console(screen, folder)
        try:
            console.sees("Do people point better if", "minutes · needs only a mouse", "needs a haptic device")
            yield console, design_a_study(console, folder / "my study")
            assert "Traceback" not in console.errors.read_text()
        finally:
            console.kill()


def test_a_refused_value_stays_out_of_the_file_and_another_editor_wins(designed):
    console, study = designed
    file, before = study.protocol_file, study.protocol_file.read_text()
    assert "# Pointing across a ring" in before
    console.click_in("Settings")
    type_value(console, "Task: distance (m)|Base", "9 cm")
    console.sees("Type a number in m")
    type_value(console, "Task: distance (m)|Base", "-1")
    console.sees("Not saved", "Design (not saved)")
    assert "task.distance_m" in console.find("Refusal")["text"] and file.read_text() == before

    file.write_text(theirs := before.replace("distance_m = 0.09", "distance_m = 0.07  # theirs"))
    console.sees("Another program has changed the file", "+ distance_m = -1")
    console.click("Close")
    console.sees("Ready to run", "0.07|0.07")
    assert not console.enabled("Undo") and file.read_text() == theirs

    file.write_text(theirs + "oops")
    console.sees("This cannot run", "is not valid TOML")
    assert console.find("Protocol text")["text"] == theirs + "oops"
    console.click("Protocol text")
    console.key("ctrl+End", *["BackSpace"] * 4)
    console.until(lambda: file.read_text() == theirs)


def test_settings_that_are_only_valid_together_are_saved_together(designed):
    console, study = designed
    console.click_in("Settings", "Task: targets|Base")
    console.key("Escape")
    add_setting(console, "break every", "3")
    console.sees("Not saved", "break_every needs break_s")
    add_setting(console, "timed break before", "20")
    saved(console, study, lambda protocol: (protocol.block.break_every, protocol.block.break_s) == (3, 20))
    console.click("Undo", "Undo")
    saved(console, study, lambda protocol: protocol.block.break_every is None)


def test_a_dialog_stays_open_until_the_check_has_passed_it(designed):
    console, study = designed
    console.click_in("Conditions, phases and more")
    console.click("Hypothesis", "Choose")
    for name, typed in {"Name": "H2", "Metrics": "throughput_bit_s", "Lower": "of", "Higher": "on"}.items():
        console.type(name, typed)
    console.click("Add")
    console.until(lambda: "'of'" in console.find("Refusal").get("text", ""))
    assert len(study.protocol().hypotheses) == 1
    console.type("Lower", "off")
    console.click("Add")
    saved(console, study, lambda protocol: protocol.hypotheses[-1].name == "H2")


def test_instructions_and_a_bundled_form_are_reworded(designed):
    console, study = designed
    console.click_in("Instructions and forms", "Thanks")
    console.type("Words", "Cake is outside.")
    saved(console, study, lambda protocol: protocol.texts.thanks == "Cake is outside.")
    console.sees("As the participant sees it")
    console.click_in("What is your age in years?")
    console.click("Change…")
    console.type("Text", "How old are you?")
    console.click("Change")
    saved(console, study, lambda protocol: protocol.forms.before == ("consent", "intake.toml"))
    items = load("intake.toml", study.folder).items
    assert "How old are you?" in [item.text for item in items] and "experience" not in [item.key for item in items]


def test_after_the_freeze_an_edit_leads_to_an_amendment_unless_it_is_of_the_analysis(designed):
    console, study = designed
    design = Design.prepare(study.protocol(), study.folder)
    hold_to_frozen(study, fingerprint(study, design, "mouse", "mouse", "mouse"))
    console.sees("The study is frozen")
    console.click_in("Settings")
    add_setting(console, "significant", "0.01")
    saved(console, study, lambda protocol: protocol.analysis.alpha == 0.01)
    add_setting(console, "task targets", "7")
    console.sees("Needs an amendment", "task.targets from 5 to 7")
    console.click("Record an amendment…")
    console.type("Reason", "Five were too few")
    console.click("Amend", "Close")
    console.sees("Ready to run")
    assert [entry.detail["reason"] for entry in study.entries("amended")] == ["Five were too few"]


def test_the_checking_process_ends_with_the_console(designed):
    console, _ = designed
    (checker,) = psutil.Process(console.process.pid).children()
    console.process.kill()
    wait_until(lambda: not checker.is_running() or checker.status() == psutil.STATUS_ZOMBIE, checker.cmdline, 30)
