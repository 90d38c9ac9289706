"""`munin simulate`, `analyze` and `export` on 16 subjects, beside an older munin: the best of three runs each.

python -m tests.benchmarks.against_release PATH_TO_THE_OLDER_MUNIN
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.conftest import MUNIN


def timed(munin, command, study, folder, *options):
    """Wall and processor time, on a fresh copy: either munin notes its output in the study's journal."""
    copy = shutil.copytree(study, folder / "run" / "study")
    start, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([munin, command, copy, folder / "run" / "out", *options], stdout=subprocess.DEVNULL, check=True)
    times_s = time.perf_counter() - start, sum(os.times()[2:4]) - before
    shutil.rmtree(folder / "run")
    return times_s


def simulated(munin, study):
    """Wall time on one core."""
    shutil.rmtree(study, ignore_errors=True)
    command, start = [munin, "simulate", study, "--subjects", "16", "--seed", "1"], time.perf_counter()
    subprocess.run(["taskset", "-c", "0", *command], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main(folder, older):
    study = folder / "study"
    runs = [(simulated(older, study), simulated(MUNIN, folder / "ours")) for _ in range(3)]
    old_s, new_s = map(min, zip(*runs, strict=True))
    print(f"simulate, one core {old_s:5.1f} s, now {new_s:4.1f} s: {old_s / new_s:.1f} x (target: 1.5)")
    for command, options, target in (("analyze", [], 2), ("export", ["--samples", "none"], 3)):
        runs = [
            (timed(older, command, study, folder), timed(MUNIN, command, study, folder, *options)) for _ in range(3)
        ]
        for index, clock in enumerate(("wall", "processor")):
            old_s, new_s = (min(run[side][index] for run in runs) for side in (0, 1))
            print(
                f"{command:8} {clock:10} {old_s:5.1f} s, now {new_s:4.1f} s: {old_s / new_s:.1f} x (target: {target})"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
