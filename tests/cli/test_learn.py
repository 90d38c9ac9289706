import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from scipy.spatial.transform import Rotation
from typer import Typer
from typer.testing import CliRunner

from experiment.cli.learn import COMMANDS
from experiment.errors import Refusal
from experiment.learning.errors import LearningError
from experiment.learning.model_file import read_model
from tests.learning.movements import reach


def run(*arguments):
    """In this process, which spares each case the start-up."""
    app = Typer()
    for command in COMMANDS:
        app.command()(command)
    result = CliRunner().invoke(app, [*map(str, arguments), "--plot", "none"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def taught(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, tables = np.random.default_rng(0), []
    for label, steps in (("=first", 50), ("b", 60), ("c", 55)):
        x, y = reach(random, *random.normal([[0, 0], [0.2, 0]], 0.01), steps, 2e-4).T
        tables.append(pd.DataFrame({"demo": label, "t": np.arange(steps) / 50, "x": x, "y": y}))
    table = pd.concat(tables, ignore_index=True)
    table.to_csv("demos.csv", index=False)
    return table


def test_the_valve_task_meets_the_published_error(munin, reference, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    valve = np.load(reference / "baxter_valve.npz")
    for name, rows in (("train", slice(4)), ("test", slice(4, 8))):
        np.savez(tmp_path / name, t=valve["t"], **{key: valve[key][rows] for key in ("demos", "A", "b")})
    options = "--method hsmm --states 7 --tying 1".split()  # noqa: SIM905
    trained = munin("train", "train.npz", "valve.model", *options)
    assert "588 (full: 1470)" in trained.stdout
    munin("reproduce", "valve.model", "test.npz", "out.csv", "--plot", "none")
    out = pd.read_csv(tmp_path / "out.csv")
    assert list(out) == ["demo", "step", *(f"x{n}" for n in range(1, 15))]
    assert np.mean((out.to_numpy()[:, 2:9] - valve["demos"][4:, :, :7].reshape(-1, 7)) ** 2) <= 0.0119
    colours = (imread(tmp_path / "valve.model.png")[..., :3] * 255).round()
    assert (colours == [0, 114, 178]).all(-1).sum() > 1000  # the path


@pytest.mark.parametrize(("tying", "train", "test"), [(0, 17, 152), (0.5, 40, 116), (1, 44, 107)])
def test_the_manuals_valve_table(reference, tmp_path, tying, train, test):
    valve, model = reference / "baxter_valve.npz", tmp_path / "model"
    run("train", valve, model, "--only", "0-3", "--method", "hsmm", "--states", 7, "--tying", tying)
    for only, expected in (("0-3", train), ("4-7", test)):
        said = run("reproduce", model, valve, tmp_path / only, "--only", only, "--error-columns", 7)
        assert float(re.search(r"error.*: (.*)", said)[1]) == pytest.approx(expected * 1e-4, abs=1e-4)


@pytest.mark.parametrize("method", ["tpgmm", "hsmm"])
def test_a_table_is_learnt_and_reproduced_in_its_own_column_order(taught, method):
    assert "Chose K" in run("train", "demos.csv", "model", "--method", method)
    taught[["y", "t", "demo", "x"]].to_csv("swapped.csv", index=False)
    run("reproduce", "model", "demos.csv", "out.csv")
    run("reproduce", "model", "swapped.csv", "new/out.csv")
    out, swapped = pd.read_csv("out.csv"), pd.read_csv("new/out.csv")
    assert (list(out), list(swapped)) == (["demo", "step", "x", "y"], ["demo", "step", "y", "x"])
    assert out.groupby("demo").step.agg(list).to_dict() == {
        "'=first": list(range(50)),
        "b": list(range(60)),
        "c": list(range(55)),
    }
    np.testing.assert_allclose(swapped[["x", "y"]], out[["x", "y"]], atol=1e-9)
    np.testing.assert_allclose(out[["x", "y"]], taught[["x", "y"]], atol=0.035)


@pytest.mark.parametrize("method", ["tpgmm", "hsmm"])
def test_a_fixed_passage_needs_the_world_frame_and_train_says_so(tmp_path, monkeypatch, method):
    monkeypatch.chdir(tmp_path)
    tables = []
    for demo in range(8):
        done = np.linspace(0, 1, 100) ** (0.9 + 0.03 * demo)
        y = np.interp(done, [0, 0.3, 0.7, 1], [0.05 * (-1) ** demo, 0, 0, 0.05 * (-1) ** (demo // 2)])
        tables.append(pd.DataFrame({"demo": demo, "x": done / 5, "y": y + 0.001 * np.sin(9 * done + demo)}))
    pd.concat(tables).to_csv("demos.csv", index=False)
    assert "--world-frame" in run("train", "demos.csv", "poor", "--method", method, "--states", 8)
    assert "warning" not in run("train", "demos.csv", "model", "--method", method, "--world-frame")
    run("reproduce", "model", "demos.csv", "out.csv")
    assert pd.read_csv("out.csv").query("0.075 < x < 0.125").y.abs().max() < 0.005


@pytest.mark.parametrize(
    ("options", "parameters", "correlated"),
    [
        ("", 18, True),
        ("--covariance diagonal", 12, False),
        ("--covariance isotropic", 6, False),
        ("--blocks 1,1", 12, False),
        ("--rank 1", 24, True),
        ("--covariance ppca", 18, True),
        ("--covariance semitied", 20, True),
    ],
)
def test_every_covariance_structure_is_offered(taught, tmp_path, options, parameters, correlated):
    said = run("train", "demos.csv", "model", "--method", "hsmm", "--states", 3, *options.split())
    assert f"Covariance parameters: {parameters} " in said
    assert read_model(tmp_path / "model")[0].emissions.covariances[..., 0, 1].any() == correlated


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train demos.csv model", "already exists"),
        ("reproduce model demos.csv demos.csv", "already exists"),
        ("train demos.csv new --states 0", "from 1 to"),
        ("train demos.csv new --states 200", "fewer states"),
        ("train demos.csv new --tying 1.5", "from 0 to 1"),
        ("train demos.csv new --tying 1 --covariance diagonal", "--tying is for"),
        ("train demos.csv new --covariance block", "--blocks"),
        ("train demos.csv new --floor 0", "--floor"),
        ("reproduce demos.csv model new", "not a model file"),
        ("reproduce model other.csv new", "trained on x, y"),
        ("reproduce model other.npz new", "3 coordinates"),
    ],
)
def test_refusals_change_no_file(taught, tmp_path, command, message):
    run("train", "demos.csv", "model", "--states", 2)
    taught.rename(columns={"y": "z"}).to_csv("other.csv", index=False)
    np.savez("other.npz", demos=np.ones((1, 5, 3)))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises((Refusal, LearningError), match=message):
        run(*command.split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("method", ["tpgmm", "hsmm"])
@pytest.mark.parametrize(
    ("ends", "options", "rows", "duration"),
    [("t,x,y\n0,0,0\n3,0.3,0.1", [], 55, 3), ("x,y\n0,0\n0.3,0.1", ["--steps", 9], 9, 1.08)],
)
def test_a_start_and_a_goal_give_the_whole_path(taught, method, ends, options, rows, duration):
    run("train", "demos.csv", "model", "--method", method, "--states", 6)
    Path("ends.csv").write_text(ends)
    run("reproduce", "model", "ends.csv", "out.csv", *options)
    out = pd.read_csv("out.csv")
    assert (len(out), out.t.iloc[-1]) == pytest.approx((rows, duration), rel=0.15)
    np.testing.assert_allclose(out[["x", "y"]].iloc[[0, -1]], [[0, 0], [0.3, 0.1]], atol=1e-4)
    assert (out.y - out.x / 3).max() > 0.015  # the bow


@pytest.mark.parametrize("method", ["tpgmm", "hsmm"])
def test_standing_still_and_a_dropped_sample_leave_the_path_as_it_was(taught, method):
    waits = [np.arange(-before, 130 - before) for before in (0, 70, 35)]
    idle = pd.concat(
        rows.iloc[steps.clip(0, len(rows) - 1)].assign(t=steps / 50)
        for steps, (_, rows) in zip(waits, taught.groupby("demo"), strict=True)
    ).reset_index(drop=True)
    idle.assign(y=idle.y.mask(idle.index == 20)).to_csv("idle.csv", index=False)
    said = run("train", "idle.csv", "model", "--method", method, "--states", 8)
    assert "Standing still" in said and "line 22: a number is missing" in said and "miss " not in said
    run("reproduce", "model", "idle.csv", "out.csv")
    assert np.sqrt(np.mean((pd.read_csv("out.csv")[["x", "y"]] - idle[["x", "y"]]) ** 2)) < 0.007


def turning(demo, degrees, axis):
    """From 150°, so that every spelling passes its seam. The rotation is about `axis`, after a slight tilt."""
    share = np.linspace(0, 1, 60)[:, None]
    angles = np.radians(150 + 3 * demo + degrees * share**2 * (3 - 2 * share) + 15 * np.sin(np.pi * share))
    return Rotation.from_rotvec(angles * axis) * Rotation.from_rotvec([0.01 * demo, 0, 0])


def flipped(rotations):
    return rotations.as_quat() * np.random.default_rng(0).choice([-1, 1], (len(rotations), 1))


SPELLINGS = {
    "qx qy qz qw": (flipped, Rotation.from_quat),
    "pose.orientation.w pose.orientation.x pose.orientation.y pose.orientation.z": (
        lambda r: r.as_quat(canonical=True, scalar_first=True),
        lambda q: Rotation.from_quat(q, scalar_first=True),
    ),
    "q0 q1 q2 q3": (flipped, Rotation.from_quat),
    "rx ry rz": (Rotation.as_rotvec, Rotation.from_rotvec),
    "roll pitch yaw": (
        lambda r: r.as_euler("xyz", degrees=True),
        lambda a: Rotation.from_euler("xyz", a, degrees=True),
    ),
}


@pytest.mark.parametrize(("degrees", "axis"), [(60, [0, 0, 1]), (250, [0, 1, 0])])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_rotations_are_learnt_however_they_are_spelt(tmp_path, monkeypatch, spelling, degrees, axis):
    monkeypatch.chdir(tmp_path)
    names, (write, read) = spelling.split(), SPELLINGS[spelling]
    truth = [turning(demo, degrees, axis) for demo in range(4)]
    tables = [
        pd.DataFrame(write(each), columns=names).assign(demo=n, x=np.arange(60) / 99) for n, each in enumerate(truth)
    ]
    pd.concat(tables[:3]).to_csv("demos.csv", index=False)
    tables[3].iloc[[0, -1], ::-1].to_csv("ends.csv", index=False)
    assert "Orientation" in run("train", "demos.csv", "model", "--states", 8, "--blocks", f"{len(names)},1")
    run("reproduce", "model", "ends.csv", "out.csv", "--steps", 60)
    path = pd.read_csv("out.csv")[names].to_numpy(copy=True)
    assert np.degrees((read(path).inv() * truth[3]).magnitude()).max() < 4
    assert len(names) == 3 or np.allclose(np.linalg.norm(path, axis=1), 1)


@pytest.mark.parametrize(
    ("name", "period", "low"), [("yaw", 2 * np.pi, -np.pi), ("heading", 360, 0), ("j6", 360, -180)]
)
def test_an_angle_that_wraps_comes_out_unwrapped(tmp_path, monkeypatch, name, period, low):
    monkeypatch.chdir(tmp_path)
    angles = low + period * (np.linspace(0.9, 1.2, 50) + np.array([[0], [0.02], [0.15]]))  # the last starts beyond
    pd.DataFrame({"demo": np.repeat(range(3), 50), name: (angles.ravel() - low) % period + low}).to_csv("a.csv")
    run("train", "a.csv", "model", "--states", 6, "--world-frame")
    run("reproduce", "model", "a.csv", "out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")[name], (angles - [[0], [0], [period]]).ravel(), atol=period / 50)


def test_a_model_of_the_first_release_gives_the_path_that_it_gave(tmp_path):
    """It took the counter and the angle for plain coordinates, and the rest at the start for movement."""
    stored = Path(__file__).parents[1] / "learning" / "format-1"
    run("reproduce", stored / "model.npz", stored / "demos.csv", tmp_path / "out.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), pd.read_csv(stored / "paths.csv"), atol=1e-9)
