"""One sitting of a session. The journal alone decides each next step, so a resumed one needs nothing special."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from experiment.engine.design import Design, outlines
from experiment.engine.enrolment import withdraw
from experiment.engine.frame_loop import Declined, FrameLoop, Left, Listener
from experiment.engine.monitor import Monitor
from experiment.engine.recorder import Recorder, settle
from experiment.engine.remote import Message
from experiment.engine.screen import Form, Page
from experiment.errors import Refusal
from experiment.plugins.scene import Outline, outline_key
from experiment.storage.progress import FilledForm
from experiment.storage.study import Session, Study
from hardware.errors import DeviceError
from protocols.blocks import Block, PlannedTrial
from protocols.schedule import shuffled_paths
from protocols.texts import fill

DONE_S = 1.5  # "Done!" stays this long
MAX_FALSE_STARTS = 100  # they are harmless, but a virtual hand must not go on for ever


class SessionFlow(Listener):
    def __init__(
        self,
        study: Study,
        session: Session,
        design: Design,
        loop: FrameLoop,
        after_form: Callable[[], None] = lambda: None,
    ) -> None:
        self._study, self._session, self._design, self._loop = study, session, design, loop
        self._progress, self._texts = session.progress, design.protocol.texts
        self._recorder = Recorder(session, loop, design.columns, design.protocol.setup.record_video)
        self._monitor = Monitor(loop, design.protocol.setup.rate_hz)
        self._read: set[object] = set()  # the pages that were read in this sitting
        self._laid, self._after_form = b"", after_form

    def observe(self, samples: np.ndarray) -> None:
        self._monitor.observe(samples)
        self._recorder.observe(samples)

    def log(self, kind: str, **detail: Any) -> None:
        if not self._session.erased:
            self._log(kind, **detail)

    def commands(self) -> dict[str, Callable[..., Message | None]]:
        return {
            "status": self._status,
            "note": lambda text: self._log("note", text=text),
            "void": self._void,
            "skip": self._skip,
            "train": self._train,
        }

    def run(self, **provenance: Any) -> None:
        """Until the session is complete or somebody leaves. A failure is raised once the forces are off."""
        cause = "The session was left."
        try:
            with self._loop.reporting_to(self):
                self._begin(provenance)
                while step := self._next_step():
                    step()
        except (Left, KeyboardInterrupt):
            pass
        except (Refusal, DeviceError, OSError) as failure:
            cause = str(failure)
            raise
        finally:
            self._loop.rig.close()
            self._recorder.close(cause)
            if not (self._progress.complete or self._session.withdrawal):
                self._log("sitting_ended", cause=cause)

    def _begin(self, provenance: dict[str, Any]) -> None:
        last_entry, resumed = self._progress.latest, bool(self._progress.sittings)
        settle(self._session)
        last_t_s = max(entry.t_s or 0 for entry in self._session.entries())
        gap_s = 0.0
        if resumed and last_entry:
            since_s = (datetime.now(UTC) - datetime.fromisoformat(last_entry.time)).total_seconds()
            gap_s = max(0.001, since_s - (last_t_s - (last_entry.t_s or last_t_s)))
        self._loop.set_clock(last_t_s + gap_s)
        self._log("sitting_began", resumed=resumed, gap_s=round(gap_s, 3), **provenance)
        self._after_form()

    def _next_step(self) -> Callable[[], object] | None:
        progress, forms = self._progress, self._design.protocol.forms
        if progress.complete or self._session.withdrawal:
            return None
        if progress.refused_consent:
            return self._send_away
        if not progress.forms and not progress.attempts and "welcome" not in self._read:
            return partial(self._page, "welcome", force_n=f"{self._loop.rig.traits.max_force_n:g}")
        for name in forms.before:
            if not progress.answered(name, None):
                return partial(self._form, name, None)
        for block in progress.blocks.values():
            if trials := progress.open_trials(block.number):
                return self._introduction(block) or partial(self._attempt, block, trials)
            for name in block.questionnaires:
                if not progress.answered(name, block.number):
                    return partial(self._form, name, block)
        for name in forms.after:
            if not progress.answered(name, progress.after_blocks):
                return partial(self._form, name, Block(progress.after_blocks, "", [], []))
        return self._finish

    def _introduction(self, block: Block) -> Callable[[], object] | None:
        if "instructions" not in self._read:
            return partial(self._page, "instructions")
        if block.number not in self._read:
            return partial(self._page, "set" if block.number else "training", block.number, **self._counts(block))
        return None

    def _counts(self, block: Block) -> dict[str, int]:
        return {"set": block.number, "sets": len(self._progress.blocks) - 1, "trials": len(block.trials)}

    def _page(self, name: str, key: object = None, **values: object) -> None:
        self._stop_recording()
        title, body = (fill(getattr(self._texts, text), **values) for text in (f"{name}_title", name))
        if self._loop.ask(Page(title, body)):
            self._read.add(name if key is None else key)

    def _form(self, name: str, block: Block | None) -> None:
        self._stop_recording()
        questionnaire = self._design.questionnaires[name]
        may_decline = not any(item.must_agree for item in questionnaire.items)
        response = self._loop.ask(Form(questionnaire, len(self._progress.forms), may_decline))
        if response and response.answers is not None:
            number, condition = (block.number, block.condition or None) if block else (None, None)
            filled = FilledForm(number, condition, name, list(response.answers), self._session.kind == "simulated")
            self._log("form_answered", **asdict(filled))
            self._after_form()

    def _planned(self, block: Block, trial: int) -> PlannedTrial:
        """What the next attempt runs under. It may depend on the protocol, the seed and the journal alone."""
        return block.trials[trial - 1]

    def _attempt(self, block: Block, trials: list[int]) -> None:
        loop, trial = self._loop, trials[0]
        planned = self._planned(block, trial)
        ready = self._design.trial(self._session.group, planned.condition, planned.path, planned.settings)
        count = partial(self._progress.count, block=block.number, trial=trial)
        if (
            count("collision", "timeout") >= ready.condition.block.max_attempts
            or count("false_start", "interrupted") >= MAX_FALSE_STARTS
        ):
            self._log("trial_skipped", block=block.number, trial=trial, reason="Too many attempts failed.")
            return
        self._ask_for_sheet(ready.scene.outline)
        text = self._texts.progress if block.number else self._texts.training_progress
        caption = fill(text, trial=trial, **self._counts(block))
        number = self._recorder.order(block, trial, planned).number
        loop.attempt(ready, number, caption, 1 - len(trials) / len(block.trials), last=len(trials) == 1)
        if not self._progress.open_trials(block.number):
            loop.disarm()
            until_s = loop.t_s + DONE_S
            while loop.t_s < until_s and loop.rig.live and not loop.replan:
                loop.show(loop.task_view(ready, caption, 1.0, "done"))

    def _ask_for_sheet(self, outline: Outline) -> None:
        """Under a real camera, another outline is another piece of paper."""
        if isinstance(self._design.protocol.setup.camera, int) and (key := outline_key(outline)) != self._laid:
            self._laid, pages = key, list(map(outline_key, outlines(self._design.protocol)))
            if len(pages) > 1 and self._session.operator != "virtual":
                self._loop.hold(f"Lay page {pages.index(key) + 1} of the underlay, with its markers where they were.")

    def _stop_recording(self) -> None:
        self._loop.disarm()
        self._recorder.close()

    def _finish(self) -> None:
        self._stop_recording()
        self._log("session_completed")
        self._loop.ask(Page(self._texts.thanks_title, self._texts.thanks))

    def _send_away(self) -> None:
        withdraw(self._study, self._session, erase=True)
        self._loop.ask(Page(self._texts.thanks_title, self._texts.declined))

    def _log(self, kind: str, **detail: Any) -> None:
        if self._session.erased:
            raise Declined("This person declined, so nothing is recorded.")
        self._session.record(kind, self._loop.t_s, **detail)

    # The console's commands

    def _status(self) -> Message:
        progress, ordered = self._progress, self._progress.ordered
        total = sum(len(block.trials) for block in progress.blocks.values())
        left = sum(len(progress.open_trials(number)) for number in progress.blocks)
        return self._monitor.status() | {
            "condition": ordered.condition if ordered else None,
            "attempt": ordered.number if ordered else None,
            "last_attempt": max(progress.attempts, default=None),
            "trials_done": total - left,
            "trials": total,
            "hits": progress.count("collision"),
            "time_left_s": left * progress.seconds_per_trial(),
            "complete": progress.complete,
        }

    def _change(self, kind: str, **detail: Any) -> None:
        self._log(kind, **detail)
        self._loop.replan = True

    def _require(self, reason: str) -> None:
        if not reason.strip():
            raise Declined("Give a reason. It is kept with the data.")
        if self._progress.complete:
            raise Declined("The session is complete.")

    def _void(self, reason: str, attempt: int | None = None) -> None:
        """By default the running attempt, or else the last one."""
        self._require(reason)
        known, ordered = dict(self._progress.attempts), self._progress.ordered
        if self._loop.running and ordered:
            known[ordered.number] = ordered
        voided = known.get(attempt or max(known, default=0))
        if voided is None or voided.outcome == "voided":
            raise Declined("There is no such attempt to void, or it is void already.")
        if any(later.block > voided.block for later in known.values()):
            raise Declined("A later set has begun: repeating that attempt now would break the order of conditions.")
        self._loop.disarm()
        self._change("attempt_voided", number=voided.number, reason=reason)

    def _skip(self, reason: str, block: int, trial: int) -> None:
        self._require(reason)
        if self._progress.open_trials(block)[:1] == [trial]:
            self._loop.disarm()  # which may yet find it completed
        if self._progress.open_trials(block)[:1] != [trial]:
            raise Declined("That trial is not the one under way.")
        self._change("trial_skipped", block=block, trial=trial, reason=reason)

    def _train(self) -> None:
        """One more round of every path."""
        begun = [*self._progress.attempts.values(), self._progress.ordered if self._loop.running else None]
        if any(attempt and attempt.block for attempt in begun):
            raise Declined("The first set has begun, so training is over.")
        self._loop.disarm()
        training = self._progress.blocks[0]
        count = len(self._session.condition(training.condition).task.path_numbers)
        paths = shuffled_paths(count, 1, self._study.seed, self._session.subject, f"extra-{len(training.trials)}")
        self._read.discard(1)
        self._change("training_extended", paths=paths)
