"""Steering, reaching, probing and a lab's own task in one study, from the simulation to one report."""

import json

import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.console.measures import TrialMeasures, caption
from experiment.errors import Refusal
from experiment.export.formats import export_study
from experiment.simulation.cohort import simulate
from protocols.errors import ProtocolError
from tests.studies import THREE_TASKS, study_of

# Its time has the name of steering's, and another meaning.
HOLDING = """
from experiment.plugins import Metric
from experiment.tasks.probing import task

HELD = Metric("completion_time_s", "Time held", "UNIT", lambda t: t.condition.task.duration_s, meaning="Of holding")
EVERYWHERE = Metric("tries", "Tries", "", lambda trial: len(trial.attempts), reported=False)


class Holding(task.Probing):
    name = "holding"
    metrics = (HELD,)
    kind: str = "holding"
"""
TIME = {"name": "H", "metrics": ["completion_time_s"]}
CHANGES = {
    "plugins": ["holding.py"],
    "forms": {"before": ["consent"]},
    "conditions": {
        "Slow": {"block": {"visual_delay_s": 0.1}},
        "Hold": {"task": {"kind": "holding", "action": "hold", "duration_s": 0.3}},
    },
    "hypotheses": [
        TIME | {"lower": "Hold", "higher": "Steer"},
        {"name": "R", "metrics": ["movement_time_s"], "higher": "Reach", "than": 0},
    ],
}


def four_tasks(folder, unit="s", **changes):
    (folder / "holding.py").write_text(HOLDING.replace("UNIT", unit), encoding="utf-8")
    return study_of(folder, THREE_TASKS, **(CHANGES | changes))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = four_tasks(tmp_path_factory.mktemp("tasks"))
    list(simulate(study, 4, jobs=1))
    return study


@pytest.fixture(scope="module")
def report(study):
    assert analyze_study(study, study.folder.parent / "report") == []
    return study.folder.parent / "report"


def test_each_trial_is_measured_by_its_own_task(study, tmp_path):
    assert export_study(study, tmp_path / "csv") == []
    trials = pd.read_csv(tmp_path / "csv" / "trials.csv")
    owners = {
        "wall_hits": {"steering"},
        "movement_time_s": {"reaching"},
        "adaptation_deg": set(),
        "peak_force_n": {"probing"},
        "completion_time_s": {"steering", "holding"},
        "tries": {"steering", "reaching", "probing", "holding"},
    }
    assert {metric: set(trials.task_name[trials[metric].notna()]) for metric in owners} == owners
    assert set(trials.completion_time_s[trials.task_name == "holding"]) == {0.3}
    responses = pd.read_csv(tmp_path / "csv" / "responses.csv")
    assert set(responses.condition) == {"Probe"} and "level_wall_hits" not in responses
    assert "In holding: Of holding" in (tmp_path / "csv" / "columns.csv").read_text(encoding="utf-8")


def test_only_a_hypothesis_compares_two_tasks(report):
    tests = pd.read_csv(report / "statistics.csv").query("metric == 'completion_time_s'")
    assert set(tests.effect[tests.family == "conditions"]) == {"Steer vs Slow"}
    assert not tests.effect.str.contains("Hold").any()
    assert pd.read_csv(report / "hypotheses.csv").verdict.tolist() == ["supported", "supported"]


def test_one_report_has_every_tasks_part(report):
    page = (report / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Wall hits", "Movement time", "Peak force", "Of holding", "green target"))
    assert {"trajectories", "psychometric"} <= {file.stem.split("_")[0] for file in report.rglob("*.svg")}


def test_bids_names_each_run_by_its_task(study, tmp_path):
    export_study(study, tmp_path / "bids", format="bids", subject=1)
    runs = [
        json.loads(file.read_text(encoding="utf-8")) | {"file": file.name} for file in tmp_path.rglob("*_motion.json")
    ]
    assert {run["TaskName"] for run in runs} == {"steering", "reaching", "probing", "holding"}
    for run in runs:
        assert f"_task-{run['TaskName']}_" in run["file"]
        assert ("green target" in run["Instructions"]) == (run["TaskName"] == "reaching")


def test_the_console_shows_a_trials_own_metrics(study):
    trials = TrialMeasures().read(study.session(1)).trials
    captions = {trial.condition: set(map(caption, trial.values)) for trial in trials}
    assert captions["Hold"] == {"Time held, s"}
    assert "Wall hits" in captions["Steer"] - captions["Reach"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"unit": "ms"}, "both have a metric 'completion_time_s', with different units"),
        ({"hypotheses": [TIME | {"lower": "Reach", "higher": "Steer"}]}, "not measured in the condition 'Reach'"),
        (
            {"groups": {"A": {}, "B": {}}, "hypotheses": [TIME | {"lower": "A", "higher": "B"}]},
            "would average 'completion_time_s' over the tasks steering and holding",
        ),
    ],
)
def test_what_would_mix_up_two_tasks_is_refused(tmp_path, changes, cause):
    with pytest.raises((ProtocolError, Refusal), match=cause):
        four_tasks(tmp_path, **changes)


def test_a_factor_may_be_named_task(tmp_path):
    factors = {"task": {"setting": "task.kind", "levels": {"Move": "reaching", "Steer": "steering"}}}
    study = study_of(tmp_path, THREE_TASKS | {"conditions": {}}, factors=factors, block={"repetitions": 1})
    list(simulate(study, 1))
    assert export_study(study, tmp_path / "csv", samples="none") == []
    trials, means = (pd.read_csv(tmp_path / "csv" / f"{name}.csv") for name in ("trials", "means"))
    assert set(zip(trials.task, trials.task_name, strict=True)) == {("Move", "reaching"), ("Steer", "steering")}
    assert means.task[means.movement_time_s.notna()].tolist() == ["Move"]
