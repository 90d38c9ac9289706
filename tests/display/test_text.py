"""Scripts that run from right to left, join their letters, or break in their own way."""

import numpy as np
import pytest

from experiment.display import sprites
from experiment.display.shapes import Rect
from experiment.display.typeface import Typeface

FACE = Typeface("DejaVu Sans")
ROOM = Rect(0, 0, 400, 400)


def ink(label):
    return sprites.paint(label, 1, FACE)[0][..., 3] > 100


def ink_of(text):
    (label,) = FACE.fit(text, ROOM, 40)
    return ink(label)


def pieces(inked):
    """The widths of the stretches of ink, from left to right."""
    edges = np.flatnonzero(np.diff(inked.any(axis=0), prepend=False, append=False))
    return np.diff(edges)[::2].tolist()


def test_hebrew_runs_from_right_to_left():
    wide, narrow = "\N{HEBREW LETTER SHIN}", "\N{HEBREW LETTER VAV}"
    left, right = pieces(ink_of(wide + narrow))
    assert right > 3 * left


def test_arabic_letters_are_joined():
    beh = "\N{ARABIC LETTER BEH}"
    assert len(pieces(ink_of(3 * beh))) == 1
    assert len(pieces(ink_of("\N{ZERO WIDTH NON-JOINER}".join(3 * beh)))) == 3


def test_a_line_keeps_its_paragraphs_direction_when_it_begins_in_another_script():
    hebrew, latin, english = FACE.fit("שלום שלום שלום שלום WWW.\nPlease wait.", ROOM, 40)
    assert [hebrew.rect.right, latin.rect.right, english.rect.x] == pytest.approx([400, 400, 0])
    assert pieces(ink(latin))[0] < 8  # the full stop ends the sentence, so it is on the left


def test_lines_break_after_hyphens_and_never_inside_a_letter():
    assert FACE.wrap("well-known", FACE.width("well-kno", 30), 30) == ["well-", "known"]
    assert FACE.wrap("Fort\N{SOFT HYPHEN}bildung", FACE.width("Fortbildu", 30), 30) == ["Fort-", "bildung"]
    letter = "e\N{COMBINING ACUTE ACCENT}\N{GRINNING FACE}"
    lines = FACE.wrap(20 * letter, 100, 30)
    assert "".join(lines) == 20 * letter and not any(line[0] == letter[1] for line in lines)
