"""Each person's exponent, and the geometric means behind it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import geometric_mean

import pandas as pd

from experiment.plugins import Column, Condition, Metric, Plot, ReportTable, Row, TaskReport
from experiment.plugins.results import CELL_COLUMNS, by_cell, records_of, table_of, with_cell
from experiment.procedures.magnitude.estimates import CONSTANT, Estimates
from experiment.procedures.magnitude.figure import log_log_plot, on_one_scale
from experiment.procedures.magnitude.settings import MagnitudeTable
from experiment.reporting import Cohort, Session, subjects

EXPONENT = "The slope of the log of the estimates on the log of the level"
LOG_ESTIMATE = "The natural logarithm of the estimate that the person's power law gives at the study's middle level"
PLACE = CELL_COLUMNS | {
    "setting": Column(str, "", "What was varied"),
    "standard": Column(float, "", "The level that came first with a number, in the setting's unit; empty without one"),
}
MAGNITUDES = PLACE | {
    "level": Column(float, "", "The setting's value, in its unit"),
    "answers": Column(int, "", "At this level, without those whose force was cut"),
    "geometric_mean": Column(float, "", "Of those answers, on the person's own scale"),
}
POWER_LAWS = PLACE | {
    "answers": Column(int, "", "That were fitted"),
    "zeros": Column(int, "", "Answers of 0. Each counts as half of the smallest other answer"),
    "force_limited": Column(int, "", "Trials that were left out because the force limit cut the force"),
    "exponent": Column(float, "", EXPONENT),
    "scale": Column(float, "", "The estimate that the power law gives at a level of 1"),
    "r_squared": Column(float, "", "The share of the variance of the log geometric means that the line explains"),
    "flag": Column(str, "", "Why there is no fit, or which levels it lacks"),
}
HEADINGS = {
    "subject": "Subject",
    "phase": "Phase",
    "condition": "Condition",
    "answers": "Answers",
    "zeros": "Zeros",
    "force_limited": "Cut by force limit",
    "exponent": "Exponent",
    "r_squared": "R²",
    "flag": "Flag",
}
MEAN_HEADINGS = {"group": "Group", "level": "Level", "people": "People", "geometric_mean": "Geometric mean"}


class MagnitudeReport(TaskReport):
    main_measures = ("exponent",)

    def __init__(self, tables: Sequence[MagnitudeTable]) -> None:
        self._tables = tables
        self.exported = {"magnitudes": MAGNITUDES, "power_laws": POWER_LAWS}
        self.at_bounds = [
            Metric("exponent", "Exponent", "", _exponent, meaning=EXPONENT),
            Metric("log_estimate", "Log estimate", "", self._log_estimate, meaning=LOG_ESTIMATE, reported=False),
        ]
        self.measures = [replace(measure, function=partial(_unless_constant, measure)) for measure in self.at_bounds]

    def summarise(self, session: Session, trials: pd.DataFrame) -> Estimates:
        return Estimates(table_of(MagnitudeTable, session, trials), records_of(session, trials))

    def rows(self, session: Session, trials: pd.DataFrame) -> Mapping[str, list[Row]]:
        magnitudes, power_laws = [], []
        for cell, of_cell in by_cell(trials):
            estimates = self.summarise(session, of_cell)
            place = cell | {"setting": estimates.table.settings_in_words, "standard": estimates.table.standard or None}
            magnitudes += [place | row for row in estimates.of_levels()]
            power_laws.append(place | estimates.of_person())
        return {"magnitudes": magnitudes, "power_laws": power_laws}

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        if len(means := self._means(cohort)):
            yield log_log_plot(cohort, means, {table.settings_in_words: table.shown_unit for table in self._tables})

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        if len(means := self._means(cohort)):
            by_level = means.groupby(["group", "phase", "condition", "level"], sort=False).equalised
            rows = by_level.agg(people="size", geometric_mean=geometric_mean).reset_index().to_dict("records")
            caption = "The geometric mean of the estimates at each level, with any scale of a person's own taken out"
            yield ReportTable("mean_magnitudes", caption, rows, HEADINGS | MEAN_HEADINGS)
        if "power_laws" in cohort.exported and len(laws := with_cell(cohort, "power_laws")):
            rows = laws.sort_values("subject", kind="stable")[list(HEADINGS)].fillna({"flag": ""}).to_dict("records")
            yield ReportTable("power_laws", "Each person's power law", rows, HEADINGS, concern=_concern(laws))

    def describe(self, condition: Condition) -> str:
        table = MagnitudeTable.of(condition)
        lines = [
            f"People estimated the {table.settings_in_words} at {table.levels_in_words}, in random order.",
            f"People typed a number {'of 0 or more' if table.allow_zero else 'above 0'} for “{table.question}”",
        ]
        if table.standard:
            standard, number = table.shown_unit.quantity(table.standard), table.standard_number
            lines.append(f"Every trial began with a standard of {standard}, given the number {number:g}.")
        else:
            lines.append("There was no standard, so each person chose their own scale.")
        return "\n".join(lines)

    def methods(self, cohort: Cohort) -> str:
        words = [
            "Each person's estimates at a level were averaged geometrically. Their exponent is the least-squares slope "
            "of the logarithm of these means on that of the level, which their own scale does not change."
        ]
        if any(table.allow_zero for table in self._tables):
            words.append("An answer of 0 counted as half of that person's smallest other answer in the condition.")
        if "log_estimate" in cohort.measures:
            middles = dict.fromkeys(table.shown_unit.quantity(self._middle_level(table)) for table in self._tables)
            words.append(f"The log estimate is the height of that line at {' or '.join(middles)}.")
        if not all(table.standard for table in self._tables):
            words.append(
                "For the means over people, a person's estimates without a standard were multiplied by one factor "
                "that made their geometric mean that of their group."
            )
        words.append("Somebody who gave one number to everything was flagged and left out.")
        words.append("Trials in which the force limit cut the force were left out.")
        return " ".join(words)

    def _means(self, cohort: Cohort) -> pd.DataFrame:
        return on_one_scale(with_cell(cohort, "magnitudes")) if "magnitudes" in cohort.exported else pd.DataFrame()

    def _log_estimate(self, estimates: Estimates) -> float | None:
        return estimates.log_estimate_at(self._middle_level(estimates.table))

    def _middle_level(self, table: MagnitudeTable) -> float:
        """The same in all conditions that vary this setting, or other levels would pass for an effect."""
        levels = [level for other in self._tables if other.settings == table.settings for level in other.levels]
        return float(f"{geometric_mean([min(levels), max(levels)]):.3g}")


def _exponent(estimates: Estimates) -> float | None:
    return estimates.law.exponent if estimates.law else None


def _unless_constant(measure: Metric, estimates: Estimates) -> float | str | None:
    return None if estimates.is_constant else measure.function(estimates)


def _concern(laws: pd.DataFrame) -> str:
    words, is_constant = [], laws.flag.eq(CONSTANT)
    if zeros := laws.zeros.sum():
        words.append(
            f"{zeros} of {laws.answers.sum()} estimates were 0. Each counts as half of the person's smallest other "
            "answer, so their exponent rests on that rule."
        )
    if is_constant.any():
        words.append(f"The same number was given to everything by {subjects(set(laws.subject[is_constant]))}.")
    usual = laws.groupby("cell").exponent.transform("median")
    if (against := laws.exponent * usual < 0).any():
        words.append(f"The estimates of {subjects(set(laws.subject[against]))} ran the other way than most people's.")
    if flagged := laws.flag[~is_constant].count():
        words.append(f"{flagged} of {len(laws)} power laws lack answers at some level, or could not be fitted.")
    return " ".join(words)
