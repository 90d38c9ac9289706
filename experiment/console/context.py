"""What all parts of the console share for one open study."""

import time
from collections.abc import Callable

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from experiment.console.background import BackgroundJob, munin
from experiment.console.link import Link
from experiment.console.reading import Overview
from experiment.console.sheets import Sheets, always
from experiment.storage.study import Study

WATCH_MS = 1000


class Context(QObject):
    read = pyqtSignal()  # there is a new overview, or a new fault
    changed = pyqtSignal()  # a job began or ended

    def __init__(self, parent: QObject, study: Study, sheets: Sheets) -> None:
        super().__init__(parent)
        self.study, self.sheets, self.background = study, sheets, BackgroundJob(self)
        self.link = Link(self, study.live_folder)
        self.overview: Overview | None = None
        self.fault = ""  # why there is no overview
        self.job = ""  # such as "Backing up…"
        self.abort: Callable[[], None] | None = None  # of a job that can push the handle
        self.has_unsaved_edits = False  # on the Design page
        self._stamps: list[int] | None = None
        self._readings = 0
        timer = QTimer(self)
        timer.timeout.connect(self._watch)
        timer.start(WATCH_MS)

    @property
    def idle(self) -> bool:
        return not (self.job or self.link.busy)

    def set_job(self, job: str, abort: Callable[[], None] | None = None) -> None:
        self.job, self.abort = job, abort
        self.changed.emit()

    def command(self, job: str, done: str, name: str, *arguments: object, then: Callable[[], object] = always) -> None:
        """Run `munin NAME STUDY ...`, and show what it says. `then` follows if it succeeds."""

        def finish(title: str, text: str) -> None:
            self.set_job("")
            self.sheets.tell(title, text)
            self.refresh()

        def succeed(text: str) -> None:
            finish(done, text)
            then()

        self.set_job(job)
        self.background.run(
            lambda: munin(name, self.study.folder, *arguments),
            succeed,
            lambda text: finish("That was not done", text),
        )

    def launch(self, name: str, *options: str) -> None:
        """Start `munin NAME STUDY ...` as a session, which outlives the console."""
        try:
            self.link.start([name, str(self.study.folder), *options])
        except OSError as error:
            self.sheets.tell("The session did not start", f"Cannot write to {self.study.folder}: {error.strerror}.")

    def refresh(self) -> None:
        self._stamps, self._readings = self._stamped(), self._readings + 1
        reading = self._readings

        def show(overview: Overview | None, fault: str = "") -> None:
            if reading == self._readings:  # or else a later one is on its way
                self.overview, self.fault = overview, fault
                self.read.emit()

        self.background.run(lambda: Overview.of(self.study), show, lambda fault: show(None, fault))

    def _stamped(self) -> list[int]:
        """With the minute, while somebody's visit may fall due."""
        waiting = self.overview and any(each["next_visit"] for each in self.overview.unfinished)
        files = (file for file in (self.study.journal.file, self.study.protocol_file) if file.exists())
        return [*(file.stat().st_mtime_ns for file in files), int(time.time() // 60) if waiting else 0]

    def _watch(self) -> None:
        """An editor or a terminal may change the study. While a session runs, its disk is left alone."""
        if not self.link.busy and self._stamped() != self._stamps:
            self.refresh()
