"""A pytest plug-in: a test that failed while the whole machine stood still is run again.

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


class MachineStalled(Exception):
    pass


def watch(core):
    os.sched_setaffinity(0, {core})
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(60))  # above munin, so that munin cannot cause one
    while True:
        before_s = time.monotonic()
        time.sleep(NAP_S)
        if (gap_s := time.monotonic() - before_s) > STALL_S:
            print(f"{gap_s * 1000:.0f}", flush=True)


class Stalls:
    def __init__(self):
        self._watcher = subprocess.Popen([sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        os.set_blocking(self._watcher.stdout.fileno(), False)

    def _since_last_asked_ms(self):
        return (self._watcher.stdout.read() or b"").decode().split()

    def _blaming_stalls(self):
        self._since_last_asked_ms()
        try:
            return (yield)
        except Exception as failure:
            if gaps_ms := self._since_last_asked_ms():
                raise MachineStalled(f"for {', '.join(gaps_ms)} ms, and then: {failure!r}") from failure
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self):
        return (yield from self._blaming_stalls())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        return (yield from self._blaming_stalls())

    def pytest_unconfigure(self):
        self._watcher.communicate()


def pytest_configure(config):
    config.pluginmanager.register(Stalls())


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.flaky(reruns=2, only_rerun=["MachineStalled"]))


if __name__ == "__main__":
    for core in os.sched_getaffinity(0):
        threading.Thread(target=watch, args=[core], daemon=True).start()
    sys.stdin.read()  # until pytest ends
    os._exit(0)
