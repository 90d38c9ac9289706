"""A lab's own procedure, with no edit to munin."""

import re
import shutil
from pathlib import Path
from statistics import NormalDist

import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.analysis.estimates import main_measures
from experiment.api import load_table
from experiment.engine.creation import create_study
from experiment.engine.screen import Action, Response
from experiment.errors import Refusal
from experiment.simulation.cohort import simulate
from experiment.simulation.temporary_study import analysed
from protocols import source
from protocols.errors import ProtocolError
from tests.display.driver import Driver
from tests.engine.scripted import Scripted
from tests.sessions.running import Running
from tests.studies import write_protocol

PAIRED = Path(__file__).parents[2] / "docs" / "examples" / "paired"
QUICK = {
    "task": {"probes": 1, "pause_s": 0.1, "min_duration_s": 0.0},
    "block": {"repetitions": 1},
    "forms": {"before": []},
    "safety": {"ramp_s": 0.2},
}
MINE = """
from experiment.plugins import Choice, Metric, Procedure

STIFFNESS, SIDES = "forces.surface.stiffness_n_m", ("Left", "Right")
DOUBLED = Metric("doubled", "Twice the confidence", "", lambda trial: 2 * trial.answers.get("confidence", 0))


class Mine(Procedure):
    name = "mine"
    metrics = (Metric("said_left", "Said left", "", lambda trial: trial.answers["before"] == "Left"),)
    trials: int = 3

    def levels_shown(self):
        return [{STIFFNESS: 50}, {STIFFNESS: 200}]

    def run(self, trial):
        trial.ask(Choice("Which side?", SIDES), "before", correct="Left", feedback=True)
"""


def paired_study(folder, **changes):
    shutil.copy(PAIRED / "paired.py", folder)
    base = source.merged(source.read_toml(PAIRED / "protocol.toml"), QUICK)
    return create_study(folder / "study", write_protocol(folder / "short.toml", base, **changes), seed=1)


def study_with(folder, *lines, **changes):
    """`lines` end the `run` of MINE."""
    (folder / "mine.py").write_text(MINE + "".join(f"        {line}\n" for line in lines), encoding="utf-8")
    base = source.merged(source.read_toml(PAIRED / "protocol.toml"), QUICK)
    del base["paired"], base["hypotheses"]
    file = write_protocol(folder / "mine.toml", base, plugins=["mine.py"], **{"mine": {}} | changes)
    return create_study(folder / "study", file, seed=1)


@pytest.mark.real_time
def test_paired_comparisons_go_from_the_window_through_a_kill_to_their_figure_and_verdict(tmp_path, screen):
    assert len((PAIRED / "paired.py").read_text(encoding="utf-8").splitlines()) <= 100
    study, driver = paired_study(tmp_path, paired={"levels": [100, 200]}), Driver(screen)
    task = study.protocol().task

    def begin():
        for title in ("Only a demonstration", "Your task", "Set 1"):
            driver.read(title)

    def feel_both():
        for prompt in ("First", "Second"):
            driver.move_to(task, task.start_m)
            driver.wait_for(prompt)
            driver.glide(task, [(0, y_mm / 1000) for y_mm in (6, 0, -6, -12, -18, -18, -12, -6, 0, 6)], 0.5)
        driver.wait_for("Which did you prefer?")

    with Running(study, env=screen) as session:
        driver.read("Welcome")
        begin()
        feel_both()
        driver.press("Left")
        session.wait_for(lambda status: status["trials_done"] == 1)
    with Running(study, "--resume", env=screen) as session:
        begin()
        feel_both()
        driver.press("Right")
        driver.wait_for("Thank you")
        driver.push()
        assert "Trials: 2 of 2" in session.output()
    first, second = load_table(study.folder, "trials").itertuples()
    assert (first.first_level, first.second_level) == (second.second_level, second.first_level)
    assert first.preferred == first.first_level == second.preferred and 0 < first.preferred_response_time_s < 10
    (slope,) = load_table(study.folder, "means").preference_slope
    assert slope == pytest.approx(2 * NormalDist().inv_cdf(2.5 / 3) * (1 if first.preferred == 200 else -1))

    analyze_study(study, report := tmp_path / "report")
    assert list(report.glob("figures/preference.*")) and list(pd.read_csv(report / "hypotheses.csv").hypothesis) == [
        "H1"
    ]
    assert "said which they preferred" in (report / "report.html").read_text(encoding="utf-8")


def test_the_manuals_procedure_runs_as_it_stands(tmp_path):
    page = (PAIRED.parents[1] / "procedures.md").read_text(encoding="utf-8")
    (procedure,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "mine.py").write_text(procedure, "utf-8")
    base = source.merged(source.read_toml(PAIRED / "protocol.toml"), QUICK) | {"plugins": ["mine.py"], "hypotheses": []}
    base["pleasantness"] = base.pop("paired") | {"levels": [30, 400]}
    study = create_study(
        tmp_path / "study", write_protocol(tmp_path / "p.toml", base, block={"repetitions": 4}), seed=1
    )
    list(simulate(study, 1))
    rated = load_table(study.folder, "trials").groupby("level").pleasantness
    assert list(rated.count()) == [4, 4] and rated.mean()[30] < rated.mean()[400]
    assert main_measures(analysed(study)) == ["pleasantness"]


def test_the_default_observer_prefers_the_stronger_and_the_hypothesis_finds_that(tmp_path):
    study = paired_study(tmp_path)
    list(simulate(study, 4))
    analyze_study(study, tmp_path / "report")
    assert list(pd.read_csv(tmp_path / "report" / "hypotheses.csv").verdict) == ["supported"]
    pairs = load_table(study.folder, "responses").groupby(["subject", "first_level", "second_level"]).size()
    assert len(pairs) == 4 * 12 and set(pairs) == {1}
    assert set(load_table(study.folder, "attempts").outcome) == {"earlier", "completed"}


@pytest.mark.parametrize("attempts", [0, 3])
def test_answers_and_ratings_land_beside_their_trial_where_a_metric_reads_them(tmp_path, attempts):
    study = study_with(
        tmp_path,
        *["trial.attempt({STIFFNESS: 60 + trial.number})"] * attempts,
        "trial.ask(Choice('And now?', SIDES, values=(1, 2)))",
        "trial.record(lefts=sum(record['before'] == 'Left' for record in trial.earlier), path='own')",
        block={"trial_questionnaires": ["confidence"]},
        mine={"trials": 6},
    )
    list(simulate(study, 1))
    trials, responses, scores = (load_table(study.folder, name) for name in ("trials", "responses", "scores"))
    assert list(trials.trial) == [1, 2, 3, 4, 5, 6] and set(trials.status) == {"completed"}
    assert trials.attempt.count() == 6 * bool(attempts) and set(trials.procedure_name) == {"mine"}
    said_left = trials.before == "Left"
    assert 0 < said_left.sum() < 6 and list(trials.before_correct) == list(trials.said_left) == list(said_left)
    assert list(trials.lefts) == list(said_left.cumsum() - said_left)
    assert set(trials.path) == {1} and set(trials.recorded_path) == {"own"}
    assert list(trials.confidence) == list(scores.confidence) == list(trials.doubled / 2)
    assert list(responses.question) == ["before", "answer"] * 6
    assert list(responses.answer[::2]) == list(trials.before) and set(trials.answer) <= {1, 2}


def test_a_trial_that_is_left_half_way_keeps_its_answer_in_the_journal_and_begins_again(tmp_path):
    def leave_in_the_attempt(run):
        yield from run.running()
        yield Response(Action.LEAVE)

    study = study_with(tmp_path, "trial.attempt()", "trial.record(chance=trial.rng.random())", mine={"trials": 1})
    left = Scripted(study, leave_in_the_attempt)
    assert [entry.detail["name"] for entry in left.session.entries() if entry.kind == "answer_given"] == ["before"]
    assert not left.progress.records and Scripted(study, subject=1).progress.complete
    assert len(load_table(study.folder, "responses")) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("trial.attempt({STIFFNESS: 201})", "not among its levels_shown"),
        ("trial.attempt({STIFFNESS: 100, 'forces.surface.damping_ns_m': 1})", "not among its levels_shown"),
        ("trial.record(subject=3)", "a column named 'subject' already"),
        ("trial.record(order=[1, 2])", "order is a list"),
        ("1 / 0", "'mine' failed: ZeroDivisionError"),
    ],
)
def test_a_procedures_mistake_ends_the_sitting_with_its_cause_and_no_attempt(tmp_path, line, cause):
    with pytest.raises(Refusal, match=cause):
        list(simulate(study := study_with(tmp_path, line), 1))
    assert not study.session(1).progress.attempts


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"paired": {"levels": [100, 9000]}}, "at the level 9000.*unstable"),
        ({"paired": {"levls": [1, 2]}}, "did you mean 'levels'"),
        ({"comparison": {"setting": "task.pause_s", "reference": 1}}, r"both \[comparison\] and \[paired\]"),
        ({"phases": [{"name": "A", "gradual": {"forces.surface.stiffness_n_m": [1, 2]}}]}, "both vary"),
        ({"hypotheses": [{"name": "H", "metrics": ["jnd"], "higher": "Surface", "than": 0}]}, "preference_slope"),
    ],
)
def test_check_knows_its_levels_and_measures(tmp_path, changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        list(simulate(paired_study(tmp_path, **changes), 1))
