"""Whatever a terminal does to a session must end it by way of the device's close."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# Ctrl+C, Ctrl+\, Ctrl+Z, Ctrl+Break, a closed terminal, and a polite kill
ENDING = [number for number in signal.Signals if number.name[3:] in ("INT", "QUIT", "TSTP", "BREAK", "HUP", "TERM")]
CONSOLE_CLOSED = 2  # Windows' CTRL_CLOSE_EVENT. The events above it are logging off and shutting down.
CONSOLE_PATIENCE_S = 4.5


def leave_terminal() -> None:
    """From now on, no key or signal that is meant for the terminal's whole job reaches this process."""
    if sys.platform != "win32":
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # or its last words could stop it


@contextmanager
def ending_by(end: Callable[[], object]) -> Iterator[None]:
    """Call `end` instead of dying or being suspended. It only asks the main loop to finish."""
    with ExitStack() as stack:
        for number in ENDING:
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: end()))
        if sys.platform == "win32":
            # Windows ends the process as soon as this returns, which is before a signal handler would run.
            @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)
            def closing(event: int) -> bool:
                if event >= CONSOLE_CLOSED:
                    end()
                    time.sleep(CONSOLE_PATIENCE_S)
                return event >= CONSOLE_CLOSED

            ctypes.windll.kernel32.SetConsoleCtrlHandler(closing, True)
            stack.callback(ctypes.windll.kernel32.SetConsoleCtrlHandler, closing, False)
        yield
