"""A simulated study as each format stored it. Never make the archives anew: later code must go on reading them."""

import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from experiment.analysis.playback import Playback
from experiment.controller.replay import replay
from experiment.export.backup import verify
from experiment.storage.study import Study
from tests.controller.bench import adapted
from tests.engine.scripted import Scripted
from tests.studies import rows_of


def test_a_study_of_format_1_opens_whole(tmp_path, munin):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), study := tmp_path / "study")
    out = tmp_path / "out"
    assert not munin("export", study, out).stderr
    trials = rows_of(out / "trials.csv")
    assert [float(row["completion_time_s"]) for row in trials] == [0.409, 0.755, 1.613]
    assert [float(row["max_conflict_force_n"]) for row in trials[1:]] == pytest.approx([3.5485, 7.1896], abs=1e-4)
    assert (len(rows_of(out / "samples" / "sub-01.csv")), len(rows_of(out / "answers.csv"))) == (9656, 27)
    for row in trials[1:]:
        playback = Playback.of(Study(study).session(1), int(row["attempt"]))
        again = replay(playback.plan, playback.logged)
        assert adapted(playback.trial, playback.logged).any()
        for name in ("guidance_fx_n", "guidance_fy_n", "ref_x_m", "state", "outcome"):
            assert again[name] == pytest.approx(playback.logged[name], abs=1e-5, nan_ok=True)


def test_a_session_of_format_1_resumes_and_its_old_entries_stay(tmp_path, munin):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    session = Study(tmp_path).session(1)
    with closing(sqlite3.connect(session.journal.file, isolation_level=None)) as database:  # as if killed in block 2
        database.execute("DROP TRIGGER no_delete")
        database.execute(
            "DELETE FROM entries WHERE id >= (SELECT max(id) FROM entries WHERE kind = 'recording_opened')"
        )
    (session.folder / "samples-003.arrows").unlink()
    before = session.entries()
    resumed = Scripted(Study(tmp_path), subject=1)
    assert resumed.progress.complete and resumed.session.entries()[: len(before)] == before
    assert not munin("export", tmp_path, tmp_path / "out").stderr
    assert [row["completion_time_s"] for row in rows_of(tmp_path / "out" / "trials.csv")][:2] == ["0.409", "0.755"]
    munin("verify", tmp_path)


def test_a_study_of_format_2_opens_whole(tmp_path, munin):
    shutil.unpack_archive(Path(__file__).with_name("format-2.zip"), study := tmp_path / "study")
    out = tmp_path / "out"
    munin("verify", study)
    assert not munin("export", study, out).stderr
    trials = [
        (row["phase"], row["visit"], row["completion_time_s"], row["excluded"]) for row in rows_of(out / "trials.csv")
    ]
    assert trials == [
        ("Practice", "1", "1.456", "true"),
        ("Practice", "1", "0.555", "false"),
        ("Test", "2", "0.506", "false"),
    ]
    [response], [person] = rows_of(out / "responses.csv"), rows_of(out / "participants.csv")
    assert (response["level"], response["chose_level"], person["code"]) == ("2.14382", "0", "A7")
    counts = [len(rows_of(out / name)) for name in ("samples/sub-01.csv", "timing/sub-01.csv", "answers.csv")]
    assert counts == [12932, 20, 2]
    playback = Playback.of(Study(study).session(1), 2)  # it begins with what attempt 1 taught the adapter
    again = replay(playback.plan, playback.logged)
    for name in ("guidance_fy_n", "drag_fx_n", "ref_y_m"):
        assert again[name] == pytest.approx(playback.logged[name], abs=1e-5, nan_ok=True)


def test_a_session_of_format_2_resumes_at_its_second_visit_and_its_old_entries_stay(tmp_path, munin):
    shutil.unpack_archive(Path(__file__).with_name("format-2.zip"), study := tmp_path / "study")
    session = Study(study).session(1)
    with closing(sqlite3.connect(session.journal.file, isolation_level=None)) as database:  # as after the first visit
        database.execute("DROP TRIGGER no_delete")
        database.execute("DELETE FROM entries WHERE id > (SELECT id FROM entries WHERE kind = 'visit_completed')")
    for name in session.unlisted_files():
        (session.folder / name).unlink()
    before = session.entries()
    munin("run", study, "--subject", 1, "--headless", "--speed", "max")
    resumed = Study(study).session(1)
    assert resumed.progress.complete and resumed.entries()[: len(before)] == before
    assert not munin("export", study, tmp_path / "out").stderr
    trials = [(row["visit"], row["completion_time_s"]) for row in rows_of(tmp_path / "out" / "trials.csv")]
    assert trials[:2] == [("1", "1.456"), ("1", "0.555")] and [visit for visit, _ in trials[2:]] == ["2"]
    verify(study)


def test_a_study_of_format_3_opens_whole(tmp_path, munin):
    shutil.unpack_archive(Path(__file__).with_name("format-3.zip"), study := tmp_path / "study")
    out = tmp_path / "out"
    munin("verify", study)
    assert not munin("export", study, out).stderr
    trials = rows_of(out / "trials.csv")
    assert [(row["label"], row["excluded"]) for row in trials] == [("left", "true"), ("right", "false")]
    assert [float(row["reach_angle_deg"]) for row in trials] == pytest.approx([1.378, -29.850], abs=1e-3)
    assert len(rows_of(out / "samples" / "sub-01.csv")) == 4432
    assert all(attempt.missed for attempt in Study(study).session(1).progress.attempts.values())


def test_a_study_of_format_4_opens_whole(tmp_path, munin):
    shutil.unpack_archive(Path(__file__).with_name("format-4.zip"), study := tmp_path / "study")
    out = tmp_path / "out"
    munin("verify", study)
    assert not munin("export", study, out).stderr
    *rated, reach = rows_of(out / "trials.csv")
    assert [(row["level"], row["answer"]) for row in rated] == [("300.0", "74.0"), ("100.0", "52.0")]
    assert float(reach["task.rotation_deg"]) == pytest.approx(2 * math.log(74 / 52, 3))  # twice the exponent
    [criterion], samples = rows_of(out / "criteria.csv"), rows_of(out / "samples" / "sub-01.csv")
    assert (criterion["sets_needed"], criterion["met"], criterion["sets_not_needed"]) == ("1", "true", "2")
    assert (len(samples), sum(row["event_probe"] == "1" for row in samples)) == (3058, 2)
