"""The named numbers in the samples. They are stored, so a number never changes its meaning."""

from collections.abc import Sequence
from enum import IntEnum, IntFlag


class AttemptState(IntEnum):
    """The `state` column."""

    returning = 0
    ready = 1
    running = 2
    collided = 3
    done = 4


class Outcome(IntEnum):
    """Set from the tick that ends an attempt until the next attempt is ordered."""

    pending = 0
    completed = 1
    collision = 2
    false_start = 3
    interrupted = 4
    timeout = 5


class MovementEnd(IntEnum):
    """Set from the tick that finds the movement over until the next attempt is ordered. Feedback may follow it."""

    pending = 0
    hit = 1
    missed = 2


class Carry(IntEnum):
    """What the robot does with a relaxed hand. Each change is an event of that name."""

    none = 0
    carrying = 1
    carried = 2
    resisted = 3


class Key(IntFlag):
    """The bits of the `keys` column. No text can be typed with these alone."""

    left = 1
    right = 2
    up = 4
    down = 8
    space = 16
    enter = 32
    left_shift = 64
    right_shift = 128
    d = 256
    f = 512
    j = 1024
    k = 2048


class Fault(IntEnum):
    """Why the forces went off. It latches until they are armed again."""

    none = 0
    stale = 1
    not_finite = 2
    overspeed = 3
    watchdog = 4
    emergency = 5
    not_running = 6
    engine_silent = 7
    kernel = 8
    force_not_finite = 9


FAULT_CAUSES = {
    Fault.stale: "The device stopped sending readings. Check its cable and power.",
    Fault.not_finite: "The device sent a position that is not a number. Check its encoders.",
    Fault.overspeed: "The handle or the tool moved too fast. The handle may have been let go.",
    Fault.watchdog: (
        "The device's watchdog fired: it had no command for 20 ms, or the handle moved too fast. "
        "Check the link; close other programs."
    ),
    Fault.emergency: "The red button is down.",
    Fault.not_running: "The device is starting up again.",
    Fault.engine_silent: "The participant's window stopped responding.",
    Fault.kernel: "The code of the task or of a force law raised an error. The terminal shows it.",
    Fault.force_not_finite: "A force was infinite or not a number.",
}


def describe_fault(fault: int, faulty_term: int, forces: Sequence[str]) -> str:
    """`forces` are the names of the plan's terms after the first, which is the task."""
    if fault != Fault.force_not_finite:
        return FAULT_CAUSES.get(Fault(fault), "")
    culprit = f"The force '{forces[faulty_term - 1]}'" if faulty_term else "The task's own force"
    return (
        f"{culprit} was infinite or not a number. "
        "Look in its kernel for a division by zero, or the root or logarithm of a negative number."
    )
