import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from experiment import api
from experiment.api import load_table
from experiment.engine.enrolment import withdraw
from experiment.errors import Refusal
from experiment.export import timing
from experiment.export.formats import export_study
from experiment.simulation.cohort import simulate
from experiment.storage.copies import copies_holding
from experiment.storage.study import Study
from tests.analysis.scripted import DEMO, Move, add_session, new_study
from tests.studies import study_of

EVENTFUL = ("collision", "false_start", "voided", "collision", "interrupted")


def eventful(session, block, trial):
    if block.condition == "wHSC":
        return Move(1.5, 4.0, 2, EVENTFUL) if trial == 1 else Move(before=("collision",), skipped=True)
    return Move()


def declining_once(session, block, form):
    return [None if block.condition == "cHSC" else 1] * 9


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """1 is eventful, 2 refuses sharing, 3 is killed, 4 is erased, 5 is a pilot, 6 ran under an amended protocol."""
    study = new_study(tmp_path_factory.mktemp("a study") / "étude")
    add_session(study, eventful, declining_once).record("note", 1.0, text="=1+1 <script>")
    add_session(study, public=2)
    add_session(study, die_in_block=2)
    withdraw(study, add_session(study), erase=True)
    add_session(study, kind="pilot")
    study.protocol_file.write_text(DEMO + "analysis.reversal_travel_m = 0.02\nblock.max_attempts = 9", encoding="utf-8")
    add_session(study)
    study.protocol_file.write_text(DEMO, encoding="utf-8")
    return study


@pytest.fixture(scope="module")
def out(study, munin):
    munin("export", study.folder, study.folder.with_name("csv"))
    return study.folder.with_name("csv")


@pytest.fixture
def copy(study, tmp_path):
    return Study(shutil.copytree(study.folder, tmp_path / "study"))


def test_trials_hold_the_known_metrics(out):
    trials = pd.read_csv(out / "trials.csv").query("subject == 1").set_index(["condition", "trial"])
    metrics = ["completion_time_s", "wall_hits", "y_reversals", "max_conflict_force_n"]
    assert trials.loc[("wHSC", 1), metrics].tolist() == pytest.approx([1.5, 2, 4, 4.0])
    assert trials.loc[("Manual", 1), metrics].tolist() == pytest.approx([1, 0, 2, np.nan], nan_ok=True)
    assert trials.loc[("wHSC", 2), metrics].tolist() == pytest.approx([np.nan, 1, np.nan, np.nan], nan_ok=True)
    assert trials.loc[("wHSC", 2), ["status", "reason"]].tolist() == ["skipped", "'=1+1"]
    attempts = pd.read_csv(out / "attempts.csv").query("subject == 1 and condition == 'wHSC' and trial == 1")
    assert attempts.outcome.tolist() == [*EVENTFUL, "completed"]


def test_everyone_is_measured_under_the_present_plan_and_carries_their_version(out):
    trials = pd.read_csv(out / "trials.csv").groupby("subject")
    assert (trials.y_reversals.min() > 0).all()
    assert trials.protocol_version.first().to_dict() == {1: 1, 2: 1, 3: 1, 5: 1, 6: 2}


def test_means_are_of_the_analysed_people_and_wide_has_the_same_numbers(out):
    means, wide = pd.read_csv(out / "means.csv"), pd.read_csv(out / "wide.csv", index_col="subject")
    assert means.groupby("subject").size().to_dict() == {1: 4, 2: 4, 6: 4}
    trials = pd.read_csv(out / "trials.csv").query("subject == 2 and block > 0").groupby("condition")
    own = means.query("subject == 2").set_index("condition")
    assert own.lateral_rms_m.to_dict() == pytest.approx(trials.lateral_rms_m.mean().to_dict())
    for row in means.itertuples():
        np.testing.assert_equal(wide.loc[row.subject, f"usefulness__{row.condition}"], row.usefulness)
    assert np.isnan(wide.completion_time_s__wHSC[1])  # one of its two paths was skipped
    assert "max_conflict_force_n__Manual" not in wide


def test_everyones_samples_have_the_same_columns_in_either_format(out, study, munin, tmp_path):
    headers = {tuple(pd.read_csv(file, nrows=0)) for file in (out / "samples").iterdir()}
    munin("export", study.folder, tmp_path / "one", "--samples", "parquet", "--subject", 3)  # who never did waHSC
    samples = pd.read_parquet(tmp_path / "one" / "samples" / "sub-03.parquet")
    assert headers == {tuple(samples)}
    as_csv = pd.read_csv(out / "samples" / "sub-03.csv").astype(samples.dtypes.to_dict())
    pd.testing.assert_frame_equal(samples, as_csv)
    export_study(study, tmp_path / "none", samples="none")
    assert {each.name for each in (tmp_path / "none").iterdir()} == {each.name for each in out.glob("*.csv")}


def test_people_and_their_cohorts(out):
    people = pd.read_csv(out / "participants.csv", index_col="subject")
    assert people.status.tolist() == ["complete", "complete", "in_progress", "withdrawn", "complete", "complete"]
    assert people.loc[1, ["gender", "age", "public_sharing", "video"]].tolist() == ["Female", 81, "Yes", "No"]
    assert people.loc[4, ["gender", "age", "order"]].isna().all()
    assert people.cohort[5] == "pilot-munin-hand" != people.cohort[1]
    assert not (out / "samples" / "sub-04.csv").exists()


def test_the_attempt_that_a_kill_left_open_is_interrupted(out):
    last = pd.read_csv(out / "attempts.csv").query("subject == 3").iloc[-1]
    assert (last.attempt, last.outcome) == (5, "interrupted")


def test_answers_are_boxes_and_a_declined_form_has_no_scores(out):
    answers = pd.read_csv(out / "answers.csv", dtype={"answer": str}).query("subject == 1")
    assert answers.answer.tolist() == ["1"] * 27
    assert answers.score.tolist()[:9] == [2, 2, -2, 2, 2, -2, 2, -2, 2]
    scores = pd.read_csv(out / "scores.csv").query("subject == 1").set_index("condition")
    assert scores.loc["Manual", ["usefulness", "satisfying"]].tolist() == [1.2, 0]
    assert scores.declined["cHSC"] and np.isnan(scores.usefulness["cHSC"])


def test_samples_are_raw_and_the_api_gives_the_same(out, study):
    samples = pd.read_csv(out / "samples" / "sub-01.csv")
    assert samples.t_s.tolist() == pytest.approx(np.arange(len(samples)) / 1000, abs=1e-9)
    trial = api.load_tables(study.folder, "sub-01").trials.query("condition == 'waHSC'").iloc[0]
    loaded = api.load_samples(study.folder, 1, trial.attempt)
    exported = samples[(samples.attempt == trial.attempt) & (samples.state == "running")]
    for name in ("slave_y_m", "guidance_fy_n", "state1_dx_m"):
        np.testing.assert_array_equal(exported[name].astype("f4"), loaded[name])
    assert len(loaded) == 1000
    assert len(api.load_samples(study.folder, 1, trial.attempt, running_only=False)) == 1021
    assert samples.state1_dx_m[samples.attempt == 1].isna().all()
    with pytest.raises(Refusal, match="no attempt 99"):
        api.load_samples(study.folder, 1, 99)


def test_every_column_is_described(out):
    described = pd.read_csv(out / "columns.csv").dropna(subset="meaning").groupby("file").column.agg(set)
    for file in {*out.glob("*.csv"), out / "samples" / "sub-01.csv"} - {out / "columns.csv"}:
        name = file.relative_to(out).as_posix().replace("01", "ID")
        assert set(pd.read_csv(file, nrows=0)) == described[name]


def test_the_workbook_equals_the_csv_files_and_holds_no_formula(out, study, tmp_path):
    export_study(study, tmp_path / "book.xlsx", format="excel")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert set(book.sheetnames) == {file.stem for file in out.glob("*.csv")}
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if "=1+1" in str(cell.value)} == {"s"}
    trials = pd.read_excel(tmp_path / "book.xlsx", "trials").select_dtypes("number").drop(columns="has_gap")
    pd.testing.assert_frame_equal(trials, pd.read_csv(out / "trials.csv")[trials.columns], check_dtype=False)


def test_an_export_is_noted_and_never_overwritten(out, study, munin):
    assert any(str(out) in line for line in copies_holding(study, 1))
    before = (out / "trials.csv").stat().st_mtime_ns
    assert "already exists" in munin("export", study.folder, out, ok=False).stderr
    assert (out / "trials.csv").stat().st_mtime_ns == before


def test_a_damaged_subject_and_a_broken_protocol_are_named_and_stop_nothing(copy, tmp_path):
    copy.session(5).journal.file.write_bytes(b"not a journal" * 100)
    copy.protocol_file.write_text("[analysis", encoding="utf-8")
    damaged, broken = export_study(copy, tmp_path / "out", samples="none")
    assert "Subject 5 is left out" in damaged
    assert "protocol.toml" in broken and "plan stored with subject 6 is used" in broken
    assert pd.read_csv(tmp_path / "out" / "participants.csv", index_col="subject").status[5] == "damaged"
    trials = pd.read_csv(tmp_path / "out" / "trials.csv")
    assert (set(trials.subject), trials.y_reversals.max()) == ({1, 2, 3, 6}, 0)
    with pytest.raises(Refusal, match="sub-05"):
        export_study(copy, tmp_path / "alone", subject=5)


def test_a_study_that_cannot_be_written_to_still_exports(copy, tmp_path):
    with closing(sqlite3.connect(copy.journal.file)) as database:  # file permissions would not stop root
        database.execute("CREATE TRIGGER frozen BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'read-only'); END")
    (tmp_path / "empty").mkdir()
    (warning,) = export_study(copy, tmp_path / "empty", subject="02")
    assert "a withdrawal will not list" in warning
    assert set(pd.read_csv(tmp_path / "empty" / "trials.csv").subject) == {2}


def test_a_truncated_file_is_named_and_what_came_before_is_kept(copy, tmp_path):
    file = copy.session(2).folder / "samples-002.arrows"
    file.write_bytes(file.read_bytes()[:-3000])
    (warning,) = export_study(copy, tmp_path / "out", subject=2)
    assert f"{file} is truncated" in warning
    trials = pd.read_csv(tmp_path / "out" / "trials.csv")
    assert trials[trials.y_reversals.isna()][["block", "trial"]].to_numpy().tolist() == [[1, 2]]
    assert trials.completion_time_s.notna().all()
    with pytest.warns(api.DamagedSamples):
        assert api.load_tables(copy.folder, 2).quality.damaged.sum() == 1


def test_subscales_that_clash_get_their_own_columns(tmp_path):
    study = new_study(tmp_path, DEMO + 'block.questionnaires = ["van_der_laan", "own.toml"]\n')
    own = 'name = "own"\ntitle = "?"\nsubscales = {usefulness = [1], block = [1]}\n'
    own += '[[items]]\nkind = "likert"\ntext = "?"\n'
    (tmp_path / "own.toml").write_text(own + '[[items]]\nkind = "text"\ntext = "Why?"\n', encoding="utf-8")
    add_session(study, answers=lambda session, block, form: [4, "@why"] if form.name == "own" else [1] * 9)
    export_study(study, tmp_path / "out")
    scores = pd.read_csv(tmp_path / "out" / "scores.csv")
    assert scores[["usefulness", "own_usefulness", "own_block"]].mean().tolist() == [1.2, 4, 4]
    assert set(pd.read_csv(tmp_path / "out" / "answers.csv").text.dropna()) == {"'@why"}


@pytest.fixture(scope="module")
def archive(study):
    warnings = export_study(study, study.folder.with_name("bids"), format="bids")
    assert [warning[:6] for warning in warnings] == ["sub-02", "sub-03", "sub-04", "sub-05"]
    return study.folder.with_name("bids")


def test_the_official_validator_passes_the_archive(archive):
    command = [Path(sys.executable).with_name("bids-validator-deno"), archive, "--json"]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"})
    report = json.loads(result.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert (result.returncode, sorted(report["summary"]["subjects"])) == (0, ["01", "06"])


def test_motion_files_have_channels_decimal_points_and_no_header(archive):
    files = list(archive.rglob("*_motion.tsv"))
    assert len(files) == 10
    for file in files:
        channels = pd.read_csv(str(file).replace("_motion.tsv", "_channels.tsv"), sep="\t", index_col="name")
        motion = pd.read_csv(file, sep="\t", header=None, dtype=float).set_axis(channels.index, axis=1)
        assert set(channels.type[channels.units == "N"]) == {"MISC"}
        events = pd.read_csv(str(file).replace("_motion.tsv", "_events.tsv"), sep="\t")
        assert motion.t_s[motion.state == 2].groupby(motion.attempt).min().tolist() == events.onset.tolist()


def test_the_archive_holds_nothing_personal(archive, study):
    ratings = pd.read_csv(archive / "phenotype" / "van_der_laan.tsv", sep="\t", index_col="participant_id")
    assert (ratings.index.tolist(), ratings.Manual_usefulness["sub-01"]) == (["sub-01", "sub-06"], 1.2)
    assert not {"age", "gender"} & set(pd.read_csv(archive / "participants.tsv", sep="\t"))
    everything = "".join(file.read_text(encoding="utf-8") for file in archive.rglob("*") if file.is_file())
    for secret in ("=1+1", "script>", "Female", study.session(1).entries()[0].time[:8]):
        assert secret not in everything


def test_an_archive_of_nobody_is_refused(study, tmp_path):
    with pytest.raises(Refusal, match="public_sharing"):
        export_study(study, tmp_path / "out", format="bids", subject=2)
    assert not any(tmp_path.iterdir())


def test_the_manuals_example_runs(study, capsys):
    page = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text(encoding="utf-8")
    exec(page.split("```")[1].removeprefix("python").replace('"data/study"', "folder"), {"folder": study.folder})
    assert "[1000 rows x 3 columns]" in capsys.readouterr().out


def test_flips_are_exported_with_the_samples(copy, tmp_path, monkeypatch):
    flips = [b"1000,flip,running,2,,,"]
    monkeypatch.setattr(timing, "timing_files", lambda session: ["timing-001.csv"])
    monkeypatch.setattr(timing, "read_timing", lambda session, name: flips)
    export_study(copy, tmp_path / "out", subject=2, samples="parquet")
    assert pd.read_csv(tmp_path / "out" / "timing" / "sub-02.csv").dropped_frames.tolist() == [2]
    assert "timing/sub-ID.csv" in set(pd.read_csv(tmp_path / "out" / "columns.csv").file)


def test_bids_keeps_every_rating_and_the_answers_to_comparisons(tmp_path):
    compared = {"comparison": {"setting": "cues.buzz_n", "reference": 0.2, "trials": 2}}
    rated = {"block": {"repetitions": 2, "trial_questionnaires": ["confidence"]}}
    phases = [{"name": "Early"}, {"name": "Late", "conditions": ["waHSC"]}]
    study = study_of(
        tmp_path, forms={"before": ["consent"]}, conditions={"Manual": compared, "waHSC": rated}, phases=phases
    )
    list(simulate(study, 1))
    export_study(study, out := tmp_path / "bids", format="bids")
    ratings = pd.read_csv(out / "phenotype" / "confidence.tsv", sep="\t").filter(like="item1")
    assert list(ratings) == [f"{phase}_waHSC_trial{n}_item1" for phase in ("Early", "Late") for n in (1, 2)]
    assert ratings.iloc[0].tolist() == load_table(study.folder, "answers").query("trial > 0").score.tolist()
    events = pd.concat(pd.read_csv(file, sep="\t") for file in sorted(out.rglob("*_events.tsv")))
    assert events.level.dropna().tolist() == load_table(study.folder, "responses").level.tolist()
