"""Running one person's session, from the start or from where it stopped."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

import typer

from experiment.analysis.for_sessions import measure
from experiment.cli.devices import with_study_defaults
from experiment.cli.equipment import Equipment, set_up
from experiment.cli.progress import tracked, warn
from experiment.cli.request import Request
from experiment.engine.camera_check import check_camera
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol, refuse_code, refuse_used, register_lock, resumable, session_lock
from experiment.engine.provenance import (
    FreezeOnConsent,
    calibration_of,
    changes,
    fingerprint,
    has_consented,
    refuse_changes,
    versions,
)
from experiment.engine.resuming import as_of_today
from experiment.engine.session_flow import SessionFlow
from experiment.engine.wording import Wording
from experiment.errors import Refusal
from experiment.preview.checking import check_font
from experiment.storage.progress import Person
from experiment.storage.screens import ScreenScale
from experiment.storage.study import Session, Study
from hardware.errors import DeviceError


def start_session(
    study: Study, request: Request, subject: int | None, pilot: bool, ask: bool = True, person: Person | None = None
) -> Session:
    """With `ask`, somebody at a terminal must agree before the study is frozen on a simulated device."""
    person = person or Person()
    with register_lock(study):  # a read-only study is refused here, before anything opens
        refuse_used(sessions := study.sessions(), subject)
        refuse_code(sessions, person.code)
    design = Design.prepare(study.protocol(), study.folder, keep_models=True, track=tracked)
    if not request.headless:
        check_font(design.protocol, design.questionnaires)
    request = with_study_defaults(request, study, design.protocol)
    kind = "simulated" if request.operator == "virtual" else "pilot" if pilot else "participant"

    def if_simulated() -> None:
        if ask and kind == "participant" and not study.frozen():
            _confirm_simulated_freeze()

    with ExitStack() as stack:
        equipment = _set_up(stack, study, design, request, person, if_simulated)
        equipment.open_outlets()
        used = equipment.choice.name, equipment.rig.traits.name, equipment.operator
        state = fingerprint(study, design, *used) if kind == "participant" else None
        with register_lock(study):
            if state:
                refuse_changes(study, state)
            session = enrol(study, design, subject, kind, *used, person)
            stack.enter_context(session_lock(study, session))
        _sit(session, design, equipment, state)
    return session


def resume_session(study: Study, request: Request, subject: int | None) -> Session:
    session = resumable(study, subject)
    with ExitStack() as stack:
        stack.enter_context(session_lock(study, session))
        session = resumable(study, session.subject)  # it may have moved on before the lock was ours
        design = Design.of(session)
        state = _state_on_resuming(study, session, design) if session.kind == "participant" else None
        design = replace(design, protocol=as_of_today(study, session, warn))
        if session.protocol.setup.camera is None:
            check_camera(design.protocol, design.protocol.setup.camera)
        request = request.or_else(session.driver, session.operator)
        equipment = _set_up(stack, study, design, request, session.progress.person, scales=session.progress.screens)
        if (equipment.rig.traits.name, equipment.operator) != (session.device, session.operator):
            raise Refusal(
                f"Subject {session.subject} began on {session.device} with operator {session.operator}, "
                "and must finish that way."
            )
        equipment.open_outlets()
        _sit(session, design, equipment, state)
    return session


def _set_up(
    stack: ExitStack,
    study: Study,
    design: Design,
    request: Request,
    person: Person,
    if_simulated: Callable[[], None] = lambda: None,
    scales: Sequence[ScreenScale] = (),
) -> Equipment:
    if person.mirrored and design.protocol.setup.camera is not None:
        raise Refusal(
            "A camera shows the printed sheet as it lies, so the task cannot be mirrored. Leave out --mirror."
        )
    texts = Wording(design.protocol, design.questionnaires, person.language).texts
    protocol = design.protocol.model_copy(update={"texts": texts})
    return set_up(stack, study, protocol, request, if_simulated, person.mirrored, scales)


def _confirm_simulated_freeze() -> None:
    question = (
        "The device is simulated, so nobody feels any force. The first participant freezes the study on it, "
        "and any later change needs an amendment.\nStart a real participant on the simulated device?"
    )
    if sys.stdin.isatty() and sys.stdout.isatty() and not typer.confirm(question):
        raise Refusal("Nobody was started. Add --pilot to try the study, or name the real device with --device.")


def _state_on_resuming(study: Study, session: Session, design: Design) -> dict[str, Any] | None:
    """What this participant will freeze, if the study is not frozen yet."""
    if (frozen := study.frozen()) and has_consented(session, design):
        refuse_changes(study, frozen | {"calibration": calibration_of(study)})
        return None
    state = fingerprint(study, design, session.driver, session.device, session.operator)
    if frozen and changes(frozen, state):
        raise Refusal(
            f"Subject {session.subject} has not begun, and the study has changed since they were enrolled. "
            f"Give up the number with `munin withdraw STUDY --subject {session.subject} --data erase`, and start anew."
        )
    return state


def _sit(session: Session, design: Design, equipment: Equipment, to_freeze: dict[str, Any] | None) -> None:
    study = equipment.study
    design = replace(design, sensors=equipment.rig.traits.channels)
    loop = equipment.frame_loop(session.label, [study.seed, session.subject], len(session.progress.sittings))
    after_form = FreezeOnConsent(study, session, design, to_freeze) if to_freeze else lambda: None
    try:
        SessionFlow(study, session, design, loop, measure, after_form).run(
            versions=versions(),
            seed=study.seed,
            device=asdict(equipment.rig.traits),
            recorders=[outlet.name for outlet in equipment.outlets],
            real_time=equipment.rig.live,
            real_time_priority=equipment.rig.priority,
            calibration=calibration_of(study),
            max_force_n=design.protocol.safety.max_force_n,
        )
    except (Refusal, DeviceError, OSError) as failure:
        cause = f"Cannot write to {session.folder}: {failure.strerror}." if isinstance(failure, OSError) else failure
        saved = "The forces are off, and all" if equipment.rig.traits.renders_force else "All"
        raise Refusal(
            f"{cause} {saved} earlier attempts are saved. "
            f"Carry on with: munin run {study.folder} --resume --subject {session.subject}"
        ) from failure
