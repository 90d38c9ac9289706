"""The command that opens the experimenter's window."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def console(
    study: Annotated[Path | None, Argument(metavar="[STUDY]", help="Default: make or open one in the window.")] = None,
) -> None:
    """Open the experimenter's window. It joins a session that is running, and closing it ends none."""
    from experiment.display.screens import require_screen
    from experiment.storage.study import Study

    opened = Study(study.absolute()) if study else None
    require_screen()
    from experiment.console.app import run_console

    run_console(opened)


COMMANDS = [console]
