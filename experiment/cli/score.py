"""Scoring answers that were collected elsewhere."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from experiment.cli.progress import warn
from experiment.errors import Refusal


def score(
    answers: Annotated[Path, Argument(metavar="ANSWERS", help="CSV or xlsx with one row for each filled form.")],
    questionnaire: Annotated[
        str, Option(metavar="NAME_OR_FILE", help="van_der_laan, nasa_tlx or a TOML file.")
    ] = "van_der_laan",
    columns: Annotated[
        str | None,
        Option(metavar="PATTERN_OR_LIST", help="The items, as in 'Q4_*' or a,b,c. Default: item1, item2, ..."),
    ] = None,
    coding: Annotated[
        Literal["boxes", "signed", "scored"] | None,
        Option(
            help="boxes (default): 1 to 5 from the left. signed: +2 to -2 from the left on every item. "
            "scored: already mirrored."
        ),
    ] = None,
    scale: Annotated[
        str | None, Option("--range", metavar="LOW:HIGH", help="The ends of the file's scale, as in 1:20.")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="CODE", help="Stands for no answer, as -99 may. Can be given more than once.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="LIST", help="The choices' texts from left to right, as in Never,Sometimes,Always.")
    ] = None,
) -> None:
    """Print a table of answers as CSV, with its subscales added."""
    from experiment.answers import Coding, score_sheet
    from questionnaires.library import load

    stated = Coding(coding, _ends(scale) if scale else None, missing or (), _labels(labels) if labels else ())
    sheet = score_sheet(answers, load(questionnaire, Path()), stated, columns)
    sys.stdout.buffer.write(sheet.csv.encode())
    warn(*sheet.warnings)


def _ends(scale: str) -> tuple[float, float]:
    ends = re.fullmatch(r"\s*([+-]?\d{1,9}(?:\.\d+)?)\s*:\s*([+-]?\d{1,9}(?:\.\d+)?)\s*", scale)
    if not ends or float(ends[1]) == float(ends[2]):
        raise Refusal(f"--range is '{scale}'. Give two different numbers with a colon between them, as in 1:20.")
    return float(ends[1]), float(ends[2])


def _labels(listed: str) -> list[str]:
    labels = [label.strip() for label in listed.split(";" if ";" in listed else ",")]
    if not 2 <= len(set(labels)) == len(labels):
        raise Refusal("--labels needs two or more different texts, with commas or semicolons between them.")
    return labels


COMMANDS = [score]
