"""`munin emulate` as a process of its own.

with EmulatorProcess("--udp", log=tmp_path / "forces.csv") as emulator:
    ...                               # open emulator.port
    pulled_us = emulator.order("pull")  # the device's time at which it took effect
    emulator.forces()                 # one row per device tick so far
"""

import io
import subprocess

import numpy as np

from tests.conftest import MUNIN


class EmulatorProcess:
    def __init__(self, *arguments, log=None, stdin=subprocess.PIPE):
        self.log = log
        command = [MUNIN, "emulate", *map(str, arguments), *(["--log", str(log)] if log else [])]
        self.process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True)
        self.port = self.process.stdout.readline().strip()
        assert self.port, "the emulator did not start"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()

    def order(self, line):
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer.startswith(f"{line} at "), answer
        return int(answer.split()[-2])

    def forces(self):
        """Columns emulator_t_us, applied_fx_n, applied_fy_n, armed, tripped and heard."""
        whole_lines = self.log.read_text(encoding="utf-8").rpartition("\n")[0]
        return np.genfromtxt(io.StringIO(whole_lines), delimiter=",", names=True, usecols=range(6))
