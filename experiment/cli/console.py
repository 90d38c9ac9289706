"""The commands that open the experimenter's window."""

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


def shortcut() -> None:
    """Put the console in your menu of applications, so that it opens with no terminal."""
    from experiment.cli.desktop import installed
    from experiment.console.shortcut import add_to_menu

    print(f"munin is in your menu now. To take it out, delete {add_to_menu(installed('munin-console'))}")


COMMANDS = [console, shortcut]
