"""What steering adds to the report."""

from collections.abc import Iterator

from experiment.analysis.cohort import Cohort
from experiment.analysis.inference import Result
from experiment.plugins.metric import TrialData
from experiment.plugins.task_report import Plot, ReportTable, Row, TaskReport
from experiment.tasks.steering import figures, steering_law
from experiment.tasks.steering.traces import Traces


class SteeringReport(TaskReport):
    def __init__(self) -> None:
        self.traces = Traces()

    def observe(self, row: Row, trial: TrialData) -> None:
        self.traces.add(row, trial)

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        if fits := steering_law.fits(cohort):
            yield figures.steering_law(fits)
        yield from figures.movement_plots(cohort, self.traces)

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        if fits := steering_law.fits(cohort):
            yield steering_law.table(fits)

    def tests(self, cohort: Cohort) -> list[Result]:
        return [fit.result for fit in steering_law.fits(cohort)]

    def methods(self, cohort: Cohort) -> str:
        return (
            "Completion time runs from leaving the start to reaching the target. Wall hits are the collisions before "
            "a trial was completed or skipped, without false starts and voided attempts. A y-reversal is a change of "
            f"the tool's direction in y followed by at least {1000 * cohort.analysis.reversal_travel_m:g} mm of "
            "travel. Conflict force is the magnitude of the guidance force before any limit."
        )
