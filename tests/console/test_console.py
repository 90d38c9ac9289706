"""The console in a real window, worked with real clicks, against real sessions on the mock."""

import os
import signal
import subprocess

import pytest

from experiment.console.launch import Launch
from experiment.engine.creation import create_study
from experiment.engine.remote import Caller
from experiment.simulation.cohort import simulate
from experiment.storage.study import Study
from tests.conftest import MUNIN
from tests.console.driver import Console
from tests.engine.scripted import Scripted
from tests.studies import rows_of, study_of

TITLE = "<h1>Tom & Zoë</h1>"
PROTOCOL = f"""
extends = "demo"
title = "{TITLE}"
task.paths = [["upper_start", "middle", "lower_end"]]
"""
ONE_TRIAL = f"""
title = "{TITLE}"
forms.before = []
block.repetitions = 1
training.block.repetitions = 0
safety.ramp_s = 2.0
task.paths = [["straight"]]
task.segments.straight.points_m = [[-0.05, 0.0], [0.05, 0.0]]
conditions.Manual.guidance.enabled = false
"""


@pytest.fixture
def study(tmp_path):
    file = tmp_path / "short.toml"
    file.write_text(PROTOCOL, encoding="utf-8")
    return create_study(tmp_path / "my study", file, seed=1)


@pytest.fixture
def open_console(screen, tmp_path):
    consoles = []

    def opened(*arguments):
        consoles.append(Console(screen, tmp_path, *arguments))
        return consoles[-1]

    yield opened
    for console in consoles:
        console.kill()
    for live_folder in tmp_path.glob("*/.live"):
        if process := Launch(live_folder).process():
            os.killpg(process.pid, signal.SIGKILL)
    assert not any("Traceback" in console.errors.read_text() for console in consoles)


def logged(study, kind):
    return [entry.detail for entry in study.session(1).entries() if entry.kind == kind]


def rearm(console):
    console.click("Re-arm…", "Re-arm")
    console.until(lambda: "Forces held" not in console.text())


@pytest.mark.real_time
def test_a_session_survives_the_death_of_the_console_and_its_own(study, open_console, tmp_path):
    console = open_console(study.folder)
    console.sees(TITLE, "Next: subject 1", "Row 1: Manual → cHSC → waHSC → wHSC")
    assert not any(map(console.enabled, ["Stop forces (F12)", "Withdraw…", "Amend…"]))
    console.choose("Operator", "Virtual")
    console.choose("Screen", "None")
    console.choose("Speed", "3")

    # A stop cancels a start that cannot hear it yet.
    console.click("Start…", "Start", "Stop forces (F12)")
    console.sees("Nobody has taken part yet.")
    console.click("Start…", "Start")
    console.until((study.live_folder / "sub-01.json").exists)
    console.click("Stop forces (F12)")
    console.sees("Forces held", "The experimenter stopped the forces.", "SIMULATED")
    assert not console.enabled("Pause")
    console.type("Note", "<b>coughed</b> {twice}")
    console.key("Return")
    console.sees("Note: <b>coughed</b> {twice}")
    console.click("More training…", "Add training")
    console.sees(" of 6")
    assert not any(each["rich"] for each in console.widgets()) and not console.report()["cv2"]

    # Enter does not arm, and a stop withdraws the question.
    console.click("Re-arm…")
    console.sees("Turn the forces back on?")
    console.key("Return", "F12")
    console.click("Close")
    assert not logged(study, "forces_allowed")

    stopped = len(logged(study, "attempt_ended"))
    rearm(console)
    console.sees("Under way")
    console.click("Pause")
    console.sees("The experimenter paused the session.")
    assert "interrupted" not in {each["outcome"] for each in logged(study, "attempt_ended")[stopped:]}
    console.click("Void and repeat…")
    assert not console.enabled("Void")
    console.type("Reason", "sneezed")
    console.click("Void")
    console.sees("voided: sneezed")
    console.click("Skip the trial…")
    console.type("Reason", "keeps failing")
    console.key("Return")
    console.sees("skipped: keeps failing")

    # F12 reaches the session from a modal dialog too.
    rearm(console)
    console.click("Back up…", "Browse…")
    console.sees("a modal dialog")
    console.focus("^Backup folder")
    console.key("F12")
    console.sees("Forces held")

    console.kill()
    console = open_console(study.folder)
    console.sees("Subject 1 ·", "Forces held", "Note: <b>coughed</b>")
    ended = len(logged(study, "attempt_ended"))
    rearm(console)
    console.until(lambda: len(logged(study, "attempt_ended")) > ended)
    assert len(logged(study, "sitting_began")) == 1

    os.killpg(Launch(study.live_folder).process().pid, signal.SIGKILL)
    console.sees("stopped without warning")
    console.click("Close", "Start…")
    console.sees("Unfinished: subject 1")
    assert not console.enabled("Start")
    console.click("Cancel")
    console.choose("Operator", "Virtual")
    console.choose("Screen", "None")
    console.choose("Speed", "10")
    console.click("Resume subject 1")
    console.sees("1|simulated|complete|1|5 of 6|6 of 6", "Check: trials skipped: 1", "Next: subject 2")
    assert logged(study, "note") == [{"text": "<b>coughed</b> {twice}"}]
    assert [each["reason"] for each in logged(study, "attempt_voided")] == ["sneezed"]

    console.click("Back up…")
    console.type("Backup folder", tmp_path / "copy")
    console.click("Back up", "Close", "Withdraw…")
    assert not console.enabled("Withdraw")
    console.click("Erase their data, video included", "Withdraw")
    console.sees("cannot be undone")
    assert study.session(1).folder.exists()
    console.click("Erase for good")
    console.sees("Their data are erased", f"{tmp_path / 'copy'} (backup")
    assert not study.session(1).folder.exists() and Study(tmp_path / "copy").session(1).status == "complete"


@pytest.mark.real_time
def test_a_study_is_made_checked_frozen_and_amended(open_console, tmp_path):
    protocol = tmp_path / "one trial.toml"
    protocol.write_text(ONE_TRIAL, encoding="utf-8")
    console = open_console()
    console.click("Open a study…")
    console.type("Study folder", tmp_path)
    console.key("Return")
    console.sees("is not a study")
    console.click("Close", "From a file…")
    console.type("File", f'"{protocol}"')
    console.click("Make the study")
    console.sees(TITLE)
    console.click("Run")
    study = Study(tmp_path / "study")

    console.choose("Device", "munin")
    console.type("Port", tmp_path / "unplugged")
    console.click("Run pre-flight")
    console.sees("Not ready", "Failed: device.", "unplugged")
    cause = console.find("Findings")["text"].splitlines()[0].removeprefix("Failed: device. ")
    console.click("Start…", "Start")
    console.sees("The session did not start")
    assert console.find("Message")["text"] == cause
    console.click("Close")
    console.choose("Device", "mock")
    console.choose("Screen", "0: 1280 × 720, this screen")
    console.choose("Screen", "A window")
    assert "Not ready" not in console.text()

    console.click("Start…")
    console.sees("The first participant who consents freezes")
    console.click("Start")
    console.sees("On their screen:", "simulated device")
    console.focus("^Munin")
    console.until(lambda: "forces are on" in console.text() or console.key("Return", "sleep", 0.6))
    console.focus()
    console.click("Skip the trial…")
    console.type("Reason", "too hard")
    console.key("Return")
    console.sees("Before they leave", "Trials: 0 of 1", "Check: trials skipped: 1", "Finish")
    console.click("Withdraw…", "Keep their data")
    console.type("Reason", "--tired")
    console.click("Withdraw")
    console.sees("Their data are kept", "1|participant|withdrawn")
    assert logged(study, "withdrawal_reason") == [{"reason": "--tired"}]

    text = study.protocol_file.read_text(encoding="utf-8")
    study.protocol_file.write_text(text.replace("ramp_s = 2.0", "ramp_s = 3.0"), encoding="utf-8")
    console.focus()
    console.click("Close")
    console.sees("has changed since it was frozen: protocol.safety.ramp_s from 2.0 to 3.0")
    console.click("Amend…")
    console.type("Reason", "too abrupt")
    console.click("Amend")
    console.sees("from 2.0 to 3.0", "amendments: 1")
    assert study.entries("amended")[0].detail["reason"] == "too abrupt"


def test_a_broken_protocol_is_named_and_leaves_resuming_possible(study, open_console):
    def leave(run):
        run.loop.leave()
        yield None

    Scripted(study, leave)
    study.protocol_file.write_text("[safety")
    console = open_console(study.folder)
    console.sees("is not valid TOML")
    console.until(lambda: console.enabled("Resume subject 1"))
    assert not console.enabled("Start…")
    console.choose("Screen", "None")
    console.click("Resume subject 1")
    console.sees("On their screen:")


@pytest.mark.real_time
def test_it_joins_a_session_from_a_terminal_and_ends_it_resumably(study, open_console):
    command = [MUNIN, "run", study.folder, "--operator=virtual", "--headless"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as session:
        try:
            console = open_console(study.folder)
            console.sees("Subject 1 ·", "forces are on", "% missed")
            session.send_signal(signal.SIGSTOP)
            console.sees("The session is not answering")
            assert not console.enabled("Pause") and console.enabled("Stop forces (F12)")
            console.key("F12")
            session.send_signal(signal.SIGCONT)
            console.sees("Forces held")
            console.click("End the sitting…", "End the sitting")
            console.sees("Resume subject 1")
            assert session.wait(60) == 0
        finally:
            session.kill()


@pytest.mark.real_time
def test_a_second_visit_is_started_watched_exported_and_replayed_past_an_abandoned_pilot(open_console, tmp_path):
    def leave(run):
        run.loop.leave()
        yield None

    first = {"name": "First", "order": "mixed", "repetitions": 3}
    study = study_of(tmp_path, phases=[first, first | {"name": "Later", "visit": 2, "min_gap_h": 20}])
    Scripted(study)
    Scripted(study, leave, kind="pilot")
    study.protocol_file.write_text(f'title = "Renamed"\n{study.protocol_file.read_text()}')
    console = open_console(study.folder)
    console.sees("1|simulated|visit 2 not due yet", "2|pilot|unfinished", "For subject 1, visit 2 is due from")
    assert not console.find("Resume subject 2")
    console.choose("Operator", "Virtual")
    console.choose("Screen", "None")
    console.choose("Speed", "3")
    console.click("Visit 2 of subject 1")
    console.sees("Start visit 2 early?")
    console.click("Start")
    console.sees("Which version does subject 1 run?", "protocol.title")
    assert not console.find("Start")["enabled"]
    console.click("The amended version", "Start")
    console.until(lambda: console.find("Pause").get("enabled"))
    assert study.session(1).protocol.title == "Renamed"
    console.click("Stop forces (F12)")
    console.sees("Forces held", " is done.\nCompletion time: ")
    console.choose("Chart", "Table")
    done = next(each for each in study.session(1).progress.attempts.values() if each.outcome == "completed")
    console.sees(f"\nSet 1, trial 1|{done.condition}|{done.ended_t_s - done.started_t_s:.3g}|")
    console.click("End the sitting…", "End the sitting", "Close", "Export…")
    console.type("Export folder", tmp_path / "tables")
    console.click("Export")
    console.sees("Exported to")
    assert len(rows_of(tmp_path / "tables" / "trials.csv")) >= 6
    console.click("Close", "Replay…")
    console.sees("Replay subject 1", " 1, trial ", " · attempt ")


@pytest.mark.real_time
def test_practice_is_tuned_live_and_records_nothing(study, open_console):
    console = open_console(study.folder)
    console.choose("Operator", "Virtual")
    console.click("Practice")
    console.sees("PRACTICE: not recorded", "· waHSC")
    console.focus()
    caller = Caller(study.live_folder / "practice.json")

    def session_has(check):
        console.until(lambda: caller.send("status") or any(map(check, caller.replies())))

    def switches(**wanted):
        session_has(lambda status: wanted.items() <= status["tuning"]["switches"].items())
        console.until(lambda: all(console.find(name.title()).get("checked") == bool(on) for name, on in wanted.items()))

    switches(feedback=True, guidance=True, adaptation=True, boundary=True)
    console.type("Max. step", "20")
    console.key("Return")
    session_has(lambda status: status["tuning"]["values"]["Max. step"] == 2e-5)
    console.type("Stiffness", "9000")
    console.key("Return")
    console.sees("Not applied: guidance, with a stiffness of 9000 N/m", "200 N/m")
    console.click("Boundary", "Feedback")
    switches(feedback=False, boundary=False, guidance=True)

    console.choose("Condition", "Manual")
    switches(feedback=True, guidance=False, adaptation=None, boundary=True)
    session_has(lambda status: status.get("reference_m") == [])
    assert not console.enabled("Stiffness") and not console.enabled("Adaptation")
    console.click("Guidance", "Adaptation")
    session_has(lambda status: status["tuning"]["switches"]["adaptation"] and status.get("reference_m"))
    caller.close()

    console.click("End practice")
    console.sees("Nobody has taken part yet.")
    assert not study.sessions() and not list(study.folder.glob("sub-*"))


def test_it_refuses_without_a_screen_or_a_study(munin, tmp_path):
    no_screen = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    assert "no screen" in munin("console", ok=False, env=no_screen).stderr
    assert "is not a study" in munin("console", tmp_path, ok=False).stderr


def test_analyse_makes_the_report_and_opens_it_in_the_browser(study, open_console, screen, tmp_path, monkeypatch):
    browser, opened = tmp_path / "xdg-open", tmp_path / "opened.txt"
    browser.write_text(f"#!/bin/sh\necho \"$1\" > '{opened}'\n")
    browser.chmod(0o755)
    monkeypatch.setitem(screen, "PATH", f"{tmp_path}{os.pathsep}{screen['PATH']}")
    list(simulate(study, 2))
    console = open_console(study.folder)
    console.click("Analyse…")
    console.type("Report folder", tmp_path / "report")
    console.click("Analyse")
    console.sees("The report is")
    console.until(lambda: opened.exists() and opened.read_text().strip() == (tmp_path / "report/report.html").as_uri())
    assert "Simulated data" in (tmp_path / "report/report.html").read_text(encoding="utf-8")
