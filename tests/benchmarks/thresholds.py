"""Coverage and efficiency over 500 observers, and speed beside `questplus` and psignifit, in processor time.

With --all, psignifit fits all 18 tactile curves, and not only three.
"""

import sys
import time

import numpy as np
import psignifit
import questplus
from threadpoolctl import threadpool_limits

from experiment.psychophysics.procedure import next_stimulus
from experiment.psychophysics.psychometric import fit_psychometric
from experiment.psychophysics.quest import QuestPlus
from tests.conftest import REFERENCE
from tests.psychophysics.observers import answers_of, comparison_of, discriminating, study
from tests.psychophysics.outside import DECIBELS, tactile_curves, watson_chances, watson_examples

WIDTH_PER_SIGMA = 3.2897  # psignifit's width


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def choosing():
    example = watson_examples(REFERENCE)["threshold_slope_lapse"]
    shown, right = [each + 40 for each in example["expected_stimuli_db"]], example["correct"]
    parameters = {"threshold": DECIBELS, "slope": example["slope"], "lower_asymptote": [0.5]}
    peer = questplus.QuestPlus(
        stim_domain={"intensity": DECIBELS},
        param_domain=parameters | {"lapse_rate": example["lapse"]},
        outcome_domain={"response": ["Correct", "Incorrect"]},
        func="weibull",
        stim_scale="dB",
    )

    def theirs():
        for each in right:
            peer.update(stim=peer.next_stim, outcome={"response": "Correct" if each else "Incorrect"})

    quest, comparison = QuestPlus(watson_chances(example)), comparison_of(trials=len(right))
    answers = answers_of(comparison, discriminating(30))
    _, peer_s = timed(theirs)
    _, same_s = timed(lambda: [quest.next(shown[:n], right[:n]) for n in range(len(right))])
    _, whole_s = timed(lambda: [next_stimulus(comparison, n, answers[:n], "1") for n in range(len(right))])
    print(f"A level: questplus {peer_s / len(right) * 1e3:.1f} ms")
    for name, own_s in (("on the same grid", same_s), ("as a session asks for it", whole_s)):
        print(f"  munin, {name}: {own_s / len(right) * 1e3:.3f} ms, {peer_s / own_s:.0f} times as fast (target: 50)")


def fitting(count):
    own_s = peer_s = inside = 0
    for counts, _ in list(tactile_curves(REFERENCE))[-count:]:
        fit, took_s = timed(fit_psychometric, *counts)
        peer, their_s = timed(psignifit.psignifit, np.column_stack(counts), experiment_type="equal asymptote")
        (low, high), (narrow, wide) = (peer.confidence_intervals[name]["0.95"] for name in ("threshold", "width"))
        inside += low <= fit.pse <= high and narrow <= fit.sigma * WIDTH_PER_SIGMA <= wide
        own_s, peer_s = own_s + took_s, peer_s + their_s
    print(f"A fit: psignifit {peer_s / count:.2f} s, munin {own_s / count * 1e3:.1f} ms")
    print(f"  {peer_s / own_s:.0f} times as fast (target: 20); {inside} of {count} within psignifit's intervals")


def precision():
    for name, comparison, lapse in (
        ("QUEST+, 80 trials", comparison_of(), 0.02),
        ("  with no lapses", comparison_of(), 0.0),
        ("  with 4% of lapses", comparison_of(), 0.04),
        ("staircases, 80 trials", comparison_of(procedure="staircase"), 0.02),
        ("constant ±45%, 161 trials", comparison_of(procedure="constant", range=[110, 290], trials=161), 0.02),
        ("constant ±45%, 280 trials", comparison_of(procedure="constant", range=[110, 290], trials=280), 0.02),
    ):
        print(f"{name:28}", *(f"{key} {value:.3f} " for key, value in study(comparison, 500, lapse).items()))


if __name__ == "__main__":
    with threadpool_limits(1):
        choosing()
        fitting(18 if "--all" in sys.argv else 3)
        precision()
