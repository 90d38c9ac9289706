"""Commands that need no people."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from experiment.cli.options import Jobs, Seed, StudyFolder
from experiment.cli.progress import tracked, warn
from experiment.errors import Refusal


def simulate(
    study: StudyFolder,
    subjects: Annotated[int, Option(min=1, max=10_000, help="How many to add.")],
    seed: Seed = None,
    protocol: Annotated[str | None, Option(help="For a new study: a bundled name or a file.")] = None,
    jobs: Jobs = None,
) -> None:
    """Let virtual participants do a study, as fast as possible."""
    from experiment.storage.study import JOURNAL, Study

    exists = (study / JOURNAL).exists()
    if exists and protocol:
        raise Refusal(f"{study} has its protocol already. Leave out --protocol, or choose a new folder.")
    from experiment.engine.creation import create_study
    from experiment.simulation import cohort

    opened = Study(study) if exists else create_study(study, protocol or "thesis", seed, tracked)
    done = list(tracked(cohort.simulate(opened, subjects, seed, jobs or -1), "Simulating", subjects))
    print(f"Simulated subjects {min(done)} to {max(done)} in {study}. Next: munin analyze or munin export.")


def rehearse(
    study: StudyFolder,
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder.")],
    subjects: Annotated[int, Option(min=1, max=10_000, help="Virtual participants.")] = 16,
    seed: Seed = None,
    jobs: Jobs = None,
) -> None:
    """Let virtual participants do a copy of a study, and write their report. The study stays as it is."""
    from experiment.outputs import refuse_existing
    from experiment.storage.study import Study

    opened = Study(study)
    refuse_existing(out)
    from experiment.analysis.analyze import analyze_study
    from experiment.engine.design import Design
    from experiment.simulation import cohort
    from experiment.simulation.temporary_study import study_files, temporary_study

    design = Design.prepare(opened.protocol(), study, track=tracked)
    settings = opened.settings() | {"title": design.protocol.title or study.resolve().name}
    with temporary_study(study_files(settings, design, study), opened.seed) as copy:
        list(tracked(cohort.simulate(copy, subjects, seed, jobs or -1), "Simulating", subjects))
        warn(*analyze_study(copy, out, track=tracked))
    print(f"The simulated report is {out / 'report.html'}")


def sweep(
    study: StudyFolder,
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder, or that of an interrupted sweep.")],
    axes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=V1,V2", help="A protocol setting and its values. May be repeated."),
    ] = None,
    subjects: Annotated[int, Option(min=2, max=10_000, help="Virtual participants in each cell.")] = 48,
    sizes: Annotated[str, Option(help="The sample sizes to give the power for.")] = "4,8,12,16,24,32,48",
    smallest: Annotated[
        list[str] | None,
        Option(metavar="METRIC=VALUE", help="The least difference of interest, in the metric's unit. May be repeated."),
    ] = None,
    precision: Annotated[
        list[float] | None,
        Option(
            metavar="PERCENT", min=1, max=1000, help="Wanted of a comparison's threshold. By default 50, 30 and 20."
        ),
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Simulate a study over a grid of settings, and estimate its effects and their power by sample size."""
    from experiment.simulation.grid import parse_axes, parse_smallest
    from experiment.storage.study import Study

    opened, grid, least = Study(study), parse_axes(axes or []), parse_smallest(smallest or [])
    if not all(size.strip().isdecimal() and 2 <= int(size) <= 2000 for size in sizes.split(",")):
        raise Refusal(f"--sizes takes whole numbers from 2 to 2000 with commas between them, not '{sizes}'.")
    from experiment.simulation import sweep as sweeps

    people = sorted(set(map(int, sizes.split(","))))
    wanted = tuple(precision or sweeps.SweepRequest.precision)
    request = sweeps.SweepRequest(grid, subjects, people, opened.seed if seed is None else seed, least, wanted)
    trust = sweeps.sweep(opened, out, request, scheduler or jobs or -1, tracked)
    print(f"The tables and plots are in {out}.\n{trust}")


COMMANDS = [simulate, rehearse, sweep]
