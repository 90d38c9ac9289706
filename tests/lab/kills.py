"""Killing whole sessions at random moments, and checking what is left."""

import random
import time
from collections import Counter

import numpy as np

from experiment.storage.samples import column_arrays, read_recording
from tests.lab.running import VIRTUAL, Running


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
            seen = run.call("status")
            # Half of the kills wait for an attempt's end, which files, forms and the next block follow at once.
            at_an_end, until_s = rng.random() < 0.5, time.monotonic() + rng.uniform(0, longest_s)
            latest = seen
            while seen and (time.monotonic() < until_s or at_an_end) and (latest := run.call("status") or None):
                at_an_end &= latest["last_attempt"] == seen["last_attempt"]
                seen = latest
            if seen and latest:
                time.sleep(rng.choice([0, 0.002, 0.01]))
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
