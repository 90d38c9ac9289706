"""The keys with a digit on them answer, on any layout."""

import subprocess
from contextlib import closing

import pytest
from Xlib import X
from Xlib.display import Display
from Xlib.ext import xtest

from experiment.engine.screen import Form
from experiment.plugins import Choice, Number
from questionnaires.schema import Item, Questionnaire
from tests.display.driver import Driver, wait_until
from tests.display.puppet import Puppet

# X11's codes of physical keys
TOP_ROW = dict(zip("1234567890", range(10, 20), strict=True))
PAD = {"1": 87, "2": 88, "3": 89, "4": 83, "5": 84, "6": 85, "7": 79, "8": 80, "9": 81, "0": 90}
NUM_LOCK, ENTER, TAB, PAD_MARK, FRENCH_COMMA = 77, 36, 23, 91, 58


@pytest.fixture(scope="module")
def window(screen):
    subprocess.run(["setxkbmap", "fr"], env=screen, check=True)
    with Puppet(screen) as puppet:
        Driver(screen).click((5, 5))
        yield puppet


def press(screen, *codes):
    with closing(Display(screen["DISPLAY"])) as display:
        for code in codes:
            xtest.fake_input(display, X.KeyPress, code)
            xtest.fake_input(display, X.KeyRelease, code)
        display.sync()


def answer_to(window, screen, view, title, *codes):
    window.show(view)
    Driver(screen).wait_for(title)
    press(screen, *codes)
    return wait_until(window.heard, lambda: f"'{title}' was not answered", 10)


@pytest.mark.parametrize(("keys", "num_lock"), [(TOP_ROW, []), (PAD, []), (PAD, [NUM_LOCK])])
def test_number_keys_answer_on_a_french_keyboard(window, screen, keys, num_lock):
    choice = Choice("Which?", ("a", "b", "c"))
    items = [Item(kind="likert", text="?", boxes=7), Item(kind="number", text="Age")]
    form = Form(Questionnaire(name="form", title="Rate", items=items), 0, False)
    press(screen, *num_lock)
    try:
        assert answer_to(window, screen, choice, "Which?", keys["2"]) == [1]
        assert answer_to(window, screen, form, "Rate", keys["7"], keys["2"], keys["6"], ENTER) == [(7, 26)]
        mark = PAD_MARK if keys is PAD else FRENCH_COMMA
        number = Number("How much?", positive=True)
        assert answer_to(window, screen, number, "How much?", keys["6"], mark, keys["5"], ENTER) == [6.5]
    finally:
        press(screen, *num_lock)


def test_the_same_keys_still_type_their_letters_and_a_minus(window, screen):
    items = [Item(kind="number", text="?", minimum=-100), Item(kind="text", text="?")]
    form = Form(Questionnaire(name="form", title="Write", items=items), 0, False)
    codes = TOP_ROW["6"], TOP_ROW["6"], TAB, TOP_ROW["2"], TOP_ROW["6"], PAD["1"], ENTER
    assert answer_to(window, screen, form, "Write", *codes) == [(-6, "é-1")]
