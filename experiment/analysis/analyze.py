"""From a study to its report, figures and statistics."""

from pathlib import Path

from experiment.analysis.cohort_building import make_cohort
from experiment.analysis.dataset import Dataset, read_dataset
from experiment.analysis.figures import draw_figures
from experiment.analysis.findings import Findings, find, write_tables
from experiment.analysis.output import note_copy
from experiment.analysis.plan import original_plan
from experiment.analysis.report import Section, write_report
from experiment.analysis.selection import recorded_sessions
from experiment.analysis.tables import Tables
from experiment.progress_bars import Track, untracked
from experiment.storage.copies import copying
from experiment.storage.study import Session, Study


def analyze_study(
    study: Study, out: Path, *, kind: str | None = None, all_figures: bool = False, track: Track = untracked
) -> list[str]:
    """Make the folder `out`, whole or not at all. Returns warnings, such as of a damaged sample file."""
    recorded_sessions(study)
    dataset = read_dataset(study)
    included, left_out = dataset.selection(kind)
    cohorts = dataset.cohorts(included)
    with copying(study, out) as draft:
        draft.mkdir()
        sections = []
        for number, members in enumerate(cohorts, 1):
            findings = analyze_cohort(dataset, members, track)
            folder = draft / "figures" / (f"cohort-{number}" if len(cohorts) > 1 else "")
            sections.append(Section(findings, draw_figures(findings, folder, all_figures, dataset.problems)))
            if unknown := findings.labels.unknown():
                dataset.problems.append(f"[analysis.labels] names what this study does not have: {', '.join(unknown)}.")
        write_tables([section.findings for section in sections], draft)
        dataset.problems[:] = dict.fromkeys(dataset.problems)
        write_report(draft / "report.html", dataset, sections, left_out)
    if not sections:
        dataset.problems.append("There is no complete session to analyse. The report lists the reasons.")
    return dataset.problems + note_copy(study, "report", out, dataset.sessions)


def analyze_cohort(dataset: Dataset, members: list[Session], track: Track = untracked) -> Findings:
    tables = Tables(dataset, observing=True).add_all(track(members, "Analysing"))
    has_exclusions = {subject for subject, _ in dataset.exclusions} & {session.subject for session in members}
    with_everyone = make_cohort(tables, members, with_excluded=True) if has_exclusions else None
    return find(make_cohort(tables, members), original_plan(dataset.study, members[0]), with_everyone)
