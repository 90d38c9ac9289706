"""Writing a session's ticks as they come, and each attempt's end to the journal once its ticks are safe."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from experiment.controller.codes import AttemptState, MovementEnd, Outcome
from experiment.controller.plan import Plan, SampleColumn, Timing
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.timing_log import TimingLog
from experiment.storage.progress import Attempt
from experiment.storage.quality import measure_quality
from experiment.storage.samples import SampleWriter, open_recording, unfinished_attempt
from experiment.storage.study import Session
from experiment.storage.unwritten import UnwrittenRecording
from protocols.blocks import Block, PlannedTrial

FLUSH_US = 100_000  # with a frame's delay, the most that a kill can lose


def settle(session: Session, cause: str = "") -> None:
    """Bring the journal up to date with sample files that were left open."""
    if attempt := unfinished_attempt(session):
        reason = attempt.reason and (cause or attempt.reason)
        session.record("attempt_ended", attempt.ended_t_s, **vars(replace(attempt, reason=reason)))
    for name, recording in list(session.progress.recordings.items()):
        if "ticks" not in recording:
            quality = measure_quality(session, name)
            session.record("recording_closed", quality["last_t_s"], file=name, **quality)


class Recorder:
    def __init__(self, session: Session, loop: FrameLoop, columns: Mapping[str, SampleColumn], video: bool) -> None:
        self._columns = columns
        self._session, self._loop, self._video = session, loop, video
        self._writer: SampleWriter | UnwrittenRecording | None = None
        self._timing = TimingLog(session, loop) if loop.rig.live else None
        self._name, self._ticks = "", 0
        self._waiting: list[np.ndarray] = []
        self._started_t_s: float | None = None
        self._movement_end: np.void | None = None  # the tick at which the ordered attempt's movement was over

    def order(self, block: Block, trial: int, planned: PlannedTrial, interval: int | None = None) -> Attempt:
        """Journal the next attempt now, so that the disk is left alone while it runs."""
        progress = self._session.progress
        if self._writer and self._ticks > self._writer.most_ticks:
            self.close()
        self._turn_to(block)
        number = progress.last_attempt + 1
        place = block.number, planned.condition, trial, planned.path
        attempt = Attempt(number, *place, self._name, settings=planned.settings, interval=interval)
        self._session.record("attempt_ordered", self._loop.t_s, **vars(attempt))
        self._started_t_s = self._movement_end = None
        return attempt

    def keep_ticks_of(self, block: Block) -> None:
        """From now on, though no attempt may have been ordered yet."""
        self._turn_to(block)
        if self._loop.trial is None:  # so the ticks still lack the study's columns
            self._loop.rig.begin(Plan(None, {}, self._session.protocol.safety, Timing(), self._columns), 0)

    def observe(self, samples: np.ndarray) -> None:
        if self._timing:
            self._timing.observe(samples)
        if not self._writer:
            self._flush()
            return
        self._waiting.append(samples)
        attempt, last = self._session.progress.ordered, samples[-1]
        ours = attempt is not None and last["attempt"] == attempt.number
        if ours and self._started_t_s is None and (running := samples["state"] == AttemptState.running).any():
            self._started_t_s = int(samples["t_us"][running.argmax()]) / 1e6
        if ours and last["movement_end"] and self._movement_end is None:
            over = (samples["movement_end"] != MovementEnd.pending) & (samples["attempt"] == last["attempt"])
            self._movement_end = samples[over.argmax()].copy()
        if attempt and ours and last["outcome"]:
            self._end(
                attempt,
                samples[((samples["outcome"] != 0) & (samples["attempt"] == attempt.number)).argmax()],
            )
        elif last["t_us"] - self._waiting[0]["t_us"][0] >= FLUSH_US:
            self._flush()

    def close(self, cause: str = "") -> None:
        if self._writer:
            try:
                self._flush()
                if self._timing:
                    self._timing.close()
            finally:
                writer, self._writer = self._writer, None
                self._loop.screen.record(None)
                writer.close()
            settle(self._session, cause)

    def _turn_to(self, block: Block) -> None:
        if self._writer and self._session.progress.recordings[self._name]["block"] != block.number:
            self.close()
        if not self._writer:
            self._open(block)

    def _open(self, block: Block) -> None:
        number = len(self._session.progress.recordings) + 1
        self._name, self._ticks = f"samples-{number:03d}.arrows", 0
        timing = {"timing": self._timing.name} if self._timing else {}
        self._session.record("recording_opened", self._loop.t_s, file=self._name, block=block.number, **timing)
        self._writer = open_recording(self._session, self._name, self._columns, self._loop.events)
        if self._video and self._session.progress.agreed_to("video"):
            self._loop.screen.record(self._session.folder / f"video-{number:03d}.mkv")

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if self._writer and waiting:
            samples = waiting[0] if len(waiting) == 1 else np.concatenate(waiting)
            self._writer.write(samples)
            self._ticks += len(samples)
        if self._timing:
            self._timing.flush(keep_open=bool(self._writer))

    def _end(self, attempt: Attempt, sample: np.void) -> None:
        self._flush()
        if self._writer:
            self._writer.sync()
        outcome, t_s = Outcome(sample["outcome"]), int(sample["t_us"]) / 1e6
        cause = self._loop.fault_in(sample) or self._loop.held or self._interruption()
        end = sample if self._movement_end is None else self._movement_end
        x_m, y_m = (float(end[name]) if math.isfinite(end[name]) else None for name in ("slave_x_m", "slave_y_m"))
        reason = cause if outcome == Outcome.interrupted else ""
        ended = replace(
            attempt,
            outcome=outcome.name,
            started_t_s=self._started_t_s,
            ended_t_s=int(end["t_us"]) / 1e6,
            missed=bool(end["movement_end"] == MovementEnd.missed),
            x_m=x_m,
            y_m=y_m,
            reason=reason,
        )
        self._session.record("attempt_ended", t_s, **vars(ended))

    def _interruption(self) -> str:
        return "The participant stood still for too long." if self._loop.rig.armed else "The experimenter ended it."
