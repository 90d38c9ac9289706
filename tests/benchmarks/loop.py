"""The live loop's timing with the windows drawing, and memory over a long session: `python -m tests.benchmarks.loop`.

On the mock, an empty paced loop runs in another process at the same time, so it meets the same load. On the link the
emulator is a second real-time process already, and a third would wait for one of two cores.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from experiment.storage.samples import column_arrays, read_recording
from tests.benchmarks.analysis import measured
from tests.conftest import MUNIN, virtual_screen
from tests.hardware.emulator_process import EmulatorProcess
from tests.sessions.running import Running
from tests.studies import bundled, study_of

SECONDS = 20
TICK_US = 100  # a tick that begins with less than this left may not end inside its period
EMPTY_LOOP = """
from hardware.pacing import Pacer, claim_priority
claim_priority()
pacer = Pacer({rate_hz})
print(sum(pacer.wait() - 1 + (pacer.late_us > {last_start_us}) for _ in range({ticks})))
"""
ADAPTING = bundled("thesis") | {"hypotheses": [], "analysis": {}, "training": {"block": {"repetitions": 0}}}
ADAPTING["conditions"] = {"waHSC": bundled("thesis")["conditions"]["wHSC"] | {"adaptation": {"method": "igmm"}}}


def timing(name, emulator=None, camera=None, console=False, rate_hz=1000):
    ticks, last_start_us = SECONDS * rate_hz, 1e6 / rate_hz - TICK_US
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        study = study_of(folder, ADAPTING, setup={"rate_hz": rate_hz} | ({"camera": camera} if camera else {}))
        device = []
        if emulator is not None:
            device = ["--device", "munin", "--port", stack.enter_context(EmulatorProcess(*emulator)).port]
        run = stack.enter_context(
            Running(study, "--operator", "virtual", *device, env=stack.enter_context(virtual_screen()))
        )
        run.wait_for(lambda status: status["armed"])
        if console:
            window = subprocess.Popen([MUNIN, "console", study.folder], env=stack.enter_context(virtual_screen()))
            stack.callback(window.terminate)
            time.sleep(4)
        from_s = run.call("status")["t_s"]
        if emulator is None:
            code = EMPTY_LOOP.format(rate_hz=rate_hz, last_start_us=last_start_us, ticks=ticks)
            misses = subprocess.run([sys.executable, "-c", code], capture_output=True).stdout
            empty = f", the empty loop {int(misses)}"
        else:
            empty = ""
            time.sleep(SECONDS)
        held = run.call("status")["held"]
        run.call("leave")
        run.output()
        session = study.session(1)
        files = [column_arrays(read_recording(session, name)) for name in session.progress.recordings]
    samples = {name: np.concatenate([each[name] for each in files]) for name in ("t_us", "late_us", "round_trip_us")}
    during = (samples["t_us"] >= from_s * 1e6) & (samples["t_us"] < (from_s + SECONDS) * 1e6)
    on_time = np.sum(during & (samples["late_us"] <= last_start_us)) / ticks
    print(
        f"{name}: {on_time:.3%} inside their period ({round((1 - on_time) * ticks)} misses{empty}); "
        f"round trip p99 {np.percentile(samples['round_trip_us'][during], 99) / 1000:.2f} ms; "
        f"{'held: ' + held if held else 'no fault'}",
        flush=True,
    )


def memory():
    for repetitions in (3, 30):
        with tempfile.TemporaryDirectory() as folder, virtual_screen() as screen:
            study = study_of(Path(folder), bundled("thesis"), block={"repetitions": repetitions})
            display = f"DISPLAY={screen['DISPLAY']}"
            _, peak_mb = measured("env", display, MUNIN, "run", study.folder, "--operator", "virtual", "--speed", "max")
            print(f"{study.session(1).progress.latest.t_s / 60:.0f} minutes in the window: {peak_mb:.0f} MB")


if __name__ == "__main__":
    timing("Mock, window")
    timing("Mock at 4 kHz, window", rate_hz=4000)
    timing("Mock, window and console", console=True)
    timing("Link on a pseudo-terminal, window with camera", emulator=[], camera="rendered")
    timing("Link over UDP, window with camera", emulator=["--udp"], camera="rendered")
    memory()
