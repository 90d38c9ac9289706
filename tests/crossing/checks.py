"""What the manual promises of a study that has run. Each function under `@check` is given every person's `Outcome`."""

import math
from collections import Counter, defaultdict
from functools import reduce
from statistics import fmean, geometric_mean

import pytest

from experiment.engine.design import Design
from experiment.engine.screen import Form, Page, TaskView
from protocols import source
from tests.crossing import reading
from tests.crossing.running import REASON
from tests.crossing.written import OTHER, PROCEDURES

CHECKS = []


def check(assertions):
    CHECKS.append(assertions)
    return assertions


def assert_settings(written, condition, expected):
    assert condition.task.kind == expected.get("task.kind", "steering")
    for name in written.settings.keys() & expected.keys():
        value = reduce(lambda table, key: dict(table)[key], name.split("."), condition)
        assert value == pytest.approx(expected[name]), name


def expected_trials(written, group, blocks, values=None):
    """The settings of each, by block and trial. `values` are those from the person's results."""
    totals = Counter(block.phase for block in blocks if block.number for _ in block.trials)
    expected, steps = {}, Counter()
    for block in blocks:
        phase = reading.phase_named(written, block.phase)
        for number, trial in enumerate(block.trials, 1):
            share = steps[block.phase] / max(1, totals[block.phase] - 1)
            label = f"{trial.condition}{trial.path}"
            expected[block.number, number] = reading.of_trial(written, group, phase, trial.condition, share, label)
            expected[block.number, number] |= reading.from_results(phase, trial.condition, values)
            assert trial.labels == ({"label": label} if "trials" in phase else {})
            steps[block.phase] += 1
    return expected


def assert_counts(written, blocks, phase, sets=None):
    trials = (trial for block in blocks[1:] if block.phase == phase["name"] for trial in block.trials)
    assert Counter(trial.condition for trial in trials) == reading.trial_counts(written, phase, sets)


def expected_of(outcome):
    """Each trial's settings under the version that its visit ran, by block and trial."""
    expected, values = {}, {}
    if any("from_results" in phase for phase in outcome.written.phases):
        values = {(row["phase"], row["setting"]): float(row["value"]) for row in outcome.rows("from_results.csv")}
    for visit, written in outcome.versions.items():
        blocks = [block for block in outcome.blocks if block.visit == visit]
        expected |= expected_trials(written, outcome.session.group, blocks, values)
    return expected


def criterion_row(outcome, phase):
    (row,) = (row for row in outcome.rows("criteria.csv") if row["phase"] == phase["name"])
    return row


def sets_done(outcome, phase):
    return int(criterion_row(outcome, phase)["sets_needed"]) if "until" in phase else None


@check
def criteria(outcome):
    """A phase ends at the first set that meets its criterion, whatever has been excluded since."""
    for phase in (phase for phase in outcome.written.phases if "until" in phase):
        rows, sets = (
            [row for row in outcome.rows("trials.csv") if row["phase"] == phase["name"]],
            sets_done(outcome, phase),
        )
        size = len(rows) // sets
        ends = range(phase["sets"] * size, len(rows) + 1, size)
        *before, last = (reading.meets_criterion(phase["until"], rows[:end], rows[end - size : end]) for end in ends)
        assert not any(before) and (last or sets == phase["until"]["max_sets"])
        assert criterion_row(outcome, phase)["met"] == str(last).lower()
        assert f"The criterion of {phase['name']}" in outcome.report


@check
def settings_from_results(outcome):
    """The result is the one in means.csv, but for the first person, of whom a trial has been excluded since."""
    if not any("from_results" in phase for phase in outcome.written.phases):
        return
    means = {(row["phase"], row["condition"]): row for row in outcome.rows("means.csv")}
    for row in outcome.rows("from_results.csv"):
        rule = reading.phase_named(outcome.written, row["phase"])["from_results"][row["setting"]]
        least, most = rule["range"]
        if outcome.session.subject != 1:
            assert row["result"] == means[rule["phase"], rule["condition"]][rule["measure"]]
        if row["result"]:
            wanted = rule["times"] * float(row["result"]) + rule["plus"]
            expected = "result" if least <= wanted <= most else "held", min(max(wanted, least), most)
        elif outcome.written.needs_an_experimenter:
            expected = "experimenter", least
        else:
            expected = "simulation_rule", (least + most) / 2
        assert (row["origin"], float(row["value"])) == pytest.approx(expected)


@check
def order(outcome):
    written, progress = outcome.written, outcome.session.progress
    assert progress.complete
    for phase in written.phases or [{"name": ""}]:
        assert_counts(outcome.versions[phase.get("visit", 1)], outcome.blocks, phase, sets_done(outcome, phase))
    assert not reading.overlong_runs(written, outcome.blocks)
    assert progress.breaks == reading.breaks(written, outcome.blocks)


@check
def settings_of_attempts(outcome):
    written, session, expected = outcome.written, outcome.session, expected_of(outcome)
    designs = {block.visit: Design.of(session.during(block.number)) for block in outcome.blocks}
    for attempt in session.progress.attempts.values():
        settings = expected[attempt.block, attempt.trial]
        if attempt.interval and written.procedure and not attempt.condition.startswith(OTHER):
            if not (response := session.progress.records.get((attempt.block, attempt.trial))):
                continue  # it was skipped
            if written.procedure == "comparison":
                level = response["level"] if attempt.interval == response["interval"] else None
                settings = reading.of_interval(written, settings, level)
            elif written.procedure == "adjustment":
                low, high = written.base["adjustment.range"]
                value = source.dotted(attempt.settings)[written.varied]
                assert low <= value <= high
                assert attempt.interval != 1 or value == written.base["adjustment.reference"]
                assert (
                    attempt.interval != 2 or attempt.number not in response.attempts or value == response["start_level"]
                )
                settings = settings | {written.varied: value}
            else:
                settings = settings | {written.varied: reading.levels_of_trial(written, response)[attempt.interval - 1]}
        design = designs[outcome.blocks[attempt.block].visit]
        trial = design.trial(session.group, attempt.condition, attempt.path, attempt.settings)
        assert_settings(written, trial.condition, settings)
        drag = trial.plan.forces["drag"]
        assert drag.lag_s == pytest.approx(settings.get("forces.drag.lag_s", 0))
        assert trial.plan.visual_gain == pytest.approx(settings.get("block.visual_gain", 1))
        assert ("carry_back" in trial.plan.forces) == settings.get("block.carry_back", False)
        assert drag.active == settings["forces.drag.enabled"]
        assert drag.impedance.damping_ns_m == pytest.approx(settings["forces.drag.damping_ns_m"])


@check
def columns_of_trials(outcome):
    """A factor's column is true of a trial, unless the setting's own column or a condition says otherwise."""
    written, rows, expected = outcome.written, outcome.rows("trials.csv"), expected_of(outcome)
    assert [(int(row["block"]), int(row["trial"])) for row in rows] == list(expected)
    for row in rows:
        settings = expected[int(row["block"]), int(row["trial"])]
        for name in written.numbers:
            if row.get(name) and name != written.varied:
                assert float(row[name]) == pytest.approx(settings[name])
        for name, factor in written.factors.items():
            if row["condition"] != "Training" and not factor["between"] and not row.get(factor["setting"]):
                assert float(row[name]) == settings[factor["setting"]]


@check
def own_force_and_metric(outcome):
    """The lab's metric reads the lab's force from the samples: that of the file's text at the time, never mirrored."""
    if "lab.py" not in outcome.written.files:
        return
    assert "Sideways force" in outcome.report
    expected, base = expected_of(outcome), outcome.written.base
    for row in outcome.rows("trials.csv"):
        if row["status"] == "skipped":
            continue
        side = 1 if "SIDE = 1" in outcome.versions[int(row["visit"])].files["lab.py"] else -1
        force_n, settings = side * float(row["lean_n"]), expected[int(row["block"]), int(row["trial"])]
        if not settings.get("forces.lean.enabled", True):
            assert force_n == 0
        elif "forces.lean.force_n" in {outcome.written.varied, *base.get("comparison.reference_settings", ())}:
            assert force_n > 0  # of either interval
        else:
            assert force_n == pytest.approx(settings["forces.lean.force_n"], rel=1e-4)


@check
def measures_of_magnitudes_and_names(outcome):
    """They follow from the answers. Both procedures have two levels here."""
    procedure = outcome.written.procedure
    if procedure not in ("magnitude", "identification"):
        return
    responses = outcome.rows("responses.csv")
    usable = [row for row in responses if row["excluded"].lower() == row["force_limited"].lower() == "false"]
    for means in outcome.rows("means.csv"):
        answers = defaultdict(list)
        for row in usable:
            if (row["phase"], row["condition"]) == (means["phase"], means["condition"]):
                answers[row["level"]].append(row["answer"])
        if len(answers) < 2:
            assert not means.get(PROCEDURES[procedure])
        elif procedure == "magnitude":
            first, second = (geometric_mean(map(float, numbers)) for numbers in answers.values())
            first_level, second_level = map(float, answers)
            assert float(means["exponent"]) == pytest.approx(math.log(first / second, first_level / second_level))
        else:
            share = fmean(names.count(level) / len(names) for level, names in answers.items())
            assert float(means["share_correct"]) == pytest.approx(share)


@check
def places(outcome):
    """Each measure follows from the place that was given, and only its own trials have it."""
    for row in outcome.rows("trials.csv"):
        done = row["procedure_name"] if row["status"] == "completed" else ""
        assert (bool(row.get("implicit_deg")), bool(row.get("error_x_m"))) == (done == "aiming", done == "locating")
        if done == "locating":
            assert float(row["error_x_m"]) == pytest.approx(float(row["pointed_x_m"]) - float(row["hand_x_m"]))
        if done == "aiming" and row["task_name"] == "reaching":
            learnt_deg = (float(row["explicit_deg"]) + float(row["implicit_deg"])) * float(row["adaptation_sign"] or 1)
            assert math.remainder(learnt_deg - float(row["reach_angle_deg"]), 360) == pytest.approx(0, abs=1e-3)


@check
def matches(outcome):
    """The trial's row has the match, and the PSE is their geometric mean."""
    if outcome.written.procedure != "adjustment":
        return
    responses = outcome.rows("responses.csv")
    answers = {(row["block"], row["trial"]): float(row["answer"]) for row in responses}
    for row in outcome.rows("trials.csv"):
        if (place := (row["block"], row["trial"])) in answers:
            assert float(row[outcome.written.varied]) == answers[place]
    usable = [row for row in responses if row["excluded"].lower() == row["force_limited"].lower() == "false"]
    for means in outcome.rows("means.csv"):
        of_cell = [row for row in usable if (row["phase"], row["condition"]) == (means["phase"], means["condition"])]
        if of_cell and all(row["at_end"].lower() == "false" for row in of_cell):
            assert float(means["pse"]) == pytest.approx(geometric_mean(float(row["answer"]) for row in of_cell))


@check
def protocol_versions(outcome):
    for row in outcome.rows("trials.csv"):
        amended = outcome.versions[int(row["visit"])] is not outcome.written
        assert row["protocol_version"] == ("2" if amended else "1")
    assert (REASON in outcome.report) == bool(outcome.written.amendment)


@check
def language(outcome):
    """What is not translated is shown as it is, and all answers are stored together."""
    written, views = outcome.written, outcome.views
    name = written.languages.get(outcome.session.subject, "")
    (person,) = outcome.rows("participants.csv")
    assert person["language"] == name
    if not written.languages:
        return
    translation = written.base["languages.nl"] if name else {"texts": {}, "phrases": {}}
    texts = reading.TEXTS | translation["texts"]
    pages = [view for view in views if isinstance(view, Page)]
    welcomes = [page.title for page in pages if page.title.startswith("Wel")]
    assert welcomes == [texts["welcome_back_title" if visit > 1 else "welcome_title"] for visit in outcome.versions]
    phrases = [phase["instructions"] for phase in written.phases if "instructions" in phase]
    shown = [page.body for page in pages if page.body.startswith(("Now comes", "Nu komt"))]
    assert shown == [translation["phrases"].get(phrase, phrase) for phrase in phrases]
    prompts = {view.prompt for view in views if isinstance(view, TaskView)}
    assert prompts & {"Return to Start", "Naar het begin"} <= {texts["returning"]}
    last_form = [view for view in views if isinstance(view, Form)][-1]
    assert last_form.questionnaire.items[0].text == ("Was het zwaar?" if name else "Was it hard?")
    assert outcome.rows("answers.csv")[-1]["questionnaire"] == "effort"


@check
def mirror(outcome):
    """Left and right are swapped on the screen, and not in the data."""
    mirrored = outcome.session.subject in outcome.written.mirrored
    (person,) = outcome.rows("participants.csv")
    assert person["mirrored"].lower() == str(mirrored).lower()
    assert ("mirrored left to right" in outcome.report) == bool(outcome.written.mirrored)
    if not outcome.written.mirrored:
        return
    side = -1 if mirrored else 1
    frames = [view for view in outcome.views if isinstance(view, TaskView)]
    assert frames
    for frame in frames:
        stored_m = complex(frame.sample["cursor_m"])
        if not frame.visual_delay_s:
            assert frame.tool_m == pytest.approx((side * stored_m.real, stored_m.imag), nan_ok=True)


@check
def tasks(outcome):
    """Each trial has its own task's metrics alone, and another task's instructions come only if it is announced."""
    expected, phase = expected_of(outcome), reading.phase_named(outcome.written, "Other")
    for row in outcome.rows("trials.csv"):
        assert row["task_name"] == expected[int(row["block"]), int(row["trial"])].get("task.kind", "steering")
        for task, metric in (("steering", "wall_hits"), ("reaching", "target_deg")):
            assert bool(row.get(metric)) == (row["task_name"] == task)
    if outcome.written.needs_an_experimenter:  # otherwise nobody has kept the views
        told = [view for view in outcome.views if isinstance(view, Page) and view.body.startswith("Something else")]
        assert len(told) == phase.get("announced", False)
