"""Starts `munin` as a copy of a process that has done the imports, which take longer than most commands.

The command is still a process of its own, which runs the installed script and loads its own plug-ins and kernels.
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

# None that needs a screen, and not Polars, whose threads a copy would lack.
IMPORTED = (
    *("pandas", "scipy.stats", "scipy.signal", "rich.progress", "matplotlib.backends.backend_agg"),
    *("matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg", "fontTools.subset"),
    *("experiment.cli.main", "experiment.cli.running", "experiment.engine.creation", "experiment.simulation.cohort"),
    *("experiment.analysis.analyze", "experiment.tasks.steering.task"),
)


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


class WarmStart:
    def __init__(self):
        self._server, self._environment = None, None

    def run(self, command):
        """As `subprocess.run`, with the output captured as text."""
        if _environment() != self._environment:  # which Python and the libraries have read already
            self.close()
        if not self._server:
            self._environment = _environment()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._server = subprocess.Popen([sys.executable, "-P", __file__], text=True, process_group=0, **pipes)
        with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
            request = [command, str(Path.cwd()), stdout.name, stderr.name]
            try:
                print(json.dumps(request), file=self._server.stdin, flush=True)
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


def _become(command, folder, stdout, stderr):
    for number, file, mode in ((0, os.devnull, os.O_RDONLY), (1, stdout, os.O_WRONLY), (2, stderr, os.O_WRONLY)):
        opened = os.open(file, mode)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(folder)
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


def _leave(status):
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _warm_up():
    from numba.core.registry import cpu_target

    for module in IMPORTED:
        import_module(module)
    cpu_target.target_context.refresh()  # what Numba imports before it loads its first kernel
    gc.freeze()


def main():
    status = 1
    atexit.register(lambda: _leave(status))  # the last to run. Unloading the libraries would waste what was gained
    gc.set_threshold(100_000)  # as the command does
    _warm_up()
    try:
        _become(*_serve())
        status = 0
    except SystemExit as ending:
        status = 1 if isinstance(ending.code, str) else ending.code or 0
        raise


if __name__ == "__main__":
    main()
