"""Seeded studies of sixteen people who get better with every block, judged on the thesis's six planned contrasts."""

import numpy as np
import pandas as pd

from experiment.analysis import inference
from experiment.analysis.period_model import PeriodModel, rank_difference
from protocols.schedule import williams_square

CONDITIONS = ["Manual", "cHSC", "wHSC", "waHSC"]
POSITIONS = pd.DataFrame(np.argsort(williams_square(4) * 4) + 1, columns=CONDITIONS)


def study(seed, effect_s=0.0, spreads_s=(0.4,) * 4):
    """Block means of each metric. waHSC is faster by `effect_s`, and nothing else differs between conditions."""
    random = np.random.default_rng(seed)
    skill = random.normal(size=(16, 1)) - 0.5 * POSITIONS
    means = {
        name: 9 + skill + random.normal(0, spreads_s, (16, 4))
        for name in ("completion_time_s", "y_reversals", "max_conflict_force_n")
    }
    means["completion_time_s"]["waHSC"] -= effect_s
    means["max_conflict_force_n"]["Manual"] = np.nan
    return means | {"wall_hits": POSITIONS * 0 + random.poisson(12 * np.exp(0.5 * skill)) / 12}


def judged(means):
    """The corrected tests of the contrasts, beginning with completion time in wHSC minus waHSC."""
    models = {name: PeriodModel(wide.dropna(axis=1), POSITIONS) for name, wide in means.items() if name != "wall_hits"}
    tests = [model.difference("wHSC", "waHSC") for model in models.values()]
    tests += [rank_difference(means["wall_hits"], POSITIONS, other, "waHSC") for other in ("wHSC", "Manual")]
    return inference.holm([*tests, models["completion_time_s"].difference("Manual", "waHSC")])
