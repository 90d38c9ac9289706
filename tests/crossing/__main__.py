"""`python -m tests.crossing [FIRST [LAST]]` takes the protocols of these seeds all the way to a report."""

import io
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

from tests.crossing.trying import accepted, try_study

first = int(sys.argv[1]) if sys.argv[1:] else 0
last = int(sys.argv[2]) if sys.argv[2:] else first + 499
outcomes = Counter()
for seed in range(first, last + 1):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "protocol"
        try:
            if found := accepted(seed, folder):
                with redirect_stdout(io.StringIO()):  # what the commands say after each visit
                    try_study(*found, folder)
            outcome = "passed" if found else "refused"
        except Exception:
            traceback.print_exc()
            outcome = "FAILED"
    outcomes[outcome] += 1
    print(f"Seed {seed}: {outcome}", flush=True)
print(dict(outcomes))
sys.exit(bool(outcomes["FAILED"]))
