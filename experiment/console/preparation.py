"""What the experimenter must do before the next attempt, large enough to be read from across the table."""

from experiment.console.link import Link
from experiment.console.widgets import Card, button, label, named, row


class PreparationCard(Card):
    def __init__(self, link: Link) -> None:
        self._link, self._number = link, 0
        self._words = named(label(role="large"), "Comes next")
        self._done = button("It is in place", self._confirm, "primary")
        self._done.setMinimumSize(200, 64)
        line = row(self._words, self._done)
        line.setStretch(0, 1)
        self._done.setShortcut("F5")
        self._heading = label(role="heading")
        super().__init__("", self._heading, line, label("Or press F5, here or in the participant's window.", "muted"))
        self.hide()

    def review(self) -> None:
        """Once it has been needed it stays, so that the button does not move."""
        status = self._link.status
        words, self._number = status.get("preparation"), status.get("preparation_number", 0)
        if words:
            self._heading.setText(" · ".join(filter(None, ["Comes next", status["preparation_turn"]])))
            self._words.setText(words)
        else:
            self._heading.setText("Was put in place")
        self._words.setEnabled(bool(words))
        self._done.setEnabled(bool(words) and self._link.answering and not status["held"])
        self.setVisible(bool(words or (status and self.isVisible() and not status.get("complete"))))

    def _confirm(self) -> None:
        self._link.send("prepared", number=self._number)
