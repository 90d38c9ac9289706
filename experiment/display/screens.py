"""Whether a window can be opened, found out without importing a toolkit."""

import os
import sys

from experiment.errors import Refusal


def screen_is_available() -> bool:
    # PsychoPy draws through X11 on Linux, also on a Wayland desktop.
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY"))


def require_screen() -> None:
    if not screen_is_available():
        raise Refusal("There is no screen to open a window on. Run this from a desktop.")
