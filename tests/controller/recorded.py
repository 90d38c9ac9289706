"""One simulated session on a path of the thesis's corridor, with a block for every kind of guidance."""

from functools import cache

from experiment.analysis.playback import Playback
from experiment.simulation.cohort import simulate
from tests.studies import bundled, study_of

CONDITIONS = ["Manual", "cHSC", "waHSC", "frames", "carried", "direct", "generative"]


def recorded_study(tmp_path_factory):
    return _recorded(tmp_path_factory.getbasetemp() / "recorded")


@cache
def _recorded(folder):
    thesis = bundled("thesis")
    thesis["conditions"] |= {name: {"like": "wHSC", "adaptation": {"method": name}} for name in CONDITIONS[3:]}
    # Guidance that is stronger than any hand, towards a reference far outside the walls
    thesis["conditions"]["crash"] = {
        "guidance": {"stiffness_n_m": 400.0, "error": {"start": {"ahead_m": 0.02}, "middle": {"left_m": 0.2}}},
        "task": {"width_m": 0.0045},
        "detection": {"false_start_radius_m": 0.0},
        "block": {"max_attempts": 1},
    }
    task, once = {"paths": [["upper_start", "middle", "lower_end"]]}, {"repetitions": 1, "questionnaires": []}
    folder.mkdir()
    study = study_of(folder, thesis, task=task, block=once, training={"block": {"repetitions": 0}})
    list(simulate(study, 1, seed=1))
    return study


def playback_of(study, condition):
    session = study.session(1)
    return Playback.of(session, max(n for n, each in session.progress.attempts.items() if each.condition == condition))
