"""The register says "erased" only when it is true, and a withdrawal lists every copy."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from experiment.engine.enrolment import withdraw
from experiment.errors import Refusal
from experiment.export.backup import back_up
from experiment.export.formats import export_study
from experiment.outputs import appearing_whole
from experiment.storage.copies import copies_holding
from experiment.storage.study import Study
from experiment.storage.summary import session_summary
from tests.storage.old_format import as_format_1


def erase(study):
    withdraw(study, study.session(1), erase=True)


def said_erased(study):
    return any(entry.detail["erased"] for entry in study.entries("withdrawn"))


@pytest.mark.parametrize(("failure", "raised"), [(PermissionError(13, "In use"), Refusal), (SystemExit(), SystemExit)])
def test_an_erasure_cut_short_is_not_called_done_and_can_be_finished(study, tmp_path, monkeypatch, failure, raised):
    def held_open(file, unlink=Path.unlink):
        if file.name == "journal.sqlite":
            raise failure
        unlink(file)

    with monkeypatch.context() as patch, pytest.raises(raised):
        patch.setattr(Path, "unlink", held_open)
        erase(study)
    summary = session_summary(study.session(1))
    assert not said_erased(study) and summary["status"] == "withdrawn" and "not finished" in summary["concerns"][0]
    assert [each.subject for each in study.readable_sessions().sessions] == [2]
    back_up(study, tmp_path / "safe")
    assert not (tmp_path / "safe" / "sub-01").exists()
    erase(study)
    assert study.session(1).erased and not (study.folder / "sub-01").exists()


def test_an_erasure_that_format_1_only_claimed_is_finished(study):
    study.journal.append("withdrawn", {"subject": 1, "erased": True})
    as_format_1(study.journal)
    assert not study.session(1).erased and "not finished" in study.session(1).problem
    erase(study)
    assert study.session(1).erased


def test_a_renamed_folder_is_named_and_a_lost_one_is_not_called_erased(study, tmp_path, munin):
    renamed = (study.folder / "sub-01").rename(study.folder / "first person")
    with pytest.raises(Refusal, match=r"still in .*first person"):
        erase(study)
    (study.folder / "sub-02").rename(tmp_path / "elsewhere")
    assert "Nothing was deleted" in munin("withdraw", study.folder, "--subject", 2, "--data", "erase").stdout
    assert not said_erased(study) and not study.session(2).problem
    renamed.rename(study.folder / "sub-01")
    erase(study)
    assert study.session(1).erased


def test_erasing_follows_links(study, tmp_path):
    folder, disk = study.folder / "sub-01", tmp_path / "disk"
    folder.rename(tmp_path / "unplugged")
    folder.symlink_to(disk)
    with pytest.raises(Refusal, match="not all erased"):
        erase(study)
    assert not said_erased(study)
    (tmp_path / "unplugged").rename(disk)
    (video := tmp_path / "large.mkv").write_bytes(b"a hand")
    (disk / "video-001.mkv").symlink_to(video)
    erase(study)
    assert study.session(1).erased and not (disk.exists() or video.exists() or os.path.lexists(folder))


def test_somebody_elses_folder_is_not_erased(study):
    shutil.rmtree(study.folder / "sub-01")
    (study.folder / "sub-02").rename(study.folder / "sub-01")
    with pytest.raises(Refusal, match=r"Nothing was erased.*another session"):
        erase(study)
    assert (study.folder / "sub-01" / "samples-001.arrows").exists() and not study.session(1).withdrawal


def test_exports_inside_the_study_are_listed_and_stay_out_of_backups(study, tmp_path):
    for name in ("csv", "old"):
        export_study(study, study.folder / name)
    export_study(study, study.folder / "book.xlsx", format="excel")
    (study.folder / "old").rename(study.folder / "renamed")
    (study.folder / "notes.txt").write_text("mine")
    moved = Study(study.folder.rename(tmp_path / "moved"))
    warnings, listed = " ".join(back_up(moved, tmp_path / "safe")), " ".join(copies_holding(moved, 1))
    for name in ("csv", "renamed", "book.xlsx"):
        assert str(moved.folder / name) in warnings and str(moved.folder / name) in listed
        assert not (tmp_path / "safe" / name).exists()
    assert (tmp_path / "safe" / "notes.txt").exists()


@pytest.mark.parametrize("out", ["out", "study/out"])
def test_what_a_killed_copy_leaves_is_listed(study, tmp_path, out):
    killed = f"""
import os, pathlib
from experiment.storage.copies import Study, copying
with copying(Study({str(study.folder)!r}), pathlib.Path({str(tmp_path / out)!r})) as draft:
    draft.write_text("their data")
    os._exit(1)
"""
    subprocess.run([sys.executable, "-c", killed])
    (hidden,) = (tmp_path / out).parent.glob(".out.*")
    assert [line.partition(" (")[0] for line in copies_holding(study, 1)] == [str(hidden)]


def test_an_output_is_drafted_with_ordinary_permissions_and_a_refusal_is_not_retried(tmp_path, monkeypatch):
    (tmp_path / "ordinary").mkdir()
    with appearing_whole(tmp_path / "out") as draft:
        draft.mkdir()
        assert draft.parent.stat().st_mode == (tmp_path / "ordinary").stat().st_mode  # Windows hands these down
    tries = []

    def denied(*arguments):
        tries.append(arguments)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "mkdir", denied)
    with pytest.raises(Refusal, match="Access is denied"), appearing_whole(tmp_path / "other"):
        pass
    assert len(tries) == 1
