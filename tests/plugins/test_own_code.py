"""A lab's own task, force law and metric, with no edit to munin."""

import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiment.controller.codes import Fault
from experiment.engine.creation import create_study
from experiment.engine.design import Design
from experiment.engine.provenance import changes_since_freeze, fingerprint, hold_to_frozen
from experiment.simulation.cohort import WORTH_A_PROCESS
from experiment.simulation.conformance import assert_conforms
from experiment.storage.study import Study
from protocols import source
from protocols.errors import ProtocolError
from protocols.schema import validate
from tests.conftest import MUNIN
from tests.controller.bench import Bench
from tests.display.driver import Driver
from tests.sessions.running import Running
from tests.studies import BRIEF, design_of, write_protocol

DOCS = Path(__file__).parents[2] / "docs"
PURSUIT = DOCS / "examples" / "pursuit"
MANUAL = "\n".join(
    re.findall(r"```python\n((?:import|from) .*?)```", (DOCS / "tasks.md").read_text(encoding="utf-8"), re.DOTALL)
)
ROUGH = BRIEF | {"conditions": {"Smooth": {}, "Rough": {"forces": {"rough": {"law": "texture"}}}}}


def own_protocol(folder, code=MANUAL, base=ROUGH):
    (folder / "mine.py").write_text(code, encoding="utf-8")
    return write_protocol(folder / "mine.toml", {"plugins": ["mine.py"]} | base)


@pytest.mark.real_time
def test_pursuit_goes_from_the_window_through_a_kill_to_the_report(tmp_path, screen, munin):
    assert len((PURSUIT / "pursuit.py").read_text(encoding="utf-8").splitlines()) <= 150
    shutil.copy(PURSUIT / "pursuit.py", tmp_path)
    short = {"task": {"period_s": 2.0, "ramp_s": 0.3, "reach_m": 0.02}, "block": {"repetitions": 1}}
    short |= {"training": {"block": {"repetitions": 0}}, "forms": {"before": []}, "safety": {"ramp_s": 0.2}}
    file = write_protocol(tmp_path / "short.toml", source.read_toml(PURSUIT / "protocol.toml"), **short)
    study, driver = create_study(tmp_path / "study", file, seed=1), Driver(screen)
    with Running(study, "--operator", "virtual", env=screen) as session:
        session.wait_for(lambda status: status["trials_done"] == 1 and status["state"] == "running")
        time.sleep(0.3)
        pixels = np.asarray(driver.screenshot().convert("RGB")).astype(int)[200:560]
        session.kill()
    grey, green = (np.argwhere(np.abs(pixels - colour).max(axis=2) < 3) for colour in ((128,) * 3, (30, 116, 68)))
    assert np.ptp(grey[:, 0]) > 100 and np.median(grey[:, 1]) == pytest.approx(np.median(green[:, 1]), abs=12)

    (study.folder / "pursuit.py").write_text("broken since", encoding="utf-8")  # the session has its own copy
    munin("run", study.folder, "--resume", env=screen)
    shutil.copy(PURSUIT / "pursuit.py", study.folder)
    munin("simulate", study.folder, "--subjects", 2)
    munin("export", study.folder, tmp_path / "csv")
    munin("analyze", study.folder, tmp_path / "report")
    attempts, trials = (
        pd.read_csv(tmp_path / "csv" / f"{name}.csv").query("subject == 1") for name in ("attempts", "trials")
    )
    assert list(attempts.outcome) == ["completed", "interrupted", "completed"]
    samples = pd.read_csv(tmp_path / "csv" / "samples" / "sub-01.csv").query("attempt == 3 and state == 'running'")
    late = samples[samples.t_s >= samples.t_s.iloc[0] + 0.3]
    assert trials.rms_error_m.iloc[1] == pytest.approx(
        np.sqrt(((late.slave_x_m - late.target_x_m) ** 2).mean()), rel=0.05
    )
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert "RMS error" in page and "Wall hits" not in page


def test_the_examples_and_the_bundled_laws_conform(tmp_path, munin):
    assert "failed" not in munin("conform", own_protocol(tmp_path)).stdout
    assert_conforms(PURSUIT / "protocol.toml")
    assert_conforms("fixture")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Impedance(steepest_n_m)", "Impedance(10)", "'stated impedance'.*reaches 188 N/m, and states 10"),
        ("texture.force_n * math.sin", "1e-9 / io.hand_m.real * math.cos", "'protocol'.*'rough' is not a number"),
        (
            "texture.force_n * math.sin",
            "1e-9 / (io.hand_m_s.real - 0.1) * math.cos",
            "'finite forces'",
        ),
        ("io.hand_m.real", "io.hand.real", "(?s)'protocol'.*cannot be compiled.*hand"),
        ('"spacing_m": self', '"spacing": self', "'protocol'.*differ in: spacing, spacing_m"),
        ('"slave_y_m"', '"height"', "'metrics'.*highest_m failed"),
        ("import math", "import maths", "'protocol'.*mine.py, line 1: ModuleNotFoundError"),
        ("import math", "import math)", "'protocol'.*mine.py, line 1: SyntaxError"),
    ],
)
def test_a_faulty_plug_in_fails(tmp_path, old, new, cause):
    with pytest.raises(AssertionError, match=cause):
        assert_conforms(own_protocol(tmp_path, MANUAL.replace(old, new)))


def test_a_kernel_that_raises_turns_the_forces_off(tmp_path):
    code = MANUAL.replace("    io.force_n = ", "    io.force_n = io.random[int(io.t_s * 10)] + 1 + ")
    file = own_protocol(tmp_path, code)
    unchecked = Design(validate(source.read(file), file)).trial("", "Rough", 1)
    bench = Bench(replace(unchecked, model=design_of(BRIEF).trial("", "waHSC", 1).model)).get_ready()
    bench.move((-0.03, 0))
    assert bench.force_n > 0.5
    bench.wait(0.5)
    assert (bench.sample["fault"], bench.force_n, bench.outcome) == (Fault.kernel, 0, "interrupted")


def test_an_installed_package_is_found_like_ours(tmp_path, munin):
    (tmp_path / "lab.py").write_text(MANUAL, encoding="utf-8")
    (info := tmp_path / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n", encoding="utf-8")
    points = "[munin.forces]\ntexture = lab:Texture\n[munin.metrics]\nhighest = lab:HIGHEST\n"
    (info / "entry_points.txt").write_text(points, encoding="utf-8")
    lab = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "cwd": tmp_path}
    write_protocol(tmp_path / "mine.toml", {"plugins": ["highest"]} | ROUGH)
    munin("simulate", "study", "--protocol", "mine.toml", "--subjects", 1, **lab)
    munin("export", "study", "csv", **lab)
    assert pd.read_csv(tmp_path / "csv" / "trials.csv").highest_m.between(-0.015, 0.015).all()
    assert pd.read_csv(tmp_path / "csv" / "samples" / "sub-01.csv").rough_fx_n.max() == pytest.approx(0.3, abs=0.01)


def test_a_strangers_code_runs_only_once_it_is_trusted(tmp_path, munin):
    mark = tmp_path / "it ran"
    file = own_protocol(tmp_path, f"open({str(mark)!r}, 'w').close()\n{MANUAL}", BRIEF)
    munin("simulate", tmp_path / "study", "--protocol", file, "--subjects", 1)
    mark.unlink()
    stranger = {"env": os.environ | {"XDG_DATA_HOME": str(tmp_path / "elsewhere")}, "cwd": tmp_path}
    for command in (("status", "study"), ("verify", "study"), ("backup", "study", "copy")):
        munin(*command, **stranger)
    for command in (("export", "study", "csv"), ("analyze", "study", "report"), ("check", "study/protocol.toml")):
        assert "munin trust" in munin(*command, ok=False, **stranger).stderr
    assert not mark.exists()
    munin("trust", "study", **stranger)
    munin("export", "study", "csv", **stranger)
    assert mark.exists() and "highest_m" in pd.read_csv(tmp_path / "csv" / "trials.csv")


def test_trust_covers_own_edits_and_no_other_study_in_the_same_place(tmp_path, monkeypatch):
    def marking(name):
        return f"open({str(tmp_path / name)!r}, 'w').close()\n"

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user"))
    file = own_protocol(tmp_path, "", BRIEF | {"conditions": {"Manual": {"guidance": {"enabled": False}}}})
    mine, theirs = (create_study(tmp_path / name, file, seed=1) for name in ("mine", "theirs"))
    (mine.folder / "mine.py").write_text(marking("my edit ran"))
    mine.protocol()
    (theirs.folder / "mine.py").write_text(marking("their code ran"))
    shutil.rmtree(mine.folder)
    shutil.copytree(theirs.folder, mine.folder)
    with pytest.raises(ProtocolError, match="munin trust"):
        Study(mine.folder).protocol()
    assert [mark.name for mark in tmp_path.glob("* ran")] == ["my edit ran"]


def test_no_child_process_imports_from_the_study_that_munin_is_started_in(tmp_path, munin):
    study = create_study(tmp_path / "study", write_protocol(tmp_path / "mine.toml"), seed=1)
    for module in ("signal", "multiprocessing", "joblib", "numpy", "experiment"):
        (study.folder / f"{module}.py").write_text(f"open({str(tmp_path / f'{module} ran')!r}, 'w').close()\n")
    doctor = subprocess.run([MUNIN, "doctor", ".", "--json"], cwd=study.folder, capture_output=True)  # a controller
    munin("simulate", ".", "--subjects", WORTH_A_PROCESS, cwd=study.folder)  # workers
    assert not list(tmp_path.glob("* ran"))
    assert json.loads(doctor.stdout)["checks"]


def test_a_change_of_the_code_is_a_change_of_the_frozen_study(tmp_path):
    study = create_study(tmp_path / "study", own_protocol(tmp_path), seed=1)
    design = Design.prepare(study.protocol(), study.folder, keep_models=True)
    hold_to_frozen(study, fingerprint(study, design, "mock", "mock", "mouse"))
    assert changes_since_freeze(study) == []
    (study.folder / "mine.py").write_text(MANUAL.replace("math.sin", "math.cos"), encoding="utf-8")
    assert changes_since_freeze(study) == ["protocol.plugins.mine.py"]


@pytest.mark.parametrize(
    ("plugins", "cause"), [(["../mine.py"], "no file"), ("mine.py", "a list"), (["x"], "no metric 'x'")]
)
def test_plugins_are_named_plainly(tmp_path, plugins, cause):
    file = own_protocol(tmp_path, base=ROUGH | {"plugins": plugins})
    with pytest.raises(ProtocolError, match=cause):
        validate(source.read(file), file)
