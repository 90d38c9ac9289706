"""A place on the task's scene, as its dialog and a real window take it."""

import math

import numpy as np
import pytest

from experiment.display.events import Click, Key, Move
from experiment.display.place import PlaceDialog
from experiment.display.scene import Background, fitted
from experiment.display.typeface import Typeface
from experiment.engine.mirror import MirroredScreen
from experiment.engine.screen import Response
from experiment.plugins import Disc, Place, Ring
from protocols.texts import Texts
from tests.display.driver import Driver
from tests.display.puppet import SCENE, Puppet

FREE = Place("Where?", (0.01, 0.02), scene=SCENE)
ON_A_RING = Place("Where to?", (0.01, 0.05), [Disc((0.03, 0.01), 0.004)], Ring((0.01, 0.0), 0.05), scene=SCENE)
BACKGROUND = Background(SCENE.outline, fitted([SCENE.outline]), Typeface(""), Texts(), on_photo=False)
ENTER = Key("enter")


def given(question, *events):
    dialog = PlaceDialog(question, Typeface(""), Texts(), BACKGROUND)
    return [response.given for event in events if (response := dialog.handle(event))]


def at(x_m, y_m):
    return BACKGROUND.on_stage((x_m, y_m))


def test_a_click_or_the_keys_give_a_place_in_metres():
    assert given(FREE, Move(at(0, 0)), Click(at(-0.03, 0.04))) == [pytest.approx((-0.03, 0.04))]
    keys = Key("left"), Key("left", repeated=True), Key("up"), ENTER
    assert given(FREE, *keys) == [pytest.approx((0.007, 0.021))]


def test_on_a_ring_only_the_direction_counts_and_its_centre_has_none():
    assert given(ON_A_RING, Click(at(0.011, 0.001))) == []
    assert given(ON_A_RING, Move(at(0.011, -0.001)), ENTER) == [pytest.approx((0.01, 0.05))]
    assert given(ON_A_RING, Click(at(0.022, -0.016))) == [pytest.approx((0.04, -0.04))]
    assert given(ON_A_RING, *[Key("left")] * 90, ENTER) == [pytest.approx((-0.04, 0.0))]


@pytest.mark.parametrize("impossible", [3, "here", (math.nan, 0.0), (0.0,)])
def test_what_is_no_place_is_asked_again(impossible):
    assert FREE.objection(impossible, Texts()) and not FREE.objection((0.0, 0.1), Texts())


def test_a_mirrored_screen_shows_the_other_side_and_reports_the_tasks():
    class ClicksTheMark:
        record = close = None

        def frame(self, view):
            self.view = view
            return Response(given=view.marks[0].at_m)

    screen = ClicksTheMark()
    assert MirroredScreen(screen).frame(ON_A_RING).given == (0.03, 0.01)
    assert (screen.view.marks[0].at_m, screen.view.from_m) == ((-0.03, 0.01), (-0.01, 0.05))
    assert screen.view.ring.centre_m == (-0.01, 0.0) and np.array_equal(screen.view.scene.way_m, SCENE.way_m * (-1, 1))


@pytest.mark.real_time
def test_under_a_camera_the_answer_is_where_the_picture_shows_it(screen):
    """The camera sees the sheet at a slant, so the green mark is looked for in the picture."""
    driver, mark_m = Driver(screen), (0.06, -0.03)
    with Puppet(screen, outlines=[SCENE.outline], camera="rendered") as window:
        window.show(Place("Where?", (0.0, 0.0), [Disc(mark_m, 0.003)], scene=SCENE))
        rows, columns = np.nonzero((np.array(driver.screenshot())[..., :3] == (0x1E, 0x74, 0x44)).all(axis=2))
        driver.click(driver.viewport.inward(columns.mean(), rows.mean()))
        assert window.heard() == [pytest.approx(mark_m, abs=0.0005)]
