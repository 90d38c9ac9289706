"""The bundled studies of magnitudes and names, cut short."""

from experiment.engine.screen import Response
from experiment.plugins import Question
from protocols.source import merged
from tests.studies import bundled, study_of

QUICK = {
    "safety": {"ramp_s": 0.2},
    "forms": {"before": []},
    "task": {"probes": 1, "pause_s": 0.1, "min_duration_s": 0.0},
    "training": {"block": {"repetitions": 0}},
}


def short(folder, name, repetitions, **changes):
    base = merged(bundled(name), QUICK) | {"block": {"repetitions": repetitions}}
    if "conditions" in changes:
        base |= {"conditions": {}, "hypotheses": []}
    return study_of(folder, base, **changes)


def stiffness_just_felt(run):
    attempt = next(reversed(run.session.progress.attempts.values()))
    return attempt.settings["forces"]["surface"]["stiffness_n_m"]


def asked(run):
    yield from run.until(lambda: isinstance(run.view, Question))


def answering(run, answer, trials):
    """`answer` gets the stiffness."""
    for _ in range(trials):
        yield from asked(run)
        yield Response(given=answer(stiffness_just_felt(run)))
