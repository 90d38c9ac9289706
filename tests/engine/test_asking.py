"""Response times, breaks and what the screen showed, on a rig and a screen whose clocks are known."""

from types import SimpleNamespace

import numpy as np
import pytest

from experiment.controller.records import SAMPLE
from experiment.controller.rig import Rig
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.markers import Markers
from experiment.engine.mirror import MirroredScreen
from experiment.engine.screen import Action, Frame, Notice, Page, Response
from experiment.plugins import Choice
from hardware.drivers.mock import Mock
from protocols.texts import Texts

HOST_S = 5000.0  # the computer's clock when the device's reads 0
CHOICE = Choice("Which?", ("This", "That"))


class Clockwork(Rig):
    """A frame is 20 ticks. The flip comes after 5 of them, and an answer after 12."""

    live, traits = True, Mock.traits

    def __init__(self, respond=lambda ms, view: Response(), buttons=lambda ms: 0):
        super().__init__()
        self.ms, self.respond, self.buttons, self.views = 0, respond, buttons, []
        self.loop = FrameLoop(self, SimpleNamespace(frame=self.frame), Texts(), watched=True)

    def frame(self, view):
        self.views.append(view)
        now_s = HOST_S + self.ms / 1000
        frame = Frame((now_s + 0.005,), 0.02, answered_s=now_s + 0.012)
        return Response(**vars(self.respond(self.ms, view)) | {"frame": frame})

    def deliver(self, plan=None):
        pass

    def collect(self):
        samples, ms = np.zeros(20, SAMPLE), np.arange(self.ms, self.ms + 20)
        samples["t_us"], samples["buttons"] = 1000 * ms, list(map(self.buttons, ms))
        samples["host_us"] = HOST_S * 1e6 + 1000 * ms + 300 * (ms % 3)  # most readings are late
        self.ms += 20
        return samples


def test_a_response_time_runs_from_the_flip_to_the_press():
    rig = Clockwork(lambda ms, _: Response(given=0 if ms == 420 else None))
    rig.loop.set_clock(77.0)
    response = rig.loop.ask(CHOICE)
    assert (response.given, response.response_time_s) == (0, pytest.approx(0.432 - 0.025, abs=2e-6))


def test_it_starts_anew_after_a_pause():
    script = {100: Response(Action.STOP), 200: Response(given=0), 300: Response(Action.ARM), 400: Response(given=1)}
    rig = Clockwork(lambda ms, _: script.get(ms, Response()))
    response = rig.loop.ask(CHOICE)
    assert isinstance(rig.views[10], Notice)
    assert (response.given, response.response_time_s) == (1, pytest.approx(0.412 - 0.325, abs=2e-6))


def test_a_device_button_answers_only_by_going_down_alone_after_the_flip():
    rig = Clockwork(buttons=lambda ms: 1 if 2 <= ms < 50 else 3 if ms == 70 else 4 if ms == 90 else 2 * (ms == 133))
    response = rig.loop.ask(CHOICE)
    assert (response.given, response.response_time_s) == (1, pytest.approx(0.128, abs=2e-6))


@pytest.mark.parametrize(("live", "countdown"), [(True, [3, 2, 1]), (False, [0])])
def test_a_break_cannot_be_cut_short_and_a_virtual_clock_skips_it(live, countdown):
    rig = Clockwork(lambda *_: Response(Action.GO_ON))
    rig.live = live
    rig.loop.ask(Page("Break", "", wait_s=3))
    assert list(dict.fromkeys(view.left_s for view in rig.views)) == countdown
    assert rig.loop.t_s == pytest.approx(3 * live, abs=0.05)


def test_a_mirrored_screen_gives_the_pointer_in_the_tasks_coordinates():
    frame = Frame((), 0.02, moves=((1.0, 0.25, 0.5),), place=(1, np.array([[2, 0, 1], [0, 2, 0], [0, 0, 1]])))
    screen = SimpleNamespace(frame=lambda _: Response(frame=frame), record=None, close=None)
    mirrored = MirroredScreen(screen).frame(CHOICE).frame
    assert mirrored.moves == ((1.0, -0.25, 0.5),) and (mirrored.place[1] @ (1, 1, 1)).tolist() == [-3, 2, 1]


@pytest.mark.parametrize("batch", [1, 3, 12])
def test_markers_do_not_depend_on_how_the_ticks_arrive(batch):
    samples = np.zeros(12, SAMPLE)
    samples["state"] = [0, 1, 2, 2, 2, 2, 0, 1, 2, 2, 3, 3]
    samples["outcome"] = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 2, 2]
    samples["buttons"] = [0, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 0]
    samples["master_y_m"] = np.array([9, 0, 0, 1, 3, 9, 9, 20, 20, 21, 30, 30]) / 1000
    markers = Markers()
    found = [(at + row, name) for at in range(0, 12, batch) for row, name in markers.of(samples[at : at + batch])]
    assert found == [
        *((1, "ready"), (2, "running"), (4, "onset"), (5, "button_2"), (6, "completed")),
        *((7, "ready"), (8, "running"), (10, "collision")),
    ]
