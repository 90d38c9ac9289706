"""A pytest plug-in: a test marked `real_time` is run again if the whole machine stood still just as it failed.

Virtual machines now and then stop for a tenth of a second. munin then rightly drops the force, and a test in real time
fails. A separate process measures such stalls, so a failure on a machine that ran smoothly stays a failure.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

STALL_S = 0.015  # a device's watchdog fires at 20 ms
NAP_S = 0.004
NEAR_S = 5.0  # a session takes a few seconds to end and to be read back


class MachineStalled(Exception):
    pass


class WaitedInVain(AssertionError):
    """What went wrong did so at `began_s`, long before the wait was given up."""

    def __init__(self, message, began_s):
        super().__init__(message)
        self.began_s = began_s


def watch(core, wanted):
    os.sched_setaffinity(0, {core})
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(60))  # above munin, so that munin cannot cause one
    while wanted.wait():
        before_s = time.monotonic()
        time.sleep(NAP_S)
        after_s = time.monotonic()
        if after_s - before_s > STALL_S:
            os.write(sys.stdout.fileno(), f"{after_s} {after_s - before_s}\n".encode())


class Stalls:
    def __init__(self):
        self._watcher = subprocess.Popen([sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        os.set_blocking(self._watcher.stdout.fileno(), False)

    def since_last_asked(self):
        """When each stall ended, and how long it lasted, in seconds."""
        lines = (self._watcher.stdout.read() or b"").splitlines()
        return [tuple(map(float, line.split())) for line in lines]

    def _set_watching(self, wanted):
        """Watching takes a share of each core, so it is done only for a test that needs it."""
        os.write(self._watcher.stdin.fileno(), b"1" if wanted else b"0")

    def _blame(self, failure):
        failed_s = failure.began_s if isinstance(failure, WaitedInVain) else time.monotonic()
        near = [length_s for ended_s, length_s in self.since_last_asked() if abs(ended_s - failed_s) < NEAR_S]
        if near:
            lengths_ms = ", ".join(f"{1000 * length_s:.0f}" for length_s in near)
            raise MachineStalled(f"for {lengths_ms} ms, and then: {failure!r}") from failure

    def _blaming_stalls(self, item):
        try:
            return (yield)
        except Exception as failure:
            if item.get_closest_marker("real_time"):
                self._blame(failure)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item):
        self._set_watching(item.get_closest_marker("real_time"))
        self.since_last_asked()  # those of earlier tests excuse nothing
        return (yield from self._blaming_stalls(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        return (yield from self._blaming_stalls(item))

    def pytest_unconfigure(self):
        self._watcher.communicate()


def pytest_configure(config):
    config.pluginmanager.register(Stalls(), "stalls")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("real_time"):
            item.add_marker(pytest.mark.flaky(reruns=2, only_rerun=["MachineStalled"]))


if __name__ == "__main__":
    wanted = threading.Event()
    for core in os.sched_getaffinity(0):
        threading.Thread(target=watch, args=[core, wanted], daemon=True).start()
    while order := sys.stdin.read(1):  # until pytest ends
        if order == "1":
            wanted.set()
        else:
            wanted.clear()
    os._exit(0)
