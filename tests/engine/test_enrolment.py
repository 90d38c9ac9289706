import json
import shutil
from collections import Counter

import pytest

from experiment.engine.design import Design
from experiment.engine.enrolment import session_lock, withdraw
from experiment.engine.provenance import fingerprint, hold_to_frozen
from experiment.errors import Refusal
from experiment.storage.study import Study
from tests.engine.scripted import Scripted
from tests.studies import BRIEF, attempts_of, rows_of, study_of, write_protocol

VIRTUAL = ("--operator", "virtual", "--headless", "--speed", "max")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and ".live" not in file.parts}


def test_sixteen_completions_with_drop_outs_and_pilots_end_balanced(tmp_path, munin):
    unguided = {name: {"guidance": {"enabled": False}} for name in "ABCD"}
    study = study_of(tmp_path, BRIEF | {"conditions": unguided}, block={"questionnaires": []})
    for number in range(1, 22):
        Scripted(study, kind="pilot" if number in (1, 9) else "participant")
        if number in (4, 12, 20):  # the second of them leaves only after later people have come
            withdraw(study, study.session(number - 2 * (number == 12)), erase=number == 4)
    status = json.loads(munin("status", study.folder, "--json").stdout)
    complete = [each for each in status["subjects"] if (each["kind"], each["status"]) == ("participant", "complete")]
    assert set(Counter(tuple(each["order"]) for each in complete).values()) == {4} and len(complete) == 16
    assert status["balance"]["balanced"] and status["next"]["subject"] == 22


def test_refusals_overwrite_nothing(tmp_path, munin):
    study = study_of(tmp_path)
    munin("run", study.folder, "--subject", "sub-03", *VIRTUAL)
    munin("export", study.folder, tmp_path / "out")
    bad = write_protocol(tmp_path / "bad.toml", block={"repetitons": 1})
    before = contents(tmp_path)
    for arguments, cause in [
        (("run", study.folder, "--subject", "3", *VIRTUAL), "Subject 3 is used"),
        (("run", study.folder, "--subject", "Ann", *VIRTUAL), "not a subject"),
        (("run", study.folder, "--resume", *VIRTUAL), "no unfinished session"),
        (("run", study.folder, "--speed", "2"), "virtual operator only"),
        (("run", study.folder, "--device", "munin", *VIRTUAL[:3]), "port"),
        (("init", study.folder), "study already"),
        (("init", tmp_path / "new", "--protocol", bad), "did you mean 'repetitions'"),
        (("export", study.folder, tmp_path / "out"), "already exists"),
        (("status", tmp_path), "not a study"),
    ]:
        assert cause in munin(*arguments, ok=False).stderr
    assert contents(tmp_path) == before and not (tmp_path / "new").exists()


def test_a_running_subject_cannot_be_resumed_or_withdrawn(tmp_path, munin):
    def leave(run):
        run.loop.leave()
        yield None

    study = study_of(tmp_path)
    with session_lock(study, Scripted(study, leave).session):
        assert "running now" in munin("run", study.folder, "--resume", "--headless", ok=False).stderr
        assert "running now" in munin("withdraw", study.folder, "--subject", 1, "--data", "erase", ok=False).stderr


def test_erasing_leaves_nothing_of_the_person_and_lists_the_copies(tmp_path, munin):
    study = study_of(tmp_path)
    for note in ("allergic to peanuts", "keeps this"):
        Scripted(study).session.record("note", text=note)
    (study.session(1).folder / "video-001.mkv").write_bytes(b"peanuts")
    munin("export", study.folder, tmp_path / "all")
    munin("export", study.folder, tmp_path / "other", "--subject", 2)
    munin("backup", study.folder, tmp_path / "safe")
    listed = munin("withdraw", study.folder, "--subject", "01", "--data", "erase", "--reason", "peanuts").stdout
    assert [str(tmp_path / name) in listed for name in ("all", "safe", "other")] == [True, True, False]
    assert not any(b"peanuts" in data for data in contents(study.folder).values())
    munin("withdraw", study.folder, "--subject", 2, "--data", "keep")
    munin("export", study.folder, tmp_path / "after")
    assert {row["subject"] for row in rows_of(tmp_path / "after" / "trials.csv")} == {"2"}


def test_a_frozen_study_changes_only_by_amendment(tmp_path, munin):
    def start(operator="mouse"):
        design = Design.prepare(study.protocol(), study.folder, keep_models=True)
        hold_to_frozen(study, fingerprint(study, design, "mock", "mock", operator))

    study = study_of(tmp_path)
    start()
    text = study.protocol_file.read_text()
    study.protocol_file.write_text(f"# a comment is no change\n{text}\n[setup]\nscreen = 1\n")
    start()
    with pytest.raises(Refusal, match="operator from mouse to hand"):
        start("hand")
    study.protocol_file.write_text(f"{text}\n[guidance]\nstiffness_n_m = 150\n")
    with pytest.raises(Refusal, match=r"guidance.stiffness_n_m from 200.0 to 150.0"):
        start()
    assert "stiffness_n_m" in munin("amend", study.folder, "--reason", "too strong").stdout
    start()
    placement = {"x_m": 0.0, "y_m": 0.01, "turn_rad": 0.0, "error_mm": 0.1}
    study.calibration_file.write_text(json.dumps({"format_version": 1, "camera": None, "placement": placement}))
    with pytest.raises(Refusal, match=r"calibration\.placement"):
        start()


def test_a_backup_made_in_mid_trial_verifies_and_resumes(tmp_path, munin):
    def script(run):
        yield from run.until(lambda: run.session.progress.forms)
        yield from run.running()
        yield from [None] * 4
        munin("backup", study.folder, tmp_path / "safe")

    study = study_of(tmp_path)
    Scripted(study, script)
    assert "backup" in munin("export", tmp_path / "safe", tmp_path / "out").stderr
    munin("verify", tmp_path / "safe")
    restored = Study(shutil.copytree(tmp_path / "safe", tmp_path / "restored"))
    attempts = attempts_of(Scripted(restored, subject=1).session)
    assert [each.outcome for each in attempts] == ["completed", "interrupted", "completed"]
    (tmp_path / "safe" / "sub-01" / "samples-001.arrows").write_bytes(b"")
    assert "samples-001.arrows" in munin("verify", tmp_path / "safe", ok=False).stderr


def test_changed_conditions_start_a_new_square(tmp_path, munin):
    study = study_of(tmp_path)
    Scripted(study)
    write_protocol(study.protocol_file, conditions={"cHSC": {}})
    assert not any(
        row["complete"] for row in json.loads(munin("status", study.folder, "--json").stdout)["balance"]["rows"]
    )
    assert Scripted(study).session.row == 1


def test_a_lost_folder_names_the_way_out_and_does_not_block_a_backup(tmp_path, munin):
    study = study_of(tmp_path)
    lost, _ = Scripted(study).session, Scripted(study)
    shutil.rmtree(lost.folder)
    assert "--subject 1 --data erase" in munin("status", study.folder).stdout
    assert "sub-01" in munin("backup", study.folder, tmp_path / "safe").stderr
    munin("withdraw", tmp_path / "safe", "--subject", 1, "--data", "erase")
    assert Study(tmp_path / "safe").session(2).status == "complete"
