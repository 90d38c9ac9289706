"""What the emulator can be ordered to do wrong."""

import math

from hardware.errors import DeviceError

FAULTS = ("pull", "deaf", "mute", "freeze", "nan", "jump", "button", "reverse")
LEVELS = {"delay": 1000.0, "loss": 1.0, "corrupt": 1.0}  # each with its highest value


def parse_order(line: str) -> tuple[str, float]:
    """The order's word, and its level if it has one."""
    match line.lower().split():
        case [word] if word in (*FAULTS, "restart", "clear"):
            return word, 0.0
        case [word, text] if word in LEVELS:
            try:
                level = float(text)
            except ValueError:
                level = math.nan
            if not 0 <= level <= LEVELS[word]:
                raise DeviceError(f"'{word}' takes a number from 0 to {LEVELS[word]:g}, not {text}.")
            return word, level
    raise DeviceError(
        f"The emulator does not know '{line.strip()}'. It knows {', '.join(FAULTS)}, "
        "restart, clear, delay MS, loss P and corrupt P."
    )
