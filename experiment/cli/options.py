"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.", show_default=False)]
Device = Annotated[
    str | None,
    Option(
        help="mock, mouse, none, munin, haply, forcedimension, openhaptics, inverse3, a plug-in. Default: the study's."
    ),
]
Port = Annotated[str | None, Option(help="A serial port, or udp://HOST:PORT.")]
Seed = Annotated[int | None, Option(min=0, max=2**63 - 1, help="Makes the random choices repeatable.")]
Subject = Annotated[str, Option(metavar="ID", help="Such as 7, 07 or sub-07.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Jobs = Annotated[int | None, Option(min=1, help="Processes to use. Default: one per core.")]
