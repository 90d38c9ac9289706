"""The window: a header with the stop button, over the page that fits the moment."""

from collections.abc import Callable
from functools import partial
from itertools import chain, count
from pathlib import Path

from PyQt6.QtCore import QSize, Qt, QTimer
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from experiment.console.background import BackgroundJob, munin
from experiment.console.context import Context
from experiment.console.design.checker import Checker
from experiment.console.design.gallery import Gallery
from experiment.console.design.page import DesignPage
from experiment.console.home import Home
from experiment.console.link import PRACTICE
from experiment.console.live import Live
from experiment.console.sheets import DialogSheet, Sheets
from experiment.console.trying import TryingBar
from experiment.console.widgets import (
    PathField,
    button,
    column,
    form,
    label,
    named,
    panel,
    restyle,
    row,
)
from experiment.storage.study import Study

SIZE = QSize(1280, 720)
GALLERY, DESIGN, RUN = "Gallery", "Design", "Run"  # what is shown between sessions


class Window(QWidget):
    def __init__(self, study: Study | None) -> None:
        super().__init__()
        self._background, self._job = BackgroundJob(self), ""
        self._context: Context | None = None
        self._has_the_screen = self._is_a_person = False  # of the running session
        self._title, self._place = label("Munin", "title", wrap=False), label(role="muted", wrap=False)
        self._badge = named(label(role="badge", wrap=False), "Badge")
        self._stop = button("Stop forces (F12)", self.stop_forces, "stop")
        self._stop.pressed.connect(self.stop_forces)  # a hurried click may slide off before it is released
        self._new = button("New study…", lambda: self._unless_unsaved(lambda: self._turn_to(GALLERY)))
        self._open = button("Open a study…", lambda: self._unless_unsaved(self._ask_open))
        self._tab = GALLERY
        self._tabs = {name: button(name, partial(self._turn_to, name), "tab") for name in (DESIGN, RUN)}
        self._checker = Checker(self)
        self._gallery = Gallery(self._checker, self._ask_new)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._gallery)
        body = panel(column(self._pages))
        self.sheets = Sheets(body, self._pages)
        self.sheets.changed.connect(self._review)
        # Qt would hand the focus to the new page's first button, where a stray space bar presses it.
        self._pages.currentChanged.connect(lambda: body.setFocus() if self._pages.isEnabled() else None)
        layout = column(self._header(), body)
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setWindowTitle("Console · Munin")
        self.resize(SIZE.boundedTo(screen.availableSize()) if (screen := self.screen()) else SIZE)
        body.setFocus()
        if study:
            self._adopt(study)
        self._review()

    def stop_forces(self) -> None:
        if self._context:
            self._context.link.patrol()  # a session may have begun since the last look
            self._context.link.stop()
            if self._context.abort:
                self._context.abort()

    def _header(self) -> QFrame:
        names = column(self._title, self._place)
        names.setSpacing(0)
        for each in (self._title, self._place):  # a long title must not push the stop button off the screen
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = row(names, self._badge, *self._tabs.values(), self._new, self._open, self._stop)
        layout.setStretch(0, 1)
        layout.setAlignment(self._badge, Qt.AlignmentFlag.AlignVCenter)
        layout.setContentsMargins(16, 8, 12, 8)
        header = QFrame()
        header.setObjectName("header")
        header.setLayout(layout)
        return header

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event and self._has_unsaved_edits():
            event.ignore()
            self._unless_unsaved(self.close)
        else:
            self._checker.end()

    def _has_unsaved_edits(self) -> bool:
        return self._context is not None and not self._design.editor.draft.is_saved

    def _unless_unsaved(self, then: Callable[[], object]) -> None:
        def discard() -> None:
            self._design.editor.discard()
            then()

        if not self._has_unsaved_edits():
            then()
            return
        words = label("Your last changes to the design have not passed the check, so they are not in protocol.toml.")
        question = DialogSheet("Leave changes unsaved?", words, verb="Discard them", then=discard, role="danger")

        def go_on_once_saved() -> None:
            """The check may have been under way."""
            if question.isVisible() and not self._has_unsaved_edits():
                question.close()
                then()

        timer = QTimer(question)
        timer.timeout.connect(go_on_once_saved)
        timer.start(50)
        self.sheets.ask(question)

    def _adopt(self, study: Study, tab: str = RUN) -> None:
        self._job, self._tab = "", tab
        if self._context:
            self._design.editor.close()
            for old in (self._home, self._design, self._live, self._context):
                old.deleteLater()
        context = self._context = Context(self, study, self.sheets)
        self._home: Home = Home(context)
        self._live: Live = Live(context)
        self._design: DesignPage = DesignPage(context, self._checker)
        self._design.foot.addWidget(TryingBar(self._design.editor, self._home.setup))
        self._pages.addWidget(self._home)
        self._pages.addWidget(self._design)
        self._pages.addWidget(self._live)
        for signal in (context.read, context.changed, context.link.changed, self._design.changed):
            signal.connect(self._review)
        context.link.changed.connect(self._follow_session)
        context.link.ended.connect(self._after_session)
        context.read.connect(self._open_at_fault, Qt.ConnectionType.SingleShotConnection)
        context.refresh()
        context.link.patrol()
        self._review()

    def _open_at_fault(self) -> None:
        """A protocol that cannot be read is shown as text, with its error."""
        if self._context and self._context.fault:
            self._turn_to(DESIGN)

    def _turn_to(self, tab: str) -> None:
        self._tab = tab
        self._review()

    def _review(self) -> None:
        context = self._context
        if context:
            context.has_unsaved_edits = self._has_unsaved_edits()
        busy = bool(context and context.link.busy)
        self._stop.setEnabled(busy or bool(context and context.abort))
        self._stop.setText("Stop forces (F12)" if not context or context.link.renders_force else "Stop (F12)")
        for each in (self._new, self._open):
            each.setVisible(not busy)
            each.setEnabled(self._pages.isEnabled() and not self._job and (not context or context.idle))
        self._new.setVisible(not busy and self._tab != GALLERY)
        self._checker.hold(busy)
        is_refused = self._has_unsaved_edits() and self._design.editor.fault
        self._tabs[DESIGN].setText(f"{DESIGN} (not saved)" if is_refused else DESIGN)
        for name, tab in self._tabs.items():
            tab.setVisible(bool(context) and not busy)
            tab.setEnabled(self._pages.isEnabled())
            restyle(tab, "tone", "chosen" if name == self._tab else "")
        self._badge.setText(badge := self._marks())
        self._badge.setVisible(bool(badge))
        if context:
            between_sessions = {GALLERY: self._gallery, DESIGN: self._design, RUN: self._home}[self._tab]
            self._pages.setCurrentWidget(self._live if busy else between_sessions)
            title = (context.overview.summary["title"] if context.overview else "") or context.study.folder.name
            self._title.setText(f"Subject {context.link.subject} · {title}" if context.link.subject else title)
            self._place.setText(str(context.study.folder))

    def _follow_session(self) -> None:
        """The participant's window makes way if it covers this one, and the experimenter is needed."""
        assert self._context
        link, screen = self._context.link, self.screen()
        link.console_at = (screen.geometry().x(), screen.geometry().y()) if screen else None
        had_the_screen, self._has_the_screen = self._has_the_screen, bool(link.status.get("window_is_away"))
        if self._has_the_screen and not had_the_screen:
            self._come_forward()
        if self._live.session:
            self._is_a_person = self._live.session.operator != "virtual"

    def _after_session(self) -> None:
        if self._is_a_person:
            self._come_forward()
        self._is_a_person = False

    def _come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def _marks(self) -> str:
        if not self._context:
            return self._job
        link, session = self._context.link, self._live.session
        marks = [self._job, self._context.job, "PRACTICE: not recorded" * (link.name == PRACTICE)]
        if session and session.kind != "participant":
            marks.append(session.kind.upper())
        if link.status.get("simulated_device") and "SIMULATED" not in marks:
            marks.append("simulated device")
        return " · ".join(filter(None, marks))

    def _ask_new(self, name: str, title: str) -> None:
        """Without the name of a bundled protocol, it asks for a file."""
        folder = PathField("Study folder", _unused(Path.cwd() / (name or "study")), name or "study")
        file = PathField("File", files="*.toml")
        self.sheets.ask(
            DialogSheet(
                title or "New study",
                label("A study is a folder that holds its design and everything recorded under it.", "muted"),
                form({"Folder": folder} if name else {"Protocol file": file, "Folder": folder}),
                verb="Make the study",
                then=lambda: self._load(folder.path, name or file.path),
                ready=lambda: folder.text and (name or file.text),
            )
        )

    def _ask_open(self) -> None:
        folder = PathField("Study folder")
        self.sheets.ask(
            DialogSheet(
                "Open a study", folder, verb="Open", then=lambda: self._load(folder.path), ready=lambda: folder.text
            )
        )

    def _load(self, folder: Path, protocol: str | Path | None = None) -> None:
        """With a `protocol`, the study is made first."""

        def work() -> Study:
            if protocol:
                munin("init", folder, f"--protocol={protocol}")
            return Study(folder)

        def refused(why: str) -> None:
            self._job = ""
            self._review()
            self.sheets.tell("The study was not made" if protocol else "The study was not opened", why)

        self._job = "Making the study…" if protocol else "Opening…"
        self._review()
        self._background.run(work, lambda study: self._adopt(study, DESIGN if protocol else RUN), refused)


def _unused(folder: Path) -> Path:
    numbered = (folder.with_name(f"{folder.name}-{number}") for number in count(2))
    return next(path for path in chain([folder], numbered) if not path.exists())
