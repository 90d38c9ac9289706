"""The sentences of the report about comparisons."""

from collections.abc import Iterator

import pandas as pd

from experiment.psychophysics.procedure import DETECTION_SIGMAS, reachable
from experiment.psychophysics.psychometric import LAPSE_PRIOR
from protocols.comparison import Comparison


def caption(thresholds: pd.DataFrame) -> str:
    names = {"pse": "point of subjective equality (PSE)", "jnd": "just-noticeable difference (JND)", "d_prime": "d′"}
    words = (
        f"Each person's {' and '.join(text for name, text in names.items() if thresholds[name].count()) or 'answers'}"
    )
    if flagged := thresholds.flag.count():
        words += f". {flagged} of {len(thresholds)} are flagged: they have no numbers, and are not in the tests"
    return words


def procedure(comparison: Comparison) -> Iterator[str]:
    def quantity(value: float) -> str:
        return f"{value:g} {comparison.unit}".strip()

    varied, (low, high) = " and ".join(comparison.settings), comparison.bounds
    if comparison.intervals == 2:
        yield f"A trial was two intervals in random order, which differed in {varied}, and a forced choice."
    else:
        yield f"A trial was one interval, in which {varied} was varied, and an answer of yes or no."
    if comparison.question:
        yield f"The question was: “{comparison.question}”"
    yield f"People were {'' if comparison.feedback else 'not '}told whether they were right."
    if comparison.procedure == "staircase":
        rule = comparison.staircase
        unit = "dB" if rule.scale == "db" else comparison.unit
        yield (
            f"Levels followed {rule.down}-down {rule.up}-up staircases, {rule.tracks * len(comparison.sides)} "
            f"interleaved, with steps up of {', '.join(f'{each:g}' for each in rule.steps)} {unit} from one reversal "
            f"to the next, and steps down of {rule.step_ratio:g} times that."
            + (f" Each ended after {rule.reversals} reversals." if rule.reversals else "")
        )
    else:
        how = "by QUEST+ (Watson 2017)" if comparison.procedure == "quest+" else "as constant stimuli"
        yield f"The level was chosen {how}, out of {len(reachable(comparison))}."
    levels = f"level was {quantity(low)}" if low == high else f"levels ran from {low:g} to {quantity(high)}"
    yield f"The reference was {quantity(comparison.reference)}, and the {levels}."
    if comparison.catch_trials:
        shown = "the reference" if comparison.yes_no_detection else "the easiest level"
        yield f"Catch trials, {comparison.catch_trials / comparison.trials:.0%} of all, showed {shown}."


def fitting(comparisons: list[Comparison]) -> str:
    curves, words = [each for each in comparisons if not each.single_level], []
    if any(not each.detection for each in curves):
        words.append(
            "A cumulative normal, with the same lapse rate at both ends, was fitted to each person's choices of the "
            "level in each condition. The point of subjective equality (PSE) is its 50% point, and the "
            "just-noticeable difference (JND) is half the distance from its 25% to its 75% point, or 0.674 sigma."
        )
    if any(each.detection for each in curves):
        words.append(
            "Where all levels lay on one side of the reference, a cumulative normal over the logarithm of the "
            "difference was fitted to the right answers. It rose from 50% or, with yes and no, from the person's rate "
            f"of false alarms, with a sigma of {DETECTION_SIGMAS[0]} to {DETECTION_SIGMAS[1]}. "
            "The just-noticeable difference (JND) is where it is halfway up."
        )
    if curves:
        words.append(
            f"Estimates maximise the likelihood, averaged over lapse rates with a beta(1, {LAPSE_PRIOR}) prior. "
            "Intervals are the central 95% of the posterior. "
            + "The Weber fraction is the JND over the reference. " * any(each.reference for each in curves)
            + "There is no estimate for answers at chance, or for a threshold that the levels shown did not enclose."
        )
    if len(curves) < len(comparisons):
        words.append(
            "With a single level, sensitivity d′ and the criterion come from the rates of hits and false alarms, "
            "with half a trial added to each count. With two intervals, d′ is divided by the square root of 2."
        )
    words.append(
        "Trials in which the force limit cut the force were left out of these estimates. "
        "The task's own metrics are those of the interval with the level."
    )
    return " ".join(words)
