"""Questions and messages. They cover the page but never the stop button, as a modal dialog would."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QFrame, QLineEdit, QWidget

from experiment.console.widgets import Card, Part, button, column, label, passage, row

WIDTH = 600
REVIEW_MS = 100


def always() -> bool:
    return True


class DialogSheet(QFrame):
    """`ready`: it may be confirmed. `current`: the question still stands; the session moves on while it is open.

    Without `closes`, it is for `then` to close it.
    """

    def __init__(
        self,
        title: str,
        *parts: Part,
        verb: str = "",
        then: Callable[[], object] = always,
        role: str = "primary",
        ready: Callable[[], object] = always,
        current: Callable[[], object] = always,
        closes: bool = True,
    ) -> None:
        super().__init__()
        self.setObjectName("veil")
        self.title, self.ready, self.current, self._then = title, ready, current, then
        self._closes = closes
        self.confirm = button(verb, self._confirmed, role)
        buttons = (button("Cancel", self.close), self.confirm) if verb else (button("Close", self.close, role),)
        card = Card("", label(title, "title"), *parts, row(None, *buttons))
        card.box.setContentsMargins(22, 20, 22, 18)
        card.box.setSpacing(14)
        card.setFixedWidth(WIDTH)
        self.setLayout(column(None, row(None, card, None), None, None))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Enter confirms only what was typed, so it never arms or erases."""
        if event and event.key() == Qt.Key.Key_Escape:
            self.close()
        elif (
            event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(self.focusWidget(), QLineEdit)
        ):
            self._confirmed()

    def _confirmed(self) -> None:
        if self.ready() and self.current():
            if self._closes:
                self.close()
            self._then()


class Sheets(QObject):
    """The newest is on top, and those under it wait."""

    changed = pyqtSignal()

    def __init__(self, holder: QWidget, page: QWidget) -> None:
        super().__init__(holder)
        self._holder, self._page = holder, page
        self._open: list[DialogSheet] = []
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._review)
        holder.installEventFilter(self)

    def ask(self, sheet: DialogSheet) -> None:
        sheet.setParent(self._holder)
        sheet.installEventFilter(self)
        self._open.append(sheet)
        self._arrange()

    def tell(self, title: str, text: str) -> None:
        if (title, text) not in ((sheet.title, sheet.accessibleDescription()) for sheet in self._open):
            words = passage("Message", text)
            lines = sum(1 + len(each) // 65 for each in text.splitlines())
            words.setFixedHeight(min(400, 30 + lines * 18))
            sheet = DialogSheet(title, words)
            sheet.setAccessibleDescription(text)
            self.ask(sheet)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.Close and isinstance(watched, DialogSheet) and watched in self._open:
            self._open.remove(watched)
            watched.deleteLater()
            self._arrange()
        elif event and event.type() == QEvent.Type.Resize and watched is self._holder:
            self._arrange()
        return False

    def _arrange(self) -> None:
        self._page.setEnabled(not self._open)
        self.changed.emit()
        for sheet in self._open[:-1]:
            sheet.hide()
        if not self._open:
            self._holder.setFocus()
            self._timer.stop()
            return
        top = self._open[-1]
        top.setGeometry(self._holder.rect())
        top.confirm.setEnabled(bool(top.ready()))
        top.show()
        next((each for each in top.findChildren(QLineEdit) if each.isEnabled()), top).setFocus()
        self._timer.start(REVIEW_MS)

    def _review(self) -> None:
        sheet = self._open[-1]
        sheet.confirm.setEnabled(bool(sheet.ready()))
        if not sheet.current():
            sheet.close()
            self.tell("Nothing was done", f"Things changed while “{sheet.title}” was open.")
