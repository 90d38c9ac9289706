"""What could undermine a cohort's answers, a sentence each. The report's folded tables have the details."""

from collections.abc import Iterator

from experiment.analysis.cohort import Cohort
from experiment.analysis.findings import Findings
from experiment.analysis.orders import lacks_orders
from experiment.analysis.report_tables import without_samples
from experiment.analysis.results_paragraph import other_verdicts
from experiment.analysis.wording import capitalised, counted, in_sentence, listed, p_clause, subjects
from protocols.schedule import TRAINING

MANY_OUTLIERS = 0.05  # as a share of the trials


def concerns(findings: Findings) -> list[str]:
    cohort = findings.cohort
    return [
        *_equipment(cohort),
        *_other_data(findings),
        *_flagged_fits(findings),
        *(table.concern for table in findings.tables if table.concern and table.rows),
        *_outliers(findings),
        *_missing(cohort),
        *_cut_by_force_limit(cohort),
        *_timing(cohort),
        *_orders(findings),
        *_carry_over(findings),
    ]


def _equipment(cohort: Cohort) -> Iterator[str]:
    first = cohort.people.iloc[0]
    if first.operator == "mouse" and first.device != "mouse":
        yield "These people used a mouse. They saw any force move the tool, but felt no force."
    for subject, concern in cohort.people.screen_concerns.dropna().items():
        yield f"Check subject {subject}: {concern}."


def _other_data(findings: Findings) -> Iterator[str]:
    """That no verdict changes. One that does says so beside itself."""
    places = range(len(findings.verdicts))
    variants = dict.fromkeys(data for index in places for data in findings.variants(index))
    if any(other_verdicts(findings, index) for index in places):
        yield "A verdict depends on what was left out, as it says above."
    elif variants:
        yield f"{capitalised(listed(variants))}, every verdict is the same."


def _flagged_fits(findings: Findings) -> Iterator[str]:
    cohort = findings.cohort
    flagged = cohort.flagged.any(axis=1)
    if flagged.any():
        fitted = cohort.measures_at_bounds[[measure.name for measure in cohort.report.at_bounds]].dropna(how="all")
        flagged = flagged[flagged.index.isin(fitted.index.get_level_values("cell"), level="cell")]
        people = subjects(set(flagged[flagged].index.get_level_values("subject")))
        yield f"{counted(int(flagged.sum()), 'fit')} of {len(flagged)} had a flag, and no value to test ({people})."


def _outliers(findings: Findings) -> Iterator[str]:
    if not findings.outliers:
        return
    means = [row for row in findings.outliers if row["attempt"] is None]
    trials = {(row["subject"], row["attempt"]) for row in findings.outliers if row["attempt"] is not None}
    parts = []
    if trials:
        parts.append(f"{len(trials):,} of {counted(len(findings.cohort.trials), 'trial')}")
    if means:
        parts.append(f"{counted(len(means), 'mean')} ({subjects({row['subject'] for row in means})})")
    measures = dict.fromkeys(in_sentence(findings.labels.measure(row["metric"])) for row in findings.outliers)
    advice = "They stay in, unless you leave them out with munin exclude."
    if len(trials) > MANY_OUTLIERS * len(findings.cohort.trials):
        advice = "They stay in. So many are no slips: the values are skewed, or have two peaks."
    yield f"Flagged as outliers in {listed(measures)}: {listed(parts)}, listed in outliers.csv. {advice}"


def _missing(cohort: Cohort) -> Iterator[str]:
    trials = cohort.trials
    counts = {
        "Trials skipped": (trials.status == "skipped").sum(),
        "Trials whose samples are lost": len(without_samples(trials)),
        "Trials with a gap in the samples": trials.has_gap.eq(True).sum(),
    }
    for what, count in counts.items():
        if count:
            yield f"{what}: {count:,} of {len(trials):,}."
    if voided := (cohort.attempts.outcome == "voided").sum():
        yield f"The experimenter voided {counted(voided, 'attempt')}."
    if declined := cohort.scores.declined.sum():
        yield f"Questionnaires declined: {declined}."


def _cut_by_force_limit(cohort: Cohort) -> Iterator[str]:
    if "force_limited" not in cohort.trials:
        return
    cut = cohort.trials.force_limited.dropna().astype(bool)
    if cut.any():
        yield (
            f"{cut.sum():,} of {counted(len(cut), 'answer')} ({cut.mean():.0%}) were left out of the measures, "
            "because the force limit cut the force."
        )


def _timing(cohort: Cohort) -> Iterator[str]:
    quality = cohort.quality
    ticks = max(int(quality.ticks.sum()), 1)
    if saturated := int(quality.saturated_ticks.sum()):
        yield f"The force limit cut the force in {saturated:,} of {ticks:,} ticks ({saturated / ticks:.2%})."
    if lost := int(quality.lost_frames.sum()):
        yield f"The link to the device lost {counted(lost, 'frame')}."


def _orders(findings: Findings) -> Iterator[str]:
    recorded = findings.cohort.recorded_trials
    for phase, trials in recorded[recorded.condition != TRAINING].groupby("phase", sort=False):
        if lacks_orders(trials):
            where = f" in {findings.labels.name(phase)}" if phase else ""
            yield f"The order{where} is not balanced: there were too few people for every condition to come first."


def _carry_over(findings: Findings) -> Iterator[str]:
    answered = {result.metric for result in findings.judged} or set(findings.main_measures)
    for result in findings.results:
        if result.effect == "carry_over" and result.metric in answered and result.p < findings.cohort.alpha:
            measure, p = in_sentence(findings.labels.measure(result.metric)), p_clause(result.p)
            yield f"The condition that came before had an effect on {measure} (carry-over, p {p}, uncorrected)."
