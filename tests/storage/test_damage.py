"""A disk that fills up, a folder that cannot be written, and files that are cut short or too new."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from experiment.storage.journal import FORMAT_VERSION, Journal, StorageError
from tests.conftest import MUNIN
from tests.studies import guided, rows_of, study_of

FAST = ("--operator", "virtual", "--headless", "--speed", "max")
# The limit also holds for shared memory, so it begins with the session.
LITTLE_ROOM = """
import resource
from experiment.cli.main import main
from experiment.engine.session_flow import SessionFlow

def run(self, usual=SessionFlow.run, **provenance):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))
    usual(self, **provenance)

SessionFlow.run = run
main()
"""


def trials_in(study, out, munin):
    result = munin("export", study.folder, out)
    return [row for row in rows_of(out / "trials.csv") if row["completion_time_s"]], result.stderr


def test_a_disk_that_fills_up_stops_the_session_and_loses_no_earlier_trial(tmp_path, munin):
    study = study_of(tmp_path, guided(repetitions=30))
    munin("run", study.folder, *FAST)  # so that nothing is left to compile
    filled = subprocess.run(
        [sys.executable, "-c", LITTLE_ROOM, "run", study.folder, *FAST], capture_output=True, text=True
    )
    message = filled.stderr
    assert filled.returncode and "Traceback" not in message
    assert "Cannot write" in message and "forces are off" in message and "--resume --subject 2" in message
    saved = study.session(2).progress.count("completed")
    assert 0 < saved < 30 and len(trials_in(study, tmp_path / "a", munin)[0]) == 30 + saved
    munin("run", study.folder, "--resume", *FAST)
    assert len(trials_in(study, tmp_path / "b", munin)[0]) == 60


def test_a_read_only_study_refuses_a_session_and_still_exports(tmp_path, munin):
    def as_a_user(*arguments):
        # Root may write anywhere, unless it gives that up.
        humble = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        return subprocess.run([*humble, MUNIN, *arguments], capture_output=True, text=True)

    study = study_of(tmp_path)
    munin("run", study.folder, *FAST)
    subprocess.run(["chmod", "-R", "a-w", study.folder], check=True)
    refused = as_a_user("run", study.folder, *FAST)
    assert refused.returncode and "read-only" in refused.stderr and "Traceback" not in refused.stderr
    assert as_a_user("status", study.folder).returncode == 0
    assert as_a_user("export", study.folder, tmp_path / "out").returncode == 0
    assert len(rows_of(tmp_path / "out" / "trials.csv")) == 2


def test_a_truncated_sample_file_is_named_and_the_rest_stays_readable(tmp_path, munin):
    study = study_of(tmp_path, guided(repetitions=6))
    munin("run", study.folder, *FAST)
    whole, _ = trials_in(study, tmp_path / "whole", munin)
    file = study.session(1).folder / "samples-001.arrows"
    os.truncate(file, file.stat().st_size // 2)
    left, warning = trials_in(study, tmp_path / "left", munin)
    forces = [row["max_conflict_force_n"] for row in left if row["max_conflict_force_n"]]
    assert 0 < len(forces) < 6 and forces == [row["max_conflict_force_n"] for row in whole[: len(forces)]]
    assert "samples-001.arrows is truncated" in warning
    assert "samples-001.arrows is truncated" in munin("status", study.folder).stdout


def test_a_study_from_a_newer_release_is_left_alone(tmp_path, munin):
    study = study_of(tmp_path)
    with closing(sqlite3.connect(study.journal.file)) as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = study.journal.file.read_bytes()
    for arguments in (["status"], ["run", *FAST], ["export", tmp_path / "out"]):
        assert "Upgrade munin" in munin(arguments[0], study.folder, *arguments[1:], ok=False).stderr
    assert study.journal.file.read_bytes() == before


def test_the_journal_is_append_only_and_names_its_damage(tmp_path):
    journal = Journal(tmp_path / "journal.sqlite")
    journal.create()
    journal.append("note", {"text": "'); DROP TABLE entries; --"})
    with closing(sqlite3.connect(journal.file)) as database, pytest.raises(sqlite3.Error, match="append-only"):
        database.execute("DELETE FROM entries")
    assert journal.entries()[0].detail == {"text": "'); DROP TABLE entries; --"}
    journal.file.write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="backup"):
        journal.entries()
