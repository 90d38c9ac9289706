"""From a study to its report, figures and statistics."""

from collections import defaultdict
from pathlib import Path

import polars as pl

from experiment.analysis import style
from experiment.analysis.cohort import Cohort, read_cohort
from experiment.analysis.figures import plots
from experiment.analysis.hypotheses import verdicts
from experiment.analysis.output import Track, note_copy, untracked, write_csv
from experiment.analysis.report import Section, write_report
from experiment.analysis.selection import recorded_sessions, select
from experiment.analysis.statistics import all_tests, as_table
from experiment.analysis.tables import cohort_of
from experiment.outputs import appearing_whole
from experiment.plugins.task_report import Row
from experiment.storage.study import Session, Study


def analyze_study(study: Study, out: Path, *, kind: str | None = None, track: Track = untracked) -> list[str]:
    """Make the folder `out`, whole or not at all. Returns warnings, such as of a damaged sample file."""
    sessions = recorded_sessions(study)
    included, excluded = select(sessions, kind)
    cohorts: dict[str, list[Session]] = {}
    for session in included:
        cohorts.setdefault(cohort_of(session), []).append(session)
    problems: list[str] = []
    with appearing_whole(out) as draft:
        draft.mkdir()
        sections = []
        for number, members in enumerate(cohorts.values(), 1):
            cohort = read_cohort(track(members, "Analysing"), problems)
            folder = draft / "figures" / (f"cohort-{number}" if len(cohorts) > 1 else "")
            sections.append(_section(cohort, folder, problems))
        _write_tables(sections, draft)
        title = (sections and sections[-1].cohort.protocol.title) or study.folder.resolve().name
        write_report(draft / "report.html", title, sections, excluded, study.entries("amended"), problems)
    if not sections:
        problems.append("There is no complete session to analyse. The report lists the reasons.")
    return problems + note_copy(study, "report", out, sessions)


def _section(cohort: Cohort, folder: Path, problems: list[str]) -> Section:
    results, own_tests = all_tests(cohort), [test for report, own in cohort.tasks for test in report.tests(own)]
    tables = [table for report, own in cohort.tasks for table in report.tables(own)]
    folder.mkdir(parents=True)
    with style.styled(cohort.protocol.texts.font, problems):
        figures = [(style.save(each, folder, cohort.simulated), each.caption) for each in plots(cohort, results)]
    return Section(cohort, results, verdicts(cohort, results), own_tests, tables, figures)


def _write_tables(sections: list[Section], folder: Path) -> None:
    tests = [as_table(section.results + section.own_tests, section.cohort) for section in sections]
    write_csv(pl.concat(tests or [as_table([])]), folder / "statistics.csv")
    files: dict[str, list[Row]] = defaultdict(list)
    for section in sections:
        origin = {"cohort": section.cohort.name, "simulated": section.cohort.simulated}
        files["hypotheses"] += [
            {"hypothesis": hypothesis.name, "verdict": verdict, "metric": metric, "finding": finding, "p": result.p}
            | origin
            for hypothesis, verdict, evidence in section.verdicts
            for metric, finding, result in evidence
        ]
        for table in section.tables:
            files[table.name] += [row | origin for row in table.rows]
    for name, rows in files.items():
        if rows:
            write_csv(pl.DataFrame(rows).fill_nan(None), folder / f"{name}.csv")
