"""Putting a rig and a screen together, as the command line and the protocol ask."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from experiment.cli.devices import claim_port, device_choice, with_study_defaults
from experiment.cli.request import Request
from experiment.controller.cores import leaving_a_core
from experiment.controller.live import LiveRig
from experiment.controller.rig import Rig
from experiment.controller.signals import ending_by
from experiment.display.screens import require_screen, screen_is_available
from experiment.engine import preflight
from experiment.engine.checks import device_fault
from experiment.engine.design import Design, conditions_run, kernels, outlines, read_questionnaires
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.mirror import MirroredScreen, flipped, flipped_outline
from experiment.engine.outlets.opening import open_outlets
from experiment.engine.outlets.process import Outlet
from experiment.engine.remote import Remote
from experiment.engine.screen import Screen
from experiment.engine.wording import uses_a_mouse
from experiment.errors import Refusal
from experiment.plugins.scene import Outline, Point
from experiment.preview.checking import check_font
from experiment.storage.screens import ScreenScale, first_scale
from experiment.storage.study import Study
from hardware.camera.calibration import load_calibration
from hardware.drivers import DeviceChoice, is_only_a_model, load_driver
from hardware.errors import DeviceError
from protocols import source
from protocols.schema import Protocol, validate
from protocols.texts import Texts

if TYPE_CHECKING:
    from experiment.simulation.arm import Arm

READING_S = 0.2  # that a virtual participant spends on a page


@dataclass
class Equipment:
    """Opened by `set_up`, checked, and with forces off. `stack` closes it."""

    stack: ExitStack
    study: Study
    protocol: Protocol
    choice: DeviceChoice
    operator: str
    rig: Rig
    window: Screen | None
    arm: "Arm | None"
    reading_s: float
    outlets: Sequence[Outlet] = ()

    @property
    def texts(self) -> Texts:
        mouse = uses_a_mouse(self.operator, self.rig.traits.renders_force)
        return self.protocol.texts.for_a_mouse() if mouse else self.protocol.texts

    def open_outlets(self) -> None:
        """For the lab's other recorders, which cannot follow a virtual clock."""
        if isinstance(self.rig, LiveRig):
            name = self.study.folder.resolve().name
            self.outlets = open_outlets(self.stack, self.protocol, self.rig, name, self.operator == "virtual")

    def frame_loop(self, name: str, seed: Sequence[int], sitting: int = 0) -> FrameLoop:
        """`name` is how a console finds it, and `seed` makes the virtual participant, if there is one."""
        screen = self.window
        if self.arm:
            from experiment.simulation.participant import VirtualParticipant

            screen = VirtualParticipant(self.arm, seed, self.window, sitting=sitting, reading_s=self.reading_s)
        assert screen
        remote = self.stack.enter_context(closing(Remote(self.study.live_folder / f"{name}.json")))
        texts = self.texts
        if name == "practice":  # nothing is saved, and nothing can be resumed
            texts = texts.model_copy(update={"leave_body": ""})
        loop = FrameLoop(self.rig, screen, texts, self.window is not None, remote, seed, self.outlets)
        self.stack.enter_context(ending_by(loop.leave))  # between frames, never halfway through a write
        return loop


def set_up(
    stack: ExitStack,
    study: Study,
    protocol: Protocol,
    request: Request,
    if_simulated: Callable[[], None] = lambda: None,
    mirrored: bool = False,
    scales: Sequence[ScreenScale] = (),
) -> Equipment:
    """`if_simulated` is called for a simulated device, before the window hides the terminal.

    `scales` are those of this person's earlier sittings.
    """
    choice, operator = device_choice(protocol, request.device, request.port), request.operator
    calibration = load_calibration(study.calibration_file)
    load_driver(choice.name)
    request.check(choice.name)
    if not request.headless:
        require_screen(request.screen_of(protocol))
    study.live_folder.mkdir(exist_ok=True)
    claim_port(stack, choice)

    arm = None
    if operator == "virtual":
        from experiment.simulation.arm import Arm

        arm = Arm.of(protocol)
    rig: Rig
    if arm and request.speed != 1:
        from experiment.simulation.rig import SimulatedRig

        rig = SimulatedRig(arm, choice.rate_hz, request.speed)
    else:
        rig = stack.enter_context(closing(LiveRig(choice, kernels(protocol), calibration.placement, arm, mirrored)))

    camera = None if request.headless else protocol.setup.camera
    is_model = is_only_a_model(choice.name)
    if not is_model:
        rig.connect()
        _check_fit(rig, protocol, operator)
        preflight.insist(preflight.examine(rig, protocol, study, with_camera=camera is not None))
    else:
        preflight.insist([preflight.check_disk(study.folder, protocol)])
    simulated = is_model or rig.traits.simulated
    if is_model or (simulated and rig.traits.renders_force):  # a mouse is a real instrument
        if_simulated()
    operator = operator or ("mouse" if simulated else "hand")
    window: Screen | None = None
    if not request.headless:
        from experiment.display.window import ParticipantWindow, TaskArea

        areas = {
            task: TaskArea(
                _outlines(protocol, mirrored, task),
                _hand_way_m(protocol, mirrored, task) if simulated else (),
                first_scale(scales, task),
            )
            for task in protocol.tasks
        }
        window = ParticipantWindow(
            protocol.texts,
            screen=request.screen_of(protocol),
            fullscreen=not request.windowed,
            simulated=operator == "virtual",
            outlines=_outlines(protocol, mirrored),
            camera=camera,
            calibration=calibration,
            folder=study.folder,
            draw_tool=simulated or rig.traits.simulated_slave,
            follows_pointer=operator == "mouse",
            areas=areas,
        )
        stack.enter_context(closing(window))
        if choice.port or not simulated:  # the mock and the mouse need no help, and a window may need every core
            stack.enter_context(leaving_a_core())
        window = MirroredScreen(window) if mirrored else window
    if is_model:  # it has been starting while the window opened
        rig.connect()
        _check_fit(rig, protocol, operator)
    return Equipment(
        stack, study, protocol, choice, operator, rig, window, arm, 0.0 if math.isinf(request.speed) else READING_S
    )


def _outlines(protocol: Protocol, mirrored: bool, task: str | None = None) -> list[Outline]:
    return [flipped_outline(outline) if mirrored else outline for outline in outlines(protocol, task)]


def _hand_way_m(protocol: Protocol, mirrored: bool, task: str) -> list[Point]:
    """Of all the task's conditions, since a scale that changed would give a hidden gain away."""
    points_m = {point_m for condition in conditions_run(protocol, task) for point_m in condition.task.hand_way()}
    return [flipped(point_m) if mirrored else point_m for point_m in points_m]


def run_preflight(study: Study | None, request: Request) -> list[preflight.Finding]:
    protocol = study.protocol() if study else validate(source.read(source.locate("thesis")), "thesis")
    findings = [_check_window(study, protocol, request.screen_of(protocol))]
    if study:
        request = with_study_defaults(request, study, protocol)
        findings.append(preflight.check_freeze(study))
    return _check_device(study, protocol, request) + findings


def _check_window(study: Study | None, protocol: Protocol, screen: int) -> preflight.Finding:
    if not (screen or screen_is_available()):
        return preflight.Finding("screen", "warning", "There is none here. A person's session needs a desktop.")
    try:
        require_screen(screen)
        if study:
            check_font(protocol, read_questionnaires(protocol, study.folder))
    except Refusal as error:
        return preflight.Finding("screen", "failed", str(error))
    return preflight.Finding("screen", "ok", f"The participant's window opens on screen {screen}.")


def _check_device(study: Study | None, protocol: Protocol, request: Request) -> list[preflight.Finding]:
    choice = device_choice(protocol, request.device, request.port)
    try:
        with ExitStack() as stack:
            claim_port(stack, choice)
            placement = load_calibration(study.calibration_file).placement if study else None
            rig = stack.enter_context(closing(LiveRig(choice, [], placement)))
            rig.connect()
            _check_fit(rig, protocol, None)
            return preflight.examine(rig, protocol, study)
    except (DeviceError, Refusal) as error:
        return [preflight.Finding("device", "failed", str(error))]


def _check_fit(rig: Rig, protocol: Protocol, operator: str | None) -> None:
    traits = rig.traits
    if operator and traits.has_handle and traits.simulated == (operator == "hand"):
        fitting = "mouse or virtual" if traits.simulated else "hand"
        raise Refusal(f"The {traits.name} device cannot be moved by --operator {operator}. Use {fitting}.")
    if traits.simulated_slave and not traits.simulated and protocol.safety.slave_kg:
        raise Refusal(
            "This protocol's gains were checked for a rig with a real slave, and may be unstable on the "
            f"{traits.name}. Start from --protocol haply, or describe the device under [safety], with slave_kg = 0."
        )
    for (_, name, *_), trial in Design(protocol).trials():
        if fault := device_fault(trial, protocol.setup.rate_hz, traits.name, rig.ratings):
            raise Refusal(f"In the condition '{name}', {fault}.")
        if any(term.active and term.moves_slave for term in trial.plan.terms) and not traits.simulated_slave:
            raise Refusal(
                f"Condition '{name}' lets the slave move on its own, which the {traits.name} device does not allow. "
                'Set guidance.recognition = "guidance".'
            )
