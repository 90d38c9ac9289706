"""`python3 -m tests [PYTEST ARGUMENTS]` sets up whatever the tests need, and runs them."""

import os
import subprocess
import sys

from experiment.launch import ROOT, WINDOW_PACKAGES, install_debian_packages, set_up

OPTIONS = ("--numprocesses", "2", "--dist", "loadfile", "--no-loadscope-reorder", "-rfERs", "--durations", "25")
PLUGINS = ("-p", "tests.stalls", "-p", "tests.ordering")
# Each worker has one core. A library's further threads would only spin, in the way of the other worker.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
TEST_PACKAGES = (
    *("xvfb", "xdotool", "dbus-daemon", "iproute2", "octave"),
    *("chromium", "poppler-utils", "git", "gcc", "libc6-dev", "libglib2.0-bin"),
)

install_debian_packages(*WINDOW_PACKAGES, *TEST_PACKAGES)
commands = set_up(development=True)
if sys.argv[1:] != ["--set-up-only"]:
    command = [commands / "python", "-m", "pytest", *OPTIONS, *PLUGINS, *sys.argv[1:]]
    sys.exit(subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD).returncode)
