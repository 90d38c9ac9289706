"""The reaching protocols against real time, on one core: `python -m tests.benchmarks.reaching`."""

import os
import tempfile
import time
from pathlib import Path

from experiment import api
from experiment.engine.creation import create_study
from experiment.simulation.cohort import simulate

SUBJECTS = 4

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
for name in ("rotation", "curl", "pointing"):
    with tempfile.TemporaryDirectory() as folder:
        study = create_study(Path(folder) / "study", name, seed=1)
        list(simulate(study, 1, jobs=1))  # loads the compiled code
        began_s, began_cpu_s = time.perf_counter(), time.process_time()
        list(simulate(study, SUBJECTS, jobs=1))
        spent_s, cpu_s = time.perf_counter() - began_s, time.process_time() - began_cpu_s
        simulated_s = api.load_table(study.folder, "quality").query("subject > 1").ticks.sum() / 1000
        print(f"{name}: {simulated_s / spent_s:.0f} times real time, and {simulated_s / cpu_s:.0f} by processor time")
