"""The experimenter's controls during a session, and its log."""

from PyQt6.QtWidgets import QGridLayout, QPushButton, QWidget

from experiment.console import study_actions
from experiment.console.context import Context
from experiment.console.reading import attempt_in_words, outcome_in_words
from experiment.console.sheets import DialogSheet
from experiment.console.widgets import Card, DropDown, button, clock, column, label, line, passage, restyle
from experiment.engine.numbering import Numbering
from experiment.engine.remote import Message
from experiment.engine.session_commands import Offer
from experiment.storage.decisions import OpenDecision
from experiment.storage.journal import Entry

LOGGED = {
    "sitting_began": "Sitting began",
    "sitting_ended": "{cause}",
    "note": "Note: {text}",
    "forces_stopped": "{cause}",
    "forces_allowed": "Carried on",
    "attempt_ended": "{trial}: attempt {number} {outcome}",
    "attempt_voided": "Attempt {number} voided: {reason}",
    "trial_skipped": "{trial} skipped: {reason}",
    "training_extended": "More training",
    "set_judged": "Set {set} of {phase}: criterion {verdict}",
    "decision_awaited": "{cause}",
    "setting_chosen": "{setting} = {value:g} in {phase}",
    "form_answered": "Answered {questionnaire}",
    "break_taken": "Break taken",
    "visit_began": "Visit {visit} began, after {gap_h:.1f} hours",
    "visit_completed": "Visit {visit} complete",
    "session_completed": "Session complete",
}


def grid(*buttons: QPushButton) -> QGridLayout:
    layout = QGridLayout()
    layout.setSpacing(8)
    for index, each in enumerate(buttons):
        layout.addWidget(each, *divmod(index, 2))
    return layout


def log_line(entry: Entry, numbering: Numbering) -> str:
    detail = entry.detail | {"outcome": outcome_in_words(entry.detail.get("outcome", ""))}
    detail["verdict"] = "met" if detail.get("met") else "not met"
    if detail["outcome"] == "completed":
        detail["outcome"] = "done"  # so that the line fits
    if entry.kind in ("attempt_ended", "trial_skipped"):
        detail["trial"] = numbering.number(entry.detail["block"], entry.detail["trial"]).in_words()
    return f"{clock(entry.t_s or 0)}  {LOGGED[entry.kind].format(**detail)}"


class Holds(Card):
    """Pause, re-arm and leave, which practice has too."""

    def __init__(self, context: Context) -> None:
        self._context, self._link, self._pausing = context, context.link, False
        self._pause, self._arm = button("Pause", self._ask_pause), button("Re-arm…", self._ask_arm)
        self._leave = button("Cancel the start", self._ask_leave)
        super().__init__("", grid(self._pause, self._arm), self._leave)

    def review(self) -> None:
        link, status = self._link, self._link.status
        live, held = link.answering and not status.get("complete"), bool(status.get("held"))
        self._pausing &= live and not held
        self._pause.setEnabled(live and not held and not self._pausing)
        self._pause.setText("Pausing…" if self._pausing else "Pause")
        self._arm.setText("Re-arm…" if link.renders_force else "Carry on…")
        self._arm.setEnabled(link.answering and held and not link.stopping)
        restyle(self._arm, "role", "primary" * held)
        restyle(self._leave, "role", "primary" * bool(status.get("complete")))
        self._leave.setEnabled(link.answering or link.launch.process() is not None)
        if not status or not link.subject:
            self._leave.setText("End practice" if status else "Cancel the start")
        else:
            self._leave.setText("Finish" if status["complete"] else "End the sitting…")

    def _ask_pause(self) -> None:
        self._pausing = True
        self._link.send("pause")

    def _ask_arm(self) -> None:
        link, cause, stops = self._link, self._link.status["held"], self._link.stops
        question, ready, verb = "Carry on?", "is ready", "Carry on"
        if link.renders_force:
            question, ready, verb = "Turn the forces back on?", "holds the handle and is ready", "Re-arm"
        self._context.sheets.ask(
            DialogSheet(
                question,
                label(cause, "remark"),
                label(f"Check that the cause is dealt with, and that the participant {ready}."),
                verb=verb,
                then=lambda: link.send("arm"),
                current=lambda: link.answering and (link.status["held"], link.stops) == (cause, stops),
            )
        )

    def _ask_leave(self) -> None:
        link, name = self._link, self._link.name
        if not (link.status and link.subject) or link.status["complete"]:
            link.leave()
            return
        self._context.sheets.ask(
            DialogSheet(
                "End this sitting?",
                label("The participant's window closes. Everything so far is saved, and the session can be resumed."),
                verb="End the sitting",
                then=link.leave,
                current=lambda: link.name == name,
            )
        )


class Deciding(Card):
    """Shows only while the participant waits for a value that their results could not give."""

    def __init__(self, context: Context) -> None:
        self._context, self._link, self._words = context, context.link, label(role="remark")
        super().__init__("The participant is waiting", self._words, button("Decide…", self._ask, "primary"))
        self.hide()

    def review(self) -> None:
        awaited = self._awaited()
        self._words.setText(awaited.cause if awaited else "")
        self.setVisible(awaited is not None)

    def _awaited(self) -> OpenDecision | None:
        detail = self._link.status.get("open_decision")
        return OpenDecision(**detail) if detail else None

    def _ask(self) -> None:
        if not (awaited := self._awaited()):
            return
        link, name = self._link, self._link.name
        typed = line("Value", f"From {awaited.least:g} to {awaited.most:g}, with a decimal point")
        reason = line("Reason", "Why? This is kept with the data.")

        def is_ready() -> bool:
            try:
                is_in_range = awaited.least <= float(typed.text()) <= awaited.most
            except ValueError:
                return False
            return is_in_range and bool(reason.text().strip()) and link.answering

        def send() -> None:
            link.send("decide", setting=awaited.setting, value=float(typed.text()), reason=reason.text().strip())

        self._context.sheets.ask(
            DialogSheet(
                "Decide on a value",
                label(awaited.in_words()),
                typed,
                reason,
                verb="Use this value",
                then=send,
                ready=is_ready,
                current=lambda: link.name == name and self._awaited() == awaited,
            )
        )


class Controls(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._link = context, context.link
        self._void, self._skip = button("Void and repeat…", self._ask_void), button("Skip the trial…", self._ask_skip)
        self._train = button("More training…", self._ask_training)
        self._withdraw = button("Withdraw…", lambda: study_actions.ask_withdrawal(context, context.link.subject or 0))
        self._backup = button("Back up…", lambda: study_actions.ask_backup(context))
        self._log, self._note = passage("Log"), line("Note", "A note, then Enter. No names.")
        self._note.returnPressed.connect(self._send_note)
        self._sent_note = ""
        self._numbering: Numbering | None = None  # once the journal has been read
        self._deciding = Deciding(context)
        buttons = grid(self._void, self._skip, self._train, self._backup, self._withdraw)
        self.setLayout(column(self._deciding, Card("", buttons), Card("Log", self._log, self._note)))
        context.link.answered.connect(self._heard)

    def forget(self) -> None:
        self._numbering = None
        self._note.clear()  # a draft must not land in the next person's journal
        self._log.clear()

    def show_journal(self, entries: list[Entry], numbering: Numbering) -> None:
        self._numbering = numbering
        logged = [entry for entry in reversed(entries) if entry.kind in LOGGED]
        self._log.setPlainText("\n".join(log_line(entry, numbering) for entry in logged))

    def review(self) -> None:
        self._deciding.review()
        known = self._link.answering and "voidable" in self._link.status
        live = known and self._numbering is not None and not self._link.status["complete"]
        self._void.setEnabled(live and bool(self._voidable()))
        self._skip.setEnabled(live and self._skippable() is not None)
        self._train.setEnabled(live and self._link.status["may_train"])
        self._withdraw.setEnabled(known and not self._context.job)
        self._backup.setEnabled(not self._context.job)
        self._note.setReadOnly(not known)  # disabling it would pass the focus, and what is typed, to a button

    def _voidable(self) -> list[Offer]:
        return [Offer(*each) for each in self._link.status.get("voidable", ())]

    def _skippable(self) -> Offer | None:
        return Offer(*offer) if (offer := self._link.status.get("skippable")) else None

    def _ask_void(self) -> None:
        """The attempt goes by its number, since the session moves on while the reason is typed."""
        name, reason = self._link.name, line("Reason", "Why? This is kept with the data.")
        assert self._numbering
        attempt = DropDown(
            (attempt_in_words(self._numbering, offer, offer.attempt), offer.attempt) for offer in self._voidable()
        )
        self._context.sheets.ask(
            DialogSheet(
                "Void an attempt",
                label("It stays in the data but leaves the analysis, and its trial is done again."),
                attempt,
                reason,
                verb="Void",
                then=lambda: self._link.send("void", attempt=attempt.currentData(), reason=reason.text().strip()),
                ready=lambda: reason.text().strip() and self._link.answering,
                current=lambda: self._link.name == name,
            )
        )

    def _ask_skip(self) -> None:
        if not (self._numbering and (offer := self._skippable())):
            return
        name, reason = self._link.name, line("Reason", "Why? This is kept with the data.")
        place = {"block": offer.block, "trial": offer.trial}

        def under_way() -> bool:
            """Between two attempts at one trial, nothing is offered."""
            now = self._skippable() or offer
            return self._link.name == name and (now.block, now.trial) == (offer.block, offer.trial)

        self._context.sheets.ask(
            DialogSheet(
                f"Skip {self._numbering.number(offer.block, offer.trial).in_words().lower()}?",
                label("It will be missing from this person's data."),
                reason,
                verb="Skip",
                then=lambda: self._link.send("skip", reason=reason.text().strip(), **place),
                ready=lambda: reason.text().strip() and self._link.answering,
                current=under_way,
            )
        )

    def _ask_training(self) -> None:
        self._context.sheets.ask(
            DialogSheet(
                "Add a round of training?",
                label("Every path, or every level, is done once more before the first set."),
                verb="Add training",
                then=lambda: self._link.send("train"),
                current=lambda: self._link.status.get("may_train"),
            )
        )

    def _send_note(self) -> None:
        if (text := self._note.text().strip()) and text != self._sent_note and not self._note.isReadOnly():
            self._sent_note = text
            self._link.send("note", text=text)

    def _heard(self, reply: Message) -> None:
        """A note leaves its box only once it is in the journal."""
        if reply["to"] == "note" and "refused" not in reply:
            self._note.setText(self._note.text().strip().removeprefix(self._sent_note))
        if reply["to"] == "note":
            self._sent_note = ""
