"""Scoring answers that were collected elsewhere."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from experiment.cli.progress import warn


def score(
    answers: Annotated[Path, Argument(metavar="ANSWERS", help="CSV or xlsx with columns item1, item2, ...")],
    coding: Annotated[
        Literal["boxes", "signed", "scored"],
        Option(
            help="boxes: 1 to 5 from the left. signed: +2 to -2 from the left on every item. scored: already mirrored."
        ),
    ] = "boxes",
    questionnaire: Annotated[
        str, Option(metavar="NAME_OR_FILE", help="van_der_laan, nasa_tlx or a TOML file.")
    ] = "van_der_laan",
) -> None:
    """Print a table of answers as CSV, with its subscales added."""
    from experiment.analysis.answer_sheet import score_sheet
    from questionnaires.library import load

    sheet = score_sheet(answers, load(questionnaire, Path()), coding)
    sys.stdout.buffer.write(sheet.csv.encode())
    if lines := sheet.incomplete_lines:
        listed = ", ".join(map(str, lines[:10])) + (f" and {len(lines) - 10} more" if lines[10:] else "")
        warn(f"{answers}, line {listed}: an answer is missing, so its subscale is left empty.")


COMMANDS = [score]
