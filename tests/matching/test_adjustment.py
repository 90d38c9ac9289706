"""The method of adjustment: the dial, the measures, and whole trials on the virtual clock."""

import numpy as np
import pandas as pd
import pytest

from experiment.api import load_samples, load_table
from experiment.controller.records import SAMPLE
from experiment.engine.screen import Action, Response, TaskView
from experiment.plugins import Key
from experiment.procedures.adjustment.dial import Dial
from experiment.procedures.adjustment.matches import Matches, estimate_of
from experiment.simulation.cohort import simulate
from protocols.errors import ProtocolError
from protocols.source import merged
from tests.display.driver import Driver
from tests.engine.scripted import Scripted
from tests.psychophysics.studies import QUICK
from tests.sessions.running import Running
from tests.studies import bundled, design_of, protocol_of, study_of

STIFFNESS = "forces.surface.stiffness_n_m"
BOTH = merged(bundled("matching"), QUICK | {"adjustment": {"steps": 20}, "task": {"probes": 1}}) | {"block": {}}
ONE = BOTH | {"conditions": {"Honest": {}}, "hypotheses": []}
TABLE = protocol_of(ONE).condition("Honest").adjustment


def dial_after(*spans, place=10, may_confirm=True):
    """Each span is so many milliseconds, with what is held or turned in each of them."""
    ticks = np.zeros(sum(count for count, _ in spans), SAMPLE)
    ticks["t_us"], start = 1000 * np.arange(len(ticks)), 0
    for count, held in spans:
        for name, value in held.items():
            ticks[name][start : start + count] = value
        start += count
    dial = Dial(place, 60)
    dial.may_confirm = may_confirm
    for frame in np.array_split(ticks, 1 + len(ticks) // 16):
        dial.follow(frame)
    return dial


REST, UP, DOWN, ENTER = (20, {}), {"keys": Key.up}, {"keys": Key.down}, {"keys": Key.enter}


@pytest.mark.parametrize(
    ("spans", "place", "is_confirmed"),
    [
        ([REST, (2, UP), (2, {}), (2, UP), (200, DOWN)], 11, False),
        ([REST, (1300, UP)], 23, False),
        ([REST, (3000, DOWN), (50, UP)], 1, False),
        ([REST, (7, {"wheel": 0.5})], 13, False),
        ([REST, (50, {"buttons": 2}), REST, (50, {"buttons": 1}), (50, {"buttons": 3})], 11, True),
        ([REST, (50, ENTER), (50, UP), (1, {"wheel": 3})], 10, True),
        ([(900, ENTER)], 10, False),  # still down from the page before
        ([(900, {"buttons": 1})], 10, False),
    ],
)
def test_the_dial_follows_taps_holds_the_wheel_and_the_buttons(spans, place, is_confirmed):
    dial = dial_after(*spans)
    assert (dial.place, dial.confirmed_s is not None) == (place, is_confirmed)


@pytest.mark.parametrize("is_log", [False, True])
def test_from_four_matches_the_pse_and_the_jnd_are_unbiased(is_log):
    scaled = np.random.default_rng(0).normal(5, 0.1, (4000, 4))
    found = pd.DataFrame([estimate_of(np.exp(row) if is_log else row, is_log) for row in scaled])
    first, middle, third = (np.exp if is_log else np.array)(5 + np.array([-0.06745, 0, 0.06745]))
    assert found.pse.mean() == pytest.approx(middle, rel=0.004)
    assert found.jnd.mean() == pytest.approx((third - first) / 2, rel=0.02)
    assert ((found.pse_low < middle) & (middle < found.pse_high)).mean() == pytest.approx(0.95, abs=0.012)


def test_many_matches_at_an_end_flag_the_person_and_a_cut_force_is_left_out():
    def matches(*levels):
        records = [{"level": level, "at_end": level == 500, "force_limited": level == 90} for level in levels]
        return Matches(TABLE, records)

    assert matches(100, 400, 90).estimate.pse == pytest.approx(200) and not matches(500, 200, 200, 200).flag
    flagged = matches(500, 500, 320)
    assert flagged.flag == "ran into its bound" and np.isnan(flagged.estimate.pse) and flagged.at_bounds.pse > 400


def turn_of(run, prompt):
    yield from run.until(lambda: isinstance(run.view, TaskView) and run.view.prompt.startswith(prompt))


def pressed_in(run):
    yield from run.until(lambda: run.loop.running and run.loop.latest["probes"])


def test_a_match_needs_a_touch_and_the_screen_answers_every_key(tmp_path):
    def script(run):
        yield from turn_of(run, "Yours")
        yield from run.until(lambda: run.loop.running)
        assert not run.loop.latest["probes"]
        yield Response(keys=Key.enter)
        for notches in (1, -40, 40):
            yield Response(wheel=notches)
        yield from pressed_in(run)
        yield Response(keys=Key.enter)
        yield from run.until(lambda: run.session.progress.records)

    run = Scripted(study := study_of(tmp_path, ONE, adjustment={"trials": 1}), script)
    lines = list(dict.fromkeys(view.feedback for view, _ in run.views if getattr(view, "feedback", "")))
    assert lines[:4] == [TABLE.too_soon, "Stiffer", TABLE.at_least, TABLE.at_most]
    (row,) = load_table(study.folder, "responses").itertuples()
    assert (row.answer, row.level_probes) == (500, 1)


def test_a_known_match_is_in_every_table_and_the_force_never_steps(tmp_path):
    def script(run):
        for notches in (3, -40):
            yield from turn_of(run, "The standard")
            yield Response(keys=Key.enter)  # too soon to count
            yield from turn_of(run, "Yours")
            yield from run.until(lambda: run.loop.latest["command_fy_n"] > 0.5)
            yield Response(wheel=notches)
            yield from [None] * 5
            yield Response(keys=Key.enter)
        yield from run.until(lambda: len(run.session.progress.records) == 2)
        from_above, from_below = (yield from run.call("status"))["series"]["Match, N/m"].values()
        assert len(from_above) == len(from_below) == 1

    study = study_of(tmp_path, ONE, adjustment={"trials": 2}, block={"questionnaires": ["confidence"]})
    Scripted(study, script)
    first, second = (responses := load_table(study.folder, "responses")).itertuples()
    assert first.answer == TABLE.values[min(20, TABLE.values.index(first.start_level) + 3)]
    assert (second.answer, second.at_end) == (80, True) and set(responses.started_above) == {True, False}
    assert list(responses.level) == list(responses.answer) == list(load_table(study.folder, "trials")[STIFFNESS])
    assert list(responses.turns) == [2, 2] and responses.reference_rendered_stiffness_n_m.round().eq(200).all()
    ticks = load_samples(study.folder, 1, second.level_attempt)
    assert list(ticks.live_value.iloc[[0, -1]]) == pytest.approx([second.start_level, 80])
    assert ticks.command_fy_n.diff().abs().max() < 0.06


def test_a_setting_that_cannot_glide_changes_at_the_next_turn_and_the_match_is_shown_once(tmp_path):
    def script(run):
        yield from turn_of(run, "Yours")
        yield Response(wheel=-40)
        yield from pressed_in(run)
        yield Response(keys=Key.enter)

    adjustment = {"setting": "block.visual_delay_s", "reference": 0.05, "trials": 1}
    run = Scripted(study := study_of(tmp_path, ONE, adjustment=adjustment), script)
    (row,) = load_table(study.folder, "responses").itertuples()
    delays_s = [attempt.settings["block"]["visual_delay_s"] for attempt in run.progress.attempts.values()]
    assert delays_s == [0.05, row.start_level, 0.02] and row.answer == 0.02


def test_a_stopped_trial_begins_again_from_its_start(tmp_path):
    def script(run):
        yield from turn_of(run, "Yours")
        yield Response(wheel=2)
        yield Response(Action.STOP)
        yield Response(Action.ARM)
        yield from turn_of(run, "The standard")
        yield from turn_of(run, "Yours")
        yield from pressed_in(run)
        yield Response(keys=Key.enter)

    Scripted(study := study_of(tmp_path, ONE, adjustment={"trials": 1}), script)
    (row,) = load_table(study.folder, "responses").itertuples()
    assert row.answer == row.start_level


def test_virtual_people_match_what_they_feel_and_their_jnd_never_meets_that_of_a_comparison(tmp_path, munin):
    forced = {"adjustment": False, "comparison": {"setting": STIFFNESS, "reference": 200, "trials": 1}}
    study = study_of(tmp_path, BOTH, adjustment={"trials": 4, "steps": 40}, conditions={"Forced": forced})
    list(simulate(study, 2))
    munin("analyze", study.folder, report := tmp_path / "report")
    means = pd.read_csv(report / "means.csv").groupby("condition")[["pse", "jnd", "jnd_adjustment"]].mean()
    assert means.pse["Honest"] == pytest.approx(200, rel=0.2) and means.pse["Deeper"] < means.pse["Honest"]
    assert means.jnd.isna().all() and means.jnd_adjustment[["Honest", "Deeper"]].between(5, 90).all()
    assert {"Honest vs reference", "Deeper vs reference"} <= set(pd.read_csv(report / "statistics.csv").effect)
    page = (report / "report.html").read_text(encoding="utf-8")
    assert "method of adjustment" in page and "the visual gain was 1.5" in page and "Every match" in page
    read, _, _ = page.partition("Every setting of the protocol")
    assert STIFFNESS not in read and "People matched the stiffness of the surface" in read
    assert "a wall of 80–500 N/m along a line, stiffness of the surface adjusted to match 200 N/m" in read
    assert "texts.which_stronger" in page and "texts.which_side" not in page
    with pytest.raises(ProtocolError, match=r"not measured in the condition 'Honest'.*jnd_adjustment"):
        claim = {"name": "H", "metrics": ["jnd"], "lower": "Honest", "higher": "Forced"}
        design_of(BOTH, conditions={"Forced": forced}, hypotheses=[claim])


@pytest.mark.parametrize(
    ("adjustment", "cause"),
    [
        ({"range": [50, 9000]}, "at the level 9000.*unstable"),
        ({"range": [250, 400]}, "with the reference of 200 between them"),
        ({"range": [0, 400], "scale": "log"}, "above 0"),
        ({"setting": "task.probes", "reference": 5, "range": [1, 9]}, "valid integer"),
        ({"setting": "block.visual_delay_s", "reference": 0.1, "live": True}, "cannot change during an attempt"),
        ({"reference_settings": {STIFFNESS: 100}}, "has the value of reference"),
    ],
)
def test_what_cannot_be_adjusted_is_refused_beforehand(adjustment, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of(ONE, adjustment=adjustment)


@pytest.mark.real_time
def test_keys_and_the_wheel_in_the_real_window_and_a_kill_after_the_match(tmp_path, screen):
    holding = {"action": "hold", "duration_s": 1.5, "pause_s": 0.1}
    study = study_of(tmp_path, ONE | {"task": {"kind": "probing"} | holding}, adjustment={"trials": 2})
    driver, task = Driver(screen), study.protocol().task
    with Running(study, env=screen) as session:
        for title in ("Welcome", "Only a demonstration", "Your task", "Set 1"):
            driver.read(title)
        driver.move_to(task, task.start_m)
        driver.wait_for("Yours")
        driver.xdotool("click", "--repeat", 30, "--delay", 1, 4, "sleep", 0.2)  # the wheel, up to the end
        driver.xdotool("key", "--delay", 200, "Down", "Down", "Return")
        session.wait_for(lambda status: status["trials_done"])
    (row,) = load_table(study.folder, "responses").itertuples()
    assert row.answer == TABLE.values[-3] == load_table(study.folder, "trials")[STIFFNESS].item()
