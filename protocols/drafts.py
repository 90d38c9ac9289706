"""Files while they are being edited: undoing, saving, and giving way to another editor."""

import codecs
import difflib
import os
import shutil
from itertools import chain, count
from pathlib import Path

from protocols.source import read_text

Texts = dict[Path, str]


class Draft:
    """Edits gather here, since some are valid only together. Whoever has checked `texts` may `save` them."""

    def __init__(self) -> None:
        self._saved: Texts = {}  # as last seen on disk
        self._steps: list[Texts] = [{}]  # each has the files that it or an earlier one changed
        self._opened: Texts = {}  # before the first step
        self._new: set[Path] = set()  # each is on disk only while it has a text
        self._now = 0
        self._typing_in: object = None

    @property
    def texts(self) -> Texts:
        return self._opened | self._steps[self._now]

    @property
    def is_saved(self) -> bool:
        return self.texts == self._saved

    @property
    def can_undo(self) -> bool:
        return self._now > 0

    @property
    def can_redo(self) -> bool:
        return self._now + 1 < len(self._steps)

    def text_of(self, file: Path) -> str:
        """It is watched from now on. Raises ProtocolError or OSError."""
        if file not in self._opened:
            self._opened[file] = self._saved[file] = read_text(file)
        return self.texts[file]

    def saved_text(self, file: Path) -> str:
        """As it was last seen on disk; nothing if it never was."""
        return self._saved.get(file, "")

    def new_file(self, wanted: Path) -> Path:
        """Under that name, or a numbered one if it is taken. Undoing the change that fills it removes it again."""
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
        file = next(file for file in chain([wanted], numbered) if not (file.exists() or self.texts.get(file)))
        self._opened[file] = self._saved[file] = ""
        self._new.add(file)
        return file

    def change(self, texts: Texts, typing_in: object = None) -> None:
        """Changes that follow each other while `typing_in` one place are undone together."""
        if texts == {file: self.text_of(file) for file in texts}:
            return
        step = self._steps[self._now] | texts
        if typing_in is None or typing_in != self._typing_in:
            self._now += 1
        self._steps[self._now :], self._typing_in = [step], typing_in

    def undo(self) -> None:
        self._now, self._typing_in = max(0, self._now - 1), None

    def redo(self) -> None:
        self._now, self._typing_in = min(len(self._steps) - 1, self._now + 1), None

    def withdraw(self) -> None:
        """Undo, and leave nothing to redo."""
        self.undo()
        del self._steps[self._now + 1 :]

    def discard(self) -> None:
        """Go back to what is saved. That can be undone too."""
        self.change(dict(self._saved))

    def is_outdated(self) -> bool:
        """Whether somebody else has changed a file. Raises ProtocolError or OSError."""
        return any(self._on_disk(file) != text for file, text in self._saved.items())

    def _on_disk(self, file: Path) -> str:
        return "" if file in self._new and not file.exists() else read_text(file)

    def unsaved_lines(self) -> str:
        changes = (difflib.ndiff(self._saved[file].split("\n"), text.split("\n")) for file, text in self.texts.items())
        return "\n".join(line for lines in changes for line in lines if line[0] in "+-")

    def save(self) -> bool:
        """False, with nothing written, if it is outdated. Raises ProtocolError or OSError."""
        if self.is_outdated():
            return False
        changed = {file: text for file, text in self.texts.items() if text != self._saved[file]}
        gone = [file for file, text in changed.items() if file in self._new and not text]
        for file, text in reversed(changed.items()):  # a form before the protocol that names it
            if file not in gone:
                _write(file, text)
                self._saved[file] = text
        for file in gone:
            file.unlink()
            self._saved[file] = ""
        return True


def _write(file: Path, text: str) -> None:
    """Whole or not at all, with the line ends and the byte order mark that the file had."""
    file = file.resolve()
    with file.open("a+b") as opened:  # a file that was made read-only is refused here
        opened.seek(0)
        old = opened.read()
    part = file.with_name(f".{file.name}.part")
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    with part.open("w", encoding=encoding, newline="\r\n" if b"\r\n" in old else "\n") as written:
        written.write(text)
        written.flush()
        os.fsync(written.fileno())
    shutil.copymode(file, part)
    part.replace(file)
