"""SIGKILL at 100 random moments, then 20 more in real time: `python -m tests.benchmarks.kills`."""

import tempfile
from pathlib import Path

from tests.sessions.kills import kill_and_resume
from tests.studies import bundled, study_of

for kills, speed, longest_s in ((100, 20, 0.8), (20, 1, 8.0)):
    with tempfile.TemporaryDirectory() as folder:
        study = study_of(Path(folder), bundled("demo"))
        places, lost_s = kill_and_resume(study, kills, seed=speed, speed=speed, longest_s=longest_s)
        print(f"{kills} kills at {speed} times real time; all {len(study.sessions())} sessions are whole.")
        print(f"  The last journal entry before each: {dict(places)}")
        if speed == 1:
            print(f"  At most {lost_s * 1000:.0f} ms of samples were lost.")
