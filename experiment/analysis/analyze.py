"""From a study to its report, figures and statistics."""

from pathlib import Path

import polars as pl

from experiment.analysis import steering, style
from experiment.analysis.cohort import Cohort, read_cohort
from experiment.analysis.figures import plots
from experiment.analysis.hypotheses import verdicts
from experiment.analysis.output import Track, note_copy, untracked, write_csv
from experiment.analysis.report import Section, write_report
from experiment.analysis.selection import recorded_sessions, select
from experiment.analysis.statistics import all_tests, as_table
from experiment.analysis.tables import cohort_of
from experiment.outputs import appearing_whole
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
    fits = steering.fits(cohort)
    results = all_tests(cohort) + [fit.result for fit in fits]
    folder.mkdir(parents=True)
    with style.styled(cohort.protocol.texts.font, problems):
        figures = [(style.save(each, folder, cohort.simulated), each.caption) for each in plots(cohort, results, fits)]
    return Section(cohort, results, verdicts(cohort, results), fits, figures)


def _write_tables(sections: list[Section], folder: Path) -> None:
    tests = [as_table(section.results, section.cohort) for section in sections]
    write_csv(pl.concat(tests or [as_table([])]), folder / "statistics.csv")
    hypotheses, lines = [], []
    for cohort, _, judged, fits, _ in sections:
        origin = {"cohort": cohort.name, "simulated": cohort.simulated}
        hypotheses += [
            {"hypothesis": hypothesis.name, "verdict": verdict, "metric": metric, "finding": finding, "p": result.p}
            | origin
            for hypothesis, verdict, evidence in judged
            for metric, finding, result in evidence
        ]
        lines += [
            {"conditions": fit.name, "intercept_s": fit.intercept_s, "slope_s": fit.slope_s, "r_squared": fit.r_squared}
            | origin
            for fit in fits
        ]
    for name, rows in {"hypotheses": hypotheses, "steering_law": lines}.items():
        if rows:
            write_csv(pl.DataFrame(rows).fill_nan(None), folder / f"{name}.csv")
