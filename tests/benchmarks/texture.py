"""The window beside plain PsychoPy. Needs a screen: xvfb-run -s "-screen 0 1280x720x24" python -m ..."""

import statistics
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from experiment.display.canvas import Canvas
from experiment.display.painter import Texture
from experiment.display.toolkit import gl, visual
from experiment.display.typeface import Typeface
from experiment.display.window import ParticipantWindow
from experiment.engine.screen import Form, TaskView
from protocols.texts import Texts
from tests.display.puppet import SCENE, bundled

BARE = """
import os; os.environ["PSYCHOPYNOPACKAGES"] = "1"
from psychopy import visual
visual.Window(fullscr=True, checkTiming=False).flip()
os._exit(0)
"""
OURS = """
import os
from experiment.display.window import ParticipantWindow
from experiment.engine.screen import Page
from protocols.texts import Texts
ParticipantWindow(Texts()).frame(Page(Texts().welcome_title, Texts().welcome))
os._exit(0)
"""


def medians_ms(actions, repeats):
    """Taken in turn, so that a busy machine slows all alike."""
    times = [[] for _ in actions]
    for _ in range(repeats):
        for action, taken in zip(actions, times, strict=True):
            started = time.perf_counter()
            action()
            taken.append(time.perf_counter() - started)
    return [1000 * statistics.median(taken) for taken in times]


def upload():
    bgr = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    floats, bgra = bgr[::-1, :, ::-1] / 127.5 - 1, cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)
    with closing(Canvas(Typeface(), 0, fullscreen=True)) as canvas:
        texture, stimulus = Texture(), visual.ImageStim(canvas.window, floats, size=(1280, 720))
        uploads = [
            lambda: (setattr(stimulus, "image", floats), gl.glFinish()),
            lambda: (texture.upload(bgra), gl.glFinish()),
            lambda: (texture.upload(cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)), gl.glFinish()),
        ]
        theirs, ours, converted = medians_ms(uploads, 60)
    print(f"720p to texture: ImageStim.image {theirs:.2f} ms, ours {ours:.2f} ms ({theirs / ours:.1f}x)")
    print(f"  with the camera thread's conversion from BGR: {converted:.2f} ms ({theirs / converted:.1f}x)")


def first_screen():
    starts = [
        lambda code=code: subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
        for code in (BARE, OURS)
    ]
    bare, ours = medians_ms(starts, 5)
    print(f"First screen: bare PsychoPy {bare:.0f} ms, ours {ours:.0f} ms ({ours / bare:.2f} times as long)")


def frames(name, view_at, camera=None, count=180):
    with closing(ParticipantWindow(Texts(), camera=camera, outlines=[SCENE.outline])) as window:
        window.frame(view_at(0))
        started_s, cpu_s = time.perf_counter(), time.process_time()
        for number in range(count):
            window.frame(view_at(number))
        rate_hz, cpu_ms = count / (time.perf_counter() - started_s), 1000 * (time.process_time() - cpu_s) / count
    print(f"{name}: {rate_hz:.0f} frames a second, {cpu_ms:.1f} ms of processor each")


def task_frames(view, rounds=20, count=15):
    """In turn in one window, all at the screen's pace: a frame after a sleep costs more than one in a tight loop."""
    with closing(ParticipantWindow(Texts(), outlines=[SCENE.outline])) as ours:
        canvas = ours._canvas
        window = canvas.window
        tool = visual.Circle(window, radius=8)
        few = [
            visual.ShapeStim(window, vertices=4000 * SCENE.outline[0], fillColor="white", lineColor="black"),
            visual.TextStim(window, "Started!", pos=(0, 280), height=46),
            tool,
        ]
        signs = [visual.TextStim(window, "Trial 1", pos=(0, -310), height=22)]
        signs += [visual.Rect(window, width, 6, pos=(0, -337), fillColor="grey") for width in (400, 200)]
        for word, x in (("Start", -500), ("Target", 500)):
            signs += [
                visual.TextStim(window, word, pos=(x, 40), height=22),
                visual.Circle(window, radius=14, pos=(x, -40), fillColor=None, lineColor="red"),
                visual.ShapeStim(window, vertices="arrow", size=50, pos=(x, 0), fillColor="red"),
            ]

        def bare(stimuli, number):
            tool.pos = (number, 0)
            for stimulus in stimuli:
                stimulus.draw()
            window.flip()
            canvas.wait()

        ways = {
            "The task view": lambda number: ours.frame(replace(view, tool_m=(number / 2000, 0))),
            "The same view as PsychoPy stimuli": partial(bare, few + signs),
            "Only corridor, tool and prompt as PsychoPy stimuli": partial(bare, few),
        }
        costs_s = {name: [] for name in ways}
        for _ in range(rounds):
            for name, frame in ways.items():
                began_s = np.array([time.process_time(), time.thread_time()])
                for number in range(count):
                    frame(number)
                costs_s[name].append(([time.process_time(), time.thread_time()] - began_s) / count)
    for name, costs in costs_s.items():
        all_ms, own_ms = 1000 * np.median(costs, axis=0)
        print(f"{name}: {all_ms:.2f} ms of processor a frame, {own_ms:.2f} ms of it in the drawing thread")


if __name__ == "__main__":
    upload()
    first_screen()
    view, form = (
        TaskView(SCENE, (0, 0), "Started!", "running", "Trial 1", 0.5),
        Form(bundled("van_der_laan"), 1, True),
    )
    task_frames(view)
    frames("A form", lambda _: form)
    frames("The task under a camera", lambda number: replace(view, tool_m=(number / 2000 - 0.05, 0)), "rendered")
