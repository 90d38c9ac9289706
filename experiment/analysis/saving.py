"""Saves a report's figures in other processes, since that takes longer than all its sums."""

import gc
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path

from joblib import cpu_count
from joblib.externals.loky import get_reusable_executor

from experiment.analysis import style
from experiment.plugins.task_report import Plot

MAX_WORKERS = 3
IDLE_S = 30  # after which a worker ends


class FigureSaver:
    """Make it early: its workers import Matplotlib while the data are read."""

    def __init__(self) -> None:
        count = min(max(cpu_count() - 1, 1), MAX_WORKERS)
        self._workers = get_reusable_executor(
            count, timeout=IDLE_S, initializer=gc.set_threshold, initargs=gc.get_threshold()
        )
        self._saving: list[Future] = []
        for _ in range(count):
            self._workers.submit(style.looks, [])

    def save(self, plots: Iterable[Plot], folder: Path, simulated: bool, font: str) -> list[tuple[Path, str]]:
        """Each SVG file with its caption. They are there after `wait`."""
        saved = []
        for plot in plots:
            self._saving.append(self._workers.submit(style.save_styled, plot, folder, simulated, font))
            saved.append((folder / f"{plot.name}.svg", plot.caption))
        return saved

    def wait(self) -> list[str]:
        """Returns warnings."""
        return [problem for each in self._saving for problem in each.result()]
