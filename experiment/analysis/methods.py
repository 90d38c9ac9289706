"""The report's methods paragraphs, from what was recorded."""

from collections.abc import Iterable

from experiment.analysis.cohort import Cohort
from experiment.analysis.inference import Result
from experiment.analysis.wording import counted
from protocols.schedule import TRAINING

PEOPLE = {"participant": "participant", "pilot": "pilot participant", "simulated": "virtual participant"}
TEST_METHODS = {
    "rm_anova": "repeated-measures ANOVA with the Greenhouse-Geisser correction",
    "mixed_anova": "group × condition mixed ANOVA with the Greenhouse-Geisser correction",
    "welch_anova": "Welch's ANOVA between groups",
    "friedman": "Friedman's test",
    "kruskal": "the Kruskal-Wallis test between groups",
    "paired_t": "paired t-tests",
    "welch_t": "Welch's t-tests between different people",
    "wilcoxon": "Wilcoxon signed-rank tests",
    "mann_whitney": "Mann-Whitney tests between different people",
}


def methods(cohort: Cohort, results: list[Result]) -> list[str]:
    people = f"{_people(cohort)} {_design(cohort)}"
    return [people, _conditions(cohort), _timing(cohort), _processing(cohort), _tests(cohort, results)]


def _either(values: Iterable[float]) -> str:
    """Settings can differ between people, after an amendment or among pilots."""
    return " or ".join(f"{value:g}" for value in sorted(set(values)))


def _people(cohort: Cohort) -> str:
    people, first = cohort.people, cohort.people.iloc[0]
    facts = []
    if "age" in people and people.age.dtype.kind in "if" and people.age.count() > 1:
        facts.append(f"age {people.age.mean():.1f} years, SD {people.age.std():.1f}")
    for key in ("gender", "handedness"):
        if key in people and people[key].count():
            counts = people[key].astype(object).fillna("not given").value_counts()
            facts.append(f"{key}: " + ", ".join(f"{count} {answer}" for answer, count in counts.items()))
    described = f" ({'; '.join(facts)})" if facts and not cohort.simulated else ""
    return (
        f"{counted(len(people), PEOPLE[first.kind])}{described} completed the study "
        f"(device: {first.device}; operator: {first.operator})."
    )


def _design(cohort: Cohort) -> str:
    per_block = cohort.trials.groupby(["subject", "block"]).size()
    groups = ", ".join(f"{name} (n = {len(people)})" for name, people in cohort.groups.items())
    orders = cohort.people.order.value_counts()
    sentences = [
        f"The groups were {groups}." if groups else "",
        f"The conditions were {', '.join(cohort.conditions)}, with {_either(per_block)} trials in a block.",
        "A training block came first, and is left out of all tests."
        if TRAINING in set(cohort.all_trials.condition)
        else "",
        f"Orders followed a Williams square: {counted(len(orders), 'order')}, with n = {_either(orders)} each."
        if cohort.trials.block.nunique() > 1
        else "",
    ]
    return " ".join(filter(None, sentences))


def _conditions(cohort: Cohort) -> str:
    sentences = [
        f"{name}{f' in group {group}' if group else ''} had {condition.in_words()}."
        for (group, name), condition in cohort.protocol.resolved.items()
        if name in cohort.conditions
    ]
    described = (
        report.describe(condition)
        for report, own in cohort.tasks
        for (_, name), condition in cohort.protocol.resolved.items()
        if name in own.conditions
    )
    sentences = [*filter(None, dict.fromkeys(described)), *sentences]
    if skips := cohort.trials[cohort.trials.status == "skipped"].condition.value_counts().to_dict():
        listed = ", ".join(f"{count} in {name}" for name, count in skips.items())
        sentences.append(
            f"Trials were skipped ({listed}): these count only towards metrics that need no completed attempt."
        )
    return " ".join(sentences)


def _timing(cohort: Cohort) -> str:
    quality, rate = cohort.quality, _either(cohort.settings.rate_hz)
    ticks, missed = int(quality.ticks.sum()), int(quality.missed_ticks.sum())
    if cohort.people.kind.iloc[0] == "simulated" and not quality.max_late_s.any():
        return f"The controller ran {ticks:,} ticks at {rate} Hz on a simulated clock, so no timing was measured."
    sentences = [
        f"The controller ran at {rate} Hz and missed {missed:,} of {ticks + missed:,} ticks "
        f"({100 * missed / max(ticks + missed, 1):.3f}%); "
        f"the longest gap was {1000 * quality.longest_gap_s.fillna(0).max():g} ms."
    ]
    for column, what in (("round_trip_s", "round trip to the device"), ("frame_age_s", "age of the camera picture")):
        if (median_s := quality[column].dropna().median()) > 0:
            sentences.append(f"The median {what} was {1000 * median_s:.2f} ms.")
    return " ".join(sentences)


def _processing(cohort: Cohort) -> str:
    settings = cohort.settings
    return (
        f"Positions and forces were resampled on a uniform grid of device time and filtered forwards and backwards "
        f"(Butterworth, order {_either(settings.filter_order)}, {_either(settings.filter_hz)} Hz), "
        "over each trial alone. "
    ) + " ".join(report.methods(own) for report, own in cohort.tasks)


def _tests(cohort: Cohort, results: list[Result]) -> str:
    used = [words for test, words in TEST_METHODS.items() if any(each.test == test and each.tested for each in results)]
    if not used:
        return "No statistical test could be made."
    return (
        f"Trials were averaged by person, condition and path. The tests, all two-sided at α = {cohort.alpha:g}, were: "
        f"{'; '.join(used)}. Pairwise tests are Bonferroni-corrected within each measure. A person with an empty cell "
        "is left out of the tests that need it. The 95% intervals of effect sizes come from the noncentral t and F "
        "distributions, and for rank tests from a percentile bootstrap."
    )
