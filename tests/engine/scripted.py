"""A session on the virtual clock, with a script that plays the experimenter."""

from contextlib import closing

from experiment.analysis.for_sessions import measure
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.remote import Caller, Remote
from experiment.engine.screen import Response
from experiment.engine.session_flow import SessionFlow
from experiment.simulation.arm import Arm
from experiment.simulation.participant import VirtualParticipant
from experiment.simulation.rig import SimulatedRig


class SmallSteps(SimulatedRig):
    def _ticks_due(self):
        return 50


class Scripted:
    """`script(self)` is a generator that is resumed at every frame. It may yield a Response in the person's place."""

    def __init__(self, study, script=lambda _: iter(()), kind="simulated", subject=None):
        if subject:
            self.session = study.session(subject)
        else:
            design = Design.prepare(study.protocol(), study.folder, keep_models=True)
            self.session = enrol(study, design, None, kind, "mock", "mock", "virtual")
        arm, design = Arm.of(self.session.protocol), Design.of(self.session)
        self.person, self.views, self.videos = VirtualParticipant(arm, [1, self.session.subject]), [], []
        study.live_folder.mkdir(exist_ok=True)
        address = study.live_folder / "test.json"
        with closing(Remote(address)) as remote, closing(Caller(address)) as self.caller:
            self.loop = FrameLoop(SmallSteps(arm, 1000), self, design.protocol.texts, True, remote)
            self.script = script(self)
            SessionFlow(study, self.session, design, self.loop, measure).run()
        assert next(self.script, "over") == "over", "the session ended before its script"
        self.progress = study.session(self.session.subject).progress  # as read back from the disk

    def frame(self, view):
        self.view = view
        self.views.append((view, self.loop.rig.armed))
        assert len(self.views) < 20_000
        return next(self.script, None) or self.person.frame(view)

    def record(self, file):
        self.videos += [file] if file else []

    def until(self, holds):
        while not holds():
            yield None

    def running(self):
        yield from self.until(lambda: getattr(self.view, "state", None) == "running")
        yield None

    def call(self, do, **details):
        self.caller.send(do, **details)
        while not (replies := self.caller.replies()):
            yield Response()
        return replies[0]
