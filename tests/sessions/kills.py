"""Killing whole sessions at random moments, and checking what is left."""

import random
import time
from collections import Counter

import numpy as np

from experiment.storage.samples import column_arrays, read_recording
from tests.sessions.running import VIRTUAL, Running


def kill_and_resume(study, kills, seed, speed, longest_s):
    """Returns where each kill fell, and the most sample time that one lost, in seconds."""
    rng, places, most_lost_s = random.Random(seed), Counter(), 0.0
    while places.total() < kills or study.sessions()[-1].status != "complete":
        sessions = study.sessions()
        resuming = bool(sessions) and sessions[-1].status == "in_progress"
        subject = len(sessions) + (not resuming)
        before = sessions[-1].entries() if resuming else []
        with Running(study, *VIRTUAL, "--speed", speed, *["--resume"] * resuming, name=f"sub-{subject:02d}") as run:
            if places.total() >= kills:
                run.output()
                continue
            seen, until_s = run.call("status"), time.monotonic() + rng.uniform(0, longest_s)
            while seen and time.monotonic() < until_s:
                seen = run.call("status")
            if seen and rng.random() < 0.5:
                # Closing a file or changing blocks is over in milliseconds, so half the kills chase a write.
                _await_write(study.session(subject), run)
                time.sleep(rng.uniform(0, 0.015))
            if seen and run.process.poll() is None:
                run.kill()
                session = study.session(subject)
                places[session.progress.latest.kind] += 1
                assert session.progress.count("completed") >= seen["trials_done"]
                if seen["state"] == "running":
                    last_us = _times_us(session)[-1:].sum()
                    most_lost_s = max(most_lost_s, seen["t_s"] - last_us / 1e6)
        assert study.session(subject).entries()[: len(before)] == before
    for session in study.sessions():
        _check_whole(session)
    return places, most_lost_s


def _await_write(session, run):
    written = session.journal.file.stat().st_mtime_ns
    while session.journal.file.stat().st_mtime_ns == written and run.process.poll() is None:
        time.sleep(0.0005)


def _times_us(session):
    tables = (read_recording(session, name, ["t_us"]) for name in session.progress.recordings)
    return np.concatenate([[], *(column_arrays(table)["t_us"] for table in tables if table)])


def _check_whole(session):
    progress = session.progress
    assert session.status == "complete"
    done = Counter(
        (each.block, each.trial, each.path) for each in progress.attempts.values() if each.outcome == "completed"
    )
    assert done == {
        (b.number, trial, path): 1 for b in progress.blocks.values() for trial, path in enumerate(b.paths, 1)
    }
    asked = [(None, name) for name in session.protocol.forms.before]
    asked += [(block.number, name) for block in progress.blocks.values() for name in block.questionnaires]
    assert [(form.block, form.questionnaire) for form in progress.forms] == asked
    ended = [entry.detail["number"] for entry in session.entries() if entry.kind == "attempt_ended"]
    assert ended == list(range(1, len(ended) + 1))
    t_us = _times_us(session)
    assert (np.diff(t_us) > 0).all()
    for attempt in progress.attempts.values():
        assert np.isin(np.round([attempt.started_t_s * 1e6, attempt.ended_t_s * 1e6]), t_us).all()
