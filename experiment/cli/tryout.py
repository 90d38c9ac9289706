"""Doing a study oneself, as a pilot in a copy that is thrown away."""

from contextlib import ExitStack
from dataclasses import replace

from experiment.analysis.for_sessions import measure
from experiment.cli.devices import with_study_defaults
from experiment.cli.equipment import set_up
from experiment.cli.progress import tracked
from experiment.cli.request import Request
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol
from experiment.engine.tryout import Start, TryoutFlow, plan_from
from experiment.preview.checking import check_font
from experiment.simulation.temporary_study import study_files, temporary_study
from experiment.storage.locks import held
from experiment.storage.study import Study


def try_out(study: Study, request: Request, start: Start) -> None:
    """The equipment, its calibration and its checks are the study's own. No outlet is opened."""
    design = Design.prepare(study.protocol(), study.folder, track=tracked)
    files, plan = study_files(study.settings(), design, study.folder), plan_from(design.protocol, start, study.seed)
    if not request.headless:
        check_font(design.protocol, design.questionnaires)
    if start.phase or start.condition:
        design = _without_opening_forms(design)
    with ExitStack() as stack:
        stack.enter_context(held(study.live_folder / "practice.lock", "Practice is running already."))
        equipment = set_up(stack, study, design.protocol, with_study_defaults(request, study, design.protocol))
        loop = equipment.frame_loop("practice", [study.seed, 1])
        copy = stack.enter_context(temporary_study(files, study.seed))  # only now does a signal leave time to delete it
        kind = "simulated" if equipment.operator == "virtual" else "pilot"
        used = equipment.choice.name, equipment.rig.traits.name, equipment.operator
        session = enrol(copy, design, 1, kind, *used, plan=plan)
        TryoutFlow(copy, session, replace(design, sensors=equipment.rig.traits.channels), loop, measure).run()


def _without_opening_forms(design: Design) -> Design:
    forms = design.protocol.forms.model_copy(update={"before": ()})
    return replace(design, protocol=design.protocol.model_copy(update={"forms": forms}))
