"""Magnitudes and names in the real window, through a kill to their tables."""

import pytest

from experiment.api import load_table
from experiment.display.choice import option_boxes
from protocols.source import merged
from tests.display.driver import Driver
from tests.scaling.studies import QUICK
from tests.sessions.running import Running
from tests.studies import bundled, study_of

pytestmark = pytest.mark.real_time


def test_a_kill_keeps_what_was_sent_and_nothing_that_was_half_typed(tmp_path, screen):
    names = bundled("identification")["identification"] | {"levels": {"Soft": 100, "Hard": 400}, "introductions": 0}
    study = study_of(
        tmp_path,
        merged(bundled("magnitude"), QUICK),
        block={"repetitions": 1},
        magnitude={"levels": [100, 400]},
        conditions={"Named": {"magnitude": False, "identification": names}},
        phases=[{"name": "Numbers", "conditions": ["Surface"]}, {"name": "Names", "conditions": ["Named"]}],
    )
    driver, task = Driver(screen), study.protocol().task

    def begin():
        for title in ("Only a demonstration", "Your task", "Set 1"):
            driver.read(title)

    def feel(question):
        driver.move_to(task, task.start_m)
        driver.wait_for("Feel")
        driver.glide(task, [(0, y_mm / 1000) for y_mm in (6, 0, -6, -12, -18, -18, -12, -6, 0, 6)], 0.5)
        driver.wait_for(question)

    with Running(study, env=screen):
        driver.read("Welcome")
        begin()
        feel("How stiff")
        driver.press("0", "Return", "2", "comma", "5", "Return")
        feel("How stiff")
        driver.type("99")
    with Running(study, "--resume", env=screen) as session:
        begin()
        feel("How stiff")
        driver.press("1", "0", "Return")
        driver.read("Your task")
        driver.read("Set 2")
        feel("Which surface")
        driver.press("2")
        driver.wait_for("2 · Correct: Hard", "2 · Wrong. It was: Soft")  # although the hand is at the start
        feel("Which surface")
        driver.click(option_boxes(2)[0].centre)
        driver.wait_for("Thank you")
        driver.push()
        assert "Trials: 4 of 4" in session.output()
    responses = load_table(study.folder, "responses")
    assert list(responses.answer) == ["2.5", "10.0", "Hard", "Soft"] and responses.response_time_s.between(0, 20).all()
    means = load_table(study.folder, "means").set_index("condition")
    assert means.exponent.Surface == pytest.approx(1 if float(responses.level[0]) == 100 else -1)
    assert (means.information_bits.Named, means.share_correct.Named) == (1, responses.level[2] == "Hard")
