"""The trials so far: a chart of the main measure or of any other, a table, and the last one in words."""

from PyQt6.QtWidgets import QStackedWidget

from experiment.console.context import Context
from experiment.console.measures import Measured, Measurements, TrialMeasures, caption
from experiment.console.plots import SeriesPlot
from experiment.console.widgets import Card, DropDown, TableWidget, label, named, row
from experiment.engine.numbering import TrialNumber
from experiment.plugins import Charts
from experiment.storage.session import Session

TABLE = "Table of all trials"
MAX_TICKS = 6
TICK_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
METRICS_SAID = 2


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"


def trial_ticks(numbers: list[TrialNumber]) -> list[tuple[float, str]]:
    """For trials at 1, 2, ...: each set's name where it begins, and round numbers of trials where there is room."""
    room = max(len(numbers), 10) / MAX_TICKS
    step = next((step for step in TICK_STEPS if step >= room), TICK_STEPS[-1])
    starts: dict[str, int] = {}
    for place, number in enumerate(numbers, 1):
        starts.setdefault(number.set_in_words, place)
    wanted = [(place, name) for name, place in reversed(starts.items())]
    wanted += [(place, str(number.trial)) for place, number in enumerate(numbers, 1) if number.trial % step == 0]
    ticks: list[tuple[float, str]] = []
    for place, text in wanted:
        if all(abs(place - taken) >= 0.7 * room for taken, _ in ticks):
            ticks.append((place, text))
    return sorted(ticks)


def _in_words(trial: Measured, names: list[str]) -> str:
    if said := trial.words.in_words():
        return said
    main = sorted(trial.values, key=lambda metric: names.index(metric.name))[:METRICS_SAID]
    return " · ".join(f"{metric.label}: {metric.shown_unit.after(_number(trial.values[metric]))}" for metric in main)


def _cells(trial: Measured, names: list[str]) -> dict[str, str]:
    """By heading."""
    cells = {"Trial": trial.number.in_words(), "Level": trial.words.level, "Result": trial.words.verdict}
    cells |= {"Answer": trial.words.answer, "Condition": trial.condition}
    for metric in sorted(trial.values, key=lambda metric: names.index(metric.name)):
        cells[caption(metric)] = _number(trial.values[metric])
    return cells


class Trials(Card):
    def __init__(self, context: Context) -> None:
        self._context, self._plot, self._table = context, SeriesPlot(), TableWidget("Metrics")
        self._choice, self._last = named(DropDown(), "Chart"), named(label(), "Last trial")
        self._pages = QStackedWidget()
        self._pages.addWidget(self._plot)
        self._pages.addWidget(self._table)
        self._table.setSelectionMode(TableWidget.SelectionMode.NoSelection)
        self._choice.setMinimumContentsLength(24)
        super().__init__("", row(label("By trial", "heading", wrap=False), None, self._choice), self._pages, self._last)
        self.box.setStretch(1, 1)
        self._choice.activated.connect(self._choose)
        self._measuring = False
        self.forget()

    def forget(self) -> None:
        self._measures, self._chosen = TrialMeasures(), ""
        self._waiting: Session | None = None
        self._offered: Charts = {}
        self._show_measured(Measurements())

    def offer(self, charts: Charts) -> None:
        """Those that the session's procedure draws."""
        if charts != self._offered:
            self._offered = charts
            self._draw()

    def measure(self, session: Session) -> None:
        if self._measuring:
            self._waiting = session
            return
        measures, self._measuring, self._waiting = self._measures, True, None

        def show(measured: Measurements | str) -> None:
            self._measuring = False
            if isinstance(measured, str):
                self._last.setText(measured)
            elif measures is self._measures:  # or else somebody else has begun
                self._show_measured(measured)
            if self._waiting:
                self.measure(self._waiting)

        self._context.background.run(lambda: measures.read(session), show, show)

    def _show_measured(self, measured: Measurements) -> None:
        self._measured = measured
        if measured.trials:
            last = measured.trials[-1]
            self._last.setText(f"{last.number.in_words()} is done.\n{_in_words(last, measured.names)}".strip())
        else:
            self._last.setText("No trial has been completed yet.")
        self._draw()

    def _choose(self) -> None:
        self._chosen = self._choice.currentData()
        self._draw()

    def _draw(self) -> None:
        charts = self._measured.charts(self._offered)
        titles = [*charts, TABLE]
        if titles != [self._choice.itemData(index) for index in range(self._choice.count())]:
            self._choice.offer((title, title) for title in titles)
        title = self._chosen if self._chosen in titles else titles[0]
        self._choice.pick(title)
        self._pages.setCurrentWidget(self._table if title == TABLE else self._plot)
        if title == TABLE:
            self._fill_table()
        elif title in self._offered:
            self._plot.draw(charts[title], "Count in this phase")
        else:
            self._plot.draw(charts[title], "Trial", trial_ticks([trial.number for trial in self._measured.trials]))

    def _fill_table(self) -> None:
        names = self._measured.names
        rows = [_cells(trial, names) for trial in reversed(self._measured.trials)]
        known = dict.fromkeys(heading for cells in rows for heading in cells)
        headings = [heading for heading in known if any(cells.get(heading) for cells in rows)]
        self._table.setColumnCount(len(headings))
        self._table.setHorizontalHeaderLabels(headings)
        self._table.fill([[cells.get(heading) or "–" for heading in headings] for cells in rows])
