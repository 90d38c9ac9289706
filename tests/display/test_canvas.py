"""Times, presses, PsychoPy stimuli and the screen saver, on a virtual screen."""

import subprocess
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from Xlib import X
from Xlib.display import Display

from experiment.controller import codes
from experiment.display import refresh
from experiment.display.events import Key, Typed
from tests.display.bare_canvas import BareCanvas, flips, keys_and_wheel, run_for, stimuli
from tests.display.driver import Driver


@pytest.fixture(scope="module")
def driver(screen):
    return Driver(screen)


@pytest.fixture(scope="class")
def canvas(screen, driver):
    with closing(BareCanvas(screen)) as bare:
        driver.click((5, 5))
        bare(run_for, 0.1)
        yield bare


class TestCanvas:
    def test_stimuli_look_as_in_plain_psychopy_under_our_shapes(self, canvas):
        alone, together, on_photo = canvas(stimuli)
        assert alone[360, 640].tolist() == [255, 0, 0]
        expected = alone.copy()
        expected[350:370, 630:650] = (0, 0, 255)
        assert [np.array_equal(each, expected) for each in together] == [True] * 7
        assert on_photo[360, [10, 600, 640]].tolist() == [[90, 90, 90], [255, 0, 0], [0, 0, 255]]

    @pytest.mark.real_time
    def test_a_flip_is_timed_and_skipped_only_when_nothing_can_have_changed(self, canvas):
        before_s, times_s, after_s, period_s = canvas(flips)
        assert [each is not None for each in times_s] == [True, False, True, True, True, False]
        assert (np.diff([before_s, *filter(None, times_s), after_s]) > 0).all()
        assert period_s == 1 / 60  # a virtual screen has no refresh

    @pytest.mark.real_time
    def test_every_press_has_a_name_and_the_time_at_which_it_happened(self, canvas, driver):
        before_s = time.perf_counter()
        driver.press("a", "space", "F3", "Left", "Return")
        driver.xdotool("keydown", 1, "keydown", "Shift_L", "keyup", 10, "keyup", "Shift_L", "key", 1)
        driver.xdotool("click", 1, "click", 3, "click", 8)
        after_s = time.perf_counter()
        time.sleep(0.1)  # they are read late
        events, presses = canvas(run_for, 0.1)
        keys = ["a", "space", "f3", "left", "enter", "1", "lshift", "1"]
        assert [each.name for each in presses] == [*keys, "mouse_left", "mouse_right", "mouse_8"]
        assert Key("enter") in events
        assert all(before_s < each.time_s < after_s + 0.001 for each in events + presses)

    def test_a_task_gets_held_keys_a_quick_tap_once_and_the_wheel(self, canvas, driver):
        canvas(keys_and_wheel)
        driver.xdotool("keydown", "Left", "key", "j", "key", "q", "click", 4, "click", 4, "click", 4, "click", 5)
        assert canvas(keys_and_wheel) == (codes.Key.left | codes.Key.j, 2)
        assert canvas(keys_and_wheel) == (codes.Key.left, 0)
        driver.xdotool("keyup", "Left")
        assert canvas(keys_and_wheel) == (0, 0)

    def test_dead_keys_make_accents(self, canvas, driver, screen):
        subprocess.run(["setxkbmap", "us", "-variant", "intl"], env=screen, check=True)
        try:
            canvas(run_for, 0.1)
            driver.press("dead_acute", "e", "t", "dead_diaeresis", "u", "dead_circumflex", "O", "x")
            events, _ = canvas(run_for, 0.2)
        finally:
            subprocess.run(["setxkbmap", "us", "-variant", ""], env=screen, check=True)
        assert "".join(each.text for each in events if isinstance(each, Typed)) == "étüÔx"

    def test_the_x_screen_saver_starts_only_when_no_frames_are_shown(self, canvas, screen):
        with closing(Display(screen["DISPLAY"])) as display:
            display.set_screen_saver(1, 0, X.PreferBlanking, X.AllowExposures)
            display.sync()
            try:
                canvas(run_for, 1.5)
                assert display.screen().root.screensaver_query_info().state == 0
                time.sleep(1.3)
                assert display.screen().root.screensaver_query_info().state == 1
            finally:
                display.set_screen_saver(0, 0, X.PreferBlanking, X.AllowExposures)
                display.force_screen_saver(X.ScreenSaverReset)
                display.sync()


@pytest.mark.parametrize(
    ("rate_hz", "flip_s", "period_s"), [(144, 0.001, 1 / 144), (50, 0.003, 1 / 50), (None, 0.008, 1 / 60)]
)
def test_a_refresh_is_told_from_a_slow_flip(monkeypatch, rate_hz, flip_s, period_s):
    clock = SimpleNamespace(now_s=0.0, perf_counter=lambda: clock.now_s)
    clock.sleep = lambda duration_s: setattr(clock, "now_s", clock.now_s + duration_s)

    def flip():
        clock.sleep(flip_s)
        clock.sleep(-clock.now_s % (1 / rate_hz) if rate_hz else 0)

    monkeypatch.setattr(refresh, "time", clock)
    assert refresh.refresh_period_s(flip) == pytest.approx(period_s)
