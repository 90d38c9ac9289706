"""A simulated study as format 1 stored it. Never make the archive anew: later code must go on reading it."""

import shutil
from pathlib import Path

import pytest

from experiment.analysis.playback import Playback
from experiment.storage.study import Study
from tests.studies import rows_of


def test_a_study_of_format_1_opens_whole(tmp_path, munin):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), study := tmp_path / "study")
    out = tmp_path / "out"
    assert not munin("export", study, out).stderr
    trials = rows_of(out / "trials.csv")
    assert [float(row["completion_time_s"]) for row in trials] == [0.409, 0.755, 1.613]
    assert [float(row["max_conflict_force_n"]) for row in trials[1:]] == pytest.approx([3.5485, 7.1896], abs=1e-4)
    assert (len(rows_of(out / "samples" / "sub-01.csv")), len(rows_of(out / "answers.csv"))) == (9656, 27)
    assert Playback.of(Study(study).session(1), int(trials[-1]["attempt"])).logged["parameters"].any()
