"""The two-state fit and throughput against known answers, and the bundled reaching studies through to reports."""

import re
from itertools import dropwhile

import numpy as np
import pandas as pd
import pytest

from experiment import api
from experiment.analysis.cohort_building import make_cohort
from experiment.analysis.dataset import read_dataset
from experiment.analysis.hypotheses import verdicts
from experiment.analysis.protocol_hash import hash_of_session
from experiment.analysis.tables import Tables
from experiment.engine.screen import TaskView
from experiment.simulation.cohort import simulate
from experiment.simulation.temporary_study import analysed
from experiment.tasks.reaching.sequences import stray_clicks
from experiment.tasks.reaching.two_state import TwoStateFit
from tests.engine.scripted import Scripted
from tests.studies import bundled, study_of

SCHEDULE = np.repeat([0, 30, -30, np.nan], [20, 100, 12, 20])


def test_the_fit_of_seventeen_real_people_matches_the_authors(reference):
    """The data and the expected values are those of 't Hart and Henriques."""
    table = pd.read_csv(reference / "thart_tworate_rotation.csv")
    people = table.filter(regex=r"^p\d")
    fit = api.fit_two_state(table.schedule, (people - people[16:32].mean()).median(axis=1))
    assert fit.mse <= 5.2983 and fit[:4] == pytest.approx((0.99984, 0.07213, 0.71028, 0.43871), abs=0.005)


@pytest.mark.parametrize("unit", [1, 1e-4])
@pytest.mark.parametrize("rates", [(0.992, 0.02, 0.59, 0.21), (0.95, 0.1, 0.3, 0.6), (0.999, 0.01, 0.9, 0.08)])
def test_known_rates_are_recovered_in_any_unit_and_with_missing_trials(rates, unit):
    deviation = TwoStateFit(*rates, 0).states(SCHEDULE * unit).sum(axis=0)
    deviation[::7] = np.nan
    assert api.fit_two_state(SCHEDULE * unit, deviation)[:4] == pytest.approx(rates, abs=1e-3)


def test_throughput_matches_a_case_worked_by_hand():
    # Along each movement the ends lie +2, -2, +4 and 0 mm from targets 100 mm away. Sideways errors do not count.
    # Their SD is sqrt(20 / 3) = 2.58199, so the width is 10.67136 mm, and the mean distance is 101 mm.
    # log2(101 / 10.67136 + 1) = 3.38744 bits, in a mean of 0.75 s.
    start = [(0, 0), (100, 0), (0, 0), (0, 0)]
    end = [(102, 3), (2, -1), (5, 104), (60, 80)]
    target = [(100, 0), (0, 0), (0, 100), (60, 80)]
    assert api.throughput(start, end, target, [0.6, 0.9, 0.7, 0.8]) == pytest.approx(4.5166, abs=1e-4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: api.fit_two_state([0, 30], [1, 2, 3]), "one perturbation and one deviation a trial"),
        (lambda: api.fit_two_state([0] * 20, range(20)), "needs a perturbation"),
        (lambda: api.throughput([(0, 0)], [(1, 0)], [(1, 0)], [1]), "2 or more"),
        (lambda: api.throughput([(0, 0)] * 2, [(1, 0)] * 2, [(1, 0)] * 2, [1, 1]), "must scatter"),
        (lambda: api.throughput([(0, 0)] * 2, [(1, 0), (2, 0)], [(1, 0)] * 2, [1, np.nan]), "over 0"),
    ],
)
def test_data_that_give_no_answer_are_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def reported(tmp_path, name):
    """One virtual person's study and cohort, and the captions of the figures that reaching adds."""
    study = study_of(tmp_path, bundled(name))
    list(simulate(study, 1))
    dataset = read_dataset(study)
    cohort = make_cohort(Tables(dataset, observing=True).add_all(dataset.sessions), dataset.sessions)
    return study.folder, cohort, {plot.name: plot.caption for plot in cohort.report.figures(cohort)}


def test_nothing_but_the_cursor_tells_that_a_rotation_has_begun(tmp_path):
    phases = [each | {"repetitions": 1} for each in bundled("rotation")["phases"][:2]]
    run = Scripted(study_of(tmp_path, {"extends": "rotation"}, phases=phases, training={"block": {"repetitions": 0}}))
    views = [view for view, _ in run.views]
    shown = list(dropwhile(lambda view: not isinstance(view, TaskView), views))[:-1]
    assert list(dict.fromkeys(view.progress for view in shown)) == [f"Trial {number} of 8" for number in range(1, 9)]
    assert "done" not in {view.state for view in shown} and len(run.progress.blocks) == 3


def test_a_virtual_person_adapts_to_a_rotation_and_rebounds_in_the_clamps(tmp_path, munin):
    study = study_of(tmp_path, bundled("rotation"))
    list(simulate(study, 2))
    munin("analyze", study.folder, out := tmp_path / "out")
    trials, figures = api.load_table(study.folder, "trials", 1), {each.stem for each in out.glob("figures/*.svg")}
    fit = pd.read_csv(out / "two_state_fits.csv").iloc[0]
    assert (fit.fit, fit.slow_learning, fit.fast_learning) == (
        "To the median",
        pytest.approx(0.05, abs=0.02),
        pytest.approx(0.3, abs=0.1),
    )
    angles = {phase: own.to_numpy() for phase, own in trials.groupby("phase").reach_angle_deg}
    assert abs(angles["Baseline"].mean()) < 2 and angles["Rotation"][0] > -8 and angles["Rotation"][-20:].mean() < -24
    assert angles["Reversal"][0] < -18 and angles["Reversal"][-4:].mean() > 4 and angles["Clamps"][-10:].mean() < -2
    assert trials.clamped.sum() == 20 and {"adaptation", "two_state", "hand_paths"} <= figures
    page = (out / "report.html").read_text(encoding="utf-8")
    for words in ("45°, 135°, 225°, 315°", "Reversal and Clamps began unannounced", hash_of_session(study.session(1))):
        assert words in page
    assert "Lateral errors" not in page
    assert "Butterworth" not in page
    assert re.findall(r"block\.repetitions<td.*?<td>(.*?)</tr>", page) == ["in Training"]  # the phases have their own


def test_a_virtual_person_adapts_to_a_curl_field_and_shows_an_after_effect(tmp_path):
    folder, cohort, figures = reported(tmp_path, "curl")
    trials = cohort.trials
    errors_m = {name: own.to_numpy() for name, own in trials.groupby(["phase", "condition"]).lateral_error_m}
    field_m, after_m = errors_m["Adaptation", "Field"], errors_m["Washout", "Null"]
    assert field_m[0] < -0.008 and abs(field_m[-30:].mean()) < 0.004 and after_m[:12].mean() > 0.002
    assert 0.6 < trials[trials.phase == "Adaptation"].adaptation_index.dropna()[-10:].mean() < 1
    samples = api.load_samples(folder, 1, trials[trials.condition == "Field"].attempt.iloc[0])
    turned_n = 10 * np.array([samples.master_vy_m_s, -samples.master_vx_m_s])
    for force in ("field", "command"):
        assert pytest.approx(turned_n, rel=0.01, abs=1e-6) == samples[[f"{force}_fx_n", f"{force}_fy_n"]].to_numpy().T
    assert samples.master_y_m.diff().max() * 1000 == pytest.approx(samples.master_vy_m_s.max(), rel=0.1)
    assert {"adaptation", "two_state"} <= figures.keys()
    assert "Lateral errors" in figures["adaptation"] and "band" not in figures["adaptation"]  # one person has none


def test_counterbalanced_groups_adapt_together_and_their_rates_can_be_compared(tmp_path):
    protocol = {
        "task": {"kind": "reaching", "targets": 1},
        "training": {"block": {"repetitions": 0}},
        "groups": {"left": {"task": {"rotation_deg": 30}}, "right": {"task": {"rotation_deg": -30}}},
        "conditions": {"Aligned": {"task": {"rotation_deg": 0}}, "Rotated": {}},
        "phases": [
            {"name": "Before", "conditions": ["Aligned"], "repetitions": 4},
            {"name": "Turned", "conditions": ["Rotated"], "repetitions": 12},
        ],
        "hypotheses": [
            {"name": "Adapts", "metrics": ["adaptation_deg"], "lower": "Before", "higher": "Turned"},
            {"name": "Rates", "metrics": ["fast_learning"], "lower": "left", "higher": "right"},
        ],
    }
    study = study_of(tmp_path, protocol)
    list(simulate(study, 6, jobs=1))
    cohort = analysed(study)
    adapts, rates = (verdict.evidence[0] for verdict in verdicts(cohort, cohort.plan))
    assert adapts.finding == "as predicted" and abs(adapts.result.difference) > 12
    fits = cohort.exported["two_state"].set_index("subject").fast_learning
    left, right = (fits[people].mean() for people in cohort.groups.values())
    assert (rates.result.n, rates.result.difference) == (6, pytest.approx(left - right))


OWN_CURL = """
from experiment.plugins import ForceLaw, Impedance, Term, kernel, record


@kernel(record("strength"))
def leftwards(io, field, state):
    io.force_n = 1j * field.strength * io.hand_m_s


class Eddy(ForceLaw):
    name = "eddy"

    def term(self, trial):
        return Term(leftwards, {"strength": 8.0}, Impedance(curl_ns_m=8.0))
"""


def test_a_labs_own_field_that_turns_the_other_way_has_an_index_and_a_fit(tmp_path):
    (tmp_path / "eddy.py").write_text(OWN_CURL, encoding="utf-8")
    protocol = {key: bundled("curl")[key] for key in ("task", "forces", "conditions", "phases")}
    protocol["forces"]["field"] = {"law": "eddy", "enabled": False}
    protocol["phases"] = [protocol["phases"][1] | {"repetitions": {"Field": 24, "Channel": 8}, "announced": True}]
    study = study_of(tmp_path, protocol, plugins=["eddy.py"])
    list(simulate(study, 1))
    cohort = analysed(study)
    assert set(cohort.trials.curl_ns_m) == {0, -8} and len(cohort.exported["two_state"]) == 1
    assert 0.4 < cohort.trials.adaptation_index.mean() < 0.9


def test_a_virtual_person_gets_through_cursors_that_it_cannot_learn(tmp_path):
    changes = {"Mirror": {"mirror_deg": 45}, "Back": {"rotation_deg": 180}, "Small": {"gain": 0.4, "cursor": "hidden"}}
    protocol = {"task": {"kind": "reaching", "targets": 2, "ending": "click"}, "block": {"repetitions": 6}}
    study = study_of(tmp_path, protocol, conditions={name: {"task": task} for name, task in changes.items()})
    list(simulate(study, 1))
    assert {each.outcome for each in study.session(1).progress.attempts.values()} == {"completed"}


def test_virtual_pointing_follows_fitts_law_and_gains_from_the_pull(tmp_path):
    _, cohort, figures = reported(tmp_path, "pointing")
    (table,) = cohort.report.tables(cohort)
    trials, sequences, lines = cohort.trials, cohort.exported["sequences"], pd.DataFrame(table.rows)
    first = trials[trials.block == 1][:13]
    points = (first[[f"{name}_x_m", f"{name}_y_m"]] for name in ("start", "end", "target"))
    expected = api.throughput(*points, first.selection_time_s)
    assert sequences[sequences.block == 1].throughput_bit_s.iloc[0] == pytest.approx(expected)
    far_off = trials.assign(end_error_m=trials.end_error_m.mask(trials.attempt == first.attempt.iloc[3], 0.3))
    assert [row["attempt"] for row in stray_clicks(far_off).rows] == [first.attempt.iloc[3]]
    assert "flagged as stray" in cohort.report.methods(cohort)
    assert lines.conditions.tolist() == ["pull off", "pull on"] and (lines.slope_s_bit > 0.1).all()
    assert 3 < lines.throughput_bit_s[0] < lines.throughput_bit_s[1] < 7 and "fitts_law" in figures
