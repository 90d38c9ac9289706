"""The trials so far: whatever series the session offers, a learning curve of each metric, and a table."""

from PyQt6.QtWidgets import QStackedWidget

from experiment.console.context import Context
from experiment.console.measures import Measured, TrialMeasures, learning_curves
from experiment.console.plots import SeriesPlot
from experiment.console.widgets import Card, DropDown, TableWidget, label, named, row
from experiment.plugins import Charts
from experiment.storage.session import Session

TABLE = "Table of all metrics"


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3g}"


class Trials(Card):
    def __init__(self, context: Context) -> None:
        self._context, self._plot, self._table = context, SeriesPlot(), TableWidget("Metrics")
        self._choice, self._last = named(DropDown(), "Chart"), named(label(role="muted"), "Last trial")
        self._pages = QStackedWidget()
        self._pages.addWidget(self._plot)
        self._pages.addWidget(self._table)
        self._table.setSelectionMode(TableWidget.SelectionMode.NoSelection)
        self._choice.setMinimumContentsLength(22)
        super().__init__("", row(label("By trial", "heading", wrap=False), None, self._choice), self._pages, self._last)
        self.box.setStretch(1, 1)
        self._choice.activated.connect(self._choose)
        self._measuring = False
        self.forget()

    def forget(self) -> None:
        self._measures, self._chosen = TrialMeasures(), ""
        self._waiting: Session | None = None
        self._offered: Charts = {}
        self._show_measured([])

    def offer(self, charts: Charts) -> None:
        """The session's own, which come first."""
        if charts != self._offered:
            self._offered = charts
            self._draw()

    def measure(self, session: Session) -> None:
        if self._measuring:
            self._waiting = session
            return
        measures, self._measuring, self._waiting = self._measures, True, None

        def show(trials: list[Measured] | str) -> None:
            self._measuring = False
            if isinstance(trials, str):
                self._last.setText(trials)
            elif measures is self._measures:  # or else somebody else has begun
                self._show_measured(trials)
            if self._waiting:
                self.measure(self._waiting)

        self._context.background.run(lambda: measures.read(session), show, show)

    def _show_measured(self, trials: list[Measured]) -> None:
        self._curves, last = learning_curves(trials), trials[-1].values if trials else {}
        said = " · ".join(f"{caption}: {_number(value)}" for caption, value in last.items() if value is not None)
        self._last.setText(f"Trial {len(trials)} is done. {said}" if trials else "No trial has been completed yet.")
        captions = list(dict.fromkeys(caption for trial in reversed(trials) for caption in trial.values))
        self._table.setColumnCount(2 + len(captions))
        self._table.setHorizontalHeaderLabels(["Trial", "Condition", *captions])
        rows = [
            [number, trial.attempt.condition, *(_number(trial.values.get(caption)) for caption in captions)]
            for number, trial in enumerate(trials, 1)
        ]
        self._table.fill(rows[::-1])
        self._draw()

    def _choose(self) -> None:
        self._chosen = self._choice.currentData()
        self._draw()

    def _draw(self) -> None:
        charts = self._offered | self._curves
        titles = [*charts, TABLE]
        if titles != [self._choice.itemData(index) for index in range(self._choice.count())]:
            self._choice.offer((title, title) for title in titles)
        title = self._chosen if self._chosen in titles else titles[0]
        self._choice.pick(title)
        self._pages.setCurrentWidget(self._table if title == TABLE else self._plot)
        self._plot.draw(charts.get(title, {}))
