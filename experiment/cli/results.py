"""Commands that turn what was recorded into tables and reports."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from experiment.cli.options import StudyFolder, Subject
from experiment.cli.progress import tracked, warn

if TYPE_CHECKING:
    from experiment.storage.study import Study

Kind = Literal["participant", "pilot", "simulated"]


def export(
    study: StudyFolder,
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder; for excel, also a new .xlsx file.")],
    subject: Annotated[str | None, Option(metavar="ID", help="Only this person.")] = None,
    format: Annotated[
        Literal["csv", "excel", "bids"],
        Option(help="csv: everything. excel: all but the samples. bids: what may be shared in public."),
    ] = "csv",
    samples: Annotated[
        Literal["csv", "parquet", "none"] | None,
        Option(help="How to write every tick. Parquet is far smaller; none gives only the tables. Default: csv."),
    ] = None,
) -> None:
    """Write a study's tables and samples."""
    opened = _opened(study, out)
    from experiment.export.formats import export_study

    warn(*export_study(opened, out, format=format, samples=samples, subject=subject, track=tracked))
    print(f"Exported to {out}")


def analyze(
    study: StudyFolder,
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder.")],
    kind: Annotated[
        Kind | None, Option(help="Whom to analyse. Default: the first of these with a complete session.")
    ] = None,
    all_figures: Annotated[
        bool, Option("--all-figures", help="Also draw the figures by path, person and order, and the residuals.")
    ] = False,
) -> None:
    """Write report.html, its figures and statistics.csv."""
    opened = _opened(study, out)
    from experiment.analysis.analyze import analyze_study

    warn(*analyze_study(opened, out, kind=kind, all_figures=all_figures, track=tracked))
    print(f"The report is {out / 'report.html'}")


def exclude(
    study: StudyFolder,
    subject: Subject,
    attempt: Annotated[int | None, Option(metavar="N", help="Only the trial that this attempt was made at.")] = None,
    reason: Annotated[str, Option(metavar="TEXT", help="It will appear in the report.")] = "",
    undo: Annotated[bool, Option("--undo", help="Take an exclusion back.")] = False,
) -> None:
    """Leave a person or a trial out of the analysis. The data stay."""
    from experiment.analysis import exclusions
    from experiment.storage.study import Study

    opened = Study(study)
    session = opened.session(subject)
    if undo:
        print(f"{exclusions.undo(opened, session, attempt, reason)} is no longer excluded.")
    else:
        print(f"{exclusions.exclude(opened, session, attempt, reason)} is excluded. The data stay, and are exported.")


def _opened(folder: Path, out: Path) -> "Study":
    """Refuses what it can before the slow imports."""
    from experiment.analysis.selection import recorded_sessions
    from experiment.outputs import refuse_existing
    from experiment.storage.study import Study

    study = Study(folder)
    refuse_existing(out)
    recorded_sessions(study)
    return study


COMMANDS = [export, analyze, exclude]
