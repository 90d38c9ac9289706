"""Keeping the screen from blanking or locking. Somebody who moves only the haptic device looks idle to a desktop."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from wakepy import keep


@contextmanager
def kept_awake(native: Any) -> Iterator[Callable[[], None]]:
    """`native` is pyglet's window. Call what this gives on every frame.

    wakepy asks Windows, macOS, and over D-Bus GNOME and KDE. It has no method for the X server's own screen saver,
    so on a bare X11 desktop it fails, and resetting that saver does the work.
    """
    with keep.presenting(on_fail="pass"):
        if sys.platform == "linux":
            from experiment.display.x11 import reset_screen_saver

            yield partial(reset_screen_saver, native)
        else:
            yield lambda: None
