"""What a study's phases made of each person's results: the tables, the measure `sets_needed`, and the sentences."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from experiment.analysis.columns import GROUP, count, flag, measure, text
from experiment.analysis.terms import Terms
from experiment.analysis.wording import counted, listed, subjects
from experiment.plugins.metric import Metric
from experiment.plugins.task_report import ReportTable, Row, TaskReport
from experiment.storage.session import Session
from protocols.phases import Phase
from protocols.results import SETS_NEEDED
from protocols.schema import Protocol
from protocols.units import Unit

if TYPE_CHECKING:
    from experiment.analysis.cohort import Cohort

PHASE = GROUP | {"phase": text("The phase that it was decided for")}
CRITERIA = PHASE | {
    SETS_NEEDED: count("The sets that they did: until the criterion was met, or else the most that were allowed"),
    "met": flag("True if they met the criterion; empty while they may still"),
    "mean": measure("", "Of the criterion's metric, when it was last judged"),
    "sets_not_needed": count("Sets that the protocol allowed beyond those. They are neither skipped nor missing"),
}
FROM_RESULTS = PHASE | {
    "setting": text("The setting that was taken from a result"),
    "value": measure("", "What they got, in that setting's unit"),
    "result": measure("", "The earlier result, as it was measured then; empty if it was missing or flagged"),
    "origin": text("result; held, at an end of the range; experimenter; or simulation_rule, the middle of the range"),
    "cause": text("Why the result did not decide"),
    "reason": text("Why the experimenter chose that value"),
}
SETS = Metric(
    SETS_NEEDED,
    "Sets needed",
    "",
    lambda sets: sets,
    meaning="Sets until the criterion was met. Somebody who never met it counts with all that they did",
    reported=False,
)
HEADINGS = {SETS_NEEDED: "Sets", "met": "Criterion met", "mean": "Last mean", "origin": "Decided by"}
HEADINGS |= {name: name.capitalize() for name in ("subject", "phase", "setting", "value", "result", "cause", "reason")}
ORIGINS = {
    "result": "their result",
    "held": "their result, held at the range's end",
    "experimenter": "the experimenter",
    "simulation_rule": "the rule for simulations",
}


class DecisionReport(TaskReport):
    def __init__(self, protocols: Iterable[Protocol]) -> None:
        phases = [phase for protocol in protocols for phase in protocol.phases]
        exported = {}
        if any(phase.until for phase in phases):
            exported["criteria"], self.measures = CRITERIA, [SETS]
        if any(phase.from_results for phase in phases):
            exported["from_results"] = FROM_RESULTS
        self.exported = exported

    def rows(self, session: Session, trials: pd.DataFrame) -> Mapping[str, list[Row]]:
        group = {"group": session.group or None}
        chosen = [
            group | vars(choice) | {"cause": choice.cause or None, "reason": choice.reason or None}
            for choice in session.progress.chosen_settings.values()
        ]
        rows = {"criteria": [group | row for row in _criteria(session)], "from_results": chosen}
        return {name: rows[name] for name in self.exported}

    def summarise(self, session: Session, trials: pd.DataFrame) -> int | None:
        phase = trials.phase.iloc[0]
        return session.progress.judged_sets[phase][-1].set if session.progress.is_settled(phase) else None

    def tables(self, cohort: "Cohort") -> Iterator[ReportTable]:
        terms = cohort.terms
        if "criteria" in self.exported:
            yield _criteria_table(cohort, terms)
        if "from_results" in self.exported:
            yield _from_results_table(cohort, terms)


def _phases(cohort: "Cohort") -> list[Phase]:
    return [phase for version in cohort.numbered_versions.values() for phase in version.protocol.phases]


def _in_units(table: ReportTable, terms: Terms, names: Mapping[str, list[str]]) -> ReportTable:
    """`names` has the measures or settings that each column holds. Where their units differ, it stays in SI."""
    headings, units = dict(table.headings), {}
    for column, held in names.items():
        if len(of_column := set(map(terms.unit, held))) == 1:
            units[column] = of_column.pop()
            headings[column] = units[column].caption(headings[column])
        else:
            headings[column] += ", in SI units"
    return table._replace(headings=headings, units=units)


def _criteria_table(cohort: "Cohort", terms: Terms) -> ReportTable:
    table = cohort.exported["criteria"][["subject", "phase", SETS_NEEDED, "met", "mean"]]
    concerns = [
        f"The criterion of {phase} was never met by {_who(never)}, who went on after the most sets that were allowed."
        for phase, never in table[~table.met.astype(bool)].groupby("phase", sort=False)
    ]
    rows = table.assign(met=table.met.map({True: "yes", False: "no"})).to_dict("records")
    shown = ReportTable("criteria", "The sets that each person needed.", rows, HEADINGS, concern=" ".join(concerns))
    return _in_units(shown, terms, {"mean": [phase.until.metric for phase in _phases(cohort) if phase.until]})


def _from_results_table(cohort: "Cohort", terms: Terms) -> ReportTable:
    table = cohort.exported["from_results"]
    concerns = [
        sentence
        for (phase, setting), of_setting in table.groupby(["phase", "setting"], sort=False)
        for sentence in _not_from_result(phase, setting, of_setting, terms)
    ]
    table = table.assign(origin=table.origin.map(ORIGINS)).fillna({"cause": "", "reason": ""})
    rows = table[["subject", *FROM_RESULTS]].drop(columns="group").to_dict("records")
    caption = "The settings that were taken from each person's results."
    rules = [stated for phase in _phases(cohort) for stated in phase.from_results.items()]
    labels = {setting: terms.setting(setting) for setting, _ in rules}
    shown = ReportTable("from_results", caption, rows, HEADINGS, labels=labels, concern=" ".join(concerns))
    return _in_units(shown, terms, {"value": list(labels), "result": [rule.measure for _, rule in rules]})


def _amount(value: float, unit: Unit) -> str:
    return unit.quantity(float(f"{value:.4g}"))


def _criteria(session: Session) -> Iterator[Row]:
    for phase, judged in session.progress.judged_sets.items():
        last, blocks = judged[-1], len(session.progress.blocks_in(phase))
        row: Row = {"phase": phase, "mean": last.mean}
        if last.ends_phase:
            not_needed = last.blocks_not_needed * last.set // blocks
            row |= {SETS_NEEDED: last.set, "met": last.met, "sets_not_needed": not_needed}
        yield row


def decision_sentences(cohort: "Cohort", terms: Terms) -> Iterator[str]:
    """For the methods: who needed how many sets, and whose settings did not follow their result."""
    if "criteria" in cohort.exported:
        for phase, rows in cohort.exported["criteria"].groupby("phase", sort=False):
            yield from _sets_needed(str(phase), rows)
    if "from_results" in cohort.exported:
        for (phase, setting), rows in cohort.exported["from_results"].groupby(["phase", "setting"], sort=False):
            yield from _values_given(phase, setting, rows, terms)


def _sets_needed(phase: str, rows: pd.DataFrame) -> Iterator[str]:
    met, never = rows[rows.met.astype(bool)], rows[~rows.met.astype(bool)]
    if len(met):
        needed = (f"{counted(int(sets), 'set')} by {_who(alike)}" for sets, alike in met.groupby(SETS_NEEDED))
        yield f"The criterion of {phase} was met after {'; after '.join(needed)}."
    for sets, alike in never.groupby(SETS_NEEDED):
        yield f"The criterion of {phase} was never met by {_who(alike)}, who went on after {counted(int(sets), 'set')}."


def _values_given(phase: str, setting: str, rows: pd.DataFrame, terms: Terms) -> Iterator[str]:
    least, median, most = (_amount(value, terms.unit(setting)) for value in rows.value.quantile([0, 0.5, 1]))
    values = least if least == most else f"{least} to {most} (median {median})"
    yield f"In {phase}, the {terms.setting(setting)} was {values}."
    yield from _not_from_result(phase, setting, rows, terms)


def _not_from_result(phase: str, setting: str, rows: pd.DataFrame, terms: Terms) -> Iterator[str]:
    what, unit = f"the {terms.setting(setting)} in {phase}", terms.unit(setting)
    for value, alike in rows[rows.origin == "held"].groupby("value"):
        held = f"was held at {unit.quantity(value)}, the end of its range"
        yield f"For {_who(alike)}, {what} {held}: the result would have put it beyond that."
    if len(decided := rows[rows.origin == "experimenter"]):
        choices = [
            f"{unit.quantity(row.value)} for subject {row.subject} (“{row.reason}”)" for row in decided.itertuples()
        ]
        yield f"Where the result could not be used for {what}, the experimenter chose {listed(choices)}."
    if len(ruled := rows[rows.origin == "simulation_rule"]):
        yield (
            f"The result of {_who(ruled)} could not be used for {what}, so the rule for simulations gave the range's "
            "middle."
        )


def _who(rows: pd.DataFrame) -> str:
    return subjects(rows.subject.unique())
