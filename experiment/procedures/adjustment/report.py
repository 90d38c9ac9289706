"""Each person's PSE and JND from their matches."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from experiment.plugins import Column, Condition, Metric, Plot, ReportTable, Row, TaskReport
from experiment.plugins.results import CELL_COLUMNS, LOG_JND, by_cell, log_jnd_label, records_of, table_of, with_cell
from experiment.plugins.varied import shared_unit
from experiment.procedures.adjustment.figure import matches_plot
from experiment.procedures.adjustment.matches import MOST_AT_END, Matches
from experiment.procedures.adjustment.settings import AdjustmentTable
from experiment.reporting import Cohort, Session, statistics, subjects
from experiment.reporting.statistics import pses_against_reference
from protocols.source import dotted
from protocols.units import value_in_words

LABELS = {"pse": "PSE", "jnd": "JND", "log_jnd": "Log JND", "weber_fraction": "Weber fraction"}
HEADINGS = {
    "subject": "Subject",
    "phase": "Phase",
    "condition": "Condition",
    "matches": "Matches",
    "at_end": "At an end",
    "force_limited": "Cut by force limit",
    "pse": "PSE",
    "pse_low": "95% from",
    "pse_high": "to",
    "jnd": "JND",
    "weber_fraction": "Weber fraction",
    "flag": "Flag",
}


def match_columns(unit: str) -> dict[str, Column]:
    return CELL_COLUMNS | {
        "setting": Column(str, "", "What was adjusted"),
        "scale": Column(str, "", "Of the mean and the SD: log or linear"),
        "reference": Column(float, unit, "The value that was to be matched"),
        "matches": Column(int, "", "That were used"),
        "at_end": Column(int, "", "Those of them that lay at an end of the range"),
        "force_limited": Column(int, "", "Trials that were left out because the force limit cut the force"),
        "pse": Column(float, unit, "Point of subjective equality: the level that feels like the reference"),
        "pse_low": Column(float, unit, "The lower end of its 95% interval"),
        "pse_high": Column(float, unit, "The upper end"),
        "jnd": Column(float, unit, "Just-noticeable difference: 0.674 times the SD of the matches"),
        "weber_fraction": Column(float, "", "The just-noticeable difference over the PSE"),
        "flag": Column(str, "", "Why there are no numbers"),
    }


class AdjustmentReport(TaskReport):
    main_measures = ("pse",)

    def __init__(self, tables: Sequence[AdjustmentTable]) -> None:
        self._tables, self._unit = tables, shared_unit(tables)
        self.exported = {"matches": match_columns(self._unit)}
        names = dict.fromkeys(name for table in tables for name in table.measure_names(tables))
        self.measures = [self._measure(name, at_bounds=False) for name in names]
        self.at_bounds = [self._measure(name, at_bounds=True) for name in names]

    def summarise(self, session: Session, trials: pd.DataFrame) -> Matches:
        return Matches(table_of(AdjustmentTable, session, trials), records_of(session, trials))

    def rows(self, session: Session, trials: pd.DataFrame) -> Mapping[str, list[Row]]:
        rows = []
        for cell, of_cell in by_cell(trials):
            matches = self.summarise(session, of_cell)
            varied = {"setting": matches.table.settings_in_words, "scale": "log" if matches.table.is_log else "linear"}
            rows.append(cell | varied | matches.row())
        return {"matches": rows}

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        if len(people := _people(cohort)) and people.matches.any():
            yield matches_plot(cohort, people)

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        if len(people := _people(cohort)):
            rows = people.sort_values("subject", kind="stable")[list(HEADINGS)].fillna({"flag": ""}).to_dict("records")
            with_unit = {name: f"{LABELS[name]}, {self._unit}" for name in ("pse", "jnd") if self._unit}
            caption = "Each person's point of subjective equality (PSE) and just-noticeable difference (JND)"
            yield ReportTable("matches", caption, rows, HEADINGS | with_unit, concern=_concern(people))

    def tests(self, cohort: Cohort) -> Iterator[statistics.Result]:
        if not len(people := _people(cohort)):
            return
        results = []
        for (group, cell), of_cell in people.groupby(["group", "cell"], sort=False):
            kept = of_cell.dropna(subset="pse")
            pses, references = kept.pse.to_numpy(float), kept.reference.to_numpy(float)
            result = pses_against_reference(pses, references, cell, is_log=kept.scale.eq("log").all())
            results.append(replace(result, group=group, phase=of_cell.phase.iloc[0]))
        yield from statistics.holm(results)

    def describe(self, condition: Condition) -> str:
        table = AdjustmentTable.of(condition)
        when = "acted at once, smoothly" if table.live_setting() else "acted from the next turn"
        lines = [
            f"People matched the {table.settings_in_words} by the method of adjustment.",
            "A reference and an adjustable stimulus took turns until the person confirmed a match.",
            f"The adjustable one began well above and well below the reference in turn, at a random distance, and a "
            f"change {when}.",
            f"The reference was {table.shown_unit.quantity(table.reference)}, and the range {table.range_in_words}, "
            f"in steps of {table.step_in_words}.",
        ]
        for setting, value in dotted(table.reference_settings).items():
            differs = f"the {setting} was {value_in_words(setting, value)}"
            lines.append(f"With the reference, and not with the adjustable stimulus, {differs}.")
        return "\n".join(lines)

    def methods(self, cohort: Cohort) -> str:
        scales = " or ".join(sorted({"logarithmic" if table.is_log else "linear" for table in self._tables}))
        words = [
            f"In an adjustment, a person's point of subjective equality (PSE) is the mean of their matches, on a "
            f"{scales} scale. Their just-noticeable difference (JND) is 0.674 times the SD on that scale, corrected "
            "for the number of matches (c4) and given in the setting's unit. The Weber fraction is the JND over the "
            f"PSE. Somebody with over {MOST_AT_END:.0%} of their matches at an end of the range was flagged and left "
            "out."
        ]
        if any(result.tested for result in self.tests(cohort)):
            words.append("PSEs were compared with the reference by t-tests on that scale, with Holm's correction.")
        if cohort.had_forces:
            words.append("A match was left out if the force limit cut the force in one of its last three turns.")
        words.append("The task's own metrics are those of the adjustable stimulus's last turn, up to the match.")
        return " ".join(words)

    def _measure(self, name: str, at_bounds: bool) -> Metric:
        def value(matches: Matches) -> float:
            return getattr(matches.at_bounds if at_bounds else matches.estimate, name)

        column = self.exported["matches"].get(name, LOG_JND)
        label = log_jnd_label(self._unit) if name == "log_jnd" else LABELS[name]
        is_log = all(table.is_log for table in self._tables)
        lowest = 0 if name in ("jnd", "weber_fraction") or (name == "pse" and is_log) else -math.inf
        reported = name != "log_jnd"
        return Metric(name, label, column.unit, value, meaning=column.meaning, reported=reported, lowest=lowest)


def _people(cohort: Cohort) -> pd.DataFrame:
    return with_cell(cohort, "matches") if "matches" in cohort.exported else pd.DataFrame()


def _concern(people: pd.DataFrame) -> str:
    words, matches = [], people.matches
    if at_end := int(people.at_end.sum()):
        words.append(f"{at_end} of {matches.sum()} matches lay at an end of the range, which makes a JND too small.")
    for count, what in ((0, "No match"), (1, "Only one match")):
        if matches.eq(count).any():
            words.append(f"{what} in a condition could be used of {subjects(set(people.subject[matches == count]))}.")
    return " ".join(words)
