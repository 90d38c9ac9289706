"""Keeping time, and the one place that asks the operating system for priority."""

import contextlib
import os
import sys
import time

from hardware.device import MAX_US

SPIN_NS = 200_000  # sleeping alone wakes up to about 130 µs late


class Pacer:
    def __init__(self, rate_hz: float) -> None:
        self.period_ns = round(1e9 / rate_hz)
        self.late_us = 0
        self._deadline_ns = time.perf_counter_ns()

    def wait(self) -> int:
        """Wait for the next deadline, and return how many periods have passed: 1 unless some were missed."""
        self._deadline_ns += self.period_ns
        nap_ns = self._deadline_ns - SPIN_NS - time.perf_counter_ns()
        if nap_ns > 0:
            time.sleep(nap_ns / 1e9)
        while (late_ns := time.perf_counter_ns() - self._deadline_ns) < 0:
            pass
        missed = late_ns // self.period_ns
        self._deadline_ns += missed * self.period_ns
        self.late_us = min(late_ns // 1000, MAX_US)
        return missed + 1


def claim_priority() -> bool:
    """Ask for real-time scheduling of the calling thread, and say whether it was granted."""
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(50))
            return True
        if sys.platform == "win32":
            import ctypes

            import psutil

            ctypes.windll.winmm.timeBeginPeriod(1)  # or a 2 ms time-out on a port lasts 16 ms
            psutil.Process().nice(psutil.HIGH_PRIORITY_CLASS)
            return True
    return False
