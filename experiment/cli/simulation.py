"""Commands that need no people."""

from typing import Annotated

from typer import Option

from experiment.cli.options import Jobs, Seed, StudyFolder
from experiment.cli.progress import tracked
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
    from experiment.engine.founding import create_study
    from experiment.simulation import cohort

    opened = Study(study) if exists else create_study(study, protocol or "thesis", seed)
    done = list(tracked(cohort.simulate(opened, subjects, seed, jobs or -1), "Simulating", subjects))
    print(f"Simulated subjects {min(done)} to {max(done)} in {study}. Next: munin analyze or munin export.")


COMMANDS = [simulate]
