"""Practice's switches and numbers. They show what the session says is in force."""

from functools import partial
from typing import Any, NamedTuple

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout

from experiment.console.link import Link
from experiment.console.widgets import Card, Choice, form, label
from experiment.engine.remote import Message
from protocols.schema import Protocol

SWITCHES = ("feedback", "guidance", "adaptation", "boundary")


class Knob(NamedTuple):
    setting: str
    low: float
    high: float
    step: float
    decimals: int
    unit: str = ""
    per_si: float = 1.0


KNOBS = {
    "Stiffness": Knob("guidance.stiffness_n_m", 0, 10_000, 25, 0, " N/m"),
    "Look-ahead": Knob("guidance.look_ahead_s", 0, 2, 0.02, 3, " s"),
    "IGMM α": Knob("adaptation.igmm.alpha", 0, 1, 0.05, 3),
    "Presaturation": Knob("adaptation.igmm.presaturation", 1, 1e6, 20, 0),
    "Max. saturation": Knob("adaptation.igmm.max_saturation", 1, 1e6, 200, 0),
    "Max. step": Knob("adaptation.igmm.max_step_m", 0.1, 1000, 2, 1, " µm", 1e6),
}


class Tuning(Card):
    def __init__(self, link: Link) -> None:
        self._link = link
        self._shown: Message | None = None
        self._condition, self._verdict = Choice(), label(role="remark")
        self._condition.activated.connect(lambda: self._tune(**self._condition.currentData()))
        self._switches, switches = {name: QCheckBox(name.capitalize()) for name in SWITCHES}, QGridLayout()
        for index, (name, box) in enumerate(self._switches.items()):
            switches.addWidget(box, *divmod(index, 2))
            box.clicked.connect(partial(self._switch, name))
        self._knobs = {name: self._spin_box(knob) for name, knob in KNOBS.items()}
        parts = form({"Condition": self._condition}), switches, form({**self._knobs})
        hint = label(
            "A change restarts the attempt, and the force fades in again. The protocol stays as it is.", "muted"
        )
        super().__init__("Try settings", *parts, hint, self._verdict, None)
        self._verdict.hide()
        link.answered.connect(self._heard)

    def offer(self, protocol: Protocol) -> None:
        self._condition.offer(
            (f"{name} ({group})" if group else name, {"group": group, "condition": name})
            for group, name in protocol.resolved
        )
        self._shown = None
        self._verdict.hide()

    def review(self) -> None:
        status = self._link.status
        self.setEnabled(self._link.answering)
        if "tuning" not in status or status["tuning"] == self._shown:
            return
        tuning = self._shown = status["tuning"]
        on = tuning["switches"]
        self._condition.pick({key: status[key] for key in ("group", "condition")})
        for name, box in self._switches.items():
            box.setChecked(on[name])
        self._switches["adaptation"].setEnabled(on["guidance"])
        for name, spin in self._knobs.items():
            knob, value = KNOBS[name], tuning["settings"]
            for key in knob.setting.split("."):
                value = value[key]
            with QSignalBlocker(spin):
                spin.setValue(value * knob.per_si)
            spin.setEnabled(tuning["adapter"] == "igmm" if "igmm" in knob.setting else on["guidance"])

    def _spin_box(self, knob: Knob) -> QDoubleSpinBox:
        spin = QDoubleSpinBox()
        spin.setDecimals(knob.decimals)
        spin.setRange(knob.low, knob.high)
        spin.setSingleStep(knob.step)
        spin.setSuffix(knob.unit)
        spin.setKeyboardTracking(False)  # or 250 would pass through 2 and 25
        spin.valueChanged.connect(partial(self._turn, knob))
        return spin

    def _switch(self, name: str, on: bool) -> None:
        self._tune(switches={name: on})

    def _turn(self, knob: Knob, value: float) -> None:
        settings: Any = value / knob.per_si
        for key in reversed(knob.setting.split(".")):
            settings = {key: settings}
        self._tune(settings=settings)

    def _tune(self, **changes: Any) -> None:
        self._link.send("tune", **changes)

    def _heard(self, reply: Message) -> None:
        if reply["to"] == "tune":
            self._verdict.setText(reply.get("refused", ""))
            self._verdict.setVisible("refused" in reply)
            if "refused" in reply:
                self._shown = None
