"""A Canvas in a process of its own. A test hands it functions of this module, and gets their results."""

import multiprocessing
import os
import time
from contextlib import closing

import numpy as np

from experiment.display.shapes import STAGE, Box, Photo, Rect
from experiment.display.typeface import Typeface

SQUARE = Box(Rect(630, 350, 20, 20), "#0000ff", radius=0)


def serve(pipe, environment):
    os.environ.update(environment)
    from experiment.display.canvas import Canvas

    with closing(Canvas(Typeface(), 0, fullscreen=True)) as canvas:
        for function, arguments in iter(pipe.recv, None):
            pipe.send(function(canvas, *arguments))


class BareCanvas:
    def __init__(self, environment):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs, environment))
        self._process.start()
        theirs.close()
        self(run_for, 0.1)

    def __call__(self, function, *arguments):
        self._pipe.send((function, arguments))
        return self._pipe.recv()

    def close(self):
        self._pipe.send(None)
        self._process.join(30)
        assert self._process.exitcode == 0


def run_for(canvas, duration_s):
    """Returns the events and the presses."""
    events, until_s = [], time.perf_counter() + duration_s
    while time.perf_counter() < until_s:
        canvas.show([SQUARE], "Bare")
        canvas.wait()
        events += canvas.events()
    return events, canvas.presses()


def keys_and_wheel(canvas):
    run_for(canvas, 0.1)
    return canvas.keys_and_wheel()


def flips(canvas):
    before_s = time.perf_counter()
    draws = [None, None, lambda _: None, lambda _: None, None, None]
    return before_s, [canvas.show([], "", draw) for draw in draws], time.perf_counter(), canvas.frame_period_s


def stimuli(canvas):
    """The screen with PsychoPy alone, then with our square over it, then with a camera's picture under it."""
    from PIL import ImageGrab
    from psychopy import visual

    window, noise = canvas.window, np.random.default_rng(0).uniform(-1, 1, (32, 32, 3))
    kinds = [
        visual.Rect(window, 100, 100, fillColor="red"),
        visual.Circle(window, 40, pos=(-300, 200), fillColor="green", opacity=0.5),
        visual.TextStim(window, "Text", pos=(300, 200), height=60, color="black"),
        visual.TextBox2(window, "Box", "Noto Sans", pos=(0, 200), letterHeight=40, color="black", size=(200, 80)),
        visual.ImageStim(window, noise, mask="circle", pos=(300, -200), size=128),
        visual.GratingStim(window, mask="gauss", pos=(-300, -200), size=128, sf=0.05),
        visual.ElementArrayStim(window, nElements=2, xys=[(-50, -200), (50, -200)], sizes=64),
    ]

    def grab():
        time.sleep(0.05)
        return np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))

    def draw(_):
        for stimulus in kinds:
            stimulus.draw()

    draw(window)
    window.flip()
    alone, together = grab(), []
    for _ in kinds:  # each is once the first after our shapes, and once the last before them
        kinds.append(kinds.pop(0))
        canvas.show([SQUARE], "", draw)
        together.append(grab())
    canvas.show([Photo(STAGE, np.full((9, 16, 4), 90, np.uint8)), SQUARE], "", draw)
    return alone, together, grab()
