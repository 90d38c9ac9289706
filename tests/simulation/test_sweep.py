import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from statsmodels.stats.power import TTestPower

from experiment.simulation.power import found_share
from experiment.simulation.sweep import sweep
from tests.studies import study_of

AXES = {"guidance.stiffness_n_m": [50, 200]}
OPTIONS = ("--set", "guidance.stiffness_n_m=50,200", "--subjects", 4, "--sizes", "4,16", "--seed", 3)


def test_resampled_power_agrees_with_the_formula():
    noise = np.random.default_rng(0).normal(size=5000)
    a = (noise - noise.mean()) / noise.std()
    for effect, size in ((0.0, 16), (0.5, 16), (0.8, 12)):
        expected = TTestPower().power(effect, size, 0.05)
        assert found_share(a + effect, 0 * a, True, False, size, 0.05) == pytest.approx(expected, abs=0.04)


def test_a_sweep_resumes_and_gives_the_same_on_a_cluster(tmp_path, munin):
    def interrupting(items, description, total):
        yield from (item for _, item in zip(range(3), items, strict=False))
        raise KeyboardInterrupt

    study, resumed = study_of(tmp_path), tmp_path / "resumed"
    with pytest.raises(KeyboardInterrupt):
        sweep(study, resumed, AXES, 4, [4, 16], 3, 1, interrupting)
    assert len(list(resumed.glob("*/*.parquet"))) == 3
    assert "other settings" in munin("sweep", study.folder, resumed, ok=False).stderr
    assert "rests on the model" in munin("sweep", study.folder, resumed, *OPTIONS, "--jobs", 2).stdout
    assert "already exists" in munin("sweep", study.folder, resumed, *OPTIONS, ok=False).stderr

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        munin("sweep", study.folder, tmp_path / "cluster", *OPTIONS, "--scheduler", cluster.scheduler_address)
    for name in ("people.csv", "summary.csv", "power.csv"):
        assert (resumed / name).read_bytes() == (tmp_path / "cluster" / name).read_bytes()
    soft, stiff = pd.read_csv(resumed / "summary.csv").query("condition == 'waHSC'").max_conflict_force_n
    assert stiff > 2 * soft
    assert "SIMULATED" in (resumed / "power-1.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("axis", "cause"),
    [
        ("guidance.stifness_n_m=1,2", "did you mean"),
        ("conditions.Nope.block.repetitions=1", "no 'Nope'"),
        ("x", "Cannot read"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(tmp_path, munin, axis, cause):
    assert cause in munin("sweep", study_of(tmp_path).folder, tmp_path / "out", "--set", axis, ok=False).stderr
    assert not (tmp_path / "out").exists()
