"""Virtual participants through the same engine, tick and storage as people."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from joblib import Parallel, delayed

from experiment.analysis.for_sessions import measure
from experiment.engine.decisions import ResultMeasurer
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol, register_lock, session_lock
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.provenance import versions
from experiment.engine.session_flow import SessionFlow
from experiment.simulation.arm import Arm
from experiment.simulation.participant import VirtualParticipant
from experiment.simulation.rig import SimulatedRig
from experiment.storage.study import Session, Study

WORTH_A_PROCESS = 8  # sessions

Result = TypeVar("Result")


def simulate(study: Study, subjects: int, seed: int | None = None, jobs: int = -1) -> Iterator[int]:
    """Yields each subject's number when its session is complete."""
    return for_each_person(sit, study, subjects, seed, jobs)


def for_each_person(
    work: Callable[[Study, Session, Design, int], Result], study: Study, subjects: int, seed: int | None, jobs: int
) -> Iterator[Result]:
    """Enrols them, and gives `work` each one's session, with the design and the seed, perhaps in another process."""
    design = Design.prepare(study.protocol(), study.folder, keep_models=True)
    Arm.of(design.protocol).compiled_hands()  # refuses before anybody is enrolled

    def enrolled() -> Iterator[int]:
        for _ in range(subjects):
            with register_lock(study):
                session = enrol(study, design, None, "simulated", "mock", "mock", "virtual")
            yield session.subject

    seed = study.seed if seed is None else seed
    parallel = Parallel(jobs if subjects >= WORTH_A_PROCESS else 1, return_as="generator", batch_size=1)
    yield from parallel(delayed(_opened)(work, study.folder, design, subject, seed) for subject in enrolled())


def _opened(
    work: Callable[[Study, Session, Design, int], Result], folder: Path, design: Design, subject: int, seed: int
) -> Result:
    study = Study(folder)
    return work(study, study.session(subject), design, seed)


def sit(study: Study, session: Session, design: Design, seed: int, measure: ResultMeasurer = measure) -> int:
    subject = session.subject
    arm = Arm.of(design.protocol)
    rig = SimulatedRig(arm, design.protocol.setup.rate_hz)
    loop = FrameLoop(
        rig, VirtualParticipant(arm, [seed, subject]), design.protocol.texts, watched=False, seed=[study.seed, subject]
    )
    with session_lock(study, session), session.journal.kept_open():
        for visit in sorted({block.visit for block in session.progress.blocks.values()}):
            SessionFlow(study, session, design, loop, measure).run(
                versions=versions(), seed=study.seed, person_seed=seed, real_time=False
            )
            if not session.progress.complete and session.progress.visit == visit:
                raise KeyboardInterrupt
    return subject
