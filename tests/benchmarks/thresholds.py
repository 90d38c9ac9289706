"""How well thresholds are recovered from simulated observers, and speed beside `questplus` and psignifit.

Name the parts to run: speed, people, corners, oddity. By default all. A number sets how many people there are.
Times are processor time.
With --all, psignifit fits all 18 tactile curves, and not only three.
"""

import sys
import time
import warnings
from itertools import product

import numpy as np
import psignifit
import questplus
from threadpoolctl import threadpool_limits

from experiment.analysis import inference
from experiment.procedures.comparison.levels import next_stimulus
from experiment.procedures.comparison.shifts import pse_test
from experiment.procedures.comparison.thresholds import curve, plotted
from experiment.psychophysics.psychometric import fit_psychometric
from experiment.psychophysics.quest import QuestPlus
from tests.conftest import REFERENCE
from tests.psychophysics.observers import (
    Person,
    answers_of,
    comparison_of,
    judging_ratios,
    population,
    recovery,
    recovery_among_several,
    run,
)
from tests.psychophysics.outside import DECIBELS, tactile_curves, watson_chances, watson_examples

WIDTH_PER_SIGMA = 3.2897  # psignifit's width
PEOPLE = next((int(word) for word in sys.argv if word.isdigit()), 1200)
OF_OTHER_PROCEDURES, OF_A_CORNER, STUDIES = PEOPLE // 3, PEOPLE // 4, 1000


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
    answers = answers_of(comparison, judging_ratios(0.15))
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
    print(f"  {peer_s / own_s:.0f} times as fast (target: 50); {inside} of {count} within psignifit's intervals")


def fitting_a_session():
    comparison = comparison_of()
    sessions = [answers_of(comparison, judging_ratios(0.15, bias=0.5), seed) for seed in range(3)]
    own_s = peer_s = 0
    for answers in sessions:
        level, yes, _ = plotted(comparison, answers)
        levels, places = np.unique(np.log(level), return_inverse=True)
        counts = np.column_stack([levels, np.bincount(places, yes), np.bincount(places)])
        own_s += timed(curve, comparison, answers)[1]
        peer_s += timed(psignifit.psignifit, counts, experiment_type="equal asymptote")[1]
    print(f"80 trials of QUEST+: psignifit {peer_s / 3:.2f} s, munin with the order bias {own_s / 3 * 1e3:.1f} ms")
    print(f"  {peer_s / own_s:.0f} times as fast (target: 50)")


def speed():
    choosing()
    fitting(18 if "--all" in sys.argv else 3)
    fitting_a_session()


def show(name, people, found):
    show_figures(name, recovery(people, found))


def show_figures(name, figures):
    print(f"{name:40}", *(f"{key} {value:.3f} " for key, value in figures.items()), flush=True)


def people():
    everyone = population(PEOPLE)
    unbiased = [person._replace(bias=0) for person in everyone]
    first, second = run(comparison_of(), everyone), run(comparison_of(), unbiased, seed=PEOPLE)
    show("QUEST+, 80 trials", everyone, first)
    show("  with no preference", unbiased, second)
    null_studies(first, second)
    for name, comparison, some in (
        ("staircases, 80 trials", comparison_of(procedure="staircase"), everyone[:OF_OTHER_PROCEDURES]),
        (
            "constant stimuli, 168 trials",
            comparison_of(procedure="constant", trials=168),
            everyone[:OF_OTHER_PROCEDURES],
        ),
        ("one interval, QUEST+, 80 trials", comparison_of(intervals=1), unbiased[:OF_OTHER_PROCEDURES]),
    ):
        show(name, some, run(comparison, some))


def null_studies(first, second):
    """Each draws 16 of those people, who prefer an interval in the first condition alone."""
    rng, found = np.random.default_rng(0), []
    jnds = np.array([[answers.threshold.jnd for answers in condition] for condition in (first, second)])
    for _ in range(STUDIES):
        drawn = rng.choice(len(first), 16, replace=False)
        shift = pse_test([first[person] for person in drawn], "")
        both = drawn[np.isfinite(jnds[:, drawn]).all(axis=0)]
        found.append((shift.p < 0.05, inference.paired(*jnds[:, both], "", False).p < 0.05))
    shift, difference = np.mean(found, axis=0)
    print(f"  of {STUDIES} null studies, {shift:.1%} find a PSE shift and {difference:.1%} a JND difference")


def corners():
    for weber_fraction, bias, lapse in product((0.1, 0.35), (0, 1), (0, 0.04)):
        alike = [Person(weber_fraction, bias, lapse)] * OF_A_CORNER
        name = f"Weber {weber_fraction}, bias {bias}, lapses {lapse}"
        show(name, alike, run(comparison_of(), alike))
        if weber_fraction == 0.35 and bias:  # the default range barely reaches their PSE in the first interval
            show("  with levels up to 5 times the reference", alike, run(comparison_of(range=[40, 1000]), alike))


def oddity():
    everyone = population(OF_OTHER_PROCEDURES)
    for procedure, intervals, is_oddity in (
        ("quest+", 3, False),
        ("quest+", 3, True),
        ("quest+", 4, True),
        ("staircase", 3, True),
        ("constant", 3, True),
    ):
        comparison = comparison_of(procedure=procedure, intervals=intervals, oddity=is_oddity)
        show_figures(f"{procedure}, {comparison.kind_in_words}", recovery_among_several(comparison, everyone))


if __name__ == "__main__":
    parts = [part for part in (speed, people, corners, oddity) if part.__name__ in sys.argv]
    warnings.filterwarnings("ignore", module="psignifit")  # it advises against adaptive levels
    with threadpool_limits(1):
        for part in parts or (speed, people, corners, oddity):
            part()
