"""Comparisons through the engine, the tick and the tables, on the virtual clock."""

import numpy as np
import pandas as pd
import pytest

from experiment.api import load_samples, load_table
from experiment.engine.screen import Action, Notice, Response, TaskView
from experiment.plugins import Choice
from experiment.simulation.cohort import simulate
from experiment.simulation.temporary_study import analysed
from protocols.errors import ProtocolError
from protocols.source import merged
from tests.engine.scripted import Scripted
from tests.psychophysics.studies import short
from tests.studies import design_of

HOLDING = {
    "task": {"action": "hold", "duration_s": 0.3, "pause_s": 0.1},
    "forces": {"surface": {"enabled": False}, "buzz": {"law": "vibration", "amplitude_n": 0.0}},
}


def simulated(study):
    assert list(simulate(study, 1)) == [1]
    return load_table(study.folder, "responses")


def asking(run):
    yield from run.until(lambda: isinstance(run.view, Choice))


def levels(run):
    return [(record.trial, record["level"], record["interval"]) for record in run.progress.records.values()]


def test_force_over_depth_is_the_ordered_stiffness_and_nothing_else_tells_the_intervals_apart(tmp_path):
    responses, surfaces_m = simulated(study := short(tmp_path, "stiffness", 8)), set()
    assert set(responses.interval) == {1, 2} and not responses.force_limited.any()
    for row in responses.to_dict("records"):
        for which in ("level", "reference"):
            ticks = load_samples(study.folder, 1, row[f"{which}_attempt"])
            depth_m = ticks.surface_y_m - ticks.master_y_m
            inside = depth_m > 2e-4
            assert (ticks.command_fy_n / depth_m)[inside].to_numpy() == pytest.approx(row[which], rel=1e-3)
            assert not (ticks.fading.any() or ticks.command_fy_n[depth_m < 0].any() or ticks.command_fy_n.iloc[-1])
            measured = row[f"{which}_depth_m"], row[f"{which}_peak_force_n"], row[f"{which}_probes"]
            assert measured == pytest.approx((depth_m.max(), ticks.command_fy_n.max(), 2), rel=1e-4)
            surfaces_m.add(ticks.surface_y_m.iloc[0])
    assert len(surfaces_m) == 16 and np.ptp(list(surfaces_m)) > 0.004
    durations_s = responses[["level_duration_s", "reference_duration_s"]]
    assert np.ptp(responses.level) > 50 and durations_s.to_numpy() == pytest.approx(2.4, abs=0.002)
    trials = load_table(study.folder, "trials")
    assert list(trials["forces.surface.stiffness_n_m"]) == list(responses.level)


def test_the_screen_hides_depth_and_a_question_costs_no_ramp(tmp_path):
    run = Scripted(short(tmp_path, "stiffness", 2, comparison={"feedback": True}, safety={"ramp_s": 2.0}))
    task = [view for view, _ in run.views if isinstance(view, TaskView)]
    heights_m = np.array([view.tool_m[1] for view in task if view.state == "running"])
    assert np.isnan(heights_m).any() and np.nanmin(heights_m) >= 0
    assert {view.prompt for view in task if view.state == "running"} == {"First", "Second", "Go to the circle"}
    assert {view.feedback for view in task} & {"Correct", "Wrong"}
    assert [view.title for view, _ in run.views if isinstance(view, Choice)] == ["Which surface was stiffer?"] * 2
    _, second, third, _ = run.progress.attempts.values()
    assert third.started_t_s - second.ended_t_s < 1.0


def test_a_trial_that_is_stopped_or_voided_is_done_again_whole(tmp_path):
    def script(run):
        yield from run.until(lambda: getattr(run.view, "prompt", "") == "Second")
        yield Response(Action.STOP)
        yield from run.until(lambda: isinstance(run.view, Notice))
        yield Response(Action.ARM)
        yield from asking(run)
        yield Response(Action.STOP)
        yield Response(Action.ARM)
        yield from run.until(lambda: run.session.progress.records)
        (answer,) = run.session.progress.records.values()
        assert (yield from run.call("status"))["series"] == {"Level, N/m": {"Soft, track 1": [[1, answer["level"]]]}}
        assert "refused" not in (yield from run.call("void", reason="Sneezed", attempt=answer.attempts[0]))

    study = short(tmp_path, "stiffness", 2, comparison={"procedure": "constant"})
    run = Scripted(study, script)
    outcomes = [each.outcome for each in run.progress.attempts.values()]
    assert outcomes[:6] == ["unanswered", "interrupted", "unanswered", "unanswered", "voided", "unanswered"]
    assert [each.attempts for each in run.progress.records.values()] == [[7, 8], [9, 10]]
    assert list(load_table(study.folder, "trials").trial) == [1, 2]


def test_a_resumed_session_shows_the_levels_of_one_that_was_never_left(tmp_path):
    def always_first(leave_at):
        def script(run):
            while len(answers := run.session.progress.records) < 5:
                yield from asking(run)
                if len(answers) == leave_at:
                    yield Response(Action.LEAVE)
                    return
                yield Response(given=0)

        return script

    for name in "ab":
        (tmp_path / name).mkdir()
    whole = Scripted(short(tmp_path / "a", "stiffness", 5, task={"probes": 1}), always_first(None))
    Scripted(study := short(tmp_path / "b", "stiffness", 5, task={"probes": 1}), always_first(3))
    assert levels(Scripted(study, always_first(None), subject=1)) == levels(whole)
    assert len({level for _, level, _ in levels(whole)}) > 3


def test_a_cut_force_is_marked_and_left_out(tmp_path):
    study = short(tmp_path, "stiffness", 10, safety={"max_force_n": 1.0})
    assert simulated(study).force_limited.all()
    (row,) = load_table(study.folder, "thresholds").itertuples()
    assert (row.answers, row.force_limited, row.flag) == (0, 10, "too few answers") and np.isnan(row.jnd)


def test_mixed_staircases_end_on_their_reversals_each_with_a_question_after_every_trial(tmp_path):
    (tmp_path / "sure.toml").write_text(
        'name = "sure"\ntitle = "How sure?"\n[[items]]\nkind = "choice"\ntext = "Sure?"\noptions = ["Yes", "No"]\n'
    )
    comparison = {"procedure": "staircase", "staircase": {"reversals": 2}}
    changes = {
        "conditions": {"Firm": {"comparison": {"reference": 300}}},
        "phases": [{"name": "All", "order": "mixed"}],
    }
    study = short(
        tmp_path, "stiffness", 100, comparison=comparison, block={"trial_questionnaires": ["sure.toml"]}, **changes
    )
    responses = simulated(study)
    assert 10 < len(responses) < 100 and (responses.condition != responses.condition.shift()).sum() > 3
    assert set(zip(responses.reference, responses.track, strict=True)) == {(150, 1), (150, 2), (300, 1), (300, 2)}
    assert list(load_table(study.folder, "answers").attempt) == list(responses.level_attempt)


def test_yes_or_no_to_a_vibration_gives_d_prime(tmp_path):
    asked = {"setting": "forces.buzz.amplitude_n", "reference": 0, "levels": [0.2], "intervals": 1}
    study = short(tmp_path, "stiffness", 40, comparison=asked | {"procedure": "constant"}, **HOLDING)
    responses = simulated(study)
    assert responses.level.value_counts().to_dict() == {0: 20, 0.2: 20}
    assert responses.level_peak_force_n.to_numpy() == pytest.approx(responses.level, abs=0.002)
    (row,) = load_table(study.folder, "means").itertuples()
    assert row.d_prime > 2 and abs(row.criterion) < 0.7


def test_unlike_jnds_never_meet_and_a_verdict_is_also_given_with_the_flagged(tmp_path, munin):
    conditions = {
        "Two": {"comparison": {"reference_settings": {"forces.buzz.frequency_hz": 80}}},
        "Narrow": {"comparison": {"range": [0.399, 0.401]}},
        "One": {"comparison": {"intervals": 1}},
    }
    study = short(
        tmp_path,
        "stiffness",
        30,
        comparison={"setting": "forces.buzz.amplitude_n", "reference": 0.4},
        conditions=conditions,
        hypotheses=[{"name": "H", "metrics": ["jnd"], "lower": "Narrow", "higher": "Two"}],
        **merged(HOLDING, {"task": {"duration_s": 0.1}}),
    )
    list(simulate(study, 4))
    munin("analyze", study.folder, report := tmp_path / "report")
    counts = pd.read_csv(report / "means.csv").groupby("condition")[["jnd", "jnd_one_interval"]].count()
    assert (counts > 0).loc[["Two", "One"]].to_numpy().tolist() == [[True, False], [False, True]]
    tests = pd.read_csv(report / "statistics.csv")
    assert not tests[tests.metric == "jnd"].effect.str.contains("One").any()
    assert {"Two vs reference", "One vs reference"} <= set(tests[tests.metric == "pse"].effect)
    (verdict,) = pd.read_csv(report / "hypotheses.csv").itertuples()
    assert verdict.verdict == "not testable" != verdict.verdict_at_bounds and 0 < verdict.p_at_bounds < 0.5
    page = (report / "report.html").read_text(encoding="utf-8")
    for words in ("not in that with the level, the frequency of the buzz was 80 Hz", "logarithmic scale", "order bias"):
        assert words in page
    assert "possible levels ran from 0.399 to 0.401" in page


def test_with_one_interval_no_caption_speaks_of_a_preference_for_one(tmp_path):
    asked = {"setting": "forces.buzz.amplitude_n", "reference": 0.4, "intervals": 1}
    study = short(tmp_path, "stiffness", 6, comparison=asked, **HOLDING)
    simulated(study)
    cohort = analysed(study)
    captions = {plot.name: plot.caption for plot in cohort.report.figures(cohort)}
    assert "at the PSE" in captions["psychometric"] and "preference" not in captions["psychometric"]


def test_the_observer_is_at_chance_on_a_setting_that_it_cannot_feel(tmp_path):
    unfelt = {"setting": "forces.buzz.frequency_hz", "reference": 60}  # of no amplitude
    study = short(tmp_path, "stiffness", 60, comparison=unfelt, **HOLDING)
    simulated(study)
    assert list(load_table(study.folder, "thresholds").flag) == ["at chance"]
    cohort = analysed(study)
    assert cohort.flagged.jnd.to_dict() == {(1, "Soft"): True} and cohort.means["jnd"].isna().all(axis=None)
    assert cohort.with_flagged().means["jnd"].loc[1, "Soft"] == 48  # half of the range


def test_a_hypothesis_cannot_set_a_jnd_of_one_interval_against_one_of_two():
    with pytest.raises(ProtocolError, match=r"not measured in the condition 'Firm'.*jnd_one_interval"):
        design_of("stiffness", conditions={"Firm": {"comparison": {"intervals": 1}}})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"comparison": {"range": [50, 9000]}}, "at the level 9000, surface, with a stiffness of 9000 N/m.*unstable"),
        ({"comparison": {"range": [-50, 300]}}, "at the level -50.*greater than or equal to 0"),
        ({"comparison": {"setting": "forces.surface.stifness_n_m"}}, "did you mean 'stiffness_n_m'"),
        ({"comparison": {"setting": "comparison.trials"}}, "name a setting of the task or a force"),
        ({"forces": {"surface": {"line_m": [[0, 0], [0, 1]]}}}, "must lie where the surface is drawn"),
        (
            {"factors": {"k": {"setting": "forces.surface.stiffness_n_m", "levels": [1, 2]}}},
            "both vary.*comparison.reference",
        ),
        ({"phases": [{"name": "A", "gradual": {"comparison.reference": [100, 200]}}]}, "from trial to trial"),
        (
            {"comparison": {"setting": "task.probes", "reference": 5, "range": [1, 9]}}
            | {"conditions": {"Firm": {"comparison": {"reference": 4}}}},
            "valid integer.*List the comparison's levels",
        ),
    ],
)
def test_every_level_is_checked_beforehand(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of("stiffness", hypotheses=[], **changes)
