"""Synthetic, seeded movements in metres."""

import numpy as np

from experiment.learning.hsmm import fit_hsmm
from experiment.learning.mixture import product, to_frames
from experiment.learning.recognition import observe, recogniser, reset

TARGETS = np.array([[0.20, -0.03], [0.20, 0.0], [0.20, 0.03]])
AXES = np.tile(np.eye(2), (2, 1, 1))


def reach(random, start, end, steps=100, noise=0.003):
    """A minimum-jerk reach that bows to the left, with uneven timing, a random swerve and tremor."""
    phase = np.linspace(0, 1, steps) ** random.uniform(0.85, 1.2)
    done = (10 * phase**3 - 15 * phase**4 + 6 * phase**5)[:, None]
    bow = np.sin(np.pi * done) * [0, random.normal(0.03, 0.008)]
    return start + done * np.subtract(end, start) + bow + random.normal(0, noise, (steps, 2))


def blended_mean(movements, ends):
    """The mean of equally long movements, shifted to a start and a goal by a blend that is even in time."""
    mean, share = np.mean(movements, axis=0), np.linspace(0, 1, len(movements[0]))[:, None]
    return mean + (1 - share) * (ends[0] - mean[0]) + share * (ends[1] - mean[-1])


def approach(random, target):
    start = random.normal(0, 0.005, 2)
    points = reach(random, start, target + random.normal(0, 0.003, 2), int(random.integers(80, 121)))
    return points, np.array([start, target])


def decisions(trials, seed=0):
    """For each rule: per trial and step, its choice and its confidence. Then the true targets."""
    random = np.random.default_rng(seed)
    taught = [approach(random, target) for target in TARGETS for _ in range(5)]
    model = fit_hsmm([to_frames(points, AXES, origins) for points, origins in taught], 8)
    rules = {"posterior": [], "nearest": []}
    truth = random.integers(len(TARGETS), size=trials)
    for target in truth:
        points, (start, _) = approach(random, TARGETS[target])
        filters = recogniser(model, [product(model.emissions, AXES, [start, each]) for each in TARGETS])
        reset(filters)
        evidence = np.empty((len(points), len(TARGETS)))
        for step, point in enumerate(points):
            observe(filters, point)
            evidence[step] = filters.log_evidence
        nearness = -np.linalg.norm(points[:, None] - TARGETS, axis=-1)
        for rule, scores in (("posterior", evidence), ("nearest", nearness)):
            ranked = np.sort(scores)
            rules[rule].append((scores.argmax(1), ranked[:, -1] - ranked[:, -2]))
        # The nearest-target rule may also wait until it is close enough, whichever serves it better.
        rules.setdefault("within", []).append((nearness.argmax(1), nearness.max(1)))
    return rules, truth


def earliest(trials, truth, accuracy):
    """The least mean share of the movement at which a rule commits, over thresholds this accurate."""
    confidences = np.concatenate([confidence for _, confidence in trials])
    thresholds = np.quantile(confidences, np.linspace(0, 1, 400))
    right, when = [], []
    for (choice, confidence), target in zip(trials, truth, strict=True):
        step = np.searchsorted(np.maximum.accumulate(confidence), thresholds).clip(max=len(choice) - 1)
        right.append(choice[step] == target)
        when.append((step + 1) / len(choice))
    return np.mean(when, 0)[np.mean(right, 0) >= accuracy].min(initial=1.0)


def decision_times(trials, accuracies, seed=0):
    """Per accuracy: when the posterior decides, and when the better nearest-target rule does."""
    rules, truth = decisions(trials, seed)
    times = [{rule: earliest(rules[rule], truth, accuracy) for rule in rules} for accuracy in accuracies]
    return [(time["posterior"], min(time["nearest"], time["within"])) for time in times]
