"""The `munin` command. Command modules import the rest only when they run, so help and refusals are quick."""

import atexit
import gc
import os
import sys

import typer

from experiment.cli import (
    compare,
    conform,
    console,
    data,
    decide,
    emulate,
    learn,
    preregister,
    replay,
    results,
    score,
    sessions,
    sheet,
    simulation,
    status,
    studies,
)
from experiment.errors import Refusal
from experiment.learning.errors import LearningError
from hardware.errors import DeviceError
from protocols.errors import ProtocolError
from questionnaires.errors import QuestionnaireError

app = typer.Typer(
    help="Run haptic shared control experiments, from protocol to report.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (
    sessions,
    console,
    decide,
    studies,
    conform,
    status,
    data,
    results,
    score,
    replay,
    simulation,
    preregister,
    compare,
    learn,
    sheet,
    emulate,
):
    for command in module.COMMANDS:
        app.command()(command)


def main() -> None:
    # Every Python that this one starts would otherwise import from the current folder, which may be a stranger's study.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Imports make many objects and little garbage. Searching them, now and at exit, takes a quarter of a quick command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):  # into a file or a pipe, Windows would use a code page that lacks letters
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (Refusal, ProtocolError, QuestionnaireError, DeviceError, LearningError) as error:
        sys.exit(f"munin: {error}")
    except OSError as error:
        sys.exit(f"munin: {error.filename}: {error.strerror}." if error.filename else f"munin: {error}")
