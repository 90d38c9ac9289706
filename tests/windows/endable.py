"""`python endable.py FILE ARGUMENTS` is munin, until "kill" or "close" appears in FILE and Windows ends it that way."""

import ctypes
import os
import sys
import threading
import time
from pathlib import Path

import psutil
from PIL import Image
from PyQt6.QtWidgets import QApplication

from experiment.cli.main import main
from experiment.controller.signals import CONSOLE_CLOSED


def await_ending(file):
    while not (file.exists() and (way := file.read_text())):
        time.sleep(0.02)
    if way == "close":
        # What Windows does to each process of a console that closes: it calls this in a new thread, and ends it after.
        ctypes.windll.kernelbase.CtrlRoutine(CONSOLE_CLOSED)
    psutil.Process(os.getpid()).kill()


def keep_first_picture(file):
    """From OpenGL's own buffer: under Wine 8, a screenshot of the participant's window is black."""
    from experiment.display.painter import Painter
    from experiment.display.toolkit import gl

    def paint_and_keep(painter, shapes, size):
        paint(painter, shapes, size)
        Painter.paint, pixels = paint, ctypes.create_string_buffer(4 * size[0] * size[1])
        gl.glReadPixels(0, 0, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        Image.frombytes("RGB", size, pixels.raw, "raw", "RGBX", 0, -1).save(file)

    paint, Painter.paint = Painter.paint, paint_and_keep


if __name__ == "__main__":
    QApplication.setDesktopSettingsAware(False)  # Wine 8 cannot tell Qt the desktop's colours
    threading.Thread(target=await_ending, args=[Path(sys.argv.pop(1))], daemon=True).start()
    if "mouse" in sys.argv:
        keep_first_picture("participant.png")
    main()
