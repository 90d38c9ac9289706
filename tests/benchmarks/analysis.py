"""`munin analyze`, the workbook and the Python API on 16 subjects and on 160.

The 160 are ten enrolments of each of the 16, with their sample files linked, to spare gigabytes of disk.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from experiment.storage.study import Study
from tests.conftest import MUNIN, run_munin


def measured(*command):
    """Wall time in seconds and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def grow_tenfold(study):
    enrolled = study.entries("enrolled")
    for subject, entry in enumerate(enrolled * 9, len(enrolled) + 1):
        study.journal.append("enrolled", entry.detail | {"subject": subject})
        original, copy = study.session(entry.detail["subject"]), study.session(subject)
        shutil.copytree(original.folder, copy.folder, copy_function=os.link)


def measure_all(study, out):
    load = f"from experiment.api import load_tables; load_tables({str(study)!r})"
    return {
        "munin analyze": measured(MUNIN, "analyze", study, out / "report"),
        "munin export --format excel": measured(MUNIN, "export", study, out / "book.xlsx", "--format", "excel"),
        "api.load_tables": measured(sys.executable, "-c", load),
    }


def main(folder):
    study = folder / "study"
    run_munin("simulate", study, "--subjects", 16, "--seed", 1)
    usual = measure_all(study, folder / "16")
    grow_tenfold(Study(study))
    for name, (time_s, memory_mb) in measure_all(study, folder / "160").items():
        usual_s, usual_mb = usual[name]
        print(
            f"{name:28} 16: {usual_s:5.1f} s {usual_mb:4.0f} MB   160: {time_s:5.1f} s {memory_mb:4.0f} MB   "
            f"time x {time_s / usual_s:.1f}, memory x {memory_mb / usual_mb:.2f}"
        )
    print("Target for analyze: time x 11, memory x 1.5, at most")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
