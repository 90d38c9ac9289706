"""A session's process. All that is known of it is on disk, so a console opened later knows as much."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from experiment.console.background import MUNIN, PREFIX, detached


class Launch:
    def __init__(self, live_folder: Path) -> None:
        self._identity, self._output = live_folder / "launch.pid", live_folder / "launch.log"

    def start(self, arguments: list[str]) -> None:
        self._output.parent.mkdir(exist_ok=True)
        with self._output.open("wb") as output:
            process = psutil.Popen([*MUNIN, *arguments], stdout=subprocess.DEVNULL, stderr=output, **detached())
        self._identity.write_text(json.dumps([process.pid, process.create_time()]), encoding="utf-8")

    def process(self) -> psutil.Process | None:
        """None unless it is alive."""
        with suppress(OSError, ValueError, psutil.Error):
            pid, created = json.loads(self._identity.read_text(encoding="utf-8"))
            process = psutil.Process(pid)
            # Numbers are used again, and the time of creation moves a little when the clock is set.
            if abs(process.create_time() - created) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def cancel(self) -> None:
        if process := self.process():
            with suppress(psutil.Error):
                process.terminate()

    def take_failure(self) -> str:
        """Once, after it has ended: its refusal or crash, if it had one."""
        output = ""
        with suppress(OSError):
            self._identity.unlink()
            output = self._output.read_text(encoding="utf-8", errors="replace")
            self._output.unlink()
        _, refused, refusal = f"\n{output}".partition(f"\n{PREFIX}")
        return refusal.strip() if refused else output if "Traceback" in output or "Error" in output else ""
