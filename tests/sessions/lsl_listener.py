"""`python -m tests.sessions.lsl_listener STUDY OUT` runs a session, and saves what real inlets receive of it.

Lab Streaming Layer multicasts, so this runs only in a network namespace that has nothing but loopback.
"""

import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

from experiment.cli.main import app
from experiment.engine.clock import SessionClock
from experiment.engine.session_flow import SessionFlow


def listen(study, out):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    import pylsl

    ticks, heard, over, threads = [], {"markers": [], "samples": []}, threading.Event(), []
    stamp, run = SessionClock.stamp, SessionFlow.run

    def pull(inlet, into):
        while not over.is_set():
            into += zip(*inlet.pull_chunk(0.1), strict=True)

    def run_once_heard(*arguments, **provenance):
        """As an experimenter starts the recorder before the participant begins."""
        for name, into in heard.items():
            inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", f"munin {name}", timeout=30)[0])
            inlet.open_stream(30)
            threads.append(threading.Thread(target=pull, args=(inlet, into), daemon=True))
            threads[-1].start()
        run(*arguments, **provenance)

    def stamp_and_note(clock, samples):
        stamp(clock, samples)
        ticks.extend(samples[["t_us", "host_us", "late_us"]].tolist())

    SessionClock.stamp, SessionFlow.run = stamp_and_note, run_once_heard
    app(["run", study, "--operator", "virtual", "--headless"], standalone_mode=False)
    over.set()
    for thread in threads:
        thread.join()
    Path(out).write_text(json.dumps(heard | {"ticks": ticks}))


if __name__ == "__main__":
    listen(*sys.argv[1:])
