"""A study's protocol while it is edited. An edit is saved once the check has passed it, and never before."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from experiment.console.context import Context
from experiment.console.design.checker import Checker
from experiment.console.sheets import DialogSheet
from experiment.console.widgets import label
from experiment.preview.reviews import Contents, Verdict, review
from experiment.preview.server import Fault
from protocols.drafts import Draft, Texts
from protocols.editing import ORIGIN, Edit, edited, settings_in
from protocols.errors import ProtocolError
from protocols.hypotheses import INHERITED
from protocols.parts import Settings, parts_of
from protocols.source import MAX_BYTES

REVIEW, SCREENSHOT = "review", "screenshot"  # the checker's topics
TYPING_MS = 250
OF_THE_ANALYSIS = ("Hypothesis", "Window")
READ_BY_THE_CHECK = (".toml", ".py", ".csv", ".json")


class Editor(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject, context: Context, checker: Checker) -> None:
        super().__init__(parent)
        self.context, self.checker, self.file = context, checker, context.study.protocol_file
        self.draft = Draft()
        self.settings: Settings | None = None  # as the text states them; None if it is not TOML
        self.contents: Contents | None = None  # of the last text whose values were all allowed
        self.verdict: Verdict | None = None  # of this very text
        self.fault = ""  # likewise. With neither, it is being checked
        self._parts_of_contents: object = None
        self._stamps: object = None
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._check)

    @property
    def is_open(self) -> bool:
        return self.file in self.draft.texts

    @property
    def text(self) -> str:
        """Of a file that is no text, what can be made out."""
        if self.is_open:
            return self.draft.texts[self.file]
        with suppress(OSError), self.file.open(encoding="utf-8", errors="replace") as file:
            return file.read(MAX_BYTES)
        return ""

    @property
    def contents_fit(self) -> bool:
        """Whether the places that `contents` names are still where they were."""
        return self.contents is not None and self._parts() == self._parts_of_contents

    def with_edits(self, edits: Iterable[Edit]) -> Texts:
        """Raises ProtocolError."""
        return {self.file: edited(self.text, edits)}

    def change(self, texts: Texts, typing_in: object = None) -> bool:
        """False if they are as they were."""
        before = self.draft.texts
        self.draft.change(texts, typing_in)
        if is_new := any(before.get(file) != text for file, text in texts.items()):
            self._restart(TYPING_MS if typing_in else 0)
        return is_new

    def attempt(self, texts: Callable[[], Texts], typing_in: object = None) -> None:
        """As `change`, for texts that it may not be possible to make."""
        try:
            self.change(texts(), typing_in)
        except (ProtocolError, OSError) as error:
            self.context.sheets.tell("That was not done", self._plainly(str(error)))

    def check_again(self) -> None:
        self._restart()

    def undo(self) -> None:
        self.draft.undo()
        self._restart()

    def redo(self) -> None:
        self.draft.redo()
        self._restart()

    def withdraw(self) -> None:
        self.draft.withdraw()
        self._restart()

    def discard(self) -> None:
        self.draft.discard()
        self._restart()

    def close(self) -> None:
        self._pause.stop()
        self.checker.forget(REVIEW)
        self.checker.forget(SCREENSHOT)

    def watch(self) -> None:
        """Follow whatever else changes the study: another editor, an amendment, the first participant."""
        if (stamps := self._stamped()) == self._stamps:
            return
        self._stamps = stamps
        try:
            if not self.is_open or self.draft.is_outdated():
                self._read_again()
        except (ProtocolError, OSError):
            self._read_again()
        if self.is_open:
            self._restart()

    def _read_again(self) -> None:
        if lost := self.draft.unsaved_lines():
            self.context.sheets.tell(
                "Another program has changed the file",
                f"Its version is shown now. These changes of yours were not saved:\n\n{lost}",
            )
        last_saved, self.draft = self.draft.saved_text(self.file), Draft()
        try:
            self.draft.text_of(self.file)
        except FileNotFoundError:
            self._fail(f"{self.file.name} is gone from the study's folder. Put it back.")
            if last_saved:
                self._offer_to_write(last_saved)
        except (ProtocolError, OSError) as error:
            self._fail(self._plainly(str(error)))

    def _fail(self, fault: str) -> None:
        self.checker.forget(REVIEW)
        self._pause.stop()
        self.settings, self.verdict, self.fault = None, None, fault
        self.changed.emit()

    def _offer_to_write(self, text: str) -> None:
        def write() -> None:
            try:
                with self.file.open("x", encoding="utf-8") as file:
                    file.write(text)
            except OSError as error:
                self.context.sheets.tell("That was not done", f"Cannot write {self.file}: {error.strerror}.")

        self.context.sheets.ask(
            DialogSheet(
                f"{self.file.name} is gone",
                label("It was deleted or renamed. The console still has its text, and may have the only copy."),
                verb="Write it again",
                then=write,
                current=lambda: not self.file.exists(),
            )
        )

    def _stamped(self) -> dict[Path, tuple[int, int]]:
        study, stamps = self.context.study, {}
        beside = (file for file in study.folder.glob("*") if file.suffix in READ_BY_THE_CHECK)
        for file in (study.journal.file, *beside, *self.draft.texts):
            with suppress(OSError):
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size
        return stamps

    def _parts(self) -> object:
        if self.settings is None:
            return None
        return [(part.key, part.name) for part in parts_of(self.settings) if part.kind not in OF_THE_ANALYSIS]

    def _restart(self, pause_ms: int = 0) -> None:
        self.checker.forget(REVIEW)
        self.verdict, self.fault = None, ""
        try:
            self.settings = settings_in(self.text)
        except ProtocolError as error:
            self._pause.stop()
            self.settings, self.fault = None, self._plainly(str(error))
        else:
            self._pause.start(pause_ms)
        self.changed.emit()

    def _check(self) -> None:
        self.checker.ask(REVIEW, self._take, review, self.context.study.folder, self.draft.texts)

    def _take(self, answer: Contents | Verdict | Fault) -> None:
        if isinstance(answer, Contents):
            self.contents, self._parts_of_contents = answer, self._parts()
        elif isinstance(answer, Fault):
            self.fault = self._plainly(answer.message)
        else:
            self._save(answer)
        self.changed.emit()

    def _save(self, verdict: Verdict) -> None:
        was_untouched = self._stamped() == self._stamps
        try:
            is_saved = self.draft.save()
        except (ProtocolError, OSError) as error:
            self.fault = f"The change is sound, but it could not be written: {error}"
            return
        if not is_saved:
            self._stamps = None
        elif was_untouched:
            self.verdict, self._stamps = verdict, self._stamped()
        self.watch()

    def _plainly(self, message: str) -> str:
        for name in (self.file, ORIGIN):
            message = message.removeprefix(f"{name}: ")
        message = message.replace(f" {INHERITED}.", "")  # here a hypothesis is removed by a button
        message = message.replace(", run `munin trust STUDY`", ", allow it")  # and code is trusted by one
        return message.replace(f"{self.file.parent}{os.sep}", "")
