"""Every kind of setting changes in mid-study, and people and trials are excluded. The report stays true."""

import html
import re
import shutil

import pandas as pd
import pytest

from experiment.analysis import exclusions
from experiment.analysis.analyze import analyze_cohort, analyze_study
from experiment.analysis.dataset import read_dataset
from experiment.engine.enrolment import withdraw
from experiment.errors import Refusal
from experiment.export.formats import export_study
from experiment.storage.study import Study
from tests.analysis.scripted import Move, add_session, new_study, varied

PROTOCOL = """
task = {{width_m = {width}, paths = [["line"]], segments.line.points_m = [[-0.1, 0.0], [0.1, 0.0]]}}
block = {{repetitions = {trials}, questionnaires = ["effort.toml"]}}
training.block.repetitions = 0
detection.dwell_s = {dwell}
cues.buzz_n = {buzz}
model.states = {states}
safety.max_force_n = {limit}
texts.instructions = "{text}"
analysis.reversal_travel_m = {travel}

[conditions]
Manual.guidance.enabled = false
cHSC.guidance.stiffness_n_m = {stiffness}
waHSC = {{guidance.error.end.left_m = {error}, adaptation = {{method = "igmm", igmm.alpha = {alpha}}}}}
"""
BEFORE = {"width": 0.01, "trials": 2, "dwell": 0.3, "buzz": 0.5, "states": 3, "limit": 5.0, "text": "Go"}
BEFORE |= {"travel": 0.02, "stiffness": 200, "error": 0.01, "alpha": 0.3}
AFTER = {"width": 0.02, "trials": 3, "dwell": 0.4, "buzz": 0.2, "states": 4, "limit": 3.0, "text": "Hurry"}
AFTER |= {"travel": 0.02, "stiffness": 60, "error": -0.015, "alpha": 0.6}
FORM = 'name = "effort"\ntitle = "Effort"\nsource = "Our own"\n[[items]]\nkind = "likert"\ntext = "Hard?"\nboxes = {}\n'
HYPOTHESIS = '[[hypotheses]]\nname = "{}"\nmetrics = ["{}"]\nlower = "{}"\nhigher = "{}"\n'
FASTER = HYPOTHESIS.format("Faster", "completion_time_s", "Manual", "cHSC")
GENTLER = HYPOTHESIS.format("Gentler", "max_conflict_force_n", "cHSC", "waHSC")
LATER = HYPOTHESIS.format("Later", "completion_time_s", "Manual", "waHSC")


def one_slow_trial(session, block, trial):
    slow = (session.subject, block.condition, trial) == (2, "Manual", 1)
    return Move(9.0) if slow else varied(session, block, trial)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = new_study(tmp_path_factory.mktemp("amended") / "study")
    for settings, boxes, people in ((BEFORE, 5, 5), (AFTER, 11, 2)):
        study.protocol_file.write_text(PROTOCOL.format(**settings) + FASTER + GENTLER, encoding="utf-8")
        (study.folder / "effort.toml").write_text(FORM.format(boxes), encoding="utf-8")
        if not study.frozen():
            study.journal.append("frozen", {"state": {"protocol": study.protocol().model_dump(mode="json")}})
        for _ in range(people):
            add_session(study, one_slow_trial, lambda session, block, form, boxes=boxes: [boxes - block.number % 2])
    return study


@pytest.fixture
def copy(study, tmp_path):
    return Study(shutil.copytree(study.folder, tmp_path / "study"))


def findings_of(study):
    dataset = read_dataset(study)
    return analyze_cohort(dataset, dataset.sessions)


@pytest.fixture(scope="module")
def report(study, munin):
    """After the plan has changed too, and a trial and a person are excluded."""
    changed = Study(shutil.copytree(study.folder, study.folder.with_name("changed")))
    changed.protocol_file.write_text(PROTOCOL.format(**AFTER | {"travel": 0.001}) + FASTER + LATER, encoding="utf-8")
    (slow,) = (each for each in changed.session(2).progress.attempts.values() if each.ended_t_s - each.started_t_s > 8)
    munin("exclude", changed.folder, "--subject", 2, "--attempt", slow.number, "--reason", "The <b>phone</b> rang")
    exclusions.exclude(changed, changed.session(3), None, "Misunderstood the task")
    out = study.folder.with_name("report")
    assert analyze_study(changed, out) == export_study(changed, out / "csv", samples="none") == []
    page = html.unescape(" ".join(re.sub(r"<[^>]*>", " ", (out / "report.html").read_text(encoding="utf-8")).split()))
    return out, page


def test_the_methods_are_true_of_both_versions(report):
    old, new = "subjects 1, 2, 4 and 5", "subjects 6 and 7"
    for sentence in (
        f"Version 1: {old}. Version 2: {new}. Changed: ",
        f"{new} did 3 trials of each of Manual, cHSC and waHSC",
        f"For {old}: People steered a tool from a start to a target along 1 path through a corridor, 200 mm long and "
        "10 mm wide. After 0.3 s",
        "20 mm wide. After 0.4 s within 2 mm of the start",
        f"cHSC, for {old}, had 200 N/m",
        f"cHSC, for {new}, had 60 N/m",
        f"waHSC, for {old}, had 200 N/m",
        f"In cHSC, for {new}: Guidance pulled with 60 N/m",
        f"In cHSC and waHSC, for {new}: The reference came from Gaussian mixture regression on a task-parameterised "
        "mixture with 4 states",
        f"In waHSC, for {old}: The reference was wrong: its end frame was 10 mm to the left of travel. During each "
        "attempt the adapter “igmm” moved the reference (alpha = 0.3,",
        "its end frame was 15 mm to the right of travel. During each attempt the adapter “igmm” moved the reference "
        "(alpha = 0.6,",
        f"limited the force to 5 N for {old} and 3 N for {new}",
        f"For {new}: “Effort” (effort; 1 item; Our own) was asked after Manual, cHSC and waHSC, and scored as effort "
        "(score of item 1, from 1 to 11)",
        f"cues.buzz_n 0.5 for {old} cues.buzz_n 0.2 for {new}",
        f"texts.instructions Go for {old} texts.instructions Hurry for {new}",
    ):
        assert sentence in report[1]


def test_scores_on_different_scales_are_never_averaged(report):
    means = pd.read_csv(report[0] / "means.csv").groupby("protocol_version")[["effort", "effort_v2"]].max()
    assert means.fillna(0).to_numpy().tolist() == [[5, 0], [0, 11]]


def test_the_present_plan_measures_everyone_and_is_labelled_post_hoc(report):
    out, page = report
    assert pd.read_csv(out / "means.csv").y_reversals.min() > 0  # at the stored 20 mm there would be none
    assert "Post hoc analysis settings. These were changed after the study was frozen: reversal_travel_m from" in page
    statuses = pd.read_csv(out / "hypotheses.csv", index_col="hypothesis").status.to_dict()
    dropped = "planned, and since dropped; measured with post hoc settings"
    assert statuses == {"Faster": "post hoc", "Later": "post hoc", "Gentler": dropped}


def test_changing_the_hypotheses_cannot_flatter_the_planned_ones(copy):
    before = findings_of(copy).verdicts
    copy.protocol_file.write_text(PROTOCOL.format(**AFTER) + GENTLER + LATER, encoding="utf-8")
    gentler, later, faster = findings_of(copy).verdicts
    assert (gentler.status, later.status) == ("planned", "post hoc")
    assert [each.evidence[0].result.p for each in (faster, gentler)] == [each.evidence[0].result.p for each in before]
    assert gentler.evidence[0].result.p / gentler.evidence[0].result.p_uncorrected == pytest.approx(2)


def test_an_outlier_is_flagged_and_kept(study):
    findings = findings_of(study)
    slowest = max(findings.outliers, key=lambda row: row["value"])
    assert (slowest["subject"], slowest["condition"], slowest["value"]) == (2, "Manual", 9.0)
    assert findings.cohort.means["completion_time_s"].Manual[2] > 4


def test_hypotheses_are_given_with_and_without_the_exclusions(report):
    out, page = report
    faster = pd.read_csv(out / "hypotheses.csv").iloc[0]
    assert (faster.n, faster.verdict, faster.verdict_without_exclusions) == (6, "supported", "not supported")
    assert "The <b>phone</b> rang" in page
    assert "excluded 1 further participant and 1 trial" in page
    trials = pd.read_csv(out / "csv" / "trials.csv")
    assert trials.groupby("subject").excluded.sum().to_dict() == {1: 0, 2: 1, 3: 6, 4: 0, 5: 0, 6: 0, 7: 0}
    assert pd.read_csv(out / "csv" / "participants.csv").status.eq("complete").all()
    assert (out / "csv" / "wide.csv").read_bytes() == (out / "wide.csv").read_bytes()
    assert 3 not in set(pd.read_csv(out / "wide.csv").subject)


def test_an_exclusion_can_be_undone_and_its_reason_is_erased_with_the_person(copy):
    session = copy.session(1)
    for wrong, why in (((None, " "), "needs a --reason"), ((99, "Slow"), "no attempt 99")):
        with pytest.raises(Refusal, match=why):
            exclusions.exclude(copy, session, *wrong)
    exclusions.exclude(copy, session, None, "A tremor")
    with pytest.raises(Refusal, match="excluded already"):
        exclusions.exclude(copy, session, None, "Again")
    assert read_dataset(copy).is_excluded(1)
    exclusions.undo(copy, session, None)
    assert not read_dataset(copy).exclusions
    with pytest.raises(Refusal, match="nothing to undo"):
        exclusions.undo(copy, session, None)
    withdraw(copy, session, erase=True)
    assert not any(b"tremor" in file.read_bytes() for file in copy.folder.rglob("*.sqlite"))
