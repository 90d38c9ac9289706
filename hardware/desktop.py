"""Asking the desktop where its pointer is, without a window."""

import ctypes
import sys
from collections.abc import Callable

# Takes a window's handle. Gives x and y on the desktop in that window's pixels, and buttons: 1 left, 2 right, 4 middle.
Ask = Callable[[int], tuple[int, int, int]]

X11_BUTTONS = (1 << 8, 1 << 10, 1 << 9)
WINDOWS_BUTTONS = (0x01, 0x02, 0x04)
SM_SWAPBUTTON = 23


def desktop_pointer() -> Ask | None:
    """None on macOS, and where there is no desktop."""
    if sys.platform == "win32":
        return _on_windows(ctypes.windll.user32)
    try:
        return _on_x11(ctypes.CDLL("libX11.so.6"))
    except OSError:
        return None


def _on_windows(user32: ctypes.CDLL) -> Ask:
    point, (left, right, middle) = (ctypes.c_long * 2)(), WINDOWS_BUTTONS
    keys = (right, left, middle) if user32.GetSystemMetrics(SM_SWAPBUTTON) else WINDOWS_BUTTONS  # they are physical

    user32.GetWindowDpiAwarenessContext.restype = ctypes.c_void_p

    def ask(window: int) -> tuple[int, int, int]:
        # On a scaled display, a pixel's size depends on who asks.
        user32.SetThreadDpiAwarenessContext(ctypes.c_void_p(user32.GetWindowDpiAwarenessContext(window)))
        user32.GetCursorPos(point)
        return point[0], point[1], sum(1 << n for n, key in enumerate(keys) if user32.GetAsyncKeyState(key) & 0x8000)

    return ask


def _on_x11(x11: ctypes.CDLL) -> Ask | None:
    x11.XOpenDisplay.restype, x11.XDefaultRootWindow.restype = ctypes.c_void_p, ctypes.c_ulong
    if not (display := ctypes.c_void_p(x11.XOpenDisplay(None))):
        return None
    root, window = ctypes.c_ulong(x11.XDefaultRootWindow(display)), ctypes.c_ulong()
    x, y, unused, mask = (ctypes.c_int() for _ in range(4))
    answers = [ctypes.byref(each) for each in (window, window, x, y, unused, unused, mask)]

    def ask(_: int) -> tuple[int, int, int]:
        x11.XQueryPointer(display, root, *answers)
        return x.value, y.value, sum(1 << n for n, bit in enumerate(X11_BUTTONS) if mask.value & bit)

    return ask
