"""Forms and pages without a window: layout, answers and keys."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiment.display import layout
from experiment.display.dialog import Dialog
from experiment.display.events import Click, Key, Move, Typed
from experiment.display.shapes import STAGE
from experiment.display.typeface import Typeface
from experiment.engine.screen import Form, Page
from experiment.errors import Refusal
from protocols.texts import Texts
from questionnaires.schema import Item, Questionnaire
from tests.display.puppet import bundled

FACE = Typeface()


def dialog_of(*items, may_decline=False, **settings):
    form = Questionnaire(name="form", title="Form", items=items, **settings)
    return Dialog(Form(form, 1, may_decline), FACE, Texts())


def send(dialog, *inputs):
    """Names of keys, or "=text" to type. Returns the answers, if the last of them sent the form."""
    response = None
    for each in inputs:
        for event in map(Typed, each[1:]) if each.startswith("=") else [Key(each)]:
            response = dialog.handle(event)
    return response and response.answers


def test_van_der_laan_is_one_page_with_nothing_chosen():
    dialog = Dialog(Form(bundled("van_der_laan"), 1, True), FACE, Texts())
    assert [len(leaf.fields) for leaf in dialog.leaves] == [9]
    assert [control.value for control in dialog.controls] == [None] * 9
    assert send(dialog, "=12345432", "enter") is None
    assert send(dialog, "=1", "enter") == (1, 2, 3, 4, 5, 4, 3, 2, 1)


def test_consent_ends_at_the_first_necessary_no():
    dialog = Dialog(Form(bundled("consent"), 1, False), FACE, Texts())
    assert send(dialog, "=1", "enter", "=2", "enter") == (1, 2, *[None] * 6)


def test_answers_survive_turning_back():
    dialog = Dialog(Form(bundled("nasa_tlx"), 1, False), FACE, Texts())
    send(dialog, "home", "down", "end", "down", "right", "right", "enter")
    assert dialog.page == 1
    dialog.handle(Click(layout.BUTTONS["back"].centre))
    assert send(dialog, "enter", "home", "down", "home", "down", "end", "left", "enter") == (0, 100, 55, 0, 0, 95)


@pytest.mark.parametrize(
    ("typed", "step", "answers"),
    [
        ("42", 1, (42,)),
        (" -5 ", 1, (-5,)),
        ("2,5", 0.1, (2.5,)),
        ("2.5", 0.1, (2.5,)),
        ("", 1, (None,)),
        ("1,000", 1, None),
        ("2001", 1, None),
        ("-6", 1, None),
        ("nan", 0.1, None),
        ("1e2", 0.1, None),
    ],
)
def test_a_number_is_sent_only_if_it_is_in_range(typed, step, answers):
    item = Item(kind="number", text="?", minimum=-5, maximum=2000, step=step, optional=True)
    assert send(dialog_of(item), f"={typed}", "enter") == answers


def test_two_digits_reach_the_eleventh_box():
    item = Item(kind="likert", text="?", boxes=11)
    assert send(dialog_of(item, item, item), "=11", "=10", "=7", "enter") == (11, 10, 7)


def test_a_dragged_slider_lands_on_an_exact_step():
    dialog = dialog_of(Item(kind="slider", text="?", maximum=1, step=0.1))
    slider = dialog.controls[0]
    dialog.handle(Click(slider.place(9)))
    dialog.handle(Move((slider.place(3.2)[0], 0), dragging=True))
    assert send(dialog, "enter") == (0.3,)


def test_skipping_a_form_needs_leave_and_asks_first():
    item, skip = Item(kind="likert", text="?"), Click(layout.BUTTONS["skip"].centre)
    assert send(dialog := dialog_of(item), "=3") is None and dialog.handle(skip) is None
    assert send(dialog, "enter") == (3,)
    assert send(dialog := dialog_of(item, may_decline=True), "=3") is None
    assert [dialog.handle(skip), dialog.handle(skip)] == [None, None]  # a double click
    assert dialog.caption == Texts().skip_title
    assert send(dialog, "=1", "enter") is None  # back
    assert send(dialog, "enter") == (3,)
    assert send(dialog, "tab", "tab", "enter", "tab", "enter") == (None,)


def words(most):
    unit = st.sampled_from(["word ", "Ärztefortbildung ", "W", "漢字。", "слово ", "line\n"])
    return st.builds(lambda each, size: (each * most)[:size], unit, st.integers(1, most))


ITEMS = st.one_of(
    st.builds(Item, kind=st.just("bipolar"), left=words(200), right=words(200), boxes=st.integers(2, 11)),
    st.builds(Item, kind=st.sampled_from(["likert", "slider", "number", "text"]), text=words(4000)),
    st.builds(
        Item,
        kind=st.just("choice"),
        text=words(4000),
        options=st.lists(words(200), min_size=2, max_size=12, unique=True),
    ),
)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(ITEMS, min_size=1, max_size=5), words(4000), st.booleans())
def test_no_form_overflows(items, instructions, one_per_page):
    dialog = dialog_of(*items, instructions=instructions, one_per_page=one_per_page)
    assert [field.index for leaf in dialog.leaves for field in leaf.fields] == list(range(len(items)))
    for leaf in dialog.leaves:
        floor = max(label.rect.bottom for label in leaf.labels)
        for field in leaf.fields:
            for rect in [*field.targets, *(label.rect for label in field.labels)]:
                assert rect.x >= 0 and rect.right <= STAGE.right and rect.y >= floor - 0.1
                assert rect.bottom <= field.area.bottom + 0.1
            floor = field.area.bottom
        assert floor <= layout.BUTTONS["go_on"].y


def test_a_long_page_is_turned_and_loses_no_word():
    body = "\n\n".join(" ".join(f"w{paragraph}.{word}" for word in range(70)) for paragraph in range(6))
    leaves = Dialog(Page("Title", body), FACE, Texts()).leaves
    lines = [label for leaf in leaves for label in leaf.labels[1:]]
    assert len(leaves) > 1
    assert " ".join(line.text for line in lines).split() == body.split()
    assert {line.size for line in lines} == {layout.READING_SIZE}


def test_chinese_breaks_between_characters_but_not_before_a_full_stop():
    lines = FACE.wrap("你好世界。" * 30, 200, 30)
    assert len(lines) > 5 and not any(line.startswith("。") for line in lines)


def test_a_font_must_exist_and_have_the_letters():
    FACE.check_covers("Café, Ελληνικά, русский\n")
    Typeface("dejavu sans").check_covers("שלום")
    with pytest.raises(Refusal, match="cannot show 你 好"):
        FACE.check_covers("你好")
    with pytest.raises(Refusal, match="'No Such Font' is not installed"):
        Typeface("No Such Font")
