"""One sitting of a session. The journal alone decides each next step, so a resumed one needs nothing special."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from experiment.controller.codes import Outcome
from experiment.engine.briefing import Briefing, farewell
from experiment.engine.decisions import Decision, Decisions, ResultMeasurer, record
from experiment.engine.design import Design, outlines
from experiment.engine.enrolment import withdraw
from experiment.engine.frame_loop import FrameLoop, Left, Listener
from experiment.engine.memories import SessionMemory
from experiment.engine.monitor import Monitor
from experiment.engine.preparation import Preparation
from experiment.engine.recorder import Recorder, settle
from experiment.engine.remote import Message
from experiment.engine.screen import Form, Notice, Page
from experiment.engine.session_commands import SessionCommands
from experiment.engine.trial_runs import TrialRunner
from experiment.engine.wording import Wording, uses_a_mouse
from experiment.errors import Refusal
from experiment.plugins import Scene, Trial
from experiment.plugins.scene import outline_key
from experiment.plugins.trial_run import EachFrame
from experiment.storage.decisions import OpenDecision
from experiment.storage.progress import FilledForm
from experiment.storage.session import Session
from experiment.storage.study import Study
from experiment.storage.trial_progress import FAILURES, Attempt
from hardware.errors import DeviceError
from protocols.blocks import Block, PlannedTrial, announced_sets, break_before

DONE_S = 1.5  # "Done!" stays this long after a block
BEFORE_PAGE_S = 0.7  # and this long before a question or a break
CALL_S = 6.0  # to read that the experimenter must be called, before a console takes the screen
MAX_FALSE_STARTS = 100  # they are harmless, but a virtual hand must not go on for ever

Step = Callable[[], object]


class SessionFlow(Listener):
    def __init__(
        self,
        study: Study,
        session: Session,
        design: Design,
        loop: FrameLoop,
        measure: ResultMeasurer,
        after_form: Callable[[], None] = lambda: None,
    ) -> None:
        self._study, self._session, self._design, self._loop = study, session, design, loop
        self._progress, self._visit = session.progress, session.progress.visit
        mouse = uses_a_mouse(session.operator, loop.rig.traits.renders_force)
        self._wording = Wording(design.protocol, design.questionnaires, session.progress.person.language, mouse)
        self._texts, self._briefing = self._wording.texts, Briefing(design.protocol, session, self._wording)
        loop.events = design.events
        self._recorder = Recorder(session, loop, design.columns, design.protocol.setup.record_video)
        self._monitor = Monitor(loop, design.protocol.setup.rate_hz)
        self._runner = TrialRunner(session, loop, self._wording, self._briefing, study.seed, self._recorder)
        self._decisions, self._measure = Decisions(session, design), measure
        self._commands = SessionCommands(session, study.seed, loop, self._monitor, self._runner.series, self._decisions)
        self._memory = SessionMemory(session, self._settings, self.log)
        self._read: set[object] = set()  # the pages that were read in this sitting
        self._laid: Scene | None = None  # the last one that an attempt ran on
        self._running = 0  # the last attempt that was seen to run
        self._after_form = after_form

    def observe(self, samples: np.ndarray) -> None:
        self._monitor.observe(samples)
        self._recorder.observe(samples)
        self._runner.observe(samples)
        self._memory.observe(samples)
        if self._loop.running and self._running != (attempt := int(self._loop.latest["attempt"])):
            self._running, self._loop.feedback = attempt, ""  # only once, since a procedure may write it meanwhile

    def log(self, kind: str, **detail: Any) -> None:
        if kind == "forces_stopped":
            self._runner.interrupt()
        if not self._session.erased:
            self._session.record(kind, self._loop.t_s, **detail)

    def commands(self) -> dict[str, Callable[..., Message | None]]:
        return self._commands.by_name()

    def run(self, **provenance: Any) -> None:
        """Until the visit is complete or somebody leaves. A failure is raised once the forces are off."""
        cause = "The session was left."
        try:
            with self._loop.reporting_to(self):
                self._begin(provenance)
                while not self._over:
                    self._next_step()()
        except (Left, KeyboardInterrupt):
            pass
        except (Refusal, DeviceError, OSError) as failure:
            cause = str(failure)
            raise
        finally:
            self._loop.rig.close()
            self._recorder.close(cause)
            if not self._over:
                self.log("sitting_ended", cause=cause)

    @property
    def _over(self) -> bool:
        return bool(self._progress.complete or self._progress.visit > self._visit or self._session.withdrawal)

    def _begin(self, provenance: dict[str, Any]) -> None:
        last_entry, resumed = self._progress.latest, bool(self._progress.sittings)
        settle(self._session)
        last_t_s = max(entry.t_s or 0 for entry in self._session.entries())
        gap_s = 0.0
        if resumed and last_entry:
            since_s = (datetime.now(UTC) - datetime.fromisoformat(last_entry.time)).total_seconds()
            gap_s = max(0.001, since_s - (last_t_s - (last_entry.t_s or last_t_s)))
        self._loop.set_clock(last_t_s + gap_s)
        self.log("sitting_began", resumed=resumed, gap_s=round(gap_s, 3), **provenance)
        if due := self._progress.next_visit:
            self.log("visit_began", visit=due.number, gap_h=round(due.gap_h, 3), state=due.state)
        self._after_form()

    # What comes next

    def _next_step(self) -> Step:
        progress, forms = self._progress, self._design.protocol.forms
        if progress.refused_consent:
            return self._send_away
        if not progress.forms and not progress.attempts and "welcome" not in self._read:
            force_n = f"{self._loop.rig.traits.max_force_n:g}"
            return partial(self._page, "welcome", self._wording.page("welcome", force_n=force_n))
        if progress.next_visit and "welcome" not in self._read:
            return partial(self._page, "welcome", self._wording.page("welcome_back"))
        for name in forms.before if self._visit == 1 else ():  # an amendment may have added one since
            if not progress.answered(name, None):
                return partial(self._form, name, None)
        if step := self._question():
            return step
        for block in progress.blocks_of(self._visit):
            if step := self._step_in(block):
                return step
        if progress.blocks_of(self._visit + 1):
            return partial(self._finish, "visit_completed", visit=self._visit)
        for name in forms.after:
            if not progress.answered(name, progress.after_blocks):
                return partial(self._form, name, progress.after_blocks)
        return partial(self._finish, "session_completed")

    def _step_in(self, block: Block) -> Step | None:
        progress, decisions = self._progress, self._decisions
        if trials := progress.open_trials(block.number):
            if progress.open_decision:
                return partial(self._await_experimenter, progress.open_decision)
            if unchosen := next(decisions.settings_to_choose(self._briefing.set_of(block)), None):
                return partial(self._decide, partial(decisions.chosen, *unchosen, self._measure))
            unread = self._briefing.unread_page(block, self._read)
            step = partial(self._page, *unread) if unread else partial(self._trial, block, trials[0])
            return self._break(block, trials[0]) or step
        for name in block.questionnaires:
            if not progress.answered(name, block.number):
                return partial(self._form, name, block.number, block.condition)
        if number := decisions.set_to_judge(block):
            return partial(self._decide, partial(decisions.judged, block.phase, number, self._measure))
        return None

    def _settings(self, planned: PlannedTrial | Attempt) -> Trial:
        return self._design.trial(self._session.group, planned.condition, planned.path, planned.settings)

    def _question(self) -> Step | None:
        """One that is still to be asked about the trial just done."""
        progress = self._progress
        block, trial = next(reversed(progress.completed_trials), (None, None))
        if block is None or trial is None or progress.blocks[block].visit != self._visit:
            return None
        planned = progress.trial(block, trial)
        for name in self._settings(planned).condition.block.trial_questionnaires:
            if not progress.answered(name, block, trial):
                return partial(self._form, name, block, planned.condition, trial)
        return None

    def _break(self, block: Block, trial: int) -> Step | None:
        """One that is due before this trial."""
        if (block.number, trial) in self._progress.breaks:
            return None
        sets = announced_sets(self._design.protocol, self._progress.blocks_of(block.visit))
        wait_s = break_before(sets, block, trial, lambda planned: self._settings(planned).condition.block)
        return partial(self._rest, block, trial, wait_s) if wait_s else None

    # The steps

    def _page(self, key: object, page: Page) -> None:
        self._stop_recording()
        if self._loop.ask(page):
            self._read.add(key)

    def _rest(self, block: Block, trial: int, wait_s: float) -> None:
        self._stop_recording()
        if self._loop.ask(Page(self._texts.break_title, self._texts.timed_break, wait_s)):
            self.log("break_taken", block=block.number, trial=trial)

    def _decide(self, work_out: Callable[[], Decision]) -> None:
        """Measuring takes seconds, in which the window and the console must go on. A virtual clock stands still."""
        loop = self._loop
        self._stop_recording()
        if not loop.rig.live:
            record(self._session, work_out(), loop.t_s)
            return
        with ThreadPoolExecutor(1) as thread:
            decision, loop.replan = thread.submit(work_out), False
            while not decision.done():
                loop.show(Notice(self._texts.wait_title, self._texts.wait, ends_by_itself=True))
        if not loop.replan:  # or a trial was voided meanwhile
            record(self._session, decision.result(), loop.t_s)

    def _await_experimenter(self, awaited: OpenDecision) -> None:
        self._stop_recording()
        command = f"munin decide {self._study.folder} --subject {self._session.subject} --value NUMBER --reason TEXT"
        print(f"{awaited.in_words()}\nDecide in the console, or with: {command}", file=sys.stderr, flush=True)
        call = Notice(self._texts.wait_for_experimenter_title, self._texts.wait_for_experimenter, reading_s=CALL_S)
        while self._progress.open_decision:
            self._loop.show(call)

    def _form(self, name: str, block: int | None, condition: str = "", trial: int | None = None) -> None:
        if trial is None:
            self._stop_recording()
        shown, asked = self._wording.form(name)
        may_decline = not any(item.must_agree for item in shown.items)
        given, time_s = {}, None
        if asked:
            response = self._loop.ask(Form(shown, len(self._progress.forms), may_decline))
            if not response or response.answers is None:
                return
            given, time_s = dict(zip(asked, response.answers, strict=True)), response.response_time_s
        answers = [given.get(index) for index in range(len(self._design.questionnaires[name].items))]
        filled = FilledForm(block, condition or None, name, answers, self._session.kind == "simulated")
        filled.response_time_s = time_s
        filled.not_asked = [index for index in range(len(answers)) if index not in asked]
        if block is not None and trial is not None:
            filled.trial, filled.attempt = trial, self._progress.counted_attempt(block, trial)
        self.log("form_answered", **asdict(filled))
        self._loop.feedback = ""
        self._after_form()

    def _trial(self, block: Block, trial: int) -> None:
        """One go at it. It stays open until `Progress.open_trials` says otherwise."""
        planned = block.trials[trial - 1]
        ready = self._settings(planned)
        self._loop.use_texts(self._wording.of(planned.condition, self._session.group).texts)
        attempt, show_done = partial(self._attempt, block, trial), partial(self._show_done, ready, block, trial)
        if self._runner.run(block, trial, ready.condition, attempt, show_done) and self._page_follows(block, trial):
            self._loop.disarm()
            show_done()

    def _show_done(self, ready: Trial, block: Block, trial: int) -> None:
        """For long enough to be read, before a page covers it."""
        loop, caption = self._loop, self._briefing.caption(block, trial)
        is_last = not self._progress.open_trials(block.number)
        until_s = loop.t_s + (DONE_S if is_last or loop.feedback else BEFORE_PAGE_S)
        while loop.t_s < until_s and loop.rig.live and not loop.replan:
            loop.show(loop.task_view(ready, *caption, "done"))

    def _attempt(
        self,
        block: Block,
        trial: int,
        planned: PlannedTrial,
        interval: int | None,
        prompt: str,
        each_frame: EachFrame | None,
    ) -> Outcome:
        ready, count = self._settings(planned), partial(self._progress.count_at, block.number, trial)
        if (
            count(*FAILURES) >= ready.condition.block.max_attempts
            or count("false_start", "interrupted") >= MAX_FALSE_STARTS
        ):
            self.log("trial_skipped", block=block.number, trial=trial, reason="Too many attempts failed.")
            return Outcome.pending
        number, last = self._recorder.order(block, trial, planned, interval).number, self._page_follows(block, trial)
        ready = self._memory.begin(ready, planned.condition, number)
        caption, preparations = self._briefing.caption(block, trial), self._preparations(ready, prompt)
        outcome = self._loop.attempt(ready, number, *caption, last and not interval, prompt, each_frame, preparations)
        if outcome != Outcome.pending:
            self._laid = ready.scene
        self._memory.end(outcome)
        return outcome

    def _page_follows(self, block: Block, trial: int) -> bool:
        others = any(other != trial for other in self._progress.open_trials(block.number))
        questions = self._settings(block.trials[trial - 1]).condition.block.trial_questionnaires
        runs_on = block.number < self._briefing.set_of(block)[-1].number and not block.questionnaires
        if others or not runs_on:
            return bool(not others or questions or self._break(block, trial + 1))
        return bool(questions or self._break(self._progress.blocks[block.number + 1], 1))

    def _preparations(self, ready: Trial, prompt: str) -> list[Preparation]:
        if self._session.operator == "virtual":
            return []
        preparations = []
        if page := self._page_to_lay(ready.scene):
            words = f"Lay page {page} of the underlay, with its markers where they were."
            preparations.append(Preparation(words, is_secret=False))
        if words := ready.condition.task.preparation(ready):
            preparations.append(Preparation(words, is_secret=True, turn=prompt))
        return preparations

    def _page_to_lay(self, scene: Scene) -> int | None:
        """Under a real camera, another outline is another piece of paper."""
        if not isinstance(self._design.protocol.setup.camera, int):
            return None
        if self._laid and outline_key(self._laid.outline) == outline_key(scene.outline):
            return None
        pages = list(map(outline_key, outlines(self._design.protocol)))
        return pages.index(outline_key(scene.outline)) + 1 if len(pages) > 1 else None

    def _stop_recording(self) -> None:
        self._loop.disarm()
        self._loop.feedback = ""
        self._recorder.close()

    def _finish(self, kind: str, **detail: Any) -> None:
        self._stop_recording()
        self.log(kind, **detail)
        self._loop.ask(farewell(self._texts, self._progress.next_visit))

    def _send_away(self) -> None:
        withdraw(self._study, self._session, erase=True)
        self._loop.ask(Page(self._texts.thanks_title, self._texts.declined))
