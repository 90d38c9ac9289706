"""The installed wheel on Windows' Python. `.ci/windows` sets Wine up and runs these; they watch it from Linux."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from experiment.analysis.recordings import sample_table
from experiment.display.layout import READING
from experiment.display.window import ECHO_S
from experiment.export.timing import timing_table
from experiment.storage.study import Study
from tests.display.driver import Driver, wait_until
from tests.sessions.running import VIRTUAL, Running
from tests.sessions.test_window_session import Person
from tests.studies import BRIEF, attempts_of, guided, rows_of, study_of, write_protocol

WINE = Path(os.environ["MUNIN_WINE"])
MUNIN, PYTHON = (WINE / "venv" / "Scripts" / name for name in ("munin.exe", "python.exe"))
ENDABLE = Path(__file__).with_name("endable.py")
WITHOUT_REAL_TIME = (
    "tests/display/test_text.py",
    "tests/display/test_dialog.py",
    "tests/engine/test_asking.py",
    "tests/engine/test_session_flow.py",
    "tests/controller/test_safety.py",
    "tests/protocols",
    "tests/questionnaires/test_scoring.py",
    "tests/storage/test_formats.py",
    "tests/test_tabular.py",
)


@pytest.fixture
def wine(screen, tmp_path):
    def run(*command, ok=True, cwd=tmp_path):
        result = subprocess.run(
            ["wine", *map(str, command)], env=screen, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True
        )
        printed = (result.stdout + result.stderr).decode()  # strictly as UTF-8
        assert (result.returncode == 0) == ok and "Traceback" not in printed, printed
        return printed

    return run


class Endable(Running):
    def __init__(self, screen, study, *arguments, command="run"):
        self._ending, self.address, self.caller = study.folder.with_name("end"), study.live_folder / "sub-01.json", None
        self._ending.unlink(missing_ok=True)
        self.address.unlink(missing_ok=True)
        line = ["wine", PYTHON, f"Z:{ENDABLE}", "end", command, study.folder.name, *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(line, env=screen, cwd=study.folder.parent, text=True, **pipes)

    def is_running(self, status):
        if status["held"]:  # Wine has no real-time priority to give, so the mock's watchdog may fire
            self.call("arm")
        return status["state"] == "running"

    def end(self, way):
        """Returns once the controller has gone too, since that shares the pipe."""
        self._ending.write_text(way)
        return self.output()

    def kill(self):
        if not self.process.stdout.closed:
            print(self.end("kill"))


@contextmanager
def read_only(folder):
    folder.mkdir(0o555)
    yield folder.name
    folder.chmod(0o755)


def test_the_participants_window_in_hebrew_with_the_mouse_as_the_instrument(screen, tmp_path):
    manual = BRIEF | {"conditions": {"Manual": BRIEF["conditions"]["Manual"]}}
    texts = {"font": "DejaVu Sans", "welcome_title": "שלום Welcome", "welcome": "ברוכים הבאים\n\nمرحبا بكم"}
    study = study_of(tmp_path, manual, setup={"rate_hz": 250}, texts=texts, block={"questionnaires": []})
    person = Person(screen, study)
    with Endable(screen, study, "--device", "mouse") as session:
        session.wait_for(lambda status: "Welcome" in status["showing"])
        for title in ("Welcome", "Your task", "Set 1"):
            person.driver.wait_for(title)
            time.sleep(ECHO_S + 0.2)  # Windows merges quick moves, so the next click would pass for a double one
            person.driver.read(title)
        person.complete_trial()
        person.driver.read("Thank you")
        assert "Trials: 1 of 1" in session.output()
    inked = np.flatnonzero((np.asarray(Image.open(tmp_path / "participant.png"))[:400] < 100).all(axis=2).any(axis=0))
    assert 640 < inked[0] < 1000 and inked[-1] == pytest.approx(READING.right, abs=8)  # the lines begin on the right
    timing, samples = timing_table(study.session(1)), pl.DataFrame(sample_table(study.session(1), "samples-001.arrows"))
    assert {"page", "ready", "running", "mouse_left"} < set(timing["name"])
    running = samples.filter(state="running")
    assert running["master_x_m"].n_unique() > 10 and running["master_y_m"].abs().max() < 0.0002


def test_the_commands_from_protocol_to_report(wine, tmp_path):
    study, title = "my wörk Ω", "Δύναμη ≥ כוח"
    write_protocol(tmp_path / "mine.toml", title=title)
    assert study in wine(MUNIN, "init", study, "--protocol", "mine.toml")
    wine(MUNIN, "check", study)
    wine(MUNIN, "simulate", study, "--subjects", 4)
    assert title in wine(MUNIN, "status", study)
    wine(MUNIN, "export", study, "csv")
    wine(MUNIN, "export", study, "tables.xlsx", "--format", "excel")
    wine(MUNIN, "analyze", study, "report")
    wine(MUNIN, "backup", study, "backup")
    wine(MUNIN, "verify", "backup")
    assert len(rows_of(tmp_path / "csv" / "trials.csv")) == 8
    assert title in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    # Wine shows an access list that is for the owner alone as such a mode.
    assert [each for each in tmp_path.rglob("*") if not each.stat().st_mode & 0o004] == []
    with read_only(tmp_path / "locked") as locked:
        assert "Cannot write in" in wine(MUNIN, "export", study, rf"{locked}\csv", ok=False)
        assert locked in wine(MUNIN, "init", rf"{locked}\study", ok=False)
    wine(MUNIN, "withdraw", study, "--subject", 4, "--data", "erase")
    assert Study(tmp_path / study).session(4).erased and not (tmp_path / study / "sub-04").exists()


def test_a_session_is_killed_then_loses_its_console_and_is_finished(wine, screen, tmp_path):
    study = study_of(tmp_path, guided(), setup={"rate_hz": 500})
    for way, arguments in (("kill", VIRTUAL), ("close", ("--resume", "--headless"))):
        with Endable(screen, study, *arguments) as session:
            session.wait_for(session.is_running)
            printed = session.end(way)
        assert ("The engine died, and the forces are off" in printed) == (way == "kill")
        assert (study.session(1).entries()[-1].kind == "sitting_ended") == (way == "close")
    assert "is complete" in wine(MUNIN, "run", "study", "--resume", "--headless", "--speed", "max")
    assert [each.outcome for each in attempts_of(study.session(1))].count("completed") == 3
    assert len(study.session(1).progress.sittings) == 3
    wine(MUNIN, "verify", "study")


def test_the_console_opens_on_a_study(screen, tmp_path):
    driver = Driver(screen)
    with Endable(screen, study_of(tmp_path), command="console") as console:
        wait_until(lambda: driver.xdotool("search", "--onlyvisible", "--name", "^Console", check=False), console.fail)
        wait_until(lambda: len(np.unique(driver.screenshot())) > 100, lambda: "it stays blank")
        console.end("kill")


@pytest.mark.timeout(600)
def test_the_tests_that_need_no_real_time(wine):
    print(wine(PYTHON, "-m", "pytest", "-q", "--tb=short", *WITHOUT_REAL_TIME, cwd=WINE / "checkout"))
