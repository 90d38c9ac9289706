"""Whether a window can be opened, found out without importing a toolkit."""

import os
import sys


def screen_is_available() -> bool:
    # PsychoPy draws through X11 on Linux, also on a Wayland desktop.
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY"))
