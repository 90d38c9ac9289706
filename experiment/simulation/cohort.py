"""Virtual participants through the same engine, tick and storage as people."""

from collections.abc import Iterator
from pathlib import Path

from joblib import Parallel, delayed

from experiment.engine.design import Design
from experiment.engine.enrolment import enrol, register_lock, session_lock
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.provenance import versions
from experiment.engine.session_flow import SessionFlow
from experiment.simulation.arm import Arm
from experiment.simulation.participant import VirtualParticipant
from experiment.simulation.rig import SimulatedRig
from experiment.storage.study import Study

WORTH_A_PROCESS = 8  # sessions


def simulate(study: Study, subjects: int, seed: int | None = None, jobs: int = -1) -> Iterator[int]:
    """Yields each subject's number when its session is complete."""
    design = Design.prepare(study.protocol(), study.folder, keep_models=True)
    design.protocol.task.hand().kernel.address()  # refuses before anybody is enrolled

    def enrolled() -> Iterator[int]:
        for _ in range(subjects):
            with register_lock(study):
                session = enrol(study, design, None, "simulated", "mock", "mock", "virtual")
            yield session.subject

    seed = study.seed if seed is None else seed
    parallel = Parallel(jobs if subjects >= WORTH_A_PROCESS else 1, return_as="generator", batch_size=1)
    yield from parallel(delayed(_sit)(study.folder, design, subject, seed) for subject in enrolled())


def _sit(folder: Path, design: Design, subject: int, seed: int) -> int:
    study = Study(folder)
    session = study.session(subject)
    arm = Arm(design.protocol.task.hand())
    rig = SimulatedRig(arm, design.protocol.setup.rate_hz)
    loop = FrameLoop(
        rig, VirtualParticipant(arm, [seed, subject]), design.protocol.texts, watched=False, seed=[study.seed, subject]
    )
    with session_lock(study, session), session.journal.kept_open():
        for visit in sorted({block.visit for block in session.progress.blocks.values()}):
            SessionFlow(study, session, design, loop).run(
                versions=versions(), seed=study.seed, person_seed=seed, real_time=False
            )
            if not session.progress.complete and session.progress.visit == visit:
                raise KeyboardInterrupt
    return subject
