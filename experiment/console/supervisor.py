"""Runs a command that makes a folder, and ends it without a trace when this process's input closes.

The console closes that input to cancel. So does its death, however it dies.
"""

import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from experiment.errors import Refusal
from experiment.outputs import appearing_whole

LOOK_S = 0.2
PATIENCE_S = 3


def main() -> None:
    """The arguments are the folder and then the command, which gets a draft of the folder as its last argument."""
    out, *command = sys.argv[1:]
    try:
        with appearing_whole(Path(out)) as draft, tempfile.TemporaryDirectory(prefix="munin-") as temporary:
            if status := _run([*command, str(draft)], temporary):
                sys.exit(status)
    except (Refusal, OSError) as error:
        sys.exit(f"munin: {error}")


def _run(command: list[str], temporary: str) -> int:
    process = psutil.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | {"TMPDIR": temporary})
    input_is_open = threading.Thread(target=os.read, args=(0, 1), daemon=True)
    input_is_open.start()
    family = {process}  # gathered as it goes, since a command that is killed leaves orphans
    while process.poll() is None and input_is_open.is_alive():
        input_is_open.join(LOOK_S)
        family |= _descendants(process)
    status = process.poll()
    _end(family)
    return 1 if status is None else status


def _descendants(process: psutil.Process) -> set[psutil.Process]:
    try:
        return set(process.children(recursive=True))
    except psutil.NoSuchProcess:
        return set()


def _end(family: set[psutil.Process]) -> None:
    """Politely at first, so that joblib's keeper of semaphores can release them."""
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                end(process)
        family = set(psutil.wait_procs(family, PATIENCE_S)[1])
