"""Which screens a window can be opened on, found out without importing a toolkit."""

import json
import os
import subprocess
import sys

from experiment.errors import Refusal

LIST_SCREENS = """
import json, pyglet
pyglet.options["shadow_window"] = False
print(json.dumps([[each.x, each.y, each.width, each.height] for each in pyglet.canvas.get_display().get_screens()]))
"""


def screen_is_available() -> bool:
    # PsychoPy draws through X11 on Linux, also on a Wayland desktop.
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY"))


def list_screens() -> list[list[int]]:
    """Each one's x, y, width and height, in the order of the participant's window, which need not be Qt's."""
    command = [sys.executable, "-P", "-c", LIST_SCREENS]  # a process of its own keeps two window toolkits apart
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    return json.loads(subprocess.run(command, capture_output=True, creationflags=flags).stdout or "[]")


def require_screen(number: int = 0) -> None:
    if not screen_is_available():
        raise Refusal("There is no screen to open a window on. Run this from a desktop.")
    if number and number >= (count := len(list_screens())):
        raise Refusal(
            f"There is no screen {number}: this computer has {count}, counted from 0. Connect the participant's "
            "screen and extend the desktop to it, or choose another with --screen or setup.screen."
        )
