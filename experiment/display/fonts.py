"""Finding a font's files, and whether it has a text's letters. This needs no screen and no window toolkit."""

import contextlib
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import NamedTuple

from PIL import ImageFont

from experiment.errors import Refusal

DEFAULT_FAMILY = "Noto Sans"  # PsychoPy ships it. It has Latin, Greek and Cyrillic letters


class Face(NamedTuple):
    family: str
    file: str
    number: int = 0  # in a file that holds several


@cache
def find_faces(name: str) -> tuple[Face, Face]:
    """The regular and the bold face of an installed font, or without a name of the default one."""
    if not name:
        psychopy = find_spec("psychopy")
        assert psychopy and psychopy.origin
        stem = Path(psychopy.origin).parent / "assets" / "fonts" / "NotoSans"
        return Face(DEFAULT_FAMILY, f"{stem}-Regular.ttf"), Face(DEFAULT_FAMILY, f"{stem}-Bold.ttf")
    styles = {style: face for style, face in _installed() if face.family.casefold() == name.strip().casefold()}
    if not styles:
        raise Refusal(f"The font '{name}' is not installed. Install it, or change font under [texts] in the protocol.")
    regular = styles.get("regular") or styles.get("book") or styles[min(styles, key=len)]
    return regular, styles.get("bold", regular)


def check_covers(name: str, text: str) -> None:
    """Refuse a text that would show as empty boxes."""
    face, _ = find_faces(name)
    font = ImageFont.truetype(face.file, 24, face.number)
    empty_box = bytes(font.getmask("\U0010ffff"))
    letters = (letter for letter in dict.fromkeys(text) if unicodedata.category(letter)[0] in "LNPS")
    if missing := [letter for letter in letters if bytes(font.getmask(letter)) == empty_box]:
        raise Refusal(
            f"The font {name or DEFAULT_FAMILY} cannot show {' '.join(missing[:8])}. "
            "Set font under [texts] in the protocol to an installed font that can."
        )


def _installed() -> Iterator[tuple[str, Face]]:
    from matplotlib.font_manager import findSystemFonts  # slow to import, and seldom needed

    for file in sorted(findSystemFonts()):
        with contextlib.suppress(OSError):  # past the file's last face
            for number in count():
                family, style = ImageFont.truetype(file, index=number).getname()
                yield str(style).casefold(), Face(str(family), file, number)
