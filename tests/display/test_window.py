"""The real window on a virtual screen, worked by real mouse and key events."""

import csv
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import ImageColor

from experiment.display import layout, shapes
from experiment.display.choice import option_boxes
from experiment.display.scene import fitted
from experiment.display.screens import screen_is_available
from experiment.engine.screen import Action, Form, Notice, Page, TaskView
from experiment.plugins import Choice
from hardware.camera.calibration import project
from hardware.camera.sheet import Sheet
from hardware.camera.simulated import TOOL, RenderedSheet
from protocols.geometry import outline
from questionnaires.schema import Item, Questionnaire
from tests.display.driver import Driver, wait_until
from tests.display.puppet import FORK, SCENE, Puppet, bundled
from tests.hardware.pictures import write_video

VIEW = TaskView(SCENE, (-0.07, 0.02), "Go", "returning", "Trial 1", 0.0)


@pytest.fixture(scope="module")
def driver(screen):
    return Driver(screen)


def pixels_of(driver, colour):
    rgb = ImageColor.getrgb(colour) if isinstance(colour, str) else colour
    return np.argwhere((np.asarray(driver.screenshot()) == rgb).all(axis=2))[:, ::-1]


def test_no_display_means_no_screen(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.delenv("DISPLAY", raising=False)
    assert not screen_is_available()


@pytest.fixture(scope="class")
def window(screen):
    with Puppet(screen, simulated=True) as puppet:
        yield puppet


class TestDrawn:
    def test_every_kind_of_item_by_mouse(self, window, driver):
        items = [
            Item(kind="bipolar", left="a", right="b"),
            Item(kind="likert", text="?", boxes=7),
            Item(kind="slider", text="?", step=5),
            Item(kind="choice", text="?", options=("x", "y", "z")),
            Item(kind="number", text="?"),
            Item(kind="text", text="?"),
        ]
        form = Questionnaire(name="all", title="Ερωτήσεις <b>", items=items)
        answers = (5, 6, 35, 2, 23, "=1 <i>é")
        window.show(Form(form, 1, False))
        driver.fill_in(form, answers)
        assert window.heard() == [answers]

    def test_a_notice_keeps_half_a_form_and_a_new_showing_does_not(self, window, driver):
        form = Form(bundled("van_der_laan"), 1, True)
        window.show(form)
        driver.click((5, 5))
        driver.xdotool("keydown", 1, "sleep", 0.9, "keyup", 1)  # held, it still answers one line
        driver.press(*"2345", "F5", "F12")
        assert window.heard() == [Action.STOP]
        window.show(Notice("Paused", "Wait"))
        driver.press("1", "Return", "F5")
        assert window.heard() == [Action.ARM]
        window.show(form)
        driver.press(*"4321", "Return")
        assert window.heard() == [(1, 2, 3, 4, 5, 4, 3, 2, 1)]
        window.show(replace(form, number=2))
        driver.push()
        assert window.heard() == []
        driver.push("decline")
        assert window.heard() == [(None,) * 9]

    @pytest.mark.parametrize("way", ["double click", "double enter", "held enter"])
    def test_one_gesture_turns_one_page(self, window, driver, way):
        window.show(Page(way, "word " * 900))
        driver.click((5, 5))
        if way == "double click":
            driver.click(layout.BUTTONS["go_on"].centre, times=2)
        elif way == "double enter":
            driver.press("Return", "Return")
        else:
            driver.xdotool("keydown", "Return", "sleep", 1.3, "keyup", "Return")
        assert window.heard() == []
        assert f"{way} · 2 of" in driver.caption()

    def test_one_press_answers_a_choice_and_a_held_key_answers_only_one(self, window, driver):
        choice = Choice("Which surface was stiffer?", ("The first", "The second"))
        window.show(choice)
        driver.press("3", "Return", "2")
        assert window.heard() == [1]
        window.show(VIEW)
        window.show(choice)
        driver.press("2")
        driver.click(option_boxes(2)[0].centre)
        assert window.heard()[0] == 1
        driver.xdotool("keydown", "Left", "sleep", 1, "keyup", "Left")
        assert window.heard() == [0]

    def test_a_break_has_no_button_until_its_time_is_up(self, window, driver):
        window.show(Page("Break", "Rest.", wait_s=90, left_s=75))
        driver.push()
        driver.press("Return")
        assert window.heard() == []
        window.show(Page("Break", "Rest.", wait_s=90))
        driver.press("Return")
        assert window.heard() == [Action.GO_ON]

    def test_success_is_a_green_sign_at_the_target(self, window, driver):
        window.show(replace(VIEW, feedback="1.2 s", success_m=(0.1, -0.05)))
        target = project(fitted([SCENE.outline]), (0.1, -0.05))
        assert pixels_of(driver, shapes.GREEN).mean(axis=0) == pytest.approx(target, abs=40)

    def test_leaving(self, window, driver):
        window.show(Notice("Leave?", "", asks_to_leave=True))
        driver.push("leave")
        assert window.heard() == [Action.LEAVE]
        driver.press("Return")
        assert window.heard() == [Action.STAY]

    def test_the_task_view_draws_the_tool_where_the_mouse_would_point(self, window, driver):
        window.show(VIEW)
        driver.move_to(FORK, VIEW.tool_m)
        driver.press("Escape")
        assert window.heard() == [Action.ESCAPE]
        assert window.ask("last").pointer_m == pytest.approx(VIEW.tool_m, abs=2e-4)
        tool = pixels_of(driver, shapes.ACCENT).mean(axis=0) + 0.5
        assert tool == pytest.approx(project(fitted([SCENE.outline]), VIEW.tool_m), abs=1)
        red = pixels_of(driver, shapes.RED)
        assert set(map(tuple, (red > (640, 380)).tolist())) == {(False, False), (True, True)}
        assert len(pixels_of(driver, shapes.AMBER)) > 1000


def test_the_rendered_camera_shows_the_tool_and_only_task_views_are_recorded(screen, driver, tmp_path):
    mapping = RenderedSheet(Sheet.around([outline(FORK)])).mapping
    with Puppet(screen, camera="rendered", outlines=[SCENE.outline]) as window:
        window.ask("record", tmp_path / "video.mkv")
        time.sleep(0.2)
        began_s = time.time()
        window.show(VIEW)
        tool = wait_until(lambda: pixels_of(driver, TOOL[2::-1]).tolist(), lambda: "no tool")
        assert np.mean(tool, axis=0) == pytest.approx(mapping.pixels(VIEW.tool_m), abs=1)
        driver.glide(FORK, [(0.1, -0.05)], 0, to_stage=mapping.homography)
        window.heard()
        assert window.ask("last").pointer_m == pytest.approx((0.1, -0.05), abs=4e-4)
        assert window.ask("last").frame_age_s > 0
        window.show(Page("Rest", ""))
        ended_s = time.time()
        time.sleep(0.2)
    with (tmp_path / "video.frames.csv").open() as file:
        shown_s = [float(row["shown_unix_s"]) for row in csv.DictReader(file)]
    assert began_s < min(shown_s) < max(shown_s) < ended_s
    video = cv2.VideoCapture(str(tmp_path / "video.mkv"))
    assert sum(iter(video.grab, False)) == len(shown_s)


@pytest.mark.real_time
def test_a_video_is_delayed_unplugged_and_plugged_in_again(screen, driver, tmp_path):
    video = write_video(tmp_path / "my film.avi", [np.full((90, 160, 3), 90, np.uint8)] * 5)
    with Puppet(screen, camera=video.name, folder=tmp_path, outlines=[SCENE.outline]) as window:
        window.show(replace(VIEW, visual_delay_s=0.3))
        assert len(pixels_of(driver, shapes.ACCENT)) > 50  # the film has no tool, so one is drawn
        time.sleep(0.6)
        assert min(window.ask("last").frame_age_s for _ in range(10)) >= 0.3
        away = video.rename(tmp_path / "away")
        wait_until(lambda: "is missing" in (window.ask("last").trouble or ""), lambda: "no trouble")
        away.rename(video)
        wait_until(lambda: not window.ask("last").trouble, lambda: "no recovery")
