"""Which figures a report has, and where they stand. Drawing takes longer than all the sums, so there are few."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from experiment.analysis import style
from experiment.analysis.answer_figures import hypothesis_plot
from experiment.analysis.detail_figures import detail_plots, learning_plots
from experiment.analysis.drawing import with_values
from experiment.analysis.findings import Findings
from experiment.analysis.main_figures import interaction_plots, overview_plot
from experiment.plugins.task_report import Plot


class SavedFigure(NamedTuple):
    svg: Path
    caption: str


class Figures(NamedTuple):
    of_answers: list[SavedFigure]  # of the hypotheses, or else of the main measures
    others: list[SavedFigure]


def draw_figures(findings: Findings, folder: Path, everything: bool, problems: list[str]) -> Figures:
    cohort = findings.cohort
    folder.mkdir(parents=True)

    def saved(plot: Plot) -> SavedFigure:
        return SavedFigure(style.save(plot, folder, cohort.simulated), plot.caption)

    with style.styled(cohort.protocol.texts.font, problems):
        of_tasks = list(cohort.report.figures(cohort))
        of_answers = {plot.name: plot for plot in _answer_plots(findings, of_tasks)}  # one may show several
        others = (plot for plot in _other_plots(findings, of_tasks, everything) if plot.name not in of_answers)
        return Figures(list(map(saved, of_answers.values())), list(map(saved, others)))


def _showing(measure: str, plots: list[Plot]) -> Plot | None:
    return next((plot for plot in plots if measure in plot.measures), None)


def _answer_plots(findings: Findings, of_tasks: list[Plot]) -> Iterator[Plot]:
    for number, estimates in enumerate(findings.estimates, 1):
        unshown = []
        for estimate in estimates:
            hypothesis = estimate.hypothesis
            needs_its_own = hypothesis.same or hypothesis.interaction  # a margin, or lines that may be parallel
            if not needs_its_own and (plot := _showing(estimate.metric, of_tasks)):
                yield plot
            elif any(map(len, estimate.values.values())):
                unshown.append(estimate)
        if unshown:
            yield hypothesis_plot(f"hypothesis_{number}", unshown, findings.labels)
    if not findings.verdicts:
        for number, measure in enumerate(findings.main_measures, 1):
            if measure in with_values(findings.cohort):
                yield _showing(measure, of_tasks) or _of_measure(findings, measure)._replace(name=f"main_{number}")


def _of_measure(findings: Findings, measure: str) -> Plot:
    cohort = findings.cohort
    return next(interaction_plots(cohort, [measure]), None) or overview_plot(cohort, [measure], findings.results)


def _other_plots(findings: Findings, of_tasks: list[Plot], everything: bool) -> Iterator[Plot]:
    cohort = findings.cohort
    measures = with_values(cohort)
    if measures:
        yield overview_plot(cohort, measures, findings.results + findings.judged)
    yield from of_tasks
    if everything:
        yield from cohort.report.further_figures(cohort)
        yield from interaction_plots(cohort, measures)
        yield from detail_plots(cohort)
    else:
        main = [name for name in findings.main_measures if name in cohort.metrics and not _showing(name, of_tasks)]
        yield from learning_plots(cohort, main)
