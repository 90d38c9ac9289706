"""The first screen's sentences are true of the data for every kind of hypothesis and verdict, in people's words."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiment.analysis import results_paragraph
from experiment.analysis.analyze import analyze_study
from experiment.analysis.answer_figures import hypothesis_plot
from experiment.analysis.findings import find
from experiment.analysis.hypothesis_sentences import of_estimate, of_factors
from experiment.analysis.labels import Labels
from experiment.analysis.main_figures import overview_plot
from experiment.analysis.measure_sentences import of_measure
from experiment.analysis.protocol_hash import hash_of_design, is_as_at_freeze
from experiment.analysis.report_tables import summary
from experiment.engine.design import Design
from experiment.engine.provenance import changes_since_freeze, fingerprint, hold_to_frozen
from protocols.units import MILLISECONDS
from tests.analysis.scripted import LINE, Move, add_session, new_study
from tests.analysis.test_designs import noise_s
from tests.analysis.test_hypotheses import STUDY, one_study
from tests.benchmarks.recovery.designs import protocol_named
from tests.benchmarks.recovery.planted import PlantedDesign


@pytest.fixture(scope="module")
def phased():
    return PlantedDesign(protocol_named("phased"))


def said(cohort, **record):
    """The first hypothesis's sentence, with the planted measure called Error."""
    records = cohort.records | {
        STUDY: replace(cohort.records[STUDY], label="Error", **{"unit": "s", "lowest": -np.inf} | record)
    }
    findings = find(replace(cohort, records=records), cohort.plan, None)
    return of_estimate(findings.estimates[0][0], findings).striptags().replace("−", "-"), findings


def numbers_after(words, sentence):
    found = re.search(rf"{words}(?: \(.+? minus .+?\))? = (\S+?)(?: \w+)?, \d+% CI \[(\S+), (\S+)\]", sentence)
    return [float(number) for number in found.groups()]


def by_phase(cohort):
    return cohort.trials.pivot_table(STUDY, "subject", "phase")


@pytest.mark.parametrize(("truth", "relation"), [(3, "was higher"), (-3, "was lower"), (0, "was not significantly")])
@pytest.mark.parametrize("claim", [{"lower": "Before", "higher": "After"}, {"lower": "After", "higher": "Before"}])
def test_a_sentence_says_what_the_data_did_whatever_was_predicted(phased, claim, truth, relation):
    cohort = one_study(phased, truth * phased.where("After"), H=claim | {"group": "one"})
    sentence, _ = said(cohort)
    means = by_phase(cohort).loc[cohort.groups["one"]]
    test = stats.ttest_rel(means.After, means.Before)
    assert sentence.startswith(f"In the group one, error {relation}")
    joint = "than" if truth else "and"
    assert f"in After (M = {means.After.mean():.2f} s, SD = {means.After.std():.2f}) {joint} in Before" in sentence
    expected = [(means.After - means.Before).mean(), *test.confidence_interval()]
    assert numbers_after("difference", sentence) == pytest.approx(expected, abs=0.006)
    assert f"t({test.df}) = {test.statistic:.2f}" in sentence
    assert sentence.endswith(f"n = {len(means)} (two-sided paired t test).")


@pytest.mark.parametrize(("within", "outcome"), [(3, "was equivalent"), (0.01, "was not shown to be equivalent")])
def test_an_equivalence_has_the_interval_that_it_is_judged_by(phased, within, outcome):
    cohort = one_study(phased, H={"same": ["Before", "After"], "within": within, "group": "one"})
    sentence, _ = said(cohort)
    means = by_phase(cohort).loc[cohort.groups["one"]]
    interval = stats.ttest_rel(means.After, means.Before).confidence_interval(0.9)
    assert f"error {outcome}, within ±{within} s" in sentence and "90% CI" in sentence and "95%" not in sentence
    assert numbers_after("difference", sentence)[1:] == pytest.approx(interval, abs=0.006)
    assert "two one-sided" in sentence and "two-sided" not in sentence


@pytest.mark.parametrize(("record", "unit"), [({"unit": "m"}, "mm"), ({"shown_in": MILLISECONDS}, "ms")])
def test_a_mean_is_held_against_a_number_in_the_unit_that_people_think_in(phased, record, unit):
    cohort = one_study(phased, 3.0 * phased.where("Late"), H={"lower": "Late", "than": 1, "group": "one"})
    sentence, findings = said(cohort, **record)
    practice = cohort.trials[(cohort.trials.phase == "Practice") & (cohort.trials.group == "one")]
    late = 1000 * practice.groupby("subject").tail(6).groupby("subject")[STUDY].mean()
    assert f"in the last 6 trials of Practice was above 1000 {unit}" in sentence
    expected = [late.mean(), *stats.ttest_1samp(late, 0).confidence_interval()]
    assert numbers_after("M", sentence) == pytest.approx(expected, abs=0.006)
    (panel,) = hypothesis_plot("h", findings.estimates[0], findings.labels).figure.axes
    assert (panel.get_ylabel(), panel.yaxis.get_major_formatter()(0.002)) == (f"Error, {unit}", "2")


def test_an_interaction_names_the_two_changes_whose_difference_it_is():
    design = PlantedDesign(protocol_named("factorial"), 16)
    planted = 4.0 * design.where("stiffness_300_delay_0.3")
    sentence, _ = said(one_study(design, planted, H={"interaction": ["stiffness", "delay"]}))
    changes = re.search(r"by (\S+) s with stiffness 300 N/m and by (\S+) s with stiffness 100 N/m", sentence)
    assert "showed an interaction of stiffness and delay: from delay 0 s to 0.3 s" in sentence
    difference, low, high = numbers_after("difference", sentence)
    assert difference == pytest.approx(float(changes[1]) - float(changes[2]), abs=0.3) and low < 4 < high


def test_a_verdict_from_ranks_still_has_an_interval_and_says_of_what():
    design = PlantedDesign(protocol_named("thesis"))
    cohort = one_study(design, 3.0 * design.where("wHSC"), H={"lower": "waHSC", "higher": "wHSC"})
    sentence, findings = said(cohort, test="ranks")
    assert "difference (waHSC minus wHSC) = -" in sentence
    assert "was lower in waHSC" in sentence and "t test of ranks adjusted for block position" in sentence
    assert numbers_after("difference", sentence) == numbers_after("difference", said(cohort)[0])
    assert "are of the values themselves" in results_paragraph.paragraph(findings)


def test_the_paragraph_claims_no_absence_and_no_test_that_was_not_made(phased):
    _, findings = said(one_study(phased, H={"lower": "Before", "higher": "After", "group": "one"}))
    paragraph = results_paragraph.paragraph(findings)
    assert "was not supported" in paragraph and "does not show that there is no effect" in paragraph
    sentence, _ = said(one_study(PlantedDesign(phased.protocol, 2), H={"lower": "Before", "higher": "After"}))
    assert re.fullmatch(r".* averaged \S+ s in Before and \S+ s in After, and could not be tested\.", sentence)


CROSSED = """
[factors]
width = { setting = "task.width_m", levels = { narrow = 0.01, wide = 0.02 } }
delay = { setting = "block.visual_delay_s", levels = [0, 0.3] }
"""
LABELS = """
[analysis.labels]
delay = "<b>lag</b>"
width.wide = "roomy"
completion_time_s = "Time taken"
widht = "A slip"
"""


@pytest.fixture(scope="module")
def relabelled(tmp_path_factory):
    """Without hypotheses. The labels are written after the freeze."""
    study = new_study(tmp_path_factory.mktemp("labels") / "study", LINE + CROSSED)

    def moves(session, block, trial):
        return Move(0.3 + session.protocol.levels(block.condition)["delay"] + noise_s(session, block, trial))

    for _ in range(4):
        add_session(study, moves)
    before = Design.prepare(study.protocol(), study.folder)
    if not study.frozen():
        hold_to_frozen(study, fingerprint(study, before, "munin", "munin", "hand"))
    study.protocol_file.write_text(study.protocol_file.read_text(encoding="utf-8") + LABELS, encoding="utf-8")
    out = study.folder.with_name("out")
    return study, before, out, analyze_study(study, out)


def test_without_hypotheses_the_main_measure_comes_first_and_the_rest_is_folded(relabelled):
    out = relabelled[2]
    page = (out / "report.html").read_text(encoding="utf-8")
    first, _, rest = page.partition("<details>")
    first_words = html.unescape(re.sub(r"<[^>]*>", "", first)).replace("\N{NO-BREAK SPACE}", " ")
    times = pd.read_csv(out / "means.csv").query("width == 'wide' and delay == 0.3").completion_time_s
    assert f"in roomy, <b>lag</b> 0.3 s, M = {times.mean():.2f} s" in first_words
    assert "The effect of <b>lag</b> was significant, F(1, " in first_words and "exploratory" in first_words
    assert "</i>\N{NO-BREAK SPACE}&lt;\N{NO-BREAK SPACE}.001" in first
    assert first.count("<img") == 1 and "<table" not in first and "<details open" not in page
    headings = re.findall(r"<h2[^>]*>(.*?)</h2>", rest)
    assert headings == ["What could undermine this", "Methods", "Everything else"]
    drawn = {file.stem for file in (out / "figures").glob("*.svg")}
    assert drawn == {"main_1", "conditions", "trajectories", "steering_law"}


def test_labels_are_text_and_change_neither_the_plan_nor_the_tables(relabelled):
    study, before, out, warnings = relabelled
    page = re.sub(r'src="[^"]*"', "", (out / "report.html").read_text(encoding="utf-8"))
    assert "<b>lag" not in page and "width narrow (10 mm)" in page and "Time taken, s" in page
    assert "width_narrow" not in page.partition("Every setting of the protocol")[0]
    assert warnings == ["[analysis.labels] names what this study does not have: widht."]
    after = Design.prepare(study.protocol(), study.folder)
    assert not changes_since_freeze(study) and is_as_at_freeze(study, after) and "ost hoc" not in page
    assert hash_of_design(after) == hash_of_design(before)
    assert "width_wide_delay_0.3" in set(pd.read_csv(out / "means.csv").condition)


def test_no_colour_means_both_a_condition_and_a_group(phased):
    cohort = phased.cohort("completion_time_s", np.zeros((len(phased.trials), 1)))
    labels = Labels(cohort)
    looks = [*map(labels.look, cohort.conditions), *map(labels.group_look, cohort.groups)]
    assert len({look["color"] for look in looks}) == len(looks) > 2


def relabel(cohort, **labels):
    return replace(cohort, plan=replace(cohort.plan, settings=cohort.analysis.model_copy(update={"labels": labels})))


def legend_of(plot):
    return [text.get_text() for text in plot.figure.legends[0].get_texts()]


def test_two_groups_or_phases_with_one_label_are_still_told_apart(phased):
    cohort = one_study(phased, H={"lower": "one", "higher": "two", "phase": "After"})
    cohort = relabel(cohort, one="Trained", two="Trained", Before="After")
    sentence, findings = said(cohort)
    assert "group Trained (one) (M" in sentence and "group Trained (two) (M" in sentence
    assert legend_of(overview_plot(cohort, [STUDY], [])) == ["Trained (one)", "Trained (two)"]
    assert [findings.labels.name(phase) for phase in ("Before", "After")] == ["After (Before)", "After"]


def test_two_levels_or_conditions_with_one_label_each_keep_their_line():
    cohort = one_study(PlantedDesign(protocol_named("factorial")), H={"interaction": ["stiffness", "delay"]})
    _, findings = said(relabel(cohort, **{"stiffness.100": "firm", "stiffness.300": "firm"}))
    assert legend_of(hypothesis_plot("h", findings.estimates[0], findings.labels)) == ["firm (100)", "firm (300)"]
    labels = Labels(relabel(cohort, **dict.fromkeys(cohort.conditions, "Guided")))
    assert len(set(map(labels.cell, cohort.conditions))) == 4


def test_an_interaction_comes_with_each_factors_own_effect():
    design = PlantedDesign(protocol_named("factorial"), 16)
    planted = 5.0 * (design.where("stiffness_100_delay_0.3") | design.where("stiffness_300_delay_0.3"))
    _, findings = said(one_study(design, planted, H={"interaction": ["stiffness", "delay"]}))
    stiffness, delay = (words.striptags().replace("−", "-") for words in of_factors(findings.estimates[0][0], findings))
    assert stiffness.startswith("Averaged over delay, error was not significantly different with stiffness 300 N/m")
    assert delay.startswith("Averaged over stiffness, error was higher with delay 0.3 s") and "exploratory" in delay
    _, low, high = numbers_after("difference", delay)
    assert 4 < low < 5 < high < 6
    assert "Averaged over stiffness" in results_paragraph.paragraph(findings)


@pytest.mark.parametrize(
    ("record", "values", "end"),
    [({"is_share": True}, [1.0, 1.0, 0.7], 1), ({"lowest": 0}, [0.01, 0.02, 0.3], 0)],
)
def test_an_interval_stops_at_what_the_measure_can_be_and_the_test_stays(record, values, end):
    cohort = one_study(PlantedDesign(protocol_named("thesis"), 3), H={"higher": "wHSC", "than": 0.5})
    trials = cohort.recorded_trials
    cohort = replace(cohort, recorded_trials=trials.assign(**{STUDY: np.array(values)[trials.subject - 1]}))
    sentence, findings = said(cohort, **record)
    test = stats.ttest_1samp(values, 0.5)
    low, high = test.confidence_interval()
    assert low < end < high
    expected = [low, end] if end else [end, high]
    assert numbers_after("M", sentence)[1:] == pytest.approx(expected, abs=0.006)
    assert numbers_after("M", of_measure(STUDY, findings)[0].striptags())[1:] == pytest.approx(expected, abs=0.006)
    assert findings.judged[0].p == pytest.approx(test.pvalue)
    for plot in (
        hypothesis_plot("h", findings.estimates[0], findings.labels),
        overview_plot(findings.cohort, [STUDY], []),
    ):
        bars = next(line.get_ydata() for line in plot.figure.axes[0].lines if np.isnan(line.get_ydata()).any())
        assert bars[:2] == pytest.approx(expected)


def test_a_cell_that_is_zero_but_for_rounding_adds_no_decimals(phased):
    cohort = one_study(phased, H={"lower": "Before", "higher": "After"})
    trials = cohort.recorded_trials
    values = np.where(trials.phase == "Before", 2e-7, 6.0 + trials.subject)
    cohort = replace(cohort, recorded_trials=trials.assign(**{STUDY: values}))
    cells = dict(summary(cohort, cohort.people.index))[Labels(cohort).axis(STUDY)]
    assert "0.00 (0.00)" in cells
