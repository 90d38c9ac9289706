"""A session that tells other recorders: real Lab Streaming Layer inlets, and a trigger box on a pseudo-terminal."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from experiment.export.timing import timing_table
from experiment.storage.samples import all_attempts, column_arrays, read_recording
from tests.controller.ticking import PROBING
from tests.sessions.running import VIRTUAL, Running
from tests.studies import guided, study_of

LOOPBACK_ONLY = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
MachineAddresses = {127.0.0.1}
ListenAddress = 127.0.0.1
Interfaces = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
"""


class TriggerBox:
    def __init__(self):
        self.ours, self._theirs = os.openpty()
        self.port, self.bytes = os.ttyname(self._theirs), []

    def listen(self):
        with suppress(OSError):
            while data := os.read(self.ours, 64):
                self.bytes += [(time.perf_counter(), byte) for byte in data]

    def rises_s(self, bit):
        times_s, on = np.array([(time_s, byte & bit) for time_s, byte in self.bytes]).T
        return times_s[1:][np.diff(on) > 0]


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    apart = ["unshare", "-rn" if os.geteuid() else "-n"]  # with -r, root would lose its real-time priority
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("Lab Streaming Layer multicasts, and there is no network namespace to keep it in")
    folder, box = tmp_path_factory.mktemp("recorders"), TriggerBox()
    study = study_of(folder, guided(repetitions=2), recorders={"lsl": True, "trigger_port": box.port})
    (folder / "lsl.cfg").write_text(LOOPBACK_ONLY)
    threading.Thread(target=box.listen, daemon=True).start()
    command = [*apart, sys.executable, "-m", "tests.sessions.lsl_listener", study.folder, folder / "heard"]
    subprocess.run(command, check=True, env=os.environ | {"LSLAPICFG": str(folder / "lsl.cfg")})
    return study.session(1), json.loads((folder / "heard").read_text()), box


@pytest.mark.real_time
def test_an_inlet_receives_every_sample(told):
    session, heard, _ = told
    samples = np.array([sample for sample, _ in heard["samples"]])
    assert np.rint(samples[:, 0] * 1e6).tolist() == [tick[0] for tick in heard["ticks"]]
    stored = column_arrays(read_recording(session, "samples-001.arrows"))
    during = samples[np.isin(np.rint(samples[:, 0] * 1e6), stored["t_us"])]
    assert (during[:, 5] == stored["master_x_m"]).all() and (during[:, -1] == stored["command_fy_n"]).all()


@pytest.mark.real_time
def test_an_inlet_receives_every_marker_within_a_millisecond_of_its_tick(told):
    session, heard, _ = told
    attempts, names = all_attempts(session), [name for (name,), _ in heard["markers"]]
    assert [name for name in names if name != "ready"] == [
        name for each in attempts for name in (f"attempt {each.number} waHSC", "running", "onset", each.outcome)
    ]
    # When each tick was due, by the controller's own reading of the computer's clock
    due_s = {t_us: (host_us - late_us % 1000) / 1e6 for t_us, host_us, late_us in heard["ticks"]}
    ticks_s = [due_s[round(t_s * 1e6)] for each in attempts for t_s in (each.started_t_s, each.ended_t_s)]
    outcomes = {each.outcome for each in attempts}
    stamps_s = [stamp_s for (name,), stamp_s in heard["markers"] if name in {"running", *outcomes}]
    assert stamps_s == pytest.approx(ticks_s, abs=0.001)


@pytest.mark.real_time
def test_each_marker_raises_its_bit_of_the_trigger_and_lowers_it_again(told):
    _, heard, box = told
    for name, bit in {"ready": 1, "running": 2, "onset": 4, "completed": 8}.items():
        stamps_s = [stamp_s for (each,), stamp_s in heard["markers"] if each == name]
        assert len(box.rises_s(bit)) == len(stamps_s) > 1 and (box.rises_s(bit) > stamps_s).all()
    assert box.bytes[-1][1] == 0


@pytest.mark.real_time
def test_a_named_event_sends_the_code_that_it_was_given(tmp_path, munin):
    box = TriggerBox()
    recorders = {"trigger_port": box.port, "trigger_codes": {"probe": 128, "onset": 0}}
    study = study_of(tmp_path, PROBING, block={"repetitions": 1}, task={"min_duration_s": 0.0}, recorders=recorders)
    threading.Thread(target=box.listen, daemon=True).start()
    munin("run", study.folder, *VIRTUAL)
    timing = timing_table(study.session(1))
    pair = timing.filter(event="clock").row(-1, named=True)
    probes_s = timing.filter(name="probe")["t_s"].to_numpy() - pair["t_s"] + pair["host_s"]
    assert len(probes_s) >= 2 and box.rises_s(128) == pytest.approx(probes_s, abs=0.1)
    assert len(box.rises_s(2)) and not len(box.rises_s(4))


@pytest.mark.real_time
def test_a_frozen_and_then_unplugged_recorder_does_not_stop_the_session(tmp_path):
    box = TriggerBox()
    study = study_of(tmp_path, guided(repetitions=1), recorders={"trigger_port": box.port})
    with Running(study, *VIRTUAL) as running:
        running.wait_for(lambda status: status["t_s"] > 0)
        children = psutil.Process(running.process.pid).children()
        outlet = max(children, key=lambda child: (child.create_time(), child.pid))
        outlet.suspend()
        running.wait_for(lambda status: status["state"] == "running")
        os.close(box.ours)
        outlet.resume()
        output = running.output()
    session = study.session(1)
    assert session.status == "complete" and not outlet.is_running()
    failures = [entry.detail["cause"] for entry in session.entries() if entry.kind == "recorder_failed"]
    assert "takes no more bytes" in failures[0] and len(failures) == 1 and "the session goes on" in output


def test_a_recorder_that_cannot_start_enrols_nobody_and_a_simulation_starts_none(tmp_path, munin):
    study = study_of(tmp_path, guided(repetitions=1), recorders={"trigger_port": str(tmp_path / "absent")})
    assert "no such port" in munin("run", study.folder, *VIRTUAL, ok=False).stderr and not study.sessions()
    munin("simulate", study.folder, "--subjects", 1)
    assert sorted(file.name for file in study.session(1).folder.iterdir()) == [
        ".history",
        "journal.sqlite",
        "samples-001.arrows",
    ]
