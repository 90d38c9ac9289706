"""Starts `munin` as a copy of a process that has imported the large libraries, which take longer than most commands.

The command is still a process of its own, which runs the installed script and imports all of munin itself.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

LIBRARIES = ("typer", "pydantic.main", "tomlkit", "numba", "joblib", "pandas", "scipy.stats", "scipy.signal")
LIBRARIES += ("matplotlib.figure", "matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf", "jinja2")


def _surroundings():
    return Path.cwd(), {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


class WarmStart:
    def __init__(self):
        self._server, self._surroundings = None, None

    def run(self, command):
        """As `subprocess.run`, with the output captured as text."""
        if _surroundings() != self._surroundings:  # which Python and the libraries have read already
            self.close()
        if not self._server:
            self._surroundings = _surroundings()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._server = subprocess.Popen([sys.executable, "-P", __file__], text=True, process_group=0, **pipes)
        with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
            try:
                print(json.dumps([command, stdout.name, stderr.name]), file=self._server.stdin, flush=True)
                status = int(self._server.stdout.readline())
            except BaseException:  # such as the test's time running out
                self.close()
                raise
            return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())

    def close(self):
        if self._server:
            with suppress(ProcessLookupError):
                os.killpg(self._server.pid, signal.SIGKILL)
            self._server.communicate()
            self._server = None


def _serve():
    """Returns only in a copy, with what that is to run."""
    for request in sys.stdin:
        if not (copy := os.fork()):
            return json.loads(request)
        print(os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1]), flush=True)
    sys.exit()


def _become(command, stdout, stderr):
    for number, file, mode in ((0, os.devnull, os.O_RDONLY), (1, stdout, os.O_WRONLY), (2, stderr, os.O_WRONLY)):
        opened = os.open(file, mode)
        os.dup2(opened, number)
        os.close(opened)
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


def _leave(status):
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main():
    status = 1
    atexit.register(lambda: _leave(status))  # the last to run. Unloading the libraries would waste what was gained
    for library in LIBRARIES:
        import_module(library)
    gc.freeze()
    try:
        _become(*_serve())
        status = 0
    except SystemExit as ending:
        status = 1 if isinstance(ending.code, str) else ending.code or 0
        raise


if __name__ == "__main__":
    main()
