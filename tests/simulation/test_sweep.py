from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from statsmodels.stats.power import TTestPower

from experiment.analysis import inference
from experiment.engine.creation import create_study
from experiment.simulation.cohort import simulate
from experiment.simulation.power import Scaled
from experiment.simulation.sweep import SweepRequest, sweep
from experiment.simulation.temporary_study import analysed, untracked
from tests.studies import study_of

AXES = {"guidance.stiffness_n_m": [50, 200]}
OPTIONS = ("--set", "guidance.stiffness_n_m=50,200", "--subjects", 4, "--sizes", "4,16", "--seed", 3)
OPTIONS += ("--smallest", "completion_time_s=0.1")
PURSUIT = Path(__file__).parents[2] / "docs" / "examples" / "pursuit" / "protocol.toml"


def paired(differences, by_rank=False):
    return inference.paired(differences, 0 * differences, "a vs b", by_rank)


def test_power_agrees_with_the_formula():
    noise = np.random.default_rng(0).normal(size=2000)
    noise = (noise - noise.mean()) / noise.std()
    for effect, size in ((0.0, 16), (0.5, 16), (0.8, 12)):
        expected, scaled = TTestPower().power(effect, size, 0.05), Scaled(paired(noise + effect))
        assert scaled.power(scaled.noncentrality(), size, 0.05)[0] == pytest.approx(expected, abs=0.01)
        assert scaled.power(scaled.noncentrality_of(0.5), 16, 0.05)[0] == pytest.approx(0.465, abs=0.01)


def test_the_interval_of_the_power_covers_the_truth():
    truth, samples = TTestPower().power(0.5, 16, 0.05), np.random.default_rng(0).normal(0.5, 1, (800, 48))
    _, low, high = np.transpose(
        [each.power(each.noncentrality(), 16, 0.05) for each in map(Scaled, map(paired, samples))]
    )
    assert 0.925 < np.mean((low < truth) & (truth < high)) < 0.975


def test_the_power_of_a_rank_test_is_how_often_it_rejects():
    people = np.random.default_rng(0).normal(0.6, 1, (200, 16))
    scaled, found = (
        Scaled(paired(people.ravel()[:160], True)),
        np.mean([paired(each, True).p < 0.05 for each in people]),
    )
    _, low, high = scaled.power(scaled.noncentrality(), 16, 0.05)
    assert low < found < high < low + 0.5
    assert scaled.power(scaled.noncentrality(), 5, 0.05) == (0, 0, 0)  # five people cannot reach p < 0.05


def test_a_sweep_of_a_labs_own_task_has_the_means_of_its_report(tmp_path):
    study = create_study(tmp_path / "study", PURSUIT, seed=3)
    trust = sweep(study, tmp_path / "out", SweepRequest({}, 3, [8], 3), 1, untracked)
    assert "not been compared with real people" in trust and not study.sessions()
    list(simulate(study, 3))
    cohort, people = analysed(study), pd.read_csv(tmp_path / "out" / "people.csv")
    for metric in cohort.metrics:
        assert list(people[metric]) == pytest.approx(list(cohort.tidy_means[metric]))
    assert set(pd.read_csv(tmp_path / "out" / "power.csv").metric) == set(cohort.metrics) != set()


def test_a_sweep_resumes_and_gives_the_same_on_a_cluster(tmp_path, munin):
    def interrupting(items, description, total):
        if "cell 2" in description:
            raise KeyboardInterrupt
        return items

    study, resumed = study_of(tmp_path), tmp_path / "resumed"
    with pytest.raises(KeyboardInterrupt):
        sweep(study, resumed, SweepRequest(AXES, 4, [4, 16], 3, {"completion_time_s": 0.1}), 1, interrupting)
    assert len(list(resumed.glob("*/*.json"))) == 1
    assert "other settings" in munin("sweep", study.folder, resumed, ok=False).stderr
    assert "rests on the model" in munin("sweep", study.folder, resumed, *OPTIONS, "--jobs", 2).stdout
    assert "already exists" in munin("sweep", study.folder, resumed, *OPTIONS, ok=False).stderr

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        munin("sweep", study.folder, tmp_path / "cluster", *OPTIONS, "--scheduler", cluster.scheduler_address)
    for name in ("people.csv", "summary.csv", "power.csv"):
        assert (resumed / name).read_bytes() == (tmp_path / "cluster" / name).read_bytes()
    soft, stiff = pd.read_csv(resumed / "summary.csv").query("condition == 'waHSC'").max_conflict_force_n
    assert stiff > 2 * soft
    assert "SIMULATED" in (resumed / "smallest-power-1.svg").read_text(encoding="utf-8")
    power = pd.read_csv(resumed / "power.csv")
    assert (power.power_low <= power.power).all() and (power.power <= power.power_high).all()
    assert set(power.dropna(subset="smallest_power").metric) == {"completion_time_s"}


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--set", "guidance.stifness_n_m=1,2", "did you mean"),
        ("--set", "conditions.Nope.block.repetitions=1", "no 'Nope'"),
        ("--set", "x", "Cannot read"),
        ("--smallest", "completion_time_s=0,5", "one number above 0"),
        ("--smallest", "wall_hits=1", "whose means are tested: completion_time_s"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(tmp_path, munin, option, value, cause):
    assert cause in munin("sweep", study_of(tmp_path).folder, tmp_path / "out", option, value, ok=False).stderr
    assert not (tmp_path / "out").exists()
