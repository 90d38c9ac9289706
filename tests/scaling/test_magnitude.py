"""Magnitude estimation, from the fit to the report."""

import numpy as np
import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.analysis.exclusions import exclude
from experiment.api import Refusal, fit_power_law, load_table
from experiment.engine.screen import Action, Page, Response, TaskView
from experiment.plugins import Felt, Number, Slider, VirtualObserver, observer
from experiment.procedures.magnitude.estimates import Estimates
from experiment.procedures.magnitude.figure import on_one_scale
from experiment.procedures.magnitude.observer import EstimatingObserver
from experiment.simulation.cohort import simulate
from protocols.errors import ProtocolError
from protocols.texts import Texts
from tests.engine.scripted import Scripted
from tests.scaling.studies import answering, asked, short
from tests.studies import design_of, protocol_of


def test_the_fit_goes_through_geometric_means_and_weighs_every_level_alike():
    law = fit_power_law([1, 1, 1, 1, 4, 16], [1, 9, 3, 3, 12, 12])  # means of 3, 12 and 12
    assert law == pytest.approx((0.5, 3 * 2 ** (1 / 3), 0.75))


def test_a_zero_counts_as_half_the_smallest_other_answer():
    assert fit_power_law([1, 2, 4], [0, 10, 20]).exponent == pytest.approx(1)


@pytest.mark.parametrize(
    ("level", "estimate", "cause"),
    [
        ([1, 2], [1, -1], "cannot be negative"),
        ([0, 2], [1, 1], "above 0"),
        ([2, 2], [1, 3], "2 or more different levels"),
        ([1, 2], [1, np.nan], "missing values"),
        ([1, 2], [1], "equally long"),
        ([1, 2], [0, 0], "an estimate above 0"),
        ([1, 2], ["a", "b"], "must be numbers"),
    ],
)
def test_the_fit_names_what_it_cannot_use(level, estimate, cause):
    with pytest.raises(Refusal, match=cause):
        fit_power_law(level, estimate)


def test_taking_out_each_persons_scale_keeps_what_conditions_differ_by():
    rows = [
        {"subject": subject, "cell": cell, "level": level, "geometric_mean": scale * factor * level}
        for subject, scale in ((1, 0.1), (2, 10))
        for cell, factor in (("A", 1), ("B", 2))
        for level in (1, 3)
    ]
    means = on_one_scale(pd.DataFrame(rows).assign(setting="k", group="", standard=None))
    assert list(means.equalised) == pytest.approx([1, 3, 2, 6] * 2)


def test_a_persons_own_scale_stays_out_of_a_condition_with_a_standard():
    rows = [
        {"subject": subject, "cell": cell, "standard": standard, "geometric_mean": mean}
        for subject, scale in ((1, 0.1), (2, 10))
        for cell, standard, mean in (("Free", None, scale), ("Anchored", 200, 50 + subject))
    ]
    means = on_one_scale(pd.DataFrame(rows).assign(setting="k", group="", level=1))
    assert list(means.equalised) == pytest.approx([1, 51, 1, 52])


def test_one_number_for_everything_is_flagged_and_counts_only_in_the_second_verdict():
    table = protocol_of("magnitude").procedures["magnitude"][0]
    estimates = Estimates(table, [{"level": level, "answer": 5, "force_limited": False} for level in table.levels])
    report = table.report([table])
    assert estimates.flag == "the same number every time" and report.measures[0].function(estimates) is None
    assert report.at_bounds[0].function(estimates) == pytest.approx(0)


def test_known_answers_reach_the_tables_through_a_pause_a_skip_a_void_and_an_exclusion(tmp_path):
    def script(run):
        yield from asked(run)
        yield Response(Action.STOP)
        yield Response(Action.ARM)
        yield from run.running()  # the trial has begun again
        yield from answering(run, lambda _: 777, 1)
        yield from run.running()
        yield from run.call("void", reason="sneezed", attempt=run.session.progress.records[1, 1].counted_attempt)
        yield from answering(run, lambda _: 999, 1)
        yield from run.running()
        yield from run.call("skip", reason="cramp", block=1, trial=2)
        yield from answering(run, lambda stiffness: 3 * stiffness**0.5, 7)
        lines = (yield from run.call("status"))["series"]["Log10 of the estimate"]
        assert lines["Surface, 225 N/m"][-1][1] == pytest.approx(np.log10(45), abs=1e-4)

    study = short(tmp_path, "magnitude", 3, magnitude={"levels": [100, 225, 400]})
    run = Scripted(study, script, kind="participant")
    exclude(study, study.session(1), run.progress.records[1, 1].counted_attempt, "a slip of the finger")
    responses = load_table(study.folder, "responses")
    assert list(responses.answer) == [999, *(3 * responses.level[1:] ** 0.5)]
    assert list(load_table(study.folder, "magnitudes").geometric_mean) == pytest.approx([30, 45, 60])
    (means,) = load_table(study.folder, "means").itertuples()
    assert (means.exponent, means.log_estimate) == pytest.approx((0.5, np.log(3 * 200**0.5)))


def test_an_impossible_answer_is_asked_again_with_its_reason_and_never_stored(tmp_path):
    def script(run):
        yield from asked(run)
        for impossible in (-4, 0, float("nan")):
            yield Response(given=impossible, response_time_s=1)
        yield Response(given=2.5, response_time_s=1)

    run = Scripted(short(tmp_path, "magnitude", 1, magnitude={"levels": [100, 200]}), script)
    reasons = [view.reason for view, _ in run.views if isinstance(view, Number)]
    assert reasons[:4] == ["", Texts().not_positive, Texts().not_positive, Texts().not_a_number]
    (answer,) = run.progress.records[1, 1].answers
    assert (answer.value, answer.response_time_s) == (2.5, 4)
    assert not any(entry.kind == "answer_given" for entry in run.session.entries())


def test_an_observer_that_only_gives_impossible_answers_ends_the_sitting(tmp_path, monkeypatch):
    monkeypatch.setattr(EstimatingObserver, "answer", lambda *_: -1.0)
    with pytest.raises(Refusal, match="100 impossible answers in a row"):
        Scripted(study := short(tmp_path, "magnitude", 1))
    assert not study.session(1).progress.records


def test_a_standard_and_zeros_are_explained_in_the_persons_language(tmp_path):
    def script(run):
        yield from answering(run, lambda stiffness: 0 if stiffness == 100 else 8, 2)

    conditions = {"Anchored": {"magnitude": {"standard": 150, "standard_number": 10, "allow_zero": True}}}
    study = short(tmp_path, "magnitude", 1, magnitude={"levels": [100, 200]}, conditions=conditions)
    views = [view for view, _ in Scripted(study, script).views]
    assert any("twice as strong as the first" in view.body for view in views if isinstance(view, Page))
    assert {"This one is 10", "Second"} <= {view.prompt for view in views if isinstance(view, TaskView)}
    (note,) = {view.note for view in views if isinstance(view, Number)}
    assert "The first was 10" in note and "Type 0" in note
    (law,) = load_table(study.folder, "power_laws").itertuples()
    assert (law.zeros, law.exponent) == (1, pytest.approx(1))
    assert "This one is {number}" in study.protocol().phrases()


def test_a_trial_whose_force_was_cut_is_left_out_and_the_missing_level_is_flagged(tmp_path):
    study = short(tmp_path, "magnitude", 1, magnitude={"levels": [10, 20, 400]}, safety={"max_force_n": 1.0})
    Scripted(study, lambda run: answering(run, lambda stiffness: min(stiffness, 30), 3))
    (law,) = load_table(study.folder, "power_laws").itertuples()
    assert (law.force_limited, law.flag, law.exponent) == (1, "fitted without 400 N/m", pytest.approx(1))


def test_a_known_exponent_is_found_in_mixed_sets_with_unequal_levels(tmp_path, monkeypatch):
    monkeypatch.setitem(observer.OF_NUMBERS, "exponent", (0.6, 0))
    conditions = {"Wide": {}, "Anchored": {"magnitude": {"levels": [70, 150, 380], "standard": 150}}}
    hypothesis = {"name": "H", "metrics": ["exponent"], "lower": "Wide", "than": 1}
    phases = [{"name": "Main", "order": "mixed", "sets": 2}]
    study = short(tmp_path, "magnitude", 2, conditions=conditions, phases=phases, hypotheses=[hypothesis])
    list(simulate(study, 4, jobs=1))
    analyze_study(study, report := tmp_path / "report")
    exponents = pd.read_csv(report / "means.csv").groupby("condition").exponent.mean()
    assert list(exponents) == pytest.approx([0.6, 0.6], abs=0.1)
    assert list(pd.read_csv(report / "hypotheses.csv").verdict) == ["supported"]
    anchored = load_table(study.folder, "responses").query("condition == 'Anchored' and level == 150")
    assert len(anchored) == 16 and anchored.answer.median() == pytest.approx(100, rel=0.2)
    assert (report / "figures" / "magnitude.svg").exists()
    assert "standard of 150 N/m, given the number 100" in (report / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"levels": [100]}, "2 or more levels"),
        ({"levels": [0, 100]}, "greater than 0"),
        ({"levels": [100, 200, 9000]}, "at the level 9000.*unstable"),
        ({"standard": 9000}, "unstable"),
        ({"setting": "magnitude.standard"}, "name a setting of the task or a force"),
    ],
)
def test_check_refuses(table, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of("magnitude", magnitude=table)


@pytest.mark.parametrize(
    "question",
    [Number("?", positive=True), Number("?", 1, 7, whole=True), Slider("?", minimum=-1, maximum=1, step=0.1)],
)
def test_the_default_observer_gives_possible_answers_that_rise_with_what_it_felt(question):
    rng = np.random.default_rng(1)
    person, sensations = VirtualObserver(observer.drawn_observer(rng), rng), [50, 400] * 20
    answers = [person.answer(question, [Felt(sensation, "", None, None)]) for sensation in sensations]
    assert not any(question.objection(answer, Texts()) for answer in [*answers, person.answer(question, [])])
    assert max(answers[2::2]) < min(answers[3::2])
