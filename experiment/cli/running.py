"""Running one person's session, from the start or from where it stopped."""

from contextlib import ExitStack
from dataclasses import asdict

from experiment.cli.devices import with_study_defaults
from experiment.cli.equipment import Equipment, check_font, set_up
from experiment.cli.request import Request
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol, refuse_used, register_lock, resumable, session_lock
from experiment.engine.provenance import fingerprint, hold_to_frozen, versions
from experiment.engine.session_flow import SessionFlow
from experiment.errors import Refusal
from experiment.storage.study import Session, Study
from hardware.camera.calibration import load_calibration
from hardware.errors import DeviceError


def start_session(study: Study, request: Request, subject: int | None, pilot: bool) -> Session:
    with register_lock(study):  # a read-only study is refused here, before anything opens
        refuse_used(study.sessions(), subject)
    design = Design.prepare(study.protocol(), study.folder, keep_models=True)
    if not request.headless:
        check_font(design)
    with ExitStack() as stack:
        equipment = set_up(stack, study, design.protocol, with_study_defaults(request, study, design.protocol))
        device, operator = equipment.rig.traits.name, equipment.operator
        kind = "simulated" if operator == "virtual" else "pilot" if pilot else "participant"
        with register_lock(study):
            if kind == "participant":
                hold_to_frozen(study, fingerprint(study, design, equipment.choice.name, device, operator))
            session = enrol(study, design, subject, kind, equipment.choice.name, device, operator)
            stack.enter_context(session_lock(study, session))
        _sit(session, design, equipment)
    return session


def resume_session(study: Study, request: Request, subject: int | None) -> Session:
    session = resumable(study, subject)
    with ExitStack() as stack:
        stack.enter_context(session_lock(study, session))
        session = resumable(study, session.subject)  # it may have moved on before the lock was ours
        design = Design.of(session)
        # The port, screen and camera are today's. Everything else is the session's own.
        today = study.protocol().setup.model_dump(include={"port", "screen", "camera"})
        protocol = design.protocol.model_copy(update={"setup": design.protocol.setup.model_copy(update=today)})
        equipment = set_up(stack, study, protocol, request.or_else(session.driver, session.operator))
        if (equipment.rig.traits.name, equipment.operator) != (session.device, session.operator):
            raise Refusal(
                f"Subject {session.subject} began on {session.device} with operator {session.operator}, "
                "and must finish that way."
            )
        if session.kind == "participant" and (frozen := study.frozen()):
            now = fingerprint(study, design, session.driver, session.device, session.operator)
            hold_to_frozen(study, frozen | {"calibration": now["calibration"]})
        _sit(session, design, equipment)
    return session


def _sit(session: Session, design: Design, equipment: Equipment) -> None:
    study = equipment.study
    station = equipment.station(session.label, [study.seed, session.subject], len(session.progress.sittings))
    try:
        SessionFlow(study, session, design, station).run(
            versions=versions(),
            seed=study.seed,
            device=asdict(equipment.rig.traits),
            real_time=equipment.rig.live,
            real_time_priority=equipment.rig.priority,
            calibration=asdict(load_calibration(study.calibration_file)),
        )
    except (Refusal, DeviceError, OSError) as failure:
        cause = f"Cannot write to {session.folder}: {failure.strerror}." if isinstance(failure, OSError) else failure
        raise Refusal(
            f"{cause} The forces are off, and all earlier attempts are saved. "
            f"Carry on with: munin run {study.folder} --resume --subject {session.subject}"
        ) from failure
