"""The bundled protocols, from which a new study starts."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCheckBox, QGridLayout, QPushButton, QWidget

from experiment.console.design.checker import Checker
from experiment.console.design.pictures import SketchView
from experiment.console.widgets import GAP, button, column, label, named, row, scrolling
from experiment.preview.reviews import HAPTIC_DEVICE, Showcase, question_of, showcase
from experiment.preview.server import Fault
from protocols import source

COLUMNS = 3
CARD_HEIGHT, PICTURE = 148, 100


class ProtocolCard(QPushButton):
    def __init__(self, name: str) -> None:
        super().__init__()
        file = source.locate(name)
        self.name, self.title, self.needs = name, source.read_toml(file).get("title", name), ""
        self._sketch, self._facts = SketchView(), label("…", "facts")
        self._sketch.setFixedSize(PICTURE, PICTURE)
        words = column(label(self.title, "name"), label(question_of(file), "hint"), None, self._facts)
        words.setSpacing(3)
        self.setLayout(row(self._sketch, words, margin=10))
        named(self, name).setProperty("role", "card")
        self.setFixedHeight(CARD_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def take(self, answer: Showcase | Fault) -> None:
        if isinstance(answer, Fault):
            self._facts.setText(answer.message[:80])
            return
        self.needs = answer.needs
        self._sketch.show_sketch(answer.sketch)
        self._facts.setText(f"{answer.duration} · needs {answer.needs}")


class Gallery(QWidget):
    """`chosen` gets a bundled protocol's name and title, or two empty texts for a file of one's own."""

    def __init__(self, checker: Checker, chosen: Callable[[str, str], object]) -> None:
        super().__init__()
        self._checker, self._cards = checker, [ProtocolCard(name) for name in source.bundled_names()]
        for card in self._cards:
            card.clicked.connect(lambda _, card=card: chosen(card.name, card.title))
        self._no_device = QCheckBox("I have no haptic device")
        self._no_device.toggled.connect(self._arrange)
        self._grid = QGridLayout()
        self._grid.setSpacing(GAP)
        for number in range(COLUMNS):
            self._grid.setColumnStretch(number, 1)
        heading = column(
            label("Start a new study", "title"),
            label("Click the one that is nearest to your question. You can change all of it afterwards.", "muted"),
        )
        heading.setSpacing(2)
        above = row(heading, self._no_device, button("From a file…", lambda: chosen("", "")))
        above.setStretch(0, 1)
        self.setLayout(column(above, scrolling(column(self._grid, None)), margin=12))
        self._arrange()

    def showEvent(self, event: object) -> None:
        for card in (card for card in self._cards if not card.needs):
            self._checker.ask(f"showcase {card.name}", partial(self._take, card), showcase, card.name)

    def hideEvent(self, event: object) -> None:
        for card in self._cards:
            self._checker.forget(f"showcase {card.name}")

    def _take(self, card: ProtocolCard, answer: Showcase | Fault) -> None:
        card.take(answer)
        if self._no_device.isChecked():
            self._arrange()

    def _arrange(self) -> None:
        shown = [card for card in self._cards if not (self._no_device.isChecked() and card.needs == HAPTIC_DEVICE)]
        for card in self._cards:
            self._grid.removeWidget(card)
        for number, card in enumerate(shown):
            self._grid.addWidget(card, *divmod(number, COLUMNS))
        for card in self._cards:
            card.setVisible(card in shown)
