"""`python endable.py FILE ARGUMENTS` is munin, until "kill" or "close" appears in FILE and Windows ends it that way."""

import ctypes
import os
import sys
import threading
import time
from pathlib import Path

import psutil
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


if __name__ == "__main__":
    QApplication.setDesktopSettingsAware(False)  # Wine 8 cannot tell Qt the desktop's colours
    threading.Thread(target=await_ending, args=[Path(sys.argv.pop(1))], daemon=True).start()
    main()
