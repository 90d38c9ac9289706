"""What steering adds to the report."""

from collections.abc import Iterator

from experiment.plugins import Condition
from experiment.plugins.metric import TrialData
from experiment.plugins.task_report import Plot, ReportTable, Row, TaskReport
from experiment.reporting import Cohort
from experiment.reporting.statistics import Result
from experiment.tasks.steering import methods, steering_law
from experiment.tasks.steering.pooled_table import pooled_table
from experiment.tasks.steering.reversal_thresholds import ReversalThresholds
from experiment.tasks.steering.traces import Traces
from protocols.steering import SteeringCondition


class SteeringReport(TaskReport):
    main_measures = ("completion_time_s",)

    def __init__(self) -> None:
        self.traces, self.thresholds = Traces(), ReversalThresholds()

    def observe(self, row: Row, trial: TrialData) -> None:
        self.traces.add(row, trial)
        self.thresholds.add(row, trial)

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        from experiment.tasks.steering import figures  # an export needs no Matplotlib

        if fits := steering_law.fits(cohort):
            yield figures.steering_law(cohort, fits)
        yield from figures.trajectories(cohort, self.traces)

    def further_figures(self, cohort: Cohort) -> Iterator[Plot]:
        from experiment.tasks.steering import figures

        return figures.speed_plots(cohort, self.traces)

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        if fits := steering_law.fits(cohort):
            yield steering_law.table(fits)
        yield pooled_table(cohort)
        yield from self.thresholds.tables(cohort)

    def tests(self, cohort: Cohort) -> list[Result]:
        return [*(fit.result for fit in steering_law.fits(cohort)), *self.thresholds.tests(cohort)]

    def describe(self, condition: Condition) -> str:
        return "\n".join(methods.described(SteeringCondition.of(condition)))

    def methods(self, cohort: Cohort) -> str:
        guided = bool(cohort.cells_with("max_conflict_force_n"))
        return methods.measured(cohort.analysis, guided, bool(steering_law.fits(cohort)))
