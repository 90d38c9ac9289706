"""The page of a running session."""

import math

from PyQt6.QtWidgets import QProgressBar, QWidget

from experiment.console.context import Context
from experiment.console.controls import Controls, Holds
from experiment.console.link import PRACTICE
from experiment.console.plots import ForcePlot
from experiment.console.preparation import PreparationCard
from experiment.console.reading import read_session, running_protocol
from experiment.console.task_view import TaskCard
from experiment.console.trials import Trials
from experiment.console.tuning import Tuning
from experiment.console.widgets import SIDE_WIDTH, Card, clock, column, label, named, panel, restyle, row
from experiment.engine.numbering import Numbering
from experiment.engine.remote import Message
from experiment.storage.journal import Entry
from experiment.storage.study import Session
from experiment.storage.summary import MISSED_SHARE, quality_text, session_summary
from protocols.schedule import TRAINING
from protocols.schema import Protocol

STATES = {
    "returning": "Going to the start",
    "ready": "Ready at the start",
    "running": "Under way",
    "collided": "The attempt failed",
    "done": "Trial done",
}
HEALTH = ("Loop", "Link", "Camera")
OLD_FRAME_S = 0.15
JOURNAL_SIGNS = ("attempt", "last_attempt", "trials", "trials_done", "open_decision", "held", "showing", "complete")


class Tile(Card):
    def __init__(self, name: str) -> None:
        self._figure, self._detail = named(label(role="figure", wrap=False), name), label(role="muted", wrap=False)
        super().__init__("", self._detail, self._figure)
        self._name = name
        self.box.setSpacing(2)
        self.box.setContentsMargins(12, 8, 6, 8)
        self.setMinimumWidth(90)

    def say(self, figure: str, detail: str = "", worrying: bool = False) -> None:
        self._figure.setText(figure)
        self._detail.setText(f"{self._name}{detail}")
        restyle(self, "tone", "warning" * worrying)


class Live(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._link = context, context.link
        self.session: Session | None = None
        self._has_camera = False
        self._signs: list[object] | None = None  # of the status when the journal was last read
        self._reading, self._quality, self._second = False, "", 0
        self._headline, self._detail = named(label(role="title"), "State"), named(label(), "Detail")
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        self._warnings = named(label(role="remark"), "Warnings")
        self._banner = Card("", self._headline, self._detail, self._warnings, self._bar)
        self._banner.box.setSpacing(5)
        self._tiles = {name: Tile(name) for name in ("Trials done", "Failed attempts", "Time left", *HEALTH)}
        self._task, self._forces = TaskCard(), ForcePlot()
        self._trials = Trials(context)
        self._holds, self._controls, self._tuning = Holds(context), Controls(context), Tuning(context.link)

        tiles = row(*self._tiles.values())
        self._force_card = Card("", self._forces.legend, self._forces)
        for index in range(tiles.count()):
            tiles.setStretch(index, 1)
        self._force_card.setFixedHeight(160)
        self._preparation = PreparationCard(context.link)
        self._of_handle = panel(column(self._task, self._force_card))
        middle = row(self._of_handle, self._trials)
        middle.setStretch(0, 6)
        middle.setStretch(1, 5)
        main = column(self._preparation, self._banner, tiles, middle)  # a warning must not move the button
        main.setStretch(3, 1)
        side = column(self._holds, self._controls, self._tuning)
        side.setStretch(1, 1)
        side.setStretch(2, 1)
        side.addStretch()  # a try shows neither
        (sidebar := panel(side)).setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(main, sidebar, margin=12))
        self._tuning.hide()
        self._link.attached.connect(self._attached)
        self._link.changed.connect(self._review)
        self._link.answered.connect(self._heard)
        self._link.ended.connect(self._forget)

    def _attached(self) -> None:
        context, name, subject = self._context, self._link.name, self._link.subject

        def keep(protocol: Protocol) -> None:
            if name == self._link.name:
                self._has_camera = protocol.setup.camera is not None
                self._tuning.offer(protocol)
                self._forces.limit(protocol.safety.max_force_n)

        context.background.run(
            lambda: running_protocol(context.study, subject),
            keep,
            lambda why: context.sheets.tell("The protocol cannot be read", why),
        )

    def _forget(self) -> None:
        self.session, self._has_camera, self._signs, self._quality = None, False, None, ""
        self._controls.forget()
        self._trials.forget()

    def _heard(self, reply: Message) -> None:
        self._signs = None
        if "refused" in reply and reply["to"] != "tune":
            self._context.sheets.tell("That was not done", reply["refused"])

    def _review(self) -> None:
        status, practice = self._link.status, self._link.name == PRACTICE
        self._read_journal(status)
        self._show_state(status)
        if not status or self._second != (second := int(status["t_s"])) or status["held"]:
            self._second = second if status else -1
            self._show_health(status)
            self._show_warnings(status)
        self._show_counts(status)
        (self._controls if practice else self._tuning).hide()  # first, or the window would grow to hold both
        (side := self._tuning if practice else self._controls).setVisible(not practice or "tuning" in status)
        side.review()
        self._holds.review()
        self._trials.setVisible(not practice)
        self._trials.offer(status.get("series", {}))
        self._task.follow(status, is_mirrored=bool(self.session and self.session.progress.person.mirrored))
        self._preparation.review()
        self._forces.follow(status)
        self._show_what_applies(status)

    def _show_what_applies(self, status: Message) -> None:
        has_handle = status.get("has_handle", False)
        self._of_handle.setVisible(has_handle)
        self._force_card.setVisible(self._link.renders_force)
        self._tiles["Time left"].setVisible(self._link.name != PRACTICE)
        self._tiles["Failed attempts"].setVisible(has_handle)
        self._tiles["Loop"].setVisible(has_handle)
        self._tiles["Link"].setVisible(bool(status.get("round_trip_us") or status.get("lost_frames")))
        self._tiles["Camera"].setVisible(has_handle and self._has_camera)

    def _read_journal(self, status: Message) -> None:
        """Only after something has happened, which is between attempts."""
        subject, signs = self._link.subject, [status.get(name) for name in JOURNAL_SIGNS]
        if not subject or self._reading or signs == self._signs:
            return

        def keep(read: tuple[Session, list[Entry], Numbering]) -> None:
            self._reading = False
            if subject == self._link.subject:
                self.session, entries, numbering = read
                self._controls.show_journal(entries, numbering)
                self._trials.measure(self.session)
                over = self.session.status != "in_progress" or status.get("complete")
                self._quality = quality_text(session_summary(self.session)).replace("\n  ", "\n") if over else ""

        def give_up(_: str) -> None:  # the session writes that journal, and will say what is wrong with it
            self._reading = False

        self._reading, self._signs = True, signs
        self._context.background.run(lambda: read_session(self._context.study, subject), keep, give_up)

    def _state(self, status: Message) -> tuple[str, str, str]:
        """A headline, its detail and its tone."""
        pushes = self._link.renders_force
        if not status:
            advice = " If the device has motors, keep hands off it." if pushes else ""
            return "Starting…", f"This can take half a minute.{advice}", ""
        if not self._link.answering:
            advice = "If the handle pushes, press the device's red button." if pushes else ""
            return "The session is not answering", advice, "bad"
        if status["held"]:
            return "Forces held" if pushes else "Session held", status["held"], "bad"
        if self._quality:
            return "Before they leave", self._quality, "warning" if "\nCheck: " in self._quality else "good"
        if status["preparation"] or status.get("open_decision"):
            forces = " Forces are off." if pushes else ""
            return "Waiting for you", f"On their screen: {status['showing']}.{forces}", "warning"
        if not status["state"]:
            return f"On their screen: {status['showing']}", "Forces are off." if pushes else "", ""
        forces = f"forces are {'on' if status['armed'] else 'off'}" if pushes else ""
        path = f"path {status['path']}" if status["paths"] > 1 else ""
        condition = "" if status["condition"] == TRAINING else status["condition"]
        details = [status["showing"], condition, path, status["level"], forces]
        return STATES[status["state"]], " · ".join(filter(None, details)), ""

    def _show_state(self, status: Message) -> None:
        headline, detail, tone = self._state(status)
        self._headline.setText(headline)
        self._detail.setText(detail)
        restyle(self._banner, "tone", tone)

    def _show_warnings(self, status: Message) -> None:
        """A session that was started in a terminal gave its first ones there."""
        warnings = dict.fromkeys([*self._link.launch.warnings(), *status.get("warnings", ())])
        self._warnings.setText("\n".join(warnings))
        self._warnings.setVisible(bool(warnings) and not self._quality)

    def _show_counts(self, status: Message) -> None:
        done, total, left_s = status.get("trials_done", "–"), status.get("trials"), status.get("time_left_s")
        self._bar.setVisible(bool(total))
        self._bar.setValue(round(100 * done / total) if total else 0)
        at_most = "≤ " if status.get("may_need_fewer") else ""
        self._tiles["Trials done"].say(f"{done} of {at_most}{total}" if total else str(done))
        self._tiles["Failed attempts"].say(str(status.get("failed_attempts", "–")))
        self._tiles["Time left"].say("–" if left_s is None else f"{at_most or '≈ '}{math.ceil(left_s / 60)} min")

    def _show_health(self, status: Message) -> None:
        """Once a second: figures that flicker cannot be read."""
        if not status:
            return
        missed = status["missed_ticks"] / max(1, status["ticks"] + status["missed_ticks"])
        lost, age_s = status["lost_frames"], status["frame_age_s"]
        self._tiles["Loop"].say(f"{missed:.2%} missed", f" at {clock(status['t_s'])}", missed > MISSED_SHARE)
        self._tiles["Link"].say(f"{status['round_trip_us'] / 1000:.1f} ms", f", {lost} lost" * bool(lost))
        self._tiles["Camera"].say("–" if math.isnan(age_s) else f"{age_s * 1000:.0f} ms old", "", age_s > OLD_FRAME_S)
