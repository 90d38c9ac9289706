"""The window: a header with the stop button, over the page that fits the moment."""

from pathlib import Path

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from experiment.console.background import BackgroundJob, munin
from experiment.console.context import Context
from experiment.console.design.page import DesignPage
from experiment.console.home import Home
from experiment.console.link import PRACTICE
from experiment.console.live import Live
from experiment.console.setup import traits_of
from experiment.console.sheets import DialogSheet, Sheets
from experiment.console.widgets import (
    Card,
    DropDown,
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
from protocols.source import bundled_names

SIZE = QSize(1280, 720)


class Window(QWidget):
    def __init__(self, study: Study | None) -> None:
        super().__init__()
        self._background, self._job = BackgroundJob(self), ""
        self._context: Context | None = None
        self._title, self._place = label("Munin", "title", wrap=False), label(role="muted", wrap=False)
        self._badge = named(label(role="badge", wrap=False), "Badge")
        self._stop = button("Stop forces (F12)", self.stop_forces, "stop")
        self._stop.pressed.connect(self.stop_forces)  # a hurried click may slide off before it is released
        self._new, self._open = button("New study…", self._ask_new), button("Open a study…", self._ask_open)
        self._designing = False
        self._design_tab = button("Design", lambda: self._turn_to(designing=True), "tab")
        self._run_tab = button("Run", lambda: self._turn_to(designing=False), "tab")
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome())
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
        layout = row(names, self._badge, self._design_tab, self._run_tab, self._new, self._open, self._stop)
        layout.setStretch(0, 1)
        layout.setAlignment(self._badge, Qt.AlignmentFlag.AlignVCenter)
        layout.setContentsMargins(16, 8, 12, 8)
        header = QFrame()
        header.setObjectName("header")
        header.setLayout(layout)
        return header

    def _welcome(self) -> QWidget:
        text = "A study is a folder that holds a protocol and everything recorded under it."
        card = Card("", label("No study is open", "title"), label(f"{text} Make or open one with the buttons above."))
        card.setFixedWidth(480)
        return panel(column(None, row(None, card, None), None, None))

    def _adopt(self, study: Study) -> None:
        self._job = ""
        if self._context:
            for old in (self._home, self._design, self._live, self._context):
                old.deleteLater()
        context = self._context = Context(self, study, self.sheets)
        self._home: Home = Home(context)
        self._live: Live = Live(context)
        self._design: DesignPage = DesignPage(context)
        self._pages.addWidget(self._home)
        self._pages.addWidget(self._design)
        self._pages.addWidget(self._live)
        for signal in (context.read, context.changed, context.link.changed):
            signal.connect(self._review)
        context.refresh()
        context.link.patrol()
        self._review()

    def _turn_to(self, designing: bool) -> None:
        self._designing = designing
        self._review()

    def _review(self) -> None:
        context = self._context
        busy = bool(context and context.link.busy)
        self._stop.setEnabled(busy or bool(context and context.abort))
        self._stop.setText("Stop forces (F12)" if self._may_push() else "Stop (F12)")
        for each in (self._new, self._open):
            each.setVisible(not busy)
            each.setEnabled(self._pages.isEnabled() and not self._job and (not context or context.idle))
        for tab, chosen in ((self._design_tab, self._designing), (self._run_tab, not self._designing)):
            tab.setVisible(bool(context) and not busy)
            tab.setEnabled(self._pages.isEnabled())
            restyle(tab, "tone", "chosen" if chosen else "")
        self._badge.setText(badge := self._marks())
        self._badge.setVisible(bool(badge))
        if context:
            between_sessions = self._design if self._designing else self._home
            self._pages.setCurrentWidget(self._live if busy else between_sessions)
            title = (context.overview.summary["title"] if context.overview else "") or context.study.folder.name
            self._title.setText(f"Subject {context.link.subject} · {title}" if context.link.subject else title)
            self._place.setText(str(context.study.folder))

    def _may_push(self) -> bool:
        """Of the running session's device, or else of the study's."""
        context = self._context
        if context and context.link.status:
            return context.link.renders_force
        traits = traits_of(context.overview.driver) if context and context.overview else None
        return traits is None or traits.renders_force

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

    def _ask_new(self) -> None:
        folder, file = PathField("Study folder", Path.cwd() / "study", "study"), PathField("File", files="*.toml")
        protocol = DropDown([*((name, name) for name in bundled_names()), ("From a file", None)])
        protocol.pick("thesis")
        file.setEnabled(False)
        protocol.currentIndexChanged.connect(lambda: file.setEnabled(not protocol.currentData()))
        self.sheets.ask(
            DialogSheet(
                "New study",
                form({"Folder": folder, "Protocol": protocol, "Protocol file": file}),
                verb="Make the study",
                then=lambda: self._load(folder.path, protocol.currentData() or file.path),
                ready=lambda: folder.text and (protocol.currentData() or file.text),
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
        self._background.run(work, self._adopt, refused)
