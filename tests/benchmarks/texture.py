"""The window beside plain PsychoPy. Needs a screen: xvfb-run -s "-screen 0 1280x720x24" python -m ..."""

import statistics
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np

from experiment.display.canvas import Canvas
from experiment.display.painter import Texture
from experiment.display.toolkit import gl, visual
from experiment.display.typeface import Typeface
from experiment.display.window import ParticipantWindow
from experiment.engine.screen import Form, TaskView
from protocols.geometry import outline
from protocols.texts import Texts
from tests.display.puppet import FORK, bundled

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
    with closing(ParticipantWindow(Texts(), camera=camera, tasks=[FORK])) as window:
        window.frame(view_at(0))
        started_s, cpu_s = time.perf_counter(), time.process_time()
        for number in range(count):
            window.frame(view_at(number))
        rate_hz, cpu_ms = count / (time.perf_counter() - started_s), 1000 * (time.process_time() - cpu_s) / count
    print(f"{name}: {rate_hz:.0f} frames a second, {cpu_ms:.1f} ms of processor each")


def plain_frames(count=180):
    with closing(Canvas(Typeface(), 0, fullscreen=True)) as canvas:
        window = canvas.window
        corridor = visual.ShapeStim(window, vertices=4000 * outline(FORK)[0], fillColor="white", lineColor="black")
        tool, prompt = visual.Circle(window, radius=8), visual.TextStim(window, "Started!", pos=(0, 280), height=46)
        cpu_s = time.process_time()
        for number in range(count):
            tool.pos = (number, 0)
            for stimulus in (corridor, tool, prompt):
                stimulus.draw()
            window.flip()
        cpu_ms = 1000 * (time.process_time() - cpu_s) / count
    print(f"Corridor, tool and prompt as PsychoPy stimuli: {cpu_ms:.1f} ms of processor each")


if __name__ == "__main__":
    upload()
    first_screen()
    plain_frames()
    view, form = (
        TaskView(FORK, 1, (0, 0), "Started!", "running", "Trial 1", 0.5),
        Form(bundled("van_der_laan"), 1, True),
    )
    frames("A form", lambda _: form)
    for camera in (None, "rendered"):
        frames(f"The task, camera {camera}", lambda number: replace(view, tool_m=(number / 2000 - 0.05, 0)), camera)
