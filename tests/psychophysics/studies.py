"""The bundled comparisons, cut short."""

from protocols.source import merged
from tests.studies import bundled, study_of

QUICK = {"safety": {"ramp_s": 0.2}, "forms": {"before": []}, "training": {"block": {"repetitions": 0}}}


def short(tmp_path, name, trials, **changes):
    """With its first condition alone, and no breaks."""
    base = merged(bundled(name), QUICK) | {"block": {}, "hypotheses": []}
    base["conditions"] = dict(list(base["conditions"].items())[:1])
    return study_of(tmp_path, merged(base, {"comparison": {"trials": trials}}), **changes)
