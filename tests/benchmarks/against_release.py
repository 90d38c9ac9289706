"""`munin analyze` and `munin export` on 16 subjects, side by side with an older munin: the best of three runs each.

python -m tests.benchmarks.against_release PATH_TO_THE_OLDER_MUNIN [A_STUDY_THAT_IT_MADE]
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


def main(folder, older, study=None):
    if not study:
        subprocess.run([older, "simulate", study := folder / "study", "--subjects", "16", "--seed", "1"], check=True)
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
