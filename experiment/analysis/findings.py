"""All that is found in one cohort, and the CSV files that hold it."""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from experiment.analysis.against_reference import AGAINST_REFERENCE, cell_tested
from experiment.analysis.cohort import Cohort
from experiment.analysis.estimates import Estimate, estimates, main_measures
from experiment.analysis.hypotheses import Verdict, verdicts
from experiment.analysis.inference import Result
from experiment.analysis.labels import Labels
from experiment.analysis.means import mean_tables
from experiment.analysis.outliers import outliers
from experiment.analysis.output import write_csv
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.statistics import all_tests
from experiment.plugins.task_report import ReportTable, Row

STATISTICS = (
    "metric test effect statistic df1 df2 p_uncorrected p epsilon effect_size ci_low ci_high difference n correction "
    "effect_size_name family group note phase condition mean_a mean_b difference_low difference_high post_hoc "
    "cohort simulated"
)
OF_HYPOTHESES = (
    "p p_uncorrected correction test effect statistic df1 n mean_a mean_b difference difference_low difference_high"
)
FLAGGED = "with the flagged fits at their bounds"


@dataclass
class Findings:
    cohort: Cohort
    original: AnalysisPlan
    results: list[Result]
    task_tests: list[Result]
    tables: list[ReportTable]
    verdicts: list[Verdict]
    verdicts_with_everyone: list[Verdict]  # empty unless something is excluded
    verdicts_at_bounds: list[Verdict]  # empty unless a value is flagged and left out
    excluded_people: int
    outliers: list[Row]

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.cohort)

    @cached_property
    def estimates(self) -> list[list[Estimate]]:
        """For each verdict, by metric."""
        return [estimates(self.cohort, verdict) for verdict in self.verdicts]

    @cached_property
    def main_measures(self) -> list[str]:
        return main_measures(self.cohort)

    @property
    def post_hoc(self) -> list[str]:
        """The settings that differ from the original plan."""
        return list(self.cohort.plan.changes_since(self.original).values())

    @property
    def judged(self) -> list[Result]:
        """The tests behind the verdicts."""
        return [evidence.result for verdict in self.verdicts for evidence in verdict.evidence]

    def plain_test(self, judged: Result) -> Result | None:
        """The same difference without covariates, corrected over all of the measure's pairs."""

        def subject(result: Result) -> tuple:
            return result.metric, result.effect, result.phase, result.condition, result.group

        plain = (result for result in self.results if result.family in ("conditions", "phases", "groups"))
        return next((result for result in plain if subject(result) == subject(judged) and result.tested), None)

    def variants(self, index: int) -> dict[str, Verdict]:
        """That verdict as it is with other data, by what those are. Only where they could change it."""
        found = {}
        if self.verdicts_with_everyone:
            found["without the exclusions"] = self.verdicts_with_everyone[index]
        flagged = self.cohort.flagged.any()
        if any(flagged.get(metric) for metric in self.verdicts[index].hypothesis.metrics):
            found[FLAGGED] = self.verdicts_at_bounds[index]
        return found


def find(cohort: Cohort, original: AnalysisPlan, with_everyone: Cohort | None) -> Findings:
    at_bounds = cohort.with_flagged()
    return Findings(
        cohort,
        original,
        results=all_tests(cohort),
        task_tests=[_with_basis(result, cohort) for result in cohort.report.tests(cohort)],
        tables=list(cohort.report.tables(cohort)),
        verdicts=verdicts(cohort, original),
        verdicts_with_everyone=verdicts(with_everyone, original) if with_everyone else [],
        verdicts_at_bounds=verdicts(at_bounds, original) if at_bounds else [],
        excluded_people=len(with_everyone.people) - len(cohort.people) if with_everyone else 0,
        outliers=outliers(cohort),
    )


def _with_basis(result: Result, cohort: Cohort) -> Result:
    """A PSE that was held against its reference has the unit of its own cell."""
    if result.family != AGAINST_REFERENCE:
        return result
    return replace(result, basis=cohort.bases(result.metric).get((result.group, cell_tested(result))))


def write_tables(found: list[Findings], folder: Path) -> None:
    files: dict[str, list[Row]] = defaultdict(list)
    for findings in found:
        tables = {table.name: table.rows for table in findings.tables} | {
            "statistics": [_test_row(result, findings) for result in findings.results + findings.task_tests],
            "hypotheses": hypothesis_rows(findings),
            "outliers": findings.outliers,
        }
        for name, rows in tables.items():
            files[name] += [
                row | {"cohort": findings.cohort.name, "simulated": findings.cohort.simulated} for row in rows
            ]
    _write(files.pop("statistics", []), STATISTICS.split(), folder / "statistics.csv")
    for name, rows in files.items():
        if rows:
            _write(rows, list(dict.fromkeys(key for row in rows for key in row)), folder / f"{name}.csv")
    for name, (table, _) in mean_tables([findings.cohort for findings in found]).items():
        write_csv(table, folder / f"{name}.csv")


def _write(rows: list[Row], columns: list[str], file: Path) -> None:
    write_csv(pa.table({name: pa.array([row.get(name) for row in rows], from_pandas=True) for name in columns}), file)


def _test_row(result: Result, findings: Findings) -> Row:
    low, high = result.interval()
    row = {field.name: getattr(result, field.name) for field in fields(result)}
    return row | {"ci_low": low, "ci_high": high, "post_hoc": bool(findings.post_hoc)}


def hypothesis_rows(findings: Findings) -> list[Row]:
    variants = {
        "without_exclusions": findings.verdicts_with_everyone or findings.verdicts,
        "at_bounds": findings.verdicts_at_bounds or findings.verdicts,
    }
    rows = []
    for index, judged in enumerate(findings.verdicts):
        for place, (metric, finding, result) in enumerate(judged.evidence):
            row: Row = {
                "hypothesis": judged.hypothesis.name,
                "verdict": judged.verdict,
                "metric": metric,
                "finding": finding,
            }
            row |= {name: getattr(result, name) for name in OF_HYPOTHESES.split()} | {"status": judged.status}
            for name, others in variants.items():
                row |= {f"verdict_{name}": others[index].verdict, f"p_{name}": others[index].evidence[place].result.p}
            rows.append(row | {name: getattr(result, name) for name in ("df2", "epsilon", "margin", "note")})
    return rows
