"""What the check says of the protocol as it stands: whether it can run, how long it takes, and what it looks like."""

import textwrap

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QFontDatabase
from PyQt6.QtWidgets import QPlainTextEdit, QWidget

from experiment.console import study_actions
from experiment.console.design.editor import Editor
from experiment.console.design.pictures import SketchView, Timeline
from experiment.console.sheets import DialogSheet
from experiment.console.widgets import SIDE_WIDTH, Card, button, column, label, named, passage, restyle, row
from experiment.preview.reviews import Verdict
from protocols import source
from protocols.errors import ProtocolError
from protocols.plugins import is_trusted

CAPTION_LETTERS = 240
FROZEN = "The study is frozen, so a change needs an amendment. Hypotheses and the analysis do not."


def _in_columns(name: str, text: str) -> QPlainTextEdit:
    words = passage(name, text)
    words.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    words.setFixedHeight(330)
    return words


class VerdictPanel(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._last: Verdict | None = None
        self._group = self._condition = ""
        self._heading, self._words = named(label(role="figure"), "Verdict"), passage("Verdict in words")
        self._words.setProperty("role", "bare")
        self._discard = button("Go back to what is saved", editor.discard)
        self._amend = button("Record an amendment…", self._ask_amendment, "primary")
        self._read_code = button("Read its code…", self._ask_trust, "primary")
        self._card = Card("", self._heading, self._words, self._discard, self._amend, self._read_code)
        self._card.box.setSpacing(4)
        self._duration = named(label(role="heading"), "Duration")
        self._sketch, self._caption, self._timeline = SketchView(), label(role="hint"), Timeline()
        self._caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._caption.setMinimumHeight(46)
        self._whole = button("In words…", self._tell)
        heading = row(self._duration, self._whole)
        heading.setStretch(0, 1)
        self._plan = Card("", self._sketch, self._caption, heading, self._timeline)
        self._plan.box.setStretch(0, 1)
        self.setLayout(layout := column(self._card, self._plan))
        layout.setStretch(1, 1)
        self.setFixedWidth(SIDE_WIDTH)
        editor.changed.connect(self._show)
        editor.context.read.connect(self._show)
        editor.context.changed.connect(self._show)
        self._show()

    def look_at(self, group: str, condition: str) -> None:
        self._group, self._condition = group, condition
        self._show()

    def _show(self) -> None:
        editor, verdict = self._editor, self._editor.verdict
        heading, words, tone = self._standing()
        self._heading.setText(heading)
        if words != self._words.toPlainText():
            self._words.setPlainText(words)
        self._words.setFixedHeight(min(150, 14 + 18 * sum(1 + len(line) // 38 for line in words.split("\n"))))
        restyle(self._card, "tone", tone)
        self._discard.setVisible(bool(editor.fault) and not editor.draft.is_saved)
        self._read_code.setVisible(bool(editor.fault) and self._has_untrusted_code())
        self._amend.setVisible(bool(verdict and verdict.changes))
        self._amend.setEnabled(editor.context.idle and editor.context.overview is not None)
        self._last = verdict or self._last
        self._plan.setEnabled(verdict is not None)
        self._duration.setText(f"About {verdict.duration}" if verdict else "")
        if self._last:
            self._draw(self._last)

    def _standing(self) -> tuple[str, str, str]:
        editor, verdict = self._editor, self._editor.verdict
        if editor.fault:
            return "This cannot run" if editor.draft.is_saved else "Not saved", editor.fault, "bad"
        if verdict is None:
            return "Checking…", "" if self._last else "The first time, this can take a minute.", ""
        if verdict.changes:
            changes = "; ".join(change.removeprefix("protocol.") for change in verdict.changes[:5])
            return (
                "Needs an amendment",
                f"Record or undo this before the next participant: {changes}.",
                "warning",
            )
        words = [FROZEN if verdict.is_frozen else "Everything is saved.", *verdict.notes]
        return "Ready to run", "\n".join(words), "good"

    def _has_untrusted_code(self) -> bool:
        return "plugins" in (self._editor.settings or {}) and not is_trusted(self._editor.file.parent)

    def _draw(self, verdict: Verdict) -> None:
        key = self._group, self._condition
        group, name = key if key in verdict.sketches else list(verdict.sketches)[-1]
        sketch, words = verdict.sketches[group, name]
        self._sketch.show_sketch(sketch)
        self._caption.setText(textwrap.shorten(f"{group} {name}: {words}", CAPTION_LETTERS, placeholder="…"))
        self._timeline.show_stretches(verdict.timelines[group])

    def _tell(self) -> None:
        if verdict := self._editor.verdict:
            words = _in_columns("Message", verdict.description)
            self._editor.context.sheets.ask(DialogSheet("The study in words", words))

    def _ask_trust(self) -> None:
        editor, context = self._editor, self._editor.context
        try:
            files = source.read(editor.file).get("plugins", {})
        except (ProtocolError, OSError) as error:
            context.sheets.tell("Its code cannot be read", str(error))
            return
        code = _in_columns("Code", "\n\n".join(f"# {name}\n\n{text}" for name, text in files.items() if text))
        context.sheets.ask(
            DialogSheet(
                "Run this study's code?",
                label("It could do anything that you may do on this computer. Allow it only if you trust its author."),
                code,
                verb="Trust it",
                role="danger",
                then=lambda: context.command("Trusting…", "Trusted", "trust", then=editor.check_again),
            )
        )

    def _ask_amendment(self) -> None:
        context = self._editor.context
        if overview := context.overview:
            study_actions.ask_amendment(context, overview.driver, overview.operator or "virtual")
