"""The rows of the tables that the report folds away, in people's words and units."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from experiment.analysis import wording
from experiment.analysis.cohort import Cohort
from experiment.analysis.findings import Findings
from experiment.analysis.inference import Result
from experiment.analysis.labels import Labels
from experiment.plugins.task_report import ReportTable, Row

MAX_TESTS = 24  # in one table. The rest are left to statistics.csv
ROUNDING_ERROR = 1e-6  # as a share of the largest cell. The samples have seven digits
OUTCOMES = ["completed", "timeout", "voided", "interrupted"]


def summary(cohort: Cohort, people: pd.Index) -> list[tuple[str, list[str]]]:
    """For each measure, its mean (SD) over people in each cell."""
    labels, rows = Labels(cohort), []
    for name in dict.fromkeys([*cohort.measures, *cohort.means]):
        means = cohort.means[name].loc[people] * labels.unit(name).scale
        if means.notna().any(axis=None):
            rows.append((labels.axis(name), _described(means, _digits(means))))
    return rows


def _digits(means: pd.DataFrame) -> int:
    """Enough for the spread, and for the smallest cell beside one that is far larger."""
    sizes = means.abs().mean()
    smallest = sizes[sizes > ROUNDING_ERROR * sizes.max()].min()
    return max(wording.digits_for(means.std().fillna(sizes).max()), wording.digits_for(smallest))


def _described(by_person: pd.DataFrame, digits: int) -> list[str]:
    """Each column, with its own n if somebody's value is missing."""
    cells = []
    for mean, sd, count in zip(by_person.mean(), by_person.std(), by_person.count(), strict=True):
        text = wording.number(mean, digits) if count else ""
        if count > 1:
            text += f" ({wording.number(sd, digits)})"
        if 0 < count < len(by_person):
            text += f", n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{count}"
        cells.append(text)
    return cells


def heading(table: ReportTable, column: str, findings: Findings) -> str:
    if column in table.headings:
        return findings.labels.cell(table.headings[column])
    return findings.labels.axis(column)


def entry(table: ReportTable, column: str, value: object, findings: Findings) -> str:
    """A column without a heading of its own may be a measure, and then has its unit."""
    labels = findings.labels
    if isinstance(value, str):
        return table.labels.get(value) or labels.condition(labels.cell(value))
    if isinstance(value, float) and column in table.units:
        value *= table.units[column].scale
    elif isinstance(value, float) and column not in table.headings:
        value *= labels.unit(column).scale
    return wording.cell(value)


class TestTable(NamedTuple):
    caption: str
    results: list[Result]
    omitted: int


def test_tables(findings: Findings) -> Iterator[TestTable]:
    """One for each measure, and for each family of the tasks' own tests. None where there is nothing to compare."""
    labels = findings.labels
    by_caption: dict[str, list[Result]] = {}
    for result in findings.results:
        if result.family != "reliability":
            about = ": order of execution" if result.family == "order" else ""
            by_caption.setdefault(labels.axis(result.metric) + about, []).append(result)
    for result in findings.task_tests:
        by_caption.setdefault(f"{labels.axis(result.metric)}: {result.family}", []).append(result)
    for caption, results in by_caption.items():
        if not any(result.n for result in results):
            continue
        shown = results
        if len(results) > MAX_TESTS:
            shown = [result for result in results if not result.levels and not result.group][:MAX_TESTS]
        yield TestTable(caption, shown, len(results) - len(shown))


def attempt_counts(cohort: Cohort) -> pd.DataFrame:
    attempts, trials, scores = cohort.attempts, cohort.trials, cohort.scores
    outcomes = dict.fromkeys([*OUTCOMES, *attempts.outcome])
    counted = {outcome.replace("_", " ").capitalize(): attempts[attempts.outcome == outcome] for outcome in outcomes}
    counted["Trials skipped"] = trials[trials.status == "skipped"]
    counted["Trials with a gap in the samples"] = trials[trials.has_gap.eq(True)]
    counted["Trials whose samples are lost"] = without_samples(trials)
    counted["Questionnaires declined"] = scores[scores.declined]
    counts = pd.DataFrame({name: rows.cell.value_counts() for name, rows in counted.items()})
    return counts.reindex(cohort.cells.index).fillna(0).astype(int).T


def without_samples(trials: pd.DataFrame) -> pd.DataFrame:
    """Those whose attempt was completed, and whose samples are lost."""
    return trials[trials.attempt.notna() & (trials.status == "completed") & trials.longest_gap_s.isna()]


def person_quality(cohort: Cohort) -> pd.DataFrame:
    by_person = cohort.quality.groupby("subject")
    sums = by_person[["ticks", "missed_ticks", "saturated_ticks", "lost_frames", "dropped_frames"]].sum().astype(int)
    return sums.assign(longest_gap_ms=1000 * by_person.longest_gap_s.max())


def remarks(cohort: Cohort) -> list[Row]:
    """Each voided attempt and skipped trial, with the experimenter's reason."""
    voided = cohort.attempts[cohort.attempts.outcome == "voided"].assign(what="Attempt voided")
    skipped = cohort.all_trials[cohort.all_trials.status == "skipped"].assign(what="Trial skipped")
    rows = pd.concat([voided, skipped]).sort_values(["subject", "block", "trial"])
    return rows.fillna({"reason": ""}).to_dict("records")
