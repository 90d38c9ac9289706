"""The bundled protocols, from which a new study starts."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QPushButton, QWidget

from experiment.console.design.checker import Checker
from experiment.console.design.pictures import SketchView
from experiment.console.widgets import GAP, button, column, label, named, row, scrolling
from experiment.preview.server import Fault
from experiment.preview.showcases import ONLY_A_MOUSE, Showcase, Summary, showcase, summary_of
from protocols import source

COLUMNS = 3
CARD_HEIGHT, PICTURE = 148, 100


class ProtocolCard(QPushButton):
    def __init__(self, summary: Summary) -> None:
        super().__init__()
        self.summary, self.is_whole = summary, False
        self._needs = "needs a haptic device" if summary.needs_a_device else ONLY_A_MOUSE
        self._sketch, self._facts = SketchView(), label(f"… · {self._needs}", "facts")
        self._sketch.setFixedSize(PICTURE, PICTURE)
        name = label(summary.name, "hint")  # by which the manual knows it
        name.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        picture = column(self._sketch, name)
        picture.setSpacing(2)
        words = column(label(summary.title, "name"), label(summary.question, "hint"), None, self._facts)
        words.setSpacing(3)
        self.setLayout(layout := row(picture, words, margin=10))
        layout.setStretch(1, 1)
        named(self, summary.name).setProperty("role", "card")
        self.setFixedHeight(CARD_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def take(self, answer: Showcase | Fault) -> None:
        if isinstance(answer, Fault):
            self._facts.setText(answer.message[:80])
            return
        self.is_whole = True
        self._sketch.show_sketch(answer.sketch)
        self._facts.setText(f"{answer.duration} · {self._needs}")


class Gallery(QWidget):
    """`chosen` gets a bundled protocol's name and title, or two empty texts for a file of one's own."""

    def __init__(self, checker: Checker, chosen: Callable[[str, str], object]) -> None:
        super().__init__()
        summaries = map(summary_of, source.bundled_names())
        in_order = sorted(summaries, key=lambda summary: (summary.needs_a_device, summary.task))
        self._checker, self._cards = checker, [ProtocolCard(summary) for summary in in_order]
        for card in self._cards:
            card.clicked.connect(lambda _, card=card: chosen(card.summary.name, card.summary.title))
        grid = QGridLayout()
        grid.setSpacing(GAP)
        for number, card in enumerate(self._cards):
            grid.addWidget(card, *divmod(number, COLUMNS))
            grid.setColumnStretch(number % COLUMNS, 1)
        heading = column(
            label("Start a new study", "title"),
            label("Click the one that is nearest to your question. You can change all of it afterwards.", "muted"),
        )
        heading.setSpacing(2)
        above = row(heading, button("From a file…", lambda: chosen("", "")))
        above.setStretch(0, 1)
        self.setLayout(column(above, scrolling(column(grid, None)), margin=12))

    def showEvent(self, event: object) -> None:
        for card in self._cards:
            if not card.is_whole:
                self._checker.ask(f"showcase {card.summary.name}", card.take, showcase, card.summary.name)

    def hideEvent(self, event: object) -> None:
        for card in self._cards:
            self._checker.forget(f"showcase {card.summary.name}")
