"""Starting the next session, carrying on with the selected subject, and practice."""

from functools import partial
from typing import Any

from PyQt6.QtWidgets import QCheckBox, QRadioButton, QWidget

from experiment.console.context import Context
from experiment.console.setup import SetupForm
from experiment.console.sheets import DialogSheet
from experiment.console.widgets import Card, DropDown, Part, button, form, label, line, restyle, row
from experiment.engine.wording import needs_handle
from experiment.plugins import Trial
from hardware.drivers import is_only_a_model
from protocols.schema import Protocol

COUNTS_AS = {
    "participant": "This is a real participant, who takes the next row of the orders, and enters the analysis.",
    "pilot": "This is a pilot, who does not count, and is never analysed with the participants.",
    "simulated": "This is a virtual participant. Its data are marked as simulated.",
}
ONLY_A_DEMONSTRATION = (
    "This study asks what is felt, and a mouse feels nothing: it is only a demonstration. "
    "Cancel and tick Pilot, or choose a real device."
)
UNSAVED = "Your last changes to the design are not saved, so this person gets the version before them."
ONE_SCREEN = "The console comes back when you are needed, and at the end. F12 pauses, and brings it back at any time."
SECRET_ON_SHARED_SCREEN = (
    "This screen will also tell you what to present. Use a second screen, or turn this one away from the participant."
)


def _presents_things(protocol: Protocol) -> bool:
    conditions = (variant.condition for variant in protocol.variants)
    return any(condition.task.preparation(Trial(condition)) for condition in conditions)


def _asks_what_is_felt(protocol: Protocol) -> bool:
    return any(variant.condition.asks_what_is_felt for variant in protocol.variants)


class PersonFields(QWidget):
    def __init__(self, protocol: Protocol) -> None:
        super().__init__()
        self._code, self._mirror = line("Code", "Optional: the lab's own. No name."), QCheckBox("Mirror the task")
        self._language = DropDown([("The protocol's first", ""), *((name, name) for name in protocol.languages)])
        fields: dict[str, QWidget] = {"Code": self._code}
        fields |= {"Language": self._language} if protocol.languages else {}
        fields |= {"Left-hander": self._mirror} if protocol.setup.camera is None and needs_handle(protocol) else {}
        self.setLayout(layout := form(fields))
        layout.setContentsMargins(0, 0, 0, 0)

    def options(self) -> list[str]:
        chosen = [f"--code={self._code.text()}", f"--language={self._language.currentData()}"]
        return chosen + ["--mirror"] * self._mirror.isChecked()


class Starter(Card):
    def __init__(self, context: Context, setup: SetupForm) -> None:
        self._context, self._setup = context, setup
        self._selected: int | None = None
        self._title, self._order, self._remark = label(role="title"), label(role="muted"), label(role="remark")
        self._pilot = QCheckBox("Pilot: does not count")
        self._resume, self._start = button("Resume", self._carry_on, "primary"), button("Start…", self._ask)
        self._practice = button("Practice", self._practise)
        buttons = row(self._practice, self._start)
        super().__init__("", self._remark, self._resume, self._title, self._order, setup, self._pilot, buttons)
        for signal in (context.read, context.changed, setup.changed, self._pilot.toggled):
            signal.connect(self._review)
        context.link.ended.connect(self._after_session)
        self._review()

    def select(self, subject: int | None) -> None:
        self._selected = subject
        self._review()

    @property
    def _kind(self) -> str:
        if self._setup.operator == "virtual":
            return "simulated"
        return "pilot" if self._pilot.isChecked() else "participant"

    @property
    def _unfinished(self) -> dict[str, Any] | None:
        """The one selected in the table, if they have something left to do."""
        unfinished = self._context.overview.unfinished if self._context.overview else []
        return next((each for each in unfinished if each["subject"] == self._selected), None)

    def _after_session(self, name: str) -> None:
        """A tick left in the box would turn the next participant into a pilot."""
        if name.startswith("sub-"):
            self._pilot.setChecked(False)

    def _review(self) -> None:
        overview, unfinished, setup = self._context.overview, self._unfinished, self._setup
        free = bool(overview) and self._context.idle and setup.found
        sound = overview if overview and not overview.fault else None  # a resumed session needs no protocol file
        self._start.setEnabled(free and bool(sound) and (setup.operator == "virtual" or not setup.headless))
        self._practice.setEnabled(free and bool(sound) and not setup.headless)
        self._pilot.setEnabled(setup.operator != "virtual")
        setup.setEnabled(free)
        goes_on = bool(unfinished and (unfinished["next_visit"] or {}).get("state") != "early")
        restyle(self._start, "role", "primary" * (not goes_on))
        restyle(self._resume, "role", "primary" * goes_on)
        self._remark.setVisible(bool(unfinished))
        self._resume.setVisible(bool(unfinished))
        if unfinished:
            subject, due = unfinished["subject"], unfinished["next_visit"]
            of = "of at most" if unfinished["may_need_fewer"] else "of"
            remark = "is unfinished, after {trials_completed} {of} {trials_planned} trials".format(of=of, **unfinished)
            self._remark.setText(f"For subject {subject}, {due['text']}." if due else f"Subject {subject} {remark}.")
            self._resume.setText(f"Visit {due['visit']} of subject {subject}" if due else f"Resume subject {subject}")
            self._resume.setEnabled(free and (unfinished["operator"] == "virtual" or not setup.headless))
        kind = "" if self._kind == "participant" else f" ({self._kind})"
        self._title.setText(f"Next: subject {sound.summary['next']['subject']}{kind}" if sound else "Next")
        self._order.setText(sound.places[self._kind] if sound else "")

    def _ask(self) -> None:
        overview, setup, kind = self._context.overview, self._setup, self._kind
        assert overview
        subject = overview.summary["next"]["subject"]
        arguments = [f"--subject={subject}", f"--operator={setup.operator}", *["--pilot"] * (kind == "pilot")]
        arguments += [*setup.device_options(), *setup.screen_options(), *setup.speed_options()]
        parts: list[Part] = [label(f"{COUNTS_AS[kind]}\n{overview.places[kind]}\nDevice: {setup.device}.")]
        if self._context.has_unsaved_edits:
            parts.append(label(UNSAVED, "remark"))
        if setup.covers_console:
            parts.append(label(ONE_SCREEN, "muted"))
        if kind != "simulated" and setup.shares_screen and _presents_things(overview.protocol):
            parts.append(label(SECRET_ON_SHARED_SCREEN, "remark"))
        if kind == "participant" and not overview.summary["frozen"]:
            freezes = (
                "The first participant who consents freezes the protocol, model, device, operator and calibration."
            )
            if is_only_a_model(setup.device):
                freezes += f" The {setup.device} gives no force."
            parts.append(label(freezes, "remark"))
        if kind == "participant" and setup.operator == "mouse" and _asks_what_is_felt(overview.protocol):
            parts.append(label(ONLY_A_DEMONSTRATION, "remark"))
        person, other = PersonFields(overview.protocol), QCheckBox("This is somebody else")
        parts.append(person)
        if numbers := ", ".join(str(each["subject"]) for each in overview.interrupted):
            parts += [label(f"Unfinished: subject {numbers}. For the same person, cancel and resume.", "remark"), other]
        self._context.sheets.ask(
            DialogSheet(
                f"Start subject {subject}?",
                *parts,
                verb="Start",
                then=lambda: self._context.launch("run", *arguments, *person.options()),
                ready=lambda: other.isChecked() or not numbers,
                current=lambda: self._context.idle,
            )
        )

    def _carry_on(self) -> None:
        """The device and operator are the session's own."""
        session, setup = self._unfinished, self._setup
        assert session
        hurries = session["operator"] == "virtual" and is_only_a_model(session["device"])
        speed = setup.speed_options() if hurries else []
        options = [*setup.port_options(), *setup.screen_options(), *speed]
        start = partial(self._start_visit, session["subject"], *options)
        if not (due := session["next_visit"]) or due["state"] == "due":
            start()
            return
        self._context.sheets.ask(
            DialogSheet(
                f"Start visit {due['visit']} {'early' if due['state'] == 'early' else 'late'}?",
                label(f"For subject {session['subject']}, {due['text']}. The true gap is recorded."),
                verb="Start",
                then=lambda: start("--early"),
                current=lambda: self._context.idle,
            )
        )

    def _start_visit(self, subject: int, *options: str) -> None:
        start = partial(self._context.launch, "run", "--resume", f"--subject={subject}", *options)
        overview = self._context.overview
        if not (changes := overview and overview.visit_changes.get(subject)):
            start()
            return
        amended, as_before = QRadioButton("The amended version"), QRadioButton("The version of their last visit")
        self._context.sheets.ask(
            DialogSheet(
                f"Which version does subject {subject} run?",
                label(f"The study has changed since their last visit: {'; '.join(changes[:5])}."),
                amended,
                as_before,
                label("Your choice is recorded, and the report says who ran what.", "muted"),
                verb="Start",
                then=lambda: start("--amended" if amended.isChecked() else "--as-before"),
                ready=lambda: amended.isChecked() or as_before.isChecked(),
                current=lambda: self._context.idle,
            )
        )

    def _practise(self) -> None:
        setup = self._setup
        options = [*setup.device_options(), *setup.screen_options(practice=True)]
        self._context.launch("practice", f"--operator={setup.operator}", *options)
