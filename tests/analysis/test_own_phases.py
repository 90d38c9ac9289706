"""Groups that each have a phase of their own, in which a setting changes from trial to trial."""

import pandas as pd
import pytest
from scipy import stats

from experiment.analysis.as_run import said_of_trials
from experiment.analysis.attribution import every_setting
from experiment.analysis.detail_figures import detail_plots
from experiment.analysis.methods import methods
from experiment.engine.design import read_questionnaires
from experiment.export.formats import export_study
from protocols.errors import ProtocolError
from protocols.schema import validate
from protocols.source import locate, nested, read
from tests.analysis.scripted import LINE, Move, add_session, new_study
from tests.analysis.test_designs import analysed, noise_s

DESIGN = """
guidance.stiffness_n_m = 300
conditions.Guided = {}
groups = { listed = {}, gradual = {} }
phases = [
    { name = "Before", settings.guidance.enabled = false },
    { name = "Listed", groups = ["listed"], trials = "fade.csv" },
    { name = "Gradual", groups = ["gradual"], repetitions = 3, gradual.guidance.stiffness_n_m = [200, 0] },
    { name = "After", settings.guidance.enabled = false },
]
"""
TIME = 'metrics = ["completion_time_s"], '
FORCE = 'metrics = ["max_conflict_force_n"], '


def study_of(folder, hypothesis):
    study = new_study(folder, f'{LINE}{DESIGN}hypotheses = [{{ name = "H", {hypothesis} }}]')
    (folder / "fade.csv").write_text("guidance.stiffness_n_m\n250\n100\n50\n", encoding="utf-8")
    return study


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    def moves(session, block, trial):
        noise = noise_s(session, block, trial)
        return Move(0.3 + noise, force_n=4 if (session.subject, trial) == (1, 1) else 1 + noise)

    study = study_of(tmp_path_factory.mktemp("own"), TIME + 'lower = "Listed", higher = "Gradual"')
    for _ in range(6):
        add_session(study, moves)
    return analysed(study)[0]


def test_different_people_are_never_compared_by_the_model_with_position(findings):
    means = findings.cohort.means["completion_time_s"]
    welch = stats.ttest_ind(means["Guided (Listed)"].dropna(), means["Guided (Gradual)"].dropna(), equal_var=False)
    assert findings.verdicts[0].evidence[0].result.p == pytest.approx(welch.pvalue)
    assert not [each for each in findings.results if each.test.startswith("period")]
    assert not any(word in " ".join(methods(findings)["Statistics"]) for word in ("Carry-over", "position", "Holm"))


def test_the_methods_give_the_settings_that_trials_had(findings):
    text = " ".join(paragraph for part in methods(findings).values() for paragraph in part)
    assert "300 N/m" not in text and "Butterworth" in text
    for sentence in (
        "In Guided (Listed): Guidance pulled with 50–250 N/m",
        "Guided (Gradual) also had 0–200 N/m",
        "Guided (Before) and Guided (After) also had no guidance",
        "set the stiffness of the guidance to 250, 100 and 50 N/m.",
    ):
        assert sentence in text
    assert ("guidance.stiffness_n_m", "0.0–200.0", "in Guided (Gradual)") in every_setting(findings.cohort)
    assert not any(name.startswith("adaptation.igmm") for name, _, _ in every_setting(findings.cohort))  # never used


def test_a_comparison_is_described_by_its_design_and_not_by_the_levels_that_somebody_met():
    protocol = validate(read(locate("stiffness")), "stiffness")
    soft = protocol.condition("Soft")
    levels = [nested(soft.comparison.at(soft.comparison.reference + more)) for more in (10, 20)]
    ((words, when),) = said_of_trials(protocol, soft, levels, lambda condition: [condition.in_words()])
    low, high = soft.comparison.bounds
    assert not when and f"a wall of {min(low, soft.comparison.reference):g}–{high:g} N/m" in words


def test_a_range_that_changes_its_wording_is_given_in_parts():
    protocol = validate(read(locate("rotation")), "rotation")
    ways = [{"task": {"rotation_deg": angle, "distance_m": 0.1 + angle / 1000}} for angle in (-5, 0, 10, 20, 40)]
    said = said_of_trials(protocol, protocol.condition("Aligned"), ways, lambda trial: trial.task.in_words(trial))
    assert dict(said) == {
        "4 targets 8 mm wide and 95 mm away": "in some trials",
        "the cursor rotated 5° clockwise": "in some trials",
        "4 targets 8 mm wide and 100 mm away": "in some trials",
        "4 targets 8 mm wide and 110–140 mm away": "in some trials",
        "the cursor rotated 10°–40° anticlockwise": "in some trials",
    }


def test_a_setting_that_only_some_trials_change_does_not_break_up_anothers_range():
    protocol = validate(read(locate("rotation")), "rotation")
    ways = [{"task": {"distance_m": millimetres / 1000}} for millimetres in range(50, 80, 5)]
    ways.append({"task": {"distance_m": 0.062, "gain": 2.0}})
    said = said_of_trials(protocol, protocol.condition("Aligned"), ways, lambda trial: trial.task.in_words(trial))
    assert [words.partition("wide and ")[2] for words, _ in said if "away" in words] == ["50–75 mm away", "62 mm away"]


def test_learning_curves_count_each_groups_own_trials(findings):
    (figure,) = (each.figure for each in detail_plots(findings.cohort) if each.name == "learning")
    for panel in figure.axes[:2]:
        trials = [x for line in panel.lines if line.get_label() == "Guided" for x in line.get_xdata()]
        assert sorted(trials) == [1, 2, 3, 4, 5]


def test_trials_that_differ_by_design_are_no_outliers(findings):
    assert findings.outliers == []


@pytest.mark.parametrize(
    ("hypothesis", "advice"),
    [
        (TIME + 'lower = "listed", higher = "gradual"', 'as in phase = "After"'),
        (TIME + 'lower = "listed", higher = "gradual", phase = "Listed"', "'gradual', which has no trials with phase"),
        (FORCE + 'lower = "Before", higher = "After"', "not measured in the phase 'Before'"),
        (FORCE + 'lower = "listed", higher = "gradual"', "compare two phases: Listed with Gradual"),
    ],
)
def test_a_hypothesis_that_could_never_be_tested_is_refused_beforehand(tmp_path, hypothesis, advice):
    protocol = study_of(tmp_path, hypothesis).protocol()  # as a stored session's, it still opens
    with pytest.raises(ProtocolError, match=advice):
        read_questionnaires(protocol, tmp_path)


def test_a_settings_column_has_the_value_of_every_trial_that_had_the_setting(tmp_path):
    design = """
guidance.stiffness_n_m = 150.5
conditions = { Control = {}, Faded = {}, Manual = { guidance.enabled = false } }
groups = { plain = {}, listed = {} }
phases = [
    { name = "Before" },
    { name = "Fading", groups = ["listed"], conditions = ["Faded"], trials = "fade.csv" },
    { name = "Late", conditions = ["Control"], settings.block.visual_delay_s = 0.1 },
]
"""
    study = new_study(tmp_path / "study", LINE + design)
    (study.folder / "fade.csv").write_text("guidance.stiffness_n_m\n250\n100\n", encoding="utf-8")
    for _ in range(2):
        add_session(study, lambda *_: Move(0.1))
    export_study(study, tmp_path / "out", samples="none")
    trials = pd.read_csv(tmp_path / "out" / "trials.csv")
    stiffness = trials["guidance.stiffness_n_m"]
    assert list(stiffness[trials.phase == "Fading"]) == [250, 100]
    assert list(stiffness[(trials.phase != "Fading") & (trials.condition != "Manual")]) == [150.5] * 6
    assert stiffness[trials.condition == "Manual"].isna().all()
    assert list(trials["block.visual_delay_s"]) == [0.1 if phase == "Late" else 0 for phase in trials.phase]
    export_study(study, tmp_path / "bids", format="bids")
    events = pd.concat(pd.read_csv(file, sep="\t") for file in (tmp_path / "bids").glob("sub-*/**/*_events.tsv"))
    faded = events[(events.trial_type == "Faded") & (events.phase == "Before")]["guidance.stiffness_n_m"]
    assert list(faded.dropna()) == [150.5]  # of the one person in whose session it changed


def test_the_list_of_settings_has_the_repetitions_only_where_they_counted(findings):
    rows = [row for row in every_setting(findings.cohort) if row[0] == "block.repetitions"]
    assert rows == [("block.repetitions", "1", "in Guided (Before) and Guided (After)")]
