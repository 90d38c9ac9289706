"""The sentences of the report about comparisons."""

from collections.abc import Iterator

import pandas as pd

from experiment.procedures.comparison.quest_levels import DETECTION_SIGMAS
from experiment.procedures.comparison.settings import COUNTS, Comparison
from experiment.procedures.comparison.spacing import reachable
from experiment.psychophysics.likelihood import LAPSE_PRIOR
from experiment.psychophysics.posterior import BIAS_PRIOR
from experiment.psychophysics.psychometric import WIDEST
from protocols.source import dotted, nested
from protocols.units import value_in_words

SCALES = {"log": "logarithmic", "linear": "linear"}


def caption(thresholds: pd.DataFrame) -> str:
    names = {"pse": "point of subjective equality (PSE)", "jnd": "just-noticeable difference (JND)", "d_prime": "d′"}
    words = (
        f"Each person's {' and '.join(text for name, text in names.items() if thresholds[name].count()) or 'answers'}"
    )
    if flagged := thresholds.flag.count():
        words += f". {flagged} of {len(thresholds)} are flagged: they have no numbers, and are left out of the tests"
    return words


def procedure(comparison: Comparison, asks_side: bool = False) -> Iterator[str]:
    unit = comparison.shown_unit
    quantity = unit.quantity
    varied, (low, high) = f"the {comparison.settings_in_words}", comparison.bounds
    if comparison.intervals > 1:
        yield _forced_choice(comparison, varied)
        for setting, value in dotted(nested(comparison.reference_settings)).items():
            differs = f"the {setting} was {value_in_words(setting, value)}"
            yield f"In the interval with the reference, and not in that with the level, {differs}."
    else:
        answer = "left or right" if asks_side else "yes or no"
        yield f"A trial was one interval, in which {varied} was varied, and an answer of {answer}."
    if comparison.question:
        yield f"The question was: “{comparison.question}”"
    yield f"People were {'' if comparison.feedback else 'not '}told whether they were right."
    yield _choice_of_levels(comparison)
    if not (comparison.detection or comparison.levels or comparison.easy):
        yield f"Levels were placed on a {SCALES[_spacing(comparison)]} scale."
    levels = (
        f"level was {quantity(low)}"
        if low == high
        else f"possible levels ran from {low * unit.scale:g} to {quantity(high)}"
    )
    yield f"The comparison's reference was {quantity(comparison.reference)}, and the {levels}."
    if comparison.catch_trials:
        shown = "the reference" if comparison.yes_no_detection else "the easiest level"
        yield f"Catch trials, {comparison.catch_trials / comparison.trials:.0%} of all, showed {shown}."


def _forced_choice(comparison: Comparison, varied: str) -> str:
    if comparison.intervals == 2:
        return f"A trial was two intervals in random order, which differed in {varied}, and a forced choice."
    wanted = "the weakest" if comparison.asks_for_weakest else "the strongest"
    return (
        f"A trial was {COUNTS[comparison.intervals]} intervals, of which a random one differed in {varied} from "
        f"the others, and a forced choice of {'the odd one' if comparison.oddity else wanted}."
    )


def _spacing(comparison: Comparison) -> str:
    in_equal_steps = comparison.method == "staircase" and comparison.staircase.scale == "linear"
    return "linear" if in_equal_steps else comparison.level_spacing


def _choice_of_levels(comparison: Comparison) -> str:
    if comparison.easy:
        sides = " on each side of the reference" if len(comparison.sides) > 1 else ""
        return f"Only the easiest level{sides} was shown."
    if comparison.single_level:
        return "There was a single level."
    if comparison.procedure != "staircase":
        how = "by QUEST+ (Watson 2017)" if comparison.procedure == "quest+" else "as constant stimuli"
        return f"The level was chosen {how}, out of {len(reachable(comparison))}."
    rule = comparison.rule
    unit = "dB" if rule.scale == "db" else comparison.unit.symbol
    words = (
        f"Levels followed {rule.down}-down {rule.up}-up staircases, {rule.tracks * len(comparison.sides)} "
        f"interleaved, with steps up of {', '.join(f'{step:g}' for step in rule.steps)} {unit} from one reversal "
        f"to the next, and steps down of {rule.step_ratio:g} times that."
    )
    return f"{words} Each ended after {rule.reversals} reversals." if rule.reversals else words


def fitting(comparisons: list[Comparison], are_pses_tested: bool, had_forces: bool) -> str:
    curves, words = [comparison for comparison in comparisons if not comparison.single_level], []
    if any(not comparison.detection for comparison in curves):
        words.append(
            "A cumulative normal, with the same lapse rate at both ends, was fitted to each person's choices of the "
            f"level in each condition, on {_scales(curves)}. "
            "The point of subjective equality (PSE) is its 50% point, and the "
            "just-noticeable difference (JND) is half the distance from its 25% to its 75% point."
        )
    if are_pses_tested:
        words.append(
            "PSEs were compared with the reference by t-tests on the scale of the fit, with Holm's correction."
        )
    if any(comparison.detection and comparison.intervals <= 2 for comparison in curves):
        words.append(
            "Where all levels lay on one side of the reference, a cumulative normal over the logarithm of the "
            "difference was fitted to the right answers. It rose from 50% or, with yes and no, from the person's rate "
            f"of false alarms, with a sigma of {DETECTION_SIGMAS[0]} to {DETECTION_SIGMAS[1]}. "
            "The just-noticeable difference (JND) is where it is halfway up."
        )
    words += _among_several(comparisons)
    if curves:
        words += _estimation(curves)
    if any(name != kind for comparison in comparisons for kind, name in comparison.names_among(comparisons).items()):
        words.append("Measures from different ways of asking differ in kind, and were not tested against each other.")
    if any(comparison.single_level and comparison.intervals <= 2 for comparison in comparisons):
        words.append(
            "With a single level, sensitivity d′ and the criterion come from the rates of hits and false alarms, "
            "with half a trial added to each count. With two intervals, d′ is divided by the square root of 2."
        )
    if had_forces:
        words.append("Trials in which the force limit cut the force were left out of these estimates.")
    words.append("The task's own metrics are those of the interval with the level.")
    return " ".join(words)


def _among_several(comparisons: list[Comparison]) -> Iterator[str]:
    several = [comparison for comparison in comparisons if comparison.intervals > 2]
    curves = [comparison for comparison in several if not comparison.single_level]
    for count in sorted({comparison.intervals for comparison in curves}):
        yield (
            f"With {COUNTS[count]} intervals, a cumulative normal over the logarithm of the difference was fitted to "
            f"the right answers. It rose from 1/{count}, with a sigma of {DETECTION_SIGMAS[0]} to "
            f"{DETECTION_SIGMAS[1]}. The just-noticeable difference (JND) is where it is halfway up, at about "
            f"{(1 + 1 / count) / 2:.0%} right."
        )
    for scale in sorted({comparison.fitted_scale for comparison in curves if len(comparison.sides) == 2}):
        alike = "ratio" if scale == "log" else "distance"
        yield f"An odd one under the reference counted as one at the same {alike} above it."
    for oddity in sorted({comparison.oddity for comparison in several if comparison.single_level}):
        chosen = "the odd one" if oddity else "the strongest or weakest"
        picked = "the interval furthest from their mean" if oddity else "the most extreme"
        yield (
            f"Where people chose {chosen} of three or four intervals, with a single level, sensitivity d′ is that of "
            f"an observer with the same share of right answers who picks {picked}. "
            "Half a trial was added to the counts of right and wrong answers."
        )


def _scales(curves: list[Comparison]) -> str:
    references: dict[str, list[str]] = {}
    for comparison in curves:
        if not comparison.detection:
            place = f"the {comparison.settings[0]} around {comparison.shown_unit.quantity(comparison.reference)}"
            references.setdefault(SCALES[comparison.fitted_scale], []).append(place)
    if len(references) == 1:
        return f"a {next(iter(references))} scale"
    return " and ".join(f"a {scale} scale for {', '.join(dict.fromkeys(of))}" for scale, of in references.items())


def _estimation(curves: list[Comparison]) -> Iterator[str]:
    if any(comparison.intervals == 2 for comparison in curves):
        yield (
            "With two intervals, each person's preference for the second (the order bias) was fitted too, as a term "
            f"added to the z-score of choosing it, with a normal prior of SD {BIAS_PRIOR:g} around 0."
        )
    yield f"Estimates lie at the peak of the posterior, averaged over lapse rates with a beta(1, {LAPSE_PRIOR}) prior."
    if any(comparison.intervals == 2 and not comparison.detection for comparison in curves):
        yield "Where a PSE and an order bias were both fitted, the curve's sigma is its posterior median."
    yield "Intervals are the central 95% of the posterior."
    if any(comparison.reference and not comparison.detection for comparison in curves):
        yield "The Weber fraction is the JND over the PSE."
    if any(comparison.reference and comparison.detection for comparison in curves):
        yield "Where there is no PSE, the Weber fraction is the JND over the reference."
    yield (
        "A fit was flagged and left out if the answers were at chance or did not rise with the level, if the levels "
        f"shown did not enclose the threshold, or if the JND's interval spanned a factor of over {WIDEST}."
    )
