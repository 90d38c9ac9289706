"""The conformance test of a lab's own task, force laws and metrics."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def conform(target: Annotated[str, Argument(metavar="STUDY_OR_FILE", help="A study or a protocol file.")]) -> None:
    """Test a protocol's task, force laws and metrics against their contracts. It needs no device."""
    from experiment.storage.study import Study
    from protocols import source

    file = Study(target).protocol_file if Path(target).is_dir() else source.locate(target)
    from experiment.simulation.conformance import examine
    from hardware.checklist import exit_with

    exit_with(examine(file))


COMMANDS = [conform]
