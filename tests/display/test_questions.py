"""Numbers, sliders and long choices, as their dialogs take them."""

from itertools import combinations

import pytest

from experiment.display.choice import ChoiceDialog, option_boxes
from experiment.display.events import Click, Key, Move, Typed
from experiment.display.graded import SEND, TRACK, NumberDialog, SliderDialog
from experiment.display.shapes import STAGE, Label
from experiment.display.typeface import Typeface
from experiment.plugins import Choice, Number, Slider
from experiment.plugins.questions import MAX_OPTIONS
from protocols.texts import Texts

TEXTS = Texts()
ENTER = Key("enter")


def opened(kind, question):
    return kind(question, Typeface(""), TEXTS)


def given(dialog, *inputs):
    events = [event for part in inputs for event in (map(Typed, part) if isinstance(part, str) else [part])]
    return [response.given for event in events if (response := dialog.handle(event))]


def words(dialog):
    return " ".join(shape.text for shape in dialog.shapes() if isinstance(shape, Label))


@pytest.mark.parametrize(
    ("typed", "number"), [("12", 12), ("2,5", 2.5), (".5", 0.5), ("0,250", 0.25), ("1.125", 1.125)]
)
def test_a_number_is_sent_by_enter_and_not_before(typed, number):
    dialog = opened(NumberDialog, Number("How much?", positive=True))
    assert given(dialog, typed) == []
    assert given(dialog, ENTER) == [number]


@pytest.mark.parametrize(
    ("limits", "typed", "reason"),
    [
        ({"positive": True}, "-3", "greater than 0"),
        ({"positive": True}, "0,0", "greater than 0"),
        ({"minimum": 2}, "1", "at least 2"),
        ({"maximum": 10}, "11", "at most 10"),
        ({"whole": True}, "1.5", "whole number"),
        *(({}, typed, "type a number such as") for typed in ("", "ten", "1/2", "1,000", "2.500", "1.2.3", "nan")),
    ],
)
def test_an_impossible_number_is_asked_again_with_the_reason(limits, typed, reason):
    dialog = opened(NumberDialog, Number("How much?", **limits))
    assert given(dialog, typed, ENTER) == []
    assert reason in words(dialog)
    assert given(dialog, "7", Click(SEND.centre)) == [7]


def test_a_slider_has_no_answer_until_it_is_marked_by_mouse_or_keys():
    dialog = opened(SliderDialog, Slider("How rough?", "Smooth", "Rough", minimum=-1, maximum=1, step=0.1))
    quarter = TRACK.x + TRACK.width / 4, TRACK.centre[1]
    assert given(dialog, Move(quarter, dragging=True), ENTER) == []
    assert TEXTS.slider_unset in words(dialog)
    assert given(dialog, Click(quarter), ENTER) == [-0.5]
    assert given(dialog, Click(quarter), Move((5000, 0), dragging=True), Key("left"), ENTER) == [0.9]


def test_among_many_options_a_number_waits_for_enter():
    dialog = opened(ChoiceDialog, Choice("Which?", [f"Fabric {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]))
    assert given(dialog, ENTER, "1", "2") == []
    assert given(dialog, ENTER) == [11]
    assert given(dialog, Key("erase"), Key("erase"), "25", ENTER) == []
    assert given(dialog, Click(option_boxes(20)[19].centre)) == [19]


def test_a_long_word_in_a_narrow_box_stays_whole():
    assert "Extremely" in words(opened(ChoiceDialog, Choice("Which?", ["Extremely soft", *"ABCDEF"])))


@pytest.mark.parametrize("count", range(2, MAX_OPTIONS + 1))
def test_options_are_on_the_screen_and_apart(count):
    boxes = option_boxes(count)
    assert all(STAGE.holds((box.right, box.bottom)) and box.width > 120 and box.height > 60 for box in boxes)
    assert all(first.right < later.x or first.bottom < later.y for first, later in combinations(boxes, 2))
