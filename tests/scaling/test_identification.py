"""Identification, from the information transfer to the report."""

import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.api import Refusal, information_transfer, load_table
from experiment.engine.screen import Page, TaskView
from experiment.procedures.identification.confusions import Confusions
from experiment.simulation.cohort import simulate
from protocols.errors import ProtocolError
from tests.engine.scripted import Scripted
from tests.scaling.studies import answering, short
from tests.studies import design_of

THREE = {"Soft": 60, "Middle": 150, "Hard": 400}


def test_information_transfer_of_the_published_matrix(reference):
    counts = np.loadtxt(reference / "forrest2009_stiffness_confusions.csv", delimiter=",")
    assert information_transfer(counts) == pytest.approx(0.90875, abs=5e-6)


@pytest.mark.parametrize(
    ("counts", "bits"), [(np.eye(4), 2), (np.ones((3, 3)), 0), ([[0, 5, 0], [5, 0, 0], [0, 0, 0]], 1), ([[3], [9]], 0)]
)
def test_information_transfer_of_plain_cases(counts, bits):
    assert information_transfer(counts) == pytest.approx(bits, abs=1e-12)


@pytest.mark.parametrize("counts", [[1, 2], [[1, 2], [3]], [[1, -1]], [[1, np.nan]], [[0, 0]], [["a"]]])
def test_what_is_no_confusion_matrix_is_refused(counts):
    with pytest.raises(Refusal):
        information_transfer(counts)


def test_cut_trials_neither_count_nor_shift_the_weight_to_the_other_stimuli():
    def confusions(*trials):
        records = [{"level": level, "answer": answer, "force_limited": cut} for level, answer, cut in trials]
        return Confusions(SimpleNamespace(names=["soft", "hard"]), records)

    soft = [("soft", "soft", False)] * 10
    hard = [("hard", "hard", False), ("hard", "soft", False)]
    cut = [("hard", "soft", True)] * 8
    whole, thinned = confusions(*soft, *hard * 5).measures(), confusions(*soft, *hard, *cut).measures()
    assert whole["share_correct"] == thinned["share_correct"] == 0.75
    assert whole["information_bits"] == pytest.approx(thinned["information_bits"])
    assert whole["information_bits"] - whole["corrected_information_bits"] == pytest.approx(1 / (40 * math.log(2)))
    assert (
        confusions(*soft, *cut).measures() == {} and confusions(*soft, *cut).of_person()["flag"] == "no answer to hard"
    )


def never_middle(stiffness):
    return 0 if stiffness < 200 else 2


def test_names_are_taught_and_known_answers_reach_the_tables(tmp_path):
    def script(run):
        yield from answering(run, never_middle, 3 + 6)
        (points,) = (yield from run.call("status"))["series"]["Share correct"].values()
        assert points[-1] == pytest.approx([6, 2 / 3])

    table = {"levels": THREE, "feedback": False}
    study = short(tmp_path, "identification", 2, identification=table, training={"block": {"repetitions": 1}})
    run = Scripted(study, script)
    task_views = [view for view, _ in run.views if isinstance(view, TaskView)]
    assert list(dict.fromkeys(view.prompt for view in task_views if view.prompt in THREE)) == list(THREE)
    assert [record["introduced"] for record in run.progress.records.values()] == [True, False, False, True] + [
        False
    ] * 5
    told = {(view.progress[:3], view.feedback) for view in task_views if view.feedback}
    assert told and told <= {("Tra", line) for line in ("Correct: Soft", "Correct: Hard", "Wrong. It was: Middle")}
    responses = load_table(study.folder, "responses").query("condition == 'Surface'")
    assert sorted(zip(responses.level, responses.answer, strict=True)) == sorted(
        [("Soft", "Soft"), ("Middle", "Soft"), ("Hard", "Hard")] * 2
    )
    assert list(load_table(study.folder, "confusions")["count"]) == [2, 0, 0, 2, 0, 0, 0, 0, 2]
    (means,) = load_table(study.folder, "means").itertuples()
    assert (means.share_correct, means.identified) == pytest.approx((2 / 3, 2 / 3))
    assert means.information_bits == pytest.approx(math.log2(3) - 2 / 3)


def test_more_training_adds_a_trial_for_each_name(tmp_path):
    def script(run):
        yield from run.running()
        yield from run.call("train")

    table, training = {"levels": THREE, "introductions": 0}, {"block": {"repetitions": 1}}
    run = Scripted(short(tmp_path, "identification", 1, identification=table, training=training), script)
    assert len(run.progress.blocks[0].trials) == 6


def test_a_hidden_change_of_condition_is_not_given_away_by_teaching_the_names_again(tmp_path):
    conditions = {"Plain": {}, "Late": {"block": {"visual_delay_s": 0.05}}}
    phases = [
        {"name": "Mixed", "order": "mixed"},
        {"name": "Hidden", "conditions": ["Late"], "announced": False},
        {"name": "Anew", "conditions": ["Plain"]},
        {"name": "Retention", "conditions": ["Plain"], "settings": {"identification": {"introductions": 0}}},
    ]
    table = {"levels": {"Soft": 80, "Hard": 400}}
    run = Scripted(short(tmp_path, "identification", 1, identification=table, conditions=conditions, phases=phases))
    assert sum(isinstance(view, Page) and view.title == "Learn the names" for view, _ in run.views) == 2
    assert [place for place, record in run.progress.records.items() if record["introduced"]] == [(1, 1), (3, 1)]


def test_the_observer_knows_only_the_names_that_it_was_taught(tmp_path):
    """They are in no order, and each condition has others."""

    def condition(prefix, **table):
        return {"identification": {"levels": {f"{prefix}1": 400, f"{prefix}2": 60, f"{prefix}3": 150}} | table}

    conditions = {
        "Shown": condition("a", feedback=False),
        "Corrected": condition("b", introductions=0),
        "Untaught": condition("c", introductions=0, feedback=False),
    }
    study = short(tmp_path, "identification", 7, conditions=conditions)
    list(simulate(study, 2, jobs=1))
    analyze_study(study, report := tmp_path / "report")
    shares = pd.read_csv(report / "means.csv").groupby("condition").share_correct.mean()
    assert shares.Shown > 0.8 and shares.Corrected > 0.6 and shares.Untaught < 0.35
    pooled = pd.read_csv(report / "confusions_1.csv")
    assert list(pooled.level) == ["a1", "a2", "a3"] and set(pooled.filter(like="answered_").sum(axis=1)) == {14}
    assert (report / "figures" / "confusions.svg").exists()
    assert "6 of 6 confusion matrices have fewer answers than the 45" in (report / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ({"Only": 100}, "2 to 30 names"),
        ([100, 200], "give each level a name"),
        ({"A": 100, "B": 100}, "must differ"),
        ({"A": 100, " ": 200}, "levels"),
        ({"A": 9000, "B": 100, "C": 200}, "at the level 9000.*unstable"),
        ({"A": 100, "B": "firm"}, "firm"),
    ],
)
def test_check_refuses(levels, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of("identification", identification={"levels": levels})
