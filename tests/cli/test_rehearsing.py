"""`munin tryout` and `munin rehearse`, and the words in which a sweep answers."""

import math
import tempfile

import pandas as pd
import pytest

from experiment.cli.sessions import tryout
from experiment.cli.simulation import rehearse
from experiment.engine.tryout import Start, TryoutFlow, plan_from
from experiment.errors import Refusal
from experiment.simulation.cohort import simulate
from experiment.simulation.sample_size import in_words
from protocols.errors import ProtocolError
from tests.engine.test_results_steer import REACHING, dampings, practice, use
from tests.studies import protocol_of, study_of

TWO = REACHING | {"conditions": {"Reach": {}, "Heavy": {"forces": {"drag": {"damping_ns_m": 3.0}}}}}
VIRTUAL = {"operator": "virtual", "headless": True, "speed": "max"}


def contents(study):
    files = (file for file in study.folder.rglob("*") if file.is_file() and study.live_folder not in file.parents)
    return {file: file.read_bytes() for file in files}


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_try_starts_at_its_phase_and_keeps_nothing(tmp_path, temporary, monkeypatch):
    later = use() | {"visit": 2, "min_gap_h": 20}
    study = study_of(tmp_path, REACHING, forms={"before": ["consent"]}, phases=[practice(), later])
    before, tried, run = contents(study), [], TryoutFlow.run

    def run_as_a_person(flow):
        flow._session.kind = "pilot"  # who would wait for the experimenter to give the damping
        run(flow)
        tried.append(flow._session)

    monkeypatch.setattr(TryoutFlow, "run", run_as_a_person)
    tryout(study.folder, phase="use", **VIRTUAL)
    progress = tried[0].progress
    assert progress.complete and not progress.forms and dampings(tried[0]) == {4.25}
    assert {progress.blocks[block].phase for block, _ in progress.completed_trials} == {"Use"}
    assert contents(study) == before and not list(temporary.iterdir())


def test_a_try_is_refused_where_a_session_would_be(tmp_path):
    study = study_of(tmp_path, REACHING)
    text = study.protocol_file.read_text()
    study.protocol_file.write_text(text.replace("damping_ns_m = 1.0", "damping_ns_m = 900.0"))
    with pytest.raises(ProtocolError, match=r"damp"):
        tryout(study.folder, **VIRTUAL)


def test_where_a_try_starts():
    phases = [{"name": "Blocked", "order": "fixed"}, {"name": "Mixed", "order": "mixed", "sets": 2}]
    protocol = protocol_of(TWO, phases=phases, groups={"A": {"conditions": ["Reach"]}, "B": {}})

    def plan(**start):
        slot, blocks = plan_from(protocol, Start(**start), seed=1)
        return slot.group, [(block.phase, {trial.condition for trial in block.trials}) for block in blocks[1:]]

    both = ("Mixed", {"Reach", "Heavy"})
    assert plan(condition="heavy") == ("B", [("Blocked", {"Heavy"}), both, both])
    assert plan(group="B", phase="Mixed") == ("B", [both, both])
    assert plan(group="B", phase="Mixed", condition="Reach") == ("B", [("Mixed", {"Reach"}), both])
    with pytest.raises(Refusal, match='--group "B" --phase "Mixed" --condition "Heavy"'):
        plan(group="A", condition="Heavy")


def test_a_rehearsal_leaves_a_study_that_has_people_alone(tmp_path, temporary):
    study = study_of(tmp_path, REACHING)
    list(simulate(study, 2))
    before = contents(study)
    rehearse(study.folder, tmp_path / "out", subjects=3)
    assert set(pd.read_csv(tmp_path / "out" / "means.csv").subject) == {1, 2, 3}
    assert contents(study) == before and not list(temporary.iterdir())
    with pytest.raises(Refusal, match="already exists"):
        rehearse(study.folder, tmp_path / "out")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({}, "16 participants give at least an 80% chance of supporting it"),
        ({"power_low": [0.1, 0.5, 0.8]}, "16 participants (perhaps as many as 32) give"),
        ({"power_low": [0.1, 0.5, 0.7]}, "16 participants (perhaps more than 32) give"),
        ({"power": [0.1, 0.2, 0.79]}, "even 32 participants give a chance of only 79%"),
        ({"participants": [7, 15, 31]}, "16 participants give"),
        ({"power": 0.05, "difference_low": -0.1}, "no clear effect"),
        ({"power": 0.0, "difference_low": -0.1, "opposite": True}, "no clear effect"),
        ({"power": 0.0, "opposite": True}, "go the other way"),
        ({"power": math.nan}, "there is no number"),
        (
            {"smallest": 0.05, "smallest_power": [0.2, 0.5, 0.9], "smallest_power_low": [0.1, 0.4, 0.8]},
            "32 participants give at least an 80% chance of finding a difference of 0.05.",
        ),
    ],
)
def test_the_number_of_people_in_words(columns, words):
    hypothesis = {"name": "H1", "metrics": ["movement_time_s"], "lower": "Reach", "higher": "Heavy"}
    test = {"cell": 1, "hypothesis": "H1", "metric": "movement_time_s", "opposite": False, "participants": [8, 16, 32]}
    test |= {"difference": 0.2, "difference_low": 0.1, "difference_high": 0.3}
    power = pd.DataFrame(test | {"power": [0.5, 0.85, 0.99], "power_low": [0.4, 0.8, 0.9]} | columns)
    answer = in_words(power, protocol_of(TWO, hypotheses=[hypothesis]), {}, cells=1)
    assert words in answer and "multiple of 2" in answer and "simulated" in answer
