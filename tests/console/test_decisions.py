"""Studies in which results steer, from the real console."""

import os
from pathlib import Path

import pytest

from experiment.engine.creation import create_study
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol
from experiment.export.formats import export_study
from tests.console.test_console import open_console  # noqa: F401
from tests.engine.test_results_steer import DAMPING, FLAGGED
from tests.studies import rows_of, study_of

THREE_TASKS = Path(__file__).parents[2] / "docs" / "examples" / "three_tasks.toml"


def unseen(console, speed):
    console.choose("Operator", "Virtual")
    console.choose("Screen", "None")
    console.choose("Speed", speed)


def test_a_study_of_three_tasks_goes_from_the_console_to_one_report(open_console, screen, tmp_path, monkeypatch):  # noqa: F811
    (tmp_path / "xdg-open").write_text("#!/bin/sh\n")  # in place of a browser
    (tmp_path / "xdg-open").chmod(0o755)
    monkeypatch.setitem(screen, "PATH", f"{tmp_path}{os.pathsep}{screen['PATH']}")
    study = create_study(tmp_path / "study", THREE_TASKS, seed=1)
    console = open_console(study.folder)
    unseen(console, "As fast")
    console.click("Start…", "Start")
    console.sees("1|simulated|complete")
    console.click("Analyse…")
    console.type("Report folder", tmp_path / "report")
    console.click("Analyse")
    console.sees("The report is")

    (page,) = (tmp_path / "report").rglob("report.html")
    for words in ("The criterion of Practice", "3 times the person", "JND", "Completion time"):
        assert words in page.read_text(encoding="utf-8")
    export_study(study, tmp_path / "out", samples="none")
    trials, (threshold,) = rows_of(tmp_path / "out" / "trials.csv"), rows_of(tmp_path / "out" / "thresholds.csv")
    assert list(dict.fromkeys(row["task_name"] for row in trials)) == ["reaching", "probing", "steering"]
    stiffnesses = [float(row["forces.walls.stiffness_n_m"]) for row in trials if row["condition"] == "Stiffer"]
    assert stiffnesses == pytest.approx([150 + 3 * float(threshold["jnd"])] * 6)


@pytest.mark.real_time
def test_the_experimenter_gives_the_value_that_a_flagged_result_cannot(open_console, tmp_path):  # noqa: F811
    study = study_of(tmp_path, FLAGGED)
    enrol(study, Design.prepare(study.protocol(), study.folder), None, "participant", "mock", "mock", "virtual")
    console = open_console(study.folder)
    unseen(console, "Real")  # so that the controller runs in its own process, with its watchdog
    console.click("Resume subject 1")
    console.sees("The participant is waiting", "flagged: too few answers")
    console.click("Decide…")
    console.type("Reason", "As in the pilots")
    console.type("Value", "9")
    assert not console.enabled("Use this value")
    console.type("Value", "2.5")
    console.click("Use this value")
    console.sees("1|participant|complete", "was set by the experimenter to 2.5")
    assert not [entry for entry in study.session(1).entries() if entry.kind == "forces_stopped"]
    assert study.session(1).progress.chosen_settings["Use", DAMPING].reason == "As in the pilots"
