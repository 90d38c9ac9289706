"""Between two visits the study is amended, restored, or carried to another computer."""

import html
import json
import os
import pty
import re
import shutil
import subprocess

import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.analysis.apparatus import apparatus
from experiment.analysis.playback import Playback
from experiment.api import load_table
from experiment.engine.adoption import adopt
from experiment.engine.creation import create_study
from experiment.engine.design import Design
from experiment.engine.enrolment import resumable
from experiment.engine.later_visits import changes_since_last_visit, choose_version
from experiment.engine.provenance import amend, fingerprint, hold_to_frozen
from experiment.engine.restoring import restore, write_back
from experiment.errors import Refusal
from experiment.export.backup import back_up, verify
from experiment.export.formats import export_study
from experiment.simulation.temporary_study import analysed
from experiment.storage.copies import copies_holding
from experiment.storage.study import Study, sha256_of
from experiment.storage.summary import study_summary
from tests.conftest import MUNIN
from tests.engine.scripted import Scripted
from tests.studies import write_protocol

TWO_VISITS = {
    "forms": {"before": ["consent"]},
    "training": {"block": {"repetitions": 0}},
    "block": {"repetitions": 1, "questionnaires": ["effort.toml"]},
    "task": {"kind": "reaching", "targets": 2, "target_width_m": 0.02},
    "conditions": {"Reach": {}},
    "phases": [{"name": "Monday"}, {"name": "Friday", "visit": 2, "trials": "friday.csv"}],
}
EFFORT = 'name = "effort"\ntitle = "Effort"\n[[items]]\nkind = "likert"\ntext = "Hard?"\nboxes = {}\n'
VIRTUAL = ("--subject", 1, "--headless", "--speed", "max")


def write_files(folder, angle=20, boxes=5):
    (folder / "friday.csv").write_text(f"path,task.rotation_deg\n1,{angle}\n2,{angle}\n")
    (folder / "effort.toml").write_text(EFFORT.format(boxes))


def state_of(study):
    return fingerprint(study, Design.prepare(study.protocol(), study.folder), "mock", "mock", "virtual")


@pytest.fixture(scope="module")
def after_monday(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("visits"))
    study = create_study(folder / "study", write_protocol(folder / "mine.toml", TWO_VISITS), seed=1)
    hold_to_frozen(study, state_of(study))
    for _ in range(2):
        Scripted(study, kind="participant")
    return study


@pytest.fixture
def study(after_monday, tmp_path):
    return Study(shutil.copytree(after_monday.folder, tmp_path / "study"))


@pytest.fixture
def backup(study, tmp_path):
    back_up(study, tmp_path / "backup")
    return Study(tmp_path / "backup")


def change(study, **settings):
    write_files(study.folder, angle=35, boxes=9)
    write_protocol(study.protocol_file, TWO_VISITS, **settings)


def choose(study, subject, amended):
    session = study.session(subject)
    choose_version(study, session, amended, changes_since_last_visit(study, session))


def angles(study, subject):
    """In the second visit. The first has no rotation."""
    trials = load_table(study.folder, "trials", subject)
    return trials["task.rotation_deg"][trials.visit == 2].tolist()


def test_each_visit_is_analysed_under_the_version_that_it_ran(study, tmp_path):
    change(study, task={"target_width_m": 0.03}, safety={"max_force_n": 4.0})
    amend(study, state_of(study), "Too easy")
    for subject, amended in ((1, True), (2, False)):
        choose(study, subject, amended)
        Scripted(study, subject=subject)
    trials = load_table(study.folder, "trials")
    assert (angles(study, 1), angles(study, 2)) == ([35, 35], [20, 20])
    assert trials.protocol_version.tolist() == [1, 1, 2, 2, 1, 1, 1, 1]
    assert load_table(study.folder, "means").protocol_version.tolist() == [1, 2, 1, 1]
    played = [Playback.of(study.session(1), int(number)) for number in trials.attempt[:4]]
    assert [each.trial.condition.task.target_width_m for each in played] == [0.02, 0.02, 0.03, 0.03]

    analyze_study(study, tmp_path / "report")
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    text = html.unescape(" ".join(re.sub(r"<[^>]*>", " ", page).split()))
    assert "Version 1: subject 2, and subject 1 in visit 1." in text and "Version 2: subject 1 in visit 2." in text
    said = re.findall(r"For (subject [^:]*): The rows of friday.csv set the rotation to (\d+)", text)
    assert sorted(said) == [("subject 1 in visit 2", "35"), ("subject 2", "20")]
    assert "from 1 to 5" in text and "from 1 to 9" in text

    cohort = analysed(study)
    cohort.quality = cohort.quality.assign(pixels_per_m=1000 * cohort.quality.visit, width_px=800, height_px=600)
    scales = re.findall(r"For subjects 1 and 2 in visit (\d): [^:]*task was (\d+) pixels", " ".join(apparatus(cohort)))
    assert scales == [("1", "1000"), ("2", "2000")]


def test_a_script_must_choose_and_a_change_must_be_amended_first(study, munin):
    change(study)
    assert "rotation_deg from 20 to 35" in munin("run", study.folder, *VIRTUAL, ok=False).stderr
    with pytest.raises(Refusal, match="munin amend"):
        choose(study, 1, True)
    amend(study, state_of(study), "Too easy")
    choose(study, 1, True)  # as if that sitting had failed to start
    munin("run", study.folder, *VIRTUAL, "--as-before")
    assert angles(study, 1) == [20, 20]


def test_a_terminal_asks_which_version(study):
    change(study, forms={"before": ["consent", "intake"]})
    amend(study, state_of(study), "Too easy")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"yes\namended\n")
    subprocess.run([MUNIN, "run", study.folder, *map(str, VIRTUAL)], stdin=terminal, stdout=terminal, check=True)
    assert b"has changed since the last visit" in os.read(keyboard, 10_000)
    os.close(keyboard)
    os.close(terminal)
    assert angles(study, 1) == [35, 35]
    assert {form.questionnaire for form in study.session(1).progress.forms} == {"consent", "effort.toml"}


def test_what_cannot_alter_a_later_visit_needs_no_choice(study):
    assert changes_since_last_visit(study, study.session(1)) == []
    harmless = {"safety": {"max_force_n": 3.0}, "analysis": {"alpha": 0.01}, "forms": {"before": ["intake"]}}
    write_protocol(study.protocol_file, TWO_VISITS, **harmless)
    assert changes_since_last_visit(study, study.session(1)) == []


@pytest.mark.parametrize(
    ("phases", "cause"),
    [([{"name": "Monday"}], "no visit 2"), ([{"name": "Sunday"}, {"name": "Monday", "visit": 2}], "'Monday' already")],
)
def test_an_amendment_that_does_not_fit_the_person_is_refused(study, phases, cause):
    change(study, phases=phases)
    amend(study, state_of(study), "Another plan")
    with pytest.raises(Refusal, match=cause):
        choose(study, 1, True)


def test_a_backup_copied_over_the_study_is_noticed_and_loses_nothing(study, backup, tmp_path):
    Scripted(study, subject=1)
    change(study)
    amend(study, state_of(study), "Too easy")
    whole = load_table(study.folder, "trials")
    shutil.copytree(backup.folder, study.folder, dirs_exist_ok=True)

    with pytest.raises(Refusal, match=r"older copy was put over .*sub-01"):
        verify(study.folder)
    summary = study_summary(study)
    assert "munin restore" in summary["problems"][0] and "munin restore" in summary["subjects"][0]["concerns"][0]
    assert (summary["amendments"], summary["subjects"][0]["status"]) == (1, "complete")
    assert len(export_study(study, tmp_path / "out", samples="none")) == 2
    assert pd.read_csv(tmp_path / "out" / "trials.csv").attempt.tolist() == whole.attempt.tolist()
    assert len(write_back(study)) == 1  # the export's note has mended the study's own journal
    verify(study.folder)
    shutil.rmtree(study.folder / "sub-01" / ".history")
    assert study.session(1).status == "complete"


def test_samples_that_no_journal_lists_are_named_and_never_used(study, backup, tmp_path):
    Scripted(study, subject=1)
    back_up(study, tmp_path / "newer")
    folder = study.session(1).folder
    (folder / "timing-007.csv").write_text("of the second visit")
    shutil.rmtree(folder / ".history")  # as the release left it
    shutil.copytree(backup.folder, study.folder, dirs_exist_ok=True)
    before = sha256_of(folder / "samples-002.arrows")

    for refused in (lambda: verify(study.folder), lambda: resumable(study, 1)):
        with pytest.raises(Refusal, match=r"samples-002.arrows, timing-007.csv, which its journal does not list"):
            refused()
    assert "samples-002.arrows" in study_summary(study)["subjects"][0]["concerns"][0]
    assert any("samples-002.arrows" in each for each in export_study(study, tmp_path / "out"))
    trials = pd.read_csv(tmp_path / "out" / "trials.csv")
    assert set(trials.visit) == {1} and sha256_of(folder / "samples-002.arrows") == before

    (folder / "timing-007.csv").unlink()
    restore(study.folder, Study(tmp_path / "newer"))
    assert study.session(1).status == "complete" and angles(study, 1) == [20, 20]


def test_restoring_mends_damage_and_keeps_what_is_newer(study, backup, munin):
    Scripted(study, subject=1)
    whole = load_table(study.folder, "trials")
    for file in (study.journal.file, study.session(1).journal.file, study.session(1).folder / "samples-001.arrows"):
        file.write_bytes(b"damaged" * 100)
    shutil.rmtree(study.folder / "sub-02")
    (study.folder / "friday.csv").unlink()
    (study.folder / "effort.toml").write_text(EFFORT.format(7))
    result = munin("restore", study.folder, backup.folder)
    assert "No damage was found" in result.stdout and "effort.toml differs" in result.stderr
    pd.testing.assert_frame_equal(load_table(study.folder, "trials"), whole)
    assert (study.folder / "sub-01" / "samples-001.arrows.replaced-1").read_bytes() == b"damaged" * 100
    assert verify(backup.folder) == [] and restore(study.folder, backup)[0] == []


def test_restoring_makes_a_lost_study_and_refuses_another(study, backup, recorded, tmp_path):
    restore(tmp_path / "new", backup)
    assert [each.next_visit.number for each in Study(tmp_path / "new").sessions()] == [2, 2]
    assert str(study.folder) in copies_holding(Study(tmp_path / "new"), 1)[-1]
    with pytest.raises(Refusal, match="another study"):
        restore(study.folder, recorded)
    study.journal.file.unlink()
    with pytest.raises(Refusal, match="nothing in it shows"):
        restore(study.folder, recorded)


def test_a_visit_on_another_computer_is_adopted_but_not_if_it_was_made_twice(study, backup):
    Scripted(study, subject=2)
    for subject in (1, 2):
        Scripted(backup, subject=subject)
    assert adopt(study, backup.session(1).folder).session.subject == 1
    assert angles(study, 1) == [20, 20]
    before = study.session(2).entries()
    with pytest.raises(Refusal, match="two places"):
        adopt(study, backup.session(2).folder)
    assert study.session(2).entries() == before

    shutil.copyfile(backup.session(2).journal.file, study.session(2).journal.file)
    assert "went on differently" in json.dumps(study_summary(study))
