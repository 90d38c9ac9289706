"""Practice's switches and numbers. They show what the session says is in force."""

from functools import partial
from typing import Any

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QWidget

from experiment.console.link import Link
from experiment.console.widgets import Card, DropDown, column, form, label, panel
from experiment.engine.remote import Message
from experiment.plugins.task import Knob
from protocols.schema import Protocol


class Tuning(Card):
    def __init__(self, link: Link) -> None:
        self._link = link
        self._shown: Message | None = None
        self._condition, self._verdict = DropDown(), label(role="remark")
        self._condition.activated.connect(lambda: self._tune(**self._condition.currentData()))
        self._switches: dict[str, QCheckBox] = {}
        self._knobs: dict[str, QDoubleSpinBox] = {}
        self._controls = QWidget()
        parts = form({"Condition": self._condition}), self._controls
        hint = label("A change restarts the attempt. The protocol stays as it is.", "muted")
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
        switches, knobs = tuning["switches"], {name: Knob(*knob) for name, knob in tuning["knobs"].items()}
        self._condition.pick({key: status[key] for key in ("group", "condition")})
        if (list(switches), list(knobs)) != (list(self._switches), list(self._knobs)):
            self._build(list(switches), knobs)
        for name, box in self._switches.items():
            box.setChecked(bool(switches[name]))
            box.setEnabled(switches[name] is not None)
        for name, spin in self._knobs.items():
            with QSignalBlocker(spin):
                spin.setValue(tuning["values"][name] * knobs[name].per_si)
            spin.setEnabled(knobs[name].enabled)

    def _build(self, switches: list[str], knobs: dict[str, Knob]) -> None:
        self._switches, grid = {name: QCheckBox(name.capitalize()) for name in switches}, QGridLayout()
        for index, (name, box) in enumerate(self._switches.items()):
            grid.addWidget(box, *divmod(index, 2))
            box.clicked.connect(partial(self._switch, name))
        self._knobs = {name: self._spin_box(knob) for name, knob in knobs.items()}
        before, self._controls = self._controls, panel(column(grid, form({**self._knobs})))
        self.box.replaceWidget(before, self._controls)
        before.deleteLater()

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
