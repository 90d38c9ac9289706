"""A `munin` command that makes a folder, tells its progress, and can be cancelled."""

import subprocess
from pathlib import Path

from PyQt6.QtCore import QCoreApplication, QObject, pyqtSignal

from experiment.console.background import MUNIN, PREFIX, PYTHON, BackgroundJob, detached
from experiment.progress_bars import AS_LINES, Step

SUPERVISOR = [*PYTHON, "-c", "from experiment.console.supervisor import main; main()"]


class LongCommand(QObject):
    advanced = pyqtSignal(Step)
    succeeded = pyqtSignal()
    failed = pyqtSignal(str)
    ended = pyqtSignal()  # in any way, and before either of those

    def __init__(self, parent: QObject, out: Path, *arguments: object) -> None:
        """`out` becomes the command's last argument."""
        super().__init__(parent)
        self._command = [*SUPERVISOR, str(out), *MUNIN, *map(str, arguments)]
        self._process: subprocess.Popen[str] | None = None
        self._is_cancelled = False
        if app := QCoreApplication.instance():
            app.aboutToQuit.connect(self.cancel)

    def start(self) -> None:
        options = detached()
        options.update(stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        options["env"][AS_LINES] = "1"
        process = self._process = subprocess.Popen(self._command, encoding="utf-8", errors="replace", **options)
        BackgroundJob(self).run(lambda: self._follow(process), self._finish, self._finish)

    def cancel(self) -> None:
        self._is_cancelled = True
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def _follow(self, process: "subprocess.Popen[str]") -> str:
        """In another thread. Returns why the command failed, or nothing."""
        complaint = ""
        with process:
            for line in process.stderr or ():
                if step := Step.in_line(line):
                    self.advanced.emit(step)
                else:
                    complaint += line
            process.wait()  # before its input is closed, which would cancel it
        if not process.returncode:
            return ""
        return complaint.removeprefix(PREFIX).strip() or "It was ended from outside. The memory may have run out."

    def _finish(self, failure: str) -> None:
        self.ended.emit()
        if not failure:
            self.succeeded.emit()
        elif not self._is_cancelled:
            self.failed.emit(failure)
        self.deleteLater()
