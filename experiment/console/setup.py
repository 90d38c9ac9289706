"""The equipment for the next session, and its pre-flight check."""

import json
import threading
from functools import cache
from importlib.metadata import entry_points

from PyQt6.QtCore import QSignalBlocker, pyqtSignal
from PyQt6.QtGui import QColor, QGuiApplication, QTextCharFormat
from PyQt6.QtWidgets import QWidget
from serial.tools.list_ports import comports

from experiment.console.background import MUNIN, PREFIX, spawn
from experiment.console.context import Context
from experiment.console.style import AMBER, GREEN, INK, RED
from experiment.console.widgets import Card, DropDown, button, form, label, passage, row
from experiment.display.screens import list_screens
from hardware.device import Traits
from hardware.drivers import declared_traits, is_only_a_model
from hardware.errors import DeviceError

HAND, MOUSE, VIRTUAL = ("Hand", "hand"), ("Mouse", "mouse"), ("Virtual (simulated)", "virtual")
SPEEDS = (("Real time", 1), ("3 × real time", 3), ("10 × real time", 10), ("As fast as possible", "max"))
WINDOWED, HEADLESS = "--windowed", "--headless"
RESULTS = {"ok": ("✓", GREEN), "warning": ("Warning:", AMBER), "failed": ("Failed:", RED)}


def find_equipment() -> tuple[list[list[int]], list[str]]:
    """Each screen's x, y, width and height, and the serial ports."""
    return list_screens(), sorted(port.device for port in comports())


@cache
def traits_of(device: str) -> Traits | None:
    """None if they are known only once the device is open. A broken driver is for the pre-flight to report."""
    try:
        return declared_traits(device)
    except DeviceError:
        return None


def _operators(traits: Traits | None, usual: str | None) -> list[tuple[str, str]]:
    """Those that can work such a device."""
    if traits is None:
        return [HAND, MOUSE, VIRTUAL]
    if not traits.has_handle:
        return [("A person", "mouse" if usual == "mouse" else "hand"), VIRTUAL]  # a study may be frozen with either
    return [MOUSE, VIRTUAL] if traits.simulated else [HAND]


class SetupForm(QWidget):
    changed = pyqtSignal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._usual: tuple[str, str | None] | None = None
        self._own_screen = WINDOWED  # each screen goes by its option on the command line
        self._other_screens: list[str] = []
        self._chosen_screen: str | None = None  # by the experimenter
        self._device = DropDown((name, name) for name in sorted(entry_points(group="munin.devices").names))
        self._port, self._operator, self._speed, self._screen = (
            DropDown(),
            DropDown([HAND, MOUSE, VIRTUAL]),
            DropDown(SPEEDS),
            DropDown(),
        )
        self._port.setEditable(True)
        fields = {"Device": self._device, "Port": self._port, "Operator": self._operator, "Screen": self._screen}
        self._form = form({**fields, "Speed": self._speed})
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setSizeConstraint(self._form.SizeConstraint.SetMinimumSize)
        self.setLayout(self._form)
        self._device.currentIndexChanged.connect(self._fit_operator)
        self._operator.currentIndexChanged.connect(self._fit_screen)
        self._screen.activated.connect(self._keep_screen)
        for choice in fields.values():
            choice.currentTextChanged.connect(self._review)
        context.read.connect(self._follow_study)
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.screenAdded.connect(self._look)
            app.screenRemoved.connect(self._look)
        self.setEnabled(False)  # until the study has been read, which would undo a choice
        self._look()
        self._review()

    @property
    def device(self) -> str:
        return self._device.currentData()

    @property
    def operator(self) -> str:
        return self._operator.currentData()

    @property
    def _has_port(self) -> bool:
        traits = traits_of(self.device)
        return traits is None or (traits.has_handle and not traits.simulated)

    @property
    def shares_screen(self) -> bool:
        """The participant's window is on the console's screen."""
        return self._screen.currentData() in (self._own_screen, WINDOWED)

    @property
    def covers_console(self) -> bool:
        return self.shares_screen and self._screen.currentData() != WINDOWED

    @property
    def pushes(self) -> bool:
        """On a real hand."""
        traits = traits_of(self.device)
        return traits is None or (traits.renders_force and not traits.simulated)

    @property
    def found(self) -> bool:
        return self._screen.count() > 0

    @property
    def headless(self) -> bool:
        return self._screen.currentData() == HEADLESS

    def port_options(self) -> list[str]:
        port = self._port.currentText().strip()
        return [f"--port={port}"] if port and self._has_port else []

    def device_options(self) -> list[str]:
        return [f"--device={self.device}", *self.port_options()]

    def screen_options(self, practice: bool = False) -> list[str]:
        """A window opens on the first screen, because the protocol's may not be there."""
        chosen = self._screen.currentData()
        if practice and chosen == self._own_screen and not self._chosen_screen:  # its switches are in the console
            chosen = WINDOWED
        return [chosen, "--screen=0"] if chosen in (WINDOWED, HEADLESS) else [chosen]

    def speed_options(self) -> list[str]:
        return [f"--speed={self._speed.currentData()}"] if self._hurries() else []

    def _hurries(self) -> bool:
        return self.operator == "virtual" and is_only_a_model(self.device)

    def _look(self) -> None:
        self._context.background.run(find_equipment, lambda found: self._offer(*found), lambda _: self._offer([], []))

    def _offer(self, screens: list[list[int]], ports: list[str]) -> None:
        typed, own = self._port.currentText(), self.screen()
        corner = [own.geometry().x(), own.geometry().y()] if own else None
        options = [
            (f"{number}: {width} × {height}{', this screen' * ([x, y] == corner)}", f"--screen={number}")
            for number, (x, y, width, height) in enumerate(screens)
        ]
        self._screen.offer([*options, ("A window", WINDOWED), ("None (virtual only)", HEADLESS)])
        own_screens = [f"--screen={number}" for number, screen in enumerate(screens) if screen[:2] == corner]
        self._own_screen = own_screens[0] if own_screens else WINDOWED
        self._other_screens = [option for _, option in options if option not in own_screens]
        if self._chosen_screen not in (*self._other_screens, HEADLESS):
            self._chosen_screen = None
        self._fit_screen()
        self._port.offer((port, port) for port in ports)
        self._port.setEditText(typed)

    def _keep_screen(self) -> None:
        self._chosen_screen = self._screen.currentData()

    def _fit_screen(self) -> None:
        self._screen.pick(self._chosen_screen or self._usual_screen())

    def _usual_screen(self) -> str:
        """A person gets a whole screen, even the only one: the console would give their condition away."""
        wanted = f"--screen={self._context.overview.protocol.setup.screen}" if self._context.overview else ""
        if self._other_screens:
            return wanted if wanted in self._other_screens else self._other_screens[0]
        return WINDOWED if self.operator == "virtual" else self._own_screen

    def _follow_study(self) -> None:
        if (overview := self._context.overview) and (usual := (overview.driver, overview.operator)) != self._usual:
            self._usual = usual
            self._device.pick(overview.driver)
            self._fit_operator()
        self._review()

    def _fit_operator(self) -> None:
        usual = self._usual[1] if self._usual and self._usual[0] == self.device else None
        with QSignalBlocker(self._operator):
            self._operator.offer(_operators(traits_of(self.device), usual))
            self._operator.pick(usual)
        self._fit_screen()
        self._review()

    def _review(self) -> None:
        traits = traits_of(self.device)
        self._context.link.expects_force = traits is None or traits.renders_force
        self._form.setRowVisible(self._port, self._has_port)
        self._form.setRowVisible(self._speed, self._hurries())
        self._form.invalidate()  # or it keeps the height that it had with other rows
        setup = self._context.overview.protocol.setup if self._context.overview else None
        if typed := self._port.lineEdit():
            typed.setPlaceholderText(setup.port if setup and setup.device == self.device else None)
        self.changed.emit()
        self._context.link.changed.emit()


class Preflight(Card):
    def __init__(self, context: Context, setup: SetupForm) -> None:
        self._context, self._setup = context, setup
        self._checked: list[str] = []
        self._verdict, self._findings = label(role="heading"), passage("Findings")
        self.button = button("Run pre-flight", self._run)
        super().__init__("", row(self._verdict, self.button), self._findings)
        setup.changed.connect(self._review)
        context.link.ended.connect(self._forget)

    def _review(self) -> None:
        if self._checked != self._setup.device_options():
            self._forget()

    def _forget(self) -> None:
        """Findings hold only for the device that they were made on, and for one session."""
        self._say("Pre-flight", "Let go of the handle first: it gets a faint push." if self._setup.pushes else "")

    def _say(self, verdict: str, text: str = "") -> None:
        self._verdict.setText(verdict)
        self._findings.setCurrentCharFormat(QTextCharFormat())
        self._findings.setPlainText(text)

    def _run(self) -> None:
        self._checked = self._setup.device_options()
        screen = self._setup.screen_options()[-1:] if self._setup.found else []
        process = spawn(*MUNIN, "doctor", self._context.study.folder, "--json", *self._checked, *screen)
        self._say("Checking…", "Keep your hands off the handle." if self._setup.pushes else "")
        stopped = threading.Event()

        def abort() -> None:
            stopped.set()
            process.terminate()

        self._context.set_job("Checking…", abort)

        def work() -> tuple[str, str]:
            printed, complaint = process.communicate()
            return printed, "The check was stopped." if stopped.is_set() else complaint

        self._context.background.run(work, lambda said: self._show(*said), lambda why: self._show("", why))

    def _show(self, printed: str, complaint: str) -> None:
        self._context.set_job("")
        if not printed:
            self._say("Not checked", complaint.removeprefix(PREFIX))
            return
        report = json.loads(printed)
        self._say("Ready to start" if report["ok"] else "Not ready")
        cursor = self._findings.textCursor()
        for finding in sorted(report["checks"], key=lambda each: -list(RESULTS).index(each["result"])):
            mark, colour = RESULTS[finding["result"]]
            for text, ink in ((f"{mark} {finding['check']}. ", colour), (f"{finding['message']}\n", INK)):
                style = QTextCharFormat()
                style.setForeground(QColor(ink))
                cursor.insertText(text, style)
        cursor.deletePreviousChar()
        cursor.setPosition(0)
        self._findings.setTextCursor(cursor)
