"""`munin-console`: the console for somebody who has no terminal. It imports little, so that little can fail unseen."""

import os
import subprocess
import sys
import tempfile
import webbrowser
from contextlib import suppress
from pathlib import Path

from platformdirs import user_documents_path, user_log_path

HEADING = "munin's console could not open, or has stopped. A session that was running goes on. The cause:\n\n"


def installed(command: str) -> Path:
    """Beside the one that is running."""
    return Path(sys.argv[0]).absolute().with_name(f"{command}.exe" if sys.platform == "win32" else command)


def main() -> None:
    """What the console prints goes to a file, which is opened if the console fails and deleted if not."""
    logs = user_log_path("munin", appauthor=False, ensure_exists=True)
    descriptor, name = tempfile.mkstemp(".txt", "console-", logs)
    with os.fdopen(descriptor, "wb", buffering=0) as log:
        log.write(HEADING.encode())
        try:
            status = _run_console(descriptor)
        except OSError as error:
            log.write(f"{error}\n".encode())
            status = 1
        log.write(f"\nExit status: {status}\n".encode())  # a crash may leave no other word
    if status:
        webbrowser.open(Path(name).as_uri())
        sys.exit(status)
    with suppress(PermissionError):  # on Windows, a program that the console opened may still hold it
        Path(name).unlink()


def _run_console(log: int) -> int:
    """On Windows it gets a hidden terminal, which its own children then share instead of opening one each."""
    folder = user_documents_path() / "munin"  # in which it offers to make new studies
    folder.mkdir(parents=True, exist_ok=True)
    command: list[str | Path] = [installed("munin"), "console", *(Path(study).absolute() for study in sys.argv[1:])]
    os.environ["QT_FORCE_STDERR_LOGGING"] = "1"  # or on Windows, Qt tells its last words only to a debugger
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    ended = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, creationflags=flags)
    return ended.returncode
