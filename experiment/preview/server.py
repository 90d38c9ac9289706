"""A process that answers the console's questions, so that the window never waits and the imports stay warm.

It ends with its input, and so with the console.
"""

import gc
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from experiment.errors import Refusal
from experiment.learning.errors import LearningError
from hardware.errors import DeviceError
from protocols.errors import ProtocolError
from questionnaires.errors import QuestionnaireError

LENGTH_BYTES = 4


class Fault(NamedTuple):
    message: str


def framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(LENGTH_BYTES) + data


def serve() -> None:
    """A question is a generator with its arguments. Each thing that it yields is sent, and then None."""
    gc.set_threshold(100_000)  # as the command does
    answers: BinaryIO = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a lab's code may print
    while length := int.from_bytes(sys.stdin.buffer.read(LENGTH_BYTES)):
        function, arguments = pickle.loads(sys.stdin.buffer.read(length))
        for answer in _answers(function, arguments):
            answers.write(answer)
            answers.flush()


def _answers(function: Callable[..., Iterator[object]], arguments: tuple[object, ...]) -> Iterator[bytes]:
    try:
        yield from map(framed, function(*arguments))
    except (Refusal, ProtocolError, QuestionnaireError, DeviceError, LearningError, OSError) as error:
        yield framed(Fault(str(error)))
    except Exception:  # a lab's code may raise anything
        yield framed(Fault(f"The check itself failed:\n{traceback.format_exc(limit=-3)}"))
    yield framed(None)
