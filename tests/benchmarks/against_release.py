"""`munin analyze`, `export` and `sweep` on the thesis, beside an older munin: the best of some runs each.

python -m tests.benchmarks.against_release PATH_TO_THE_OLDER_MUNIN [SUBJECTS [RUNS [COMMAND ...]]]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from experiment.storage.measured import MEASURED
from tests.conftest import MUNIN


def timed(munin, command, study, *options):
    """Wall time, processor time, and the most memory of any one process in MB."""
    out, start = study.with_name("out"), time.perf_counter()
    process = subprocess.Popen([munin, command, study, out, *options], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    wall_s = time.perf_counter() - start
    shutil.rmtree(out)
    return wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def side_by_side(older, command, studies, options):
    for cache in studies["ours"].glob(f"*/{MEASURED}"):
        cache.unlink()
    figures = {"older": timed(older, command, studies["older"], *options)}
    for name in ("first time",) if command == "sweep" else ("first time", "again"):
        figures[name] = timed(MUNIN, command, studies["ours"], *options)
    return figures


def main(folder, older, subjects="16", runs="3", *commands):
    studies = {"older": folder / "older", "ours": folder / "ours"}
    subprocess.run([older, "simulate", studies["older"], "--subjects", subjects, "--seed", "1"], check=True)
    shutil.copytree(studies["older"], studies["ours"])  # each notes its output in the journal, in its own format
    for command in commands or ("analyze", "export", "sweep"):
        options = ["--subjects", subjects, "--seed", "1", "--jobs", "1"] if command == "sweep" else []
        found = [side_by_side(older, command, studies, options) for _ in range(int(runs))]
        best = {name: [min(run[name][figure] for run in found) for figure in range(3)] for name in found[0]}
        for name, (wall_s, processor_s, memory_mb) in best.items():
            print(
                f"{command:8} {name:10} wall {wall_s:5.1f} s, {best['older'][0] / wall_s:.2f} x; processor "
                f"{processor_s:5.1f} s, {best['older'][1] / processor_s:.2f} x; {memory_mb:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
