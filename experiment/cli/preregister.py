"""The command that writes a study's plan for a registry."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from experiment.cli.options import Jobs, Seed, StudyFolder
from experiment.cli.progress import tracked
from experiment.errors import Refusal

LEAST_SUBJECTS = 8


def preregister(
    study: StudyFolder,
    file: Annotated[Path, Argument(metavar="FILE", help="A new Markdown file.")],
    participants: Annotated[
        int | None,
        Option(min=2, max=2000, help="How many you will run. Default: the first balanced number from 16."),
    ] = None,
    subjects: Annotated[
        int, Option(min=0, max=10_000, help="Virtual participants to estimate the power from. 0 leaves it out.")
    ] = 24,
    smallest: Annotated[
        list[str] | None,
        Option(metavar="METRIC=VALUE", help="The least difference of interest, in the metric's unit. May be repeated."),
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
) -> None:
    """Write the design, hypotheses, tests, exclusion rule, power and the protocol's hash, for a registry."""
    from experiment.outputs import appearing_whole, refuse_existing_file
    from experiment.simulation.grid import parse_smallest
    from experiment.storage.study import Study

    opened, least = Study(study), parse_smallest(smallest or [])
    refuse_existing_file(file)
    if 0 < subjects < LEAST_SUBJECTS:
        raise Refusal(f"Power needs {LEAST_SUBJECTS} virtual participants or more. --subjects 0 leaves it out.")
    from experiment.engine.design import Design
    from experiment.preview.words import describe
    from experiment.simulation.preregistration import PowerRequest, preregistration

    design = Design.prepare(opened.protocol(), opened.folder)
    request = PowerRequest(participants, subjects, least, opened.seed if seed is None else seed, jobs or -1)
    with appearing_whole(file) as draft:
        draft.write_text(preregistration(opened, design, describe(design), request, tracked), encoding="utf-8")
    print(f"The plan is in {file}. Check its sample size, and add your own reasons and rules before you register it.")


COMMANDS = [preregister]
