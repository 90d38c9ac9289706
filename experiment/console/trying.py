"""What can be done with a design before anybody comes: try it, rehearse it, and ask how many people it needs."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QProgressBar, QSpinBox, QWidget

from experiment.console.design.editor import Editor
from experiment.console.long_command import LongCommand
from experiment.console.setup import SetupForm
from experiment.console.sheets import DialogSheet
from experiment.console.study_actions import new_folder
from experiment.console.widgets import DropDown, button, form, label, line, named, passage, row
from experiment.preview.reviews import Stretch
from experiment.progress_bars import Step
from protocols.schedule import balanced_size

USUAL_PEOPLE, MOST_PEOPLE = 16, 200
FEWEST_FOR_POWER, USUAL_FOR_POWER = 6, 48
SIZES = "4,6,8,10,12,16,20,24,32,40,48,64,96"
ONLY_FELT = "They answer from what their hand meets. About what is only seen, such as a delay, they can only guess."
ANSWER = "sample-size.txt"  # among a sweep's files


class TryingBar(QWidget):
    def __init__(self, editor: Editor, setup: SetupForm) -> None:
        super().__init__()
        self._editor, self._context, self._setup = editor, editor.context, setup
        self._command: LongCommand | None = None
        self._words, self._bar = named(label(role="muted", wrap=False), "Progress"), QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(160)
        self._cancel = button("Cancel", self._cancel_command)
        self._report: Path | None = None  # of the last rehearsal
        self._reopen = button("Last rehearsal", self._open_report)
        self._actions = (
            button("Try it…", self._ask_tryout),
            button("Rehearse…", self._ask_rehearsal),
            button("How many people?", self._ask_sweep),
        )
        self.setLayout(row(self._words, self._bar, self._cancel, self._reopen, *self._actions))
        for signal in (editor.changed, self._context.read, self._context.changed, self._context.link.changed):
            signal.connect(self._review)
        self._context.link.attached.connect(self._cancel_command)  # a session must have the processor to itself
        self._review()

    def _obstacle(self) -> str:
        if self._context.link.busy:
            return "A session is running."
        if self._context.job:
            return self._context.job
        if self._editor.fault:
            return "The check has refused the design."
        if self._context.fault:
            return "The study cannot be read."
        if self._editor.verdict is None or self._context.overview is None:
            return "Waiting for the check."
        return ""

    def _is_free(self) -> bool:
        return not self._obstacle()

    def _review(self) -> None:
        is_working = self._command is not None
        for action in self._actions:
            action.setEnabled(self._is_free())
            action.setVisible(not is_working)
        self._reopen.setVisible(self._report is not None and not is_working)
        self._bar.setVisible(is_working)
        self._cancel.setVisible(is_working)
        if not is_working:
            self._words.setText(self._obstacle())

    def _ask_tryout(self) -> None:
        assert self._editor.verdict
        setup, start = self._setup, DropDown(starts_in(self._editor.verdict.timelines).items())
        start.setMaxVisibleItems(20)
        who = ", moved by a virtual participant" if setup.operator == "virtual" else ""

        def begin() -> None:
            options = [*start.currentData(), f"--operator={setup.operator}", *setup.device_options()]
            self._context.launch("tryout", *options, *setup.screen_options(), *setup.speed_options())

        self._context.sheets.ask(
            DialogSheet(
                "Try it yourself",
                label("You get what a participant gets, but nothing is recorded.\nEscape leaves, and F12 stops."),
                form({"Start at": start}),
                label(f"Device: {setup.device}{who}. Change that on the Run page.", "muted"),
                verb="Start",
                then=begin,
                ready=lambda: self._is_free() and setup.found,
            )
        )

    def _ask_rehearsal(self) -> None:
        assert self._context.overview
        square = balanced_size(self._context.overview.protocol.orders)
        people = _people_box(1, square * math.ceil(USUAL_PEOPLE / square))
        folder = new_folder(self._context, "rehearsal")

        def begin() -> None:
            show = partial(self._show_report, folder.path / "report.html")
            self._run("Rehearsing…", folder.path, show, "rehearse", f"--subjects={people.value()}")

        self._context.sheets.ask(
            DialogSheet(
                "Rehearse the study",
                label("Virtual participants do a copy of the study.\nTheir simulated report opens in your browser."),
                *self._caveats(),
                form({"Virtual participants": people, "Folder": folder}),
                verb="Rehearse",
                then=begin,
                ready=lambda: self._is_free() and folder.text,
            )
        )

    def _caveats(self) -> list[QWidget]:
        assert self._context.overview
        if any(variant.condition.procedure.varied for variant in self._context.overview.protocol.variants):
            return [label(ONLY_FELT, "muted")]
        return []

    def _show_report(self, page: Path) -> None:
        self._report = page
        self._reopen.setToolTip(str(page))
        self._review()
        self._open_report()

    def _open_report(self) -> None:
        assert self._report
        _open(self._report)

    def _ask_sweep(self) -> None:
        assert self._context.overview
        protocol = self._context.overview.protocol
        by_rank = {metric.name for metric in protocol.metrics() if metric.test != "means"}  # these take no difference
        tested = (name for hypothesis in protocol.hypotheses for name in hypothesis.metrics)
        metrics = [name for name in dict.fromkeys(tested) if name not in by_rank]
        metric, folder = DropDown((name, name) for name in metrics), new_folder(self._context, "power")
        least = line("Least difference", "Optional: the least that you would care about, in its unit")
        fields: dict[str, QWidget] = {"Measure": metric, "Least difference": least} if metrics else {}
        people = _people_box(FEWEST_FOR_POWER, USUAL_FOR_POWER)

        def begin() -> None:
            out, options = folder.path, [f"--sizes={SIZES}", f"--subjects={people.value()}"]
            if typed := least.text().strip():
                options.append(f"--smallest={metric.currentData()}={typed}")
            self._run("Working out the power…", out, lambda: self._tell_answer(out), "sweep", *options)

        self._context.sheets.ask(
            DialogSheet(
                "How many people do you need?",
                label(f"At least {FEWEST_FOR_POWER} virtual participants do a copy.\nMore give a steadier answer."),
                *self._caveats(),
                form(fields | {"Virtual participants": people, "Folder": folder}),
                verb="Work it out",
                then=begin,
                ready=lambda: self._is_free() and folder.text,
            )
        )

    def _tell_answer(self, out: Path) -> None:
        answer = passage("Answer", (out / ANSWER).read_text(encoding="utf-8").strip().replace("\n", "\n\n"))
        answer.setFixedHeight(260)
        plots = row(button("Open the tables and plots", lambda: _open(out)), None)
        self._context.sheets.ask(DialogSheet("How many people you need", answer, plots))

    def _run(self, job: str, out: Path, then: Callable[[], object], name: str, *options: str) -> None:
        command = LongCommand(self, out, name, *options, self._context.study.folder)
        command.advanced.connect(self._show_step)
        command.ended.connect(self._end)
        command.succeeded.connect(then)
        command.failed.connect(lambda cause: self._context.sheets.tell("That was not done", cause))
        command.start()
        self._command = command
        self._cancel.setEnabled(True)
        self._show_waiting("Starting…")
        self._context.set_job(job)

    def _show_waiting(self, words: str) -> None:
        self._words.setText(words)
        self._bar.setRange(0, 0)

    def _show_step(self, step: Step) -> None:
        if not self._cancel.isEnabled():
            return
        if step.done == step.total:
            self._show_waiting("Working…")
            return
        self._words.setText(f"{step.description}: {step.done} of {step.total}")
        self._bar.setRange(0, step.total)
        self._bar.setValue(step.done)

    def _cancel_command(self) -> None:
        if self._command:
            self._command.cancel()
            self._cancel.setEnabled(False)
            self._show_waiting("Cancelling…")

    def _end(self) -> None:
        self._command = None
        self._context.set_job("")


def starts_in(timelines: dict[str, list[Stretch]]) -> dict[str, list[str]]:
    """Each place at which a try can start, with its options on the command line."""
    starts = {}
    for group, stretches in timelines.items():
        places = [("", "")]
        for phase in dict.fromkeys(stretch.phase for stretch in stretches):
            conditions = list(dict.fromkeys(stretch.condition for stretch in stretches if stretch.phase == phase))
            if phase:
                places.append((phase, ""))
            if not phase or len(conditions) > 1:
                places += [(phase, condition) for condition in conditions]
        for phase, condition in places:
            words = " · ".join(filter(None, [phase, condition])) or "The beginning, with the forms"
            options = [f"--group={group}", f"--phase={phase}", f"--condition={condition}"]
            starts[f"{group}: {words}" if group else words] = options
    return starts


def _people_box(fewest: int, usual: int) -> QSpinBox:
    box = QSpinBox()
    box.setMinimumHeight(28)
    box.setRange(fewest, MOST_PEOPLE)
    box.setValue(usual)
    return box


def _open(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
