"""What the gallery says of a bundled protocol."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from experiment.engine.design import Design, read_questionnaires
from experiment.preview.sketch import Sketch, sketch_of
from experiment.preview.words import duration_in_words
from experiment.storage.protocol_files import read_settings
from protocols import source
from protocols.schema import DEFAULT_TASK, validate

ONLY_A_MOUSE = "needs only a mouse"


class Summary(NamedTuple):
    """What the file says of itself. The question is the first sentence of its opening comment."""

    name: str
    title: str
    task: str
    question: str
    needs_a_device: bool


class Showcase(NamedTuple):
    """What takes a moment to work out."""

    sketch: Sketch
    duration: str


def summary_of(name: str) -> Summary:
    file = source.BUNDLED / f"{name}.toml"
    settings = source.extended(file)
    opening = takewhile(lambda line: line.startswith("#"), source.read_text(file).splitlines())
    words = " ".join(line.lstrip("# ") for line in opening if not line.startswith("#:"))
    question = re.split(r"(?<=[.?]) (?=[A-Z])", words)[0]
    task = settings.get("task", {}).get("kind", DEFAULT_TASK)
    return Summary(name, settings["title"], task, question, ONLY_A_MOUSE not in words)


def showcase(name: str) -> Iterator[Showcase]:
    """No model is learnt, and nothing is checked."""
    file = source.BUNDLED / f"{name}.toml"
    protocol = validate(read_settings(file), file)
    design = Design(protocol, read_questionnaires(protocol, file.parent))
    yield Showcase(sketch_of(design, *protocol.find(None), with_curves=False), duration_in_words(design))
