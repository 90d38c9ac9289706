import gc
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.warm_start import WarmStart

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
MUNIN = str(Path(sys.executable).with_name("munin"))


def pytest_configure():
    gc.set_threshold(100_000)  # as the command does


def pytest_collection_finish():
    gc.freeze()  # what has been imported is no garbage, and need not be searched again and again


def run_munin(*arguments, ok=True, warm_start=None, **options):
    """Run the installed command as a user would. A refusal must come without a traceback.

    With any option for `subprocess.run`, such as `cwd`, Python itself starts anew too.
    """
    command = [MUNIN, *map(str, arguments)]
    if warm_start and sys.platform == "linux" and not options:
        result = warm_start.run(command)
    else:
        result = subprocess.run(command, capture_output=True, text=True, **options)
    assert (result.returncode == 0) == ok, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


@pytest.fixture(scope="session")
def munin():
    with closing(WarmStart()) as warm_start:
        yield partial(run_munin, warm_start=warm_start)


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip(f"{REFERENCE} is absent. It holds other projects' data; docs/results.md names their sources")
    return REFERENCE


@pytest.fixture(scope="module")
def screen():
    with virtual_screen() as environment:
        yield environment


@contextmanager
def virtual_screen(size="1280x720"):
    """The environment of a process that draws on a fresh screen."""
    announced, announce = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(announce),
        "-screen",
        "0",
        f"{size}x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, pass_fds=[announce], stderr=subprocess.DEVNULL) as server:
        os.close(announce)
        try:
            with os.fdopen(announced) as pipe:
                yield {**os.environ, "DISPLAY": f":{pipe.readline().strip()}"}
        finally:
            server.terminate()
