"""Virtual participants through the product's own commands."""

from collections import Counter

import pandas as pd
import pytest

from experiment.simulation.temporary_study import analysed
from protocols.source import merged
from tests.simulation.outcomes import NO_TRAINING, measured, recognition, simulated, trials_of, with_conditions
from tests.studies import bundled, design_of, study_of


def tables(munin, folder, out):
    munin("export", folder, out, "--format", "excel")
    return pd.read_excel(next(out.glob("*.xlsx")) if out.is_dir() else out, sheet_name=None)


def test_sixteen_subjects_give_a_balanced_study_with_the_forces_in_order(tmp_path, munin):
    munin("simulate", tmp_path / "study", "--subjects", 16, "--seed", 7)
    exported = tables(munin, tmp_path / "study", tmp_path / "out.xlsx")
    trials = exported["trials"].query("block > 0")
    assert set(exported["participants"].kind) == {"simulated"} and trials.simulated.all()
    assert set(Counter(zip(trials.condition, trials.block, strict=True)).values()) == {4 * 12}
    assert set(trials.groupby(["subject", "condition", "path"]).size()) == {3}
    means = trials.groupby("condition").mean(numeric_only=True)
    assert list(means.max_conflict_force_n.dropna().sort_values().index) == ["cHSC", "waHSC", "wHSC"]
    for metric in ("completion_time_s", "wall_hits", "y_reversals"):
        assert means[metric]["cHSC"] < means[metric]["Manual"] < means[metric]["wHSC"]


def test_a_virtual_participant_cannot_tell_conditions_by_name():
    def trials(name):
        return trials_of(with_conditions("demo", **{name: {}})).drop(columns=["condition", "cell"])

    assert trials("Manual").equals(trials("wHSC"))


def test_a_corridor_at_half_scale_is_about_as_hard():
    hits = trials_of(with_conditions("haply", Manual={"guidance": {"enabled": False}}) | NO_TRAINING, 3).wall_hits
    assert hits.mean() < 2


def test_a_visual_delay_slows_a_virtual_participant_and_makes_it_err():
    def means(delay_s):
        manual = {"guidance": {"enabled": False}, "block": {"visual_delay_s": delay_s, "repetitions": 1}}
        return trials_of(with_conditions("thesis", Manual=manual) | NO_TRAINING, 3).mean(numeric_only=True)

    prompt, late, later = map(means, (0.0, 0.15, 0.3))
    assert prompt.completion_time_s < late.completion_time_s < later.completion_time_s > 1.3 * prompt.completion_time_s
    assert later.wall_hits > prompt.wall_hits


def test_the_frame_filter_halves_the_peak_force():
    peak_n = trials_of(bundled("extended") | NO_TRAINING, seed=11).groupby("condition").max_conflict_force_n.mean()
    assert peak_n.wfHSC < peak_n.wHSC / 2


def test_the_target_is_recognised_early_and_stiffness_follows_agreement():
    with simulated(bundled("assist"), seed=11) as study:
        assert analysed(study).trials.completion_time_s.notna().all()
        into_mm = measured(study, recognition).query("outcome == 'completed'").into_branch_mm.dropna()
    assert len(into_mm) == 16 and into_mm.max() < 10
    stiffness_n_m = (
        design_of("assist").trial("", "Variable", 1).plan.forces["guidance"].parameters()["stiffness_n_m"][0]
    )
    assert stiffness_n_m.max() == pytest.approx(300)
    assert stiffness_n_m[450:650].mean() < 0.9 * stiffness_n_m[100:250].mean()  # the middle is wider, and shown so


def test_an_autonomous_slave_finishes_while_the_hand_stays_behind():
    def apart(trial, samples):
        return {"apart_m": float(abs(samples["slave_x_m"] - samples["master_x_m"]).max())}

    with simulated(merged(bundled("assist"), {"guidance": {"completion_speed_m_s": 0.2}}), seed=11) as study:
        apart_m = measured(study, apart).query("outcome == 'completed'").groupby("condition").apart_m.mean()
    assert apart_m.Autonomous > 0.02 and apart_m.Recognised < 0.003


@pytest.mark.parametrize(
    ("name", "found", "metric"),
    [("tunnel", "Stiff", "max_conflict_force_n"), ("steering", "index of difficulty", "completion_time_s")],
)
def test_unlike_studies_run_in_the_window_and_in_simulation_through_to_their_reports(
    tmp_path, screen, munin, name, found, metric
):
    study = study_of(tmp_path, bundled(name), block={"repetitions": 2}, training={"block": {"repetitions": 0}})
    munin("run", study.folder, "--operator", "virtual", "--speed", 40, env=screen)
    munin("simulate", study.folder, "--subjects", 5)
    munin("analyze", study.folder, tmp_path / "out")
    assert found in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    statistics = pd.read_csv(tmp_path / "out" / "statistics.csv")
    effect = statistics.query("metric == @metric and effect == 'condition'").iloc[0]
    assert effect.n == 6 and effect.p < 0.05


def test_the_frame_filter_does_not_run_away_where_a_wrong_reference_swerves():
    swerving = {"guidance": {"enabled": True, "error": {"middle": {"left_m": 0.02}}}, "task": {"width_m": 0.02}}
    conditions = {"fixed": swerving, "frames": swerving | {"adaptation": {"method": "frames"}}}
    trials = trials_of(with_conditions("steering", **conditions), 3)
    worst_n = trials.groupby("condition").mean_conflict_force_n.max()
    assert worst_n.frames < worst_n.fixed


def test_closing_forms_delays_and_skips_reach_the_archive_and_the_report(tmp_path, munin):
    (tmp_path / "remarks.toml").write_text(
        'name = "remarks"\ntitle = "Remarks"\n[[items]]\nkind = "text"\ntext = "Any?"'
    )
    hurried = {"waHSC": {"block": {"visual_delay_s": 0.3, "time_limit_s": 0.05, "max_attempts": 1}}}
    study = study_of(tmp_path, forms={"before": ["consent"], "after": ["remarks.toml", "nasa_tlx"]}, conditions=hurried)
    munin("simulate", study.folder, "--subjects", 1)
    munin("export", study.folder, tmp_path / "bids", "--format", "bids")
    assert "session_item1" in (tmp_path / "bids" / "phenotype" / "nasa_tlx.tsv").read_text()
    munin("analyze", study.folder, tmp_path / "out")
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "a visual delay of 0.3 s, a time limit of 0.05 s" in report and "skipped (1 in waHSC)" in report
