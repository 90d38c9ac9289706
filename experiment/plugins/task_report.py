"""What a task adds to the tables and the report, beyond its metrics. Every part is optional.

One object serves one export, or one cohort of a report, so it may keep what `observe` shows it.
`trials` is a pandas frame with the columns of trials.csv. docs/own-reports.md says what a `cohort` has.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from experiment.plugins.metric import Metric, TrialData
from experiment.storage.session import Session
from protocols.condition import Condition
from protocols.units import Unit

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from experiment.analysis.cohort import Cohort
    from experiment.analysis.inference import Result

Row = dict[str, Any]


def millimetres(length_m: float) -> str:
    return f"{round(1000 * length_m, 3):g} mm"


class Column(NamedTuple):
    type: type  # int, float, str or bool
    unit: str
    meaning: str


class Plot(NamedTuple):
    name: str  # of its files
    caption: str
    figure: "Figure"  # `experiment.reporting.figures.panels` makes one in the report's style
    measures: Sequence[str] = ()
    """Those whose result a reader can take from it. It then stands on the first screen, beside a hypothesis about one
    of them or beside the main measure. Where no figure names a measure, the report draws each person's value."""


class ReportTable(NamedTuple):
    name: str  # of its CSV file
    caption: str
    rows: list[Row]
    headings: Mapping[str, str] = {}  # in the report, of columns whose names would not do
    units: Mapping[str, Unit] = {}  # by column, the unit that the report shows it in. Say so in its heading
    labels: Mapping[str, str] = {}  # in the report, of entries whose text would not do. Conditions need none
    concern: str = ""  # a sentence for "What could undermine this", if its rows are of that kind


class TaskReport:
    exported: Mapping[str, Mapping[str, Column]] = {}
    """The columns of the task's own tables, by table. Each also gets subject, cohort and simulated."""

    measures: Sequence[Metric] = ()
    """One number for each person and condition that is no mean of trials, such as a threshold.
    Each function gets what `summarise` returns. They enter means.csv, figures and tests like any metric."""

    at_bounds: Sequence[Metric] = ()
    """Under the names of `measures`: for a person whose value is flagged and left out, the nearest one that could
    have been measured. Leaving out the poorest biases the rest, so each verdict is also given with these."""

    main_measures: Sequence[str] = ()
    """Names of metrics or `measures`, the most telling first. A study without hypotheses opens with the first one
    that each condition has. Without any, it opens with the first measure that is reported."""

    def rows(self, session: Session, trials: "pd.DataFrame") -> Mapping[str, list[Row]]:
        """One person's rows of the `exported` tables. `trials` are all theirs: training and `excluded` ones too."""
        return {}

    def summarise(self, session: Session, trials: "pd.DataFrame") -> Any:
        """What `measures` are taken from. `trials` are one person's analysed trials in one phase and condition."""
        return trials

    def observe(self, row: Row, trial: TrialData) -> None:
        """Sees each analysed trial that has samples, with its row of trials.csv. Keep only what figures need."""

    def figures(self, cohort: "Cohort") -> Iterable[Plot]:
        """The few that everybody would look at."""
        return ()

    def further_figures(self, cohort: "Cohort") -> Iterable[Plot]:
        """Those that are drawn only for `munin analyze --all-figures`."""
        return ()

    def tables(self, cohort: "Cohort") -> Iterable[ReportTable]:
        return ()

    def tests(self, cohort: "Cohort") -> Iterable["Result"]:
        """Further rows of statistics.csv. `family` is their heading."""
        return ()

    def describe(self, condition: Condition) -> str:
        """Sentences for the methods on what people did under these settings, a line each.

        The report says of each line in which conditions, and for whom, it held.
        """
        return ""

    def methods(self, cohort: "Cohort") -> str:
        """Sentences for the methods on how the task's metrics and tests were worked out."""
        return ""
