"""The menu entry, started as a desktop starts it: with no terminal."""

import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil
import pytest

from tests.conftest import MUNIN
from tests.display.driver import Driver, wait_until

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def write_script(file, text):
    file.write_text(text, encoding="utf-8")
    file.chmod(0o755)


@pytest.fixture
def installed(tmp_path):
    """The two commands as pip installs them, in a folder whose name needs every kind of quoting."""
    (folder := tmp_path / 'Zoë\'s "lab" $HOME \\ `x`').mkdir()
    (folder / "munin").symlink_to(MUNIN)
    module, function = PROJECT["gui-scripts"]["munin-console"].split(":")
    write_script(folder / "munin-console", f"#!{sys.executable}\nfrom {module} import {function}\n{function}()\n")
    return folder


@pytest.fixture
def desktop(screen, tmp_path):
    """An account of its own, whose browser copies what it is to show."""
    write_script(tmp_path / "browser", f'#!/bin/sh\ncp "${{1#file://}}" "{tmp_path}/shown.txt"\n')
    others = {name: value for name, value in screen.items() if not name.startswith("XDG_")}
    return others | {"HOME": str(tmp_path), "BROWSER": str(tmp_path / "browser")}


def test_the_menu_entry_opens_the_console_among_the_documents(installed, desktop, tmp_path):
    subprocess.run([installed / "munin", "shortcut"], env=desktop, check=True)
    entry = tmp_path / ".local" / "share" / "applications" / "munin.desktop"
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(["gio", "launch", entry], env=desktop, start_new_session=True, **silent) as launch:
        try:
            assert launch.wait() == 0
            owner = ("search", "--onlyvisible", "--name", "^Console", "getwindowpid")
            pid = wait_until(lambda: Driver(desktop).xdotool(*owner, check=False), lambda: "no console opened")
            assert psutil.Process(int(pid)).cwd() == str(tmp_path / "Documents" / "munin")
        finally:
            os.killpg(launch.pid, signal.SIGKILL)


def test_a_console_that_cannot_open_says_why(installed, desktop, tmp_path):
    assert subprocess.run([installed / "munin-console", "nowhere"], env=desktop, cwd=tmp_path).returncode
    assert f"{tmp_path / 'nowhere'} is not a study" in (tmp_path / "shown.txt").read_text(encoding="utf-8")
