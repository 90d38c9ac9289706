"""What a task adds to the tables and the report, beyond its metrics. Every part is optional.

One object serves one export, or one cohort of a report, so it may keep what `observe` shows it.

`session` is an `experiment.storage.study.Session`. `trials` is a pandas frame with the columns of trials.csv.
`cohort` is an `experiment.analysis.cohort.Cohort`. Of it, use:

    people       participants.csv, indexed by subject
    trials       the analysed trials; `all_trials` also has training
    attempts     attempts.csv
    exported     the task's own tables, by name
    conditions   their names, in the protocol's order
    groups       each group's subjects; empty without groups
    protocol     the latest person's
    analysis     the [analysis] table

`experiment.analysis.labels.Labels(cohort)` has the report's words for conditions and measures, and their colours.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from experiment.plugins.metric import Metric, TrialData
from protocols.units import Unit

Row = dict[str, Any]


def millimetres(length_m: float) -> str:
    return f"{round(1000 * length_m, 3):g} mm"


class Column(NamedTuple):
    type: Any  # int, float, str or bool
    unit: str
    meaning: str


class Plot(NamedTuple):
    name: str  # of its files
    caption: str
    figure: Any  # a Matplotlib figure; `experiment.analysis.style.panels` makes one in the report's style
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

    def rows(self, session: Any, trials: Any) -> Mapping[str, list[Row]]:
        """One person's rows of the `exported` tables. `trials` are all theirs: training and `excluded` ones too."""
        return {}

    def summarise(self, session: Any, trials: Any) -> Any:
        """What `measures` are taken from. `trials` are one person's analysed trials in one phase and condition."""
        return trials

    def observe(self, row: Row, trial: TrialData) -> None:
        """Sees each analysed trial that has samples, with its row of trials.csv. Keep only what figures need."""

    def figures(self, cohort: Any) -> Iterable[Plot]:
        """The few that everybody would look at."""
        return ()

    def further_figures(self, cohort: Any) -> Iterable[Plot]:
        """Those that are drawn only for `munin analyze --all-figures`."""
        return ()

    def tables(self, cohort: Any) -> Iterable[ReportTable]:
        return ()

    def tests(self, cohort: Any) -> Iterable[Any]:
        """Further rows of statistics.csv, as `experiment.analysis.inference.Result`. `family` is their heading."""
        return ()

    def describe(self, condition: Any) -> str:
        """Sentences for the methods on what people did under these settings, a line each.

        The report says of each line in which conditions, and for whom, it held.
        """
        return ""

    def methods(self, cohort: Any) -> str:
        """Sentences for the methods on how the task's metrics and tests were worked out."""
        return ""
