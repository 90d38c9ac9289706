import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from experiment.analysis.playback import Playback
from experiment.controller import conformance
from experiment.controller.codes import AttemptState
from experiment.controller.records import SAMPLE
from experiment.errors import Refusal
from experiment.forces.guidance import adapter_checks as checks
from experiment.forces.guidance import slow_adapters
from experiment.references.updates import DirectUpdate
from experiment.storage.study import Study
from protocols.steering import Adaptation
from tests.controller.bench import adapted
from tests.studies import guided, write_protocol


def install(monkeypatch, update, lax=False):
    """An adapter that is Direct Update, except for what `update(curve, trace)` makes of its curve."""

    class Changed(DirectUpdate):
        def __init__(self, reference, options):
            super().__init__(reference, {} if lax else options)

        def update(self, trace):
            return update(super().update(trace), trace)

    monkeypatch.setattr(slow_adapters, "adapter_class", lambda _: Changed)


def busy(curve, trace):
    until_s = time.thread_time() + 0.012
    while time.thread_time() < until_s:
        pass
    return curve


@pytest.mark.parametrize("name", ["direct", "generative"])
def test_the_bundled_adapters_conform(name):
    conformance.assert_conforms(name)


@pytest.mark.parametrize(
    ("update", "check", "cause"),
    [
        (lambda curve, trace: curve + trace[-2, 1:] * 0, "first_point", "IndexError"),
        (lambda curve, trace: curve[:100], "first_point", "1100 finite points"),
        (lambda curve, trace: curve * np.nan, "first_point", "1100 finite points"),
        (lambda curve, trace: curve * 1000, "first_point", "in metres"),
        (lambda curve, trace: curve, "unknown_option", "is accepted"),
        (lambda curve, trace: curve + 0.002, "correct_reference", "follows it exactly"),
        (lambda curve, trace: curve + np.array([0, 0.02]), "wrong_reference", "distance"),
        (lambda curve, trace: curve + np.random.default_rng().normal(0, 1e-5), "repeatable", "differ"),
        (lambda curve, trace: curve + 1e-4 * trace[-1, 0], "still_hand", "is still"),
        (lambda curve, trace: curve + 0.1 * (trace[-1, 1] < trace[:, 1].max()), "going_back", "goes back"),
        (busy, "speed", "stutters"),
    ],
)
def test_a_faulty_adapter_fails(monkeypatch, update, check, cause):
    install(monkeypatch, update, lax=check == "unknown_option")
    monkeypatch.setattr(checks, "CHECKS", [getattr(checks, check)])
    with pytest.raises(AssertionError, match=f"{check.replace('_', ' ')}.*{cause}"):
        conformance.assert_conforms("faulty")


def live_proposer():
    bench = checks.ScriptedTool("", {})
    proposer = slow_adapters.Proposer(Adaptation(method="mine"), bench.wrong, wait=False)

    def feed(t_s):
        samples = np.zeros(1, SAMPLE)
        samples["state"], samples["t_us"] = AttemptState.running, t_s * 1e6
        samples["slave_x_m"], samples["slave_y_m"] = bench.path_m[10]
        return proposer.feed(samples)

    return feed


def test_a_live_session_goes_on_while_an_update_runs_but_not_for_ever(monkeypatch):
    free = threading.Event()
    install(monkeypatch, lambda curve, trace: free.wait(60) and curve)
    waiting, stuck = live_proposer(), live_proposer()
    assert [feed(t_s) for feed in (waiting, stuck) for t_s in (0, 0.2, 1)] == [None] * 6
    with pytest.raises(Refusal, match="has not finished an update in 3 s"):
        stuck(3.3)
    free.set()
    while (parameters := waiting(1)) is None:
        time.sleep(0.005)
    assert parameters.shape == (40,)


def test_a_live_update_that_fails_stops_the_attempt(monkeypatch):
    install(monkeypatch, lambda curve, trace: 1 / 0)
    feed = live_proposer()
    feed(0)
    with pytest.raises(Refusal, match="'mine' failed: ZeroDivisionError"):
        while feed(0.2) is None:
            time.sleep(0.005)


def test_the_example_plug_in_installs_conforms_and_adapts_in_a_session(tmp_path, munin):
    source = shutil.copytree(Path(__file__).parents[2] / "docs/examples/adapter_plugin", tmp_path / "source")
    pip = [sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-cache", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--python", sys.executable, "--target", tmp_path / "site", source], check=True)
    lab = {"env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}, "cwd": tmp_path}
    subprocess.run([sys.executable, "-m", "experiment.controller.conformance", "lean"], check=True, **lab)

    adaptation = {"method": "lean", "beside": {"options": {"gain": 0.8}}}
    protocol = write_protocol(
        tmp_path / "mine.toml", guided(repetitions=1), conditions={"waHSC": {"adaptation": adaptation}}
    )
    munin("simulate", "study", "--subjects", 1, "--protocol", protocol, "--seed", 1, **lab)
    playback = Playback.of(Study(tmp_path / "study").session(1), 1)
    shifts_m = adapted(playback.trial, playback.samples)[:, 1::2]
    assert shifts_m.min() < -0.002  # the reference lay to the left, and came down
