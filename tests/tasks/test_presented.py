"""Things that the experimenter presents, with no device."""

import re
from pathlib import Path

import pytest

from experiment.api import load_table
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol
from experiment.engine.screen import Action, Form, Notice, Response, TaskView
from experiment.simulation.cohort import simulate
from protocols import source
from protocols.errors import ProtocolError
from tests.console.driver import Console
from tests.display.driver import Driver
from tests.engine.scripted import Scripted
from tests.sessions.running import Running
from tests.studies import design_of, study_of

WEIGHTS = source.read(Path(__file__).parents[2] / "docs" / "examples" / "weights.toml")
LIGHT = source.merged(WEIGHTS, {"task": {"duration_s": 0.1}, "training": {"block": {"repetitions": 0}}})
LIGHT |= {"conditions": {"Light": {}}, "hypotheses": []}
FABRICS = {"things": {"Silk": 1, "Denim": 2, "Sacking": 4}, "unit": ""}


def with_an_experimenter(study, script):
    design = Design.prepare(study.protocol(), study.folder)
    return Scripted(study, script, subject=enrol(study, design, None, "pilot", "none", "none", "hand").subject)


def waiting(run):
    yield from run.until(lambda: isinstance(run.view, Notice))
    return (yield from run.call("status"))


def test_only_the_experimenter_is_told_the_thing_and_nothing_begins_before_it_is_in_place(tmp_path):
    asked = []

    def script(run):
        for _ in range(6):
            status = yield from waiting(run)
            yield from run.call("prepared", number=status["preparation_number"] - 1)  # a click that came late
            for _ in range(60):
                assert isinstance(run.view, Notice) and not run.loop.rig.armed
                yield None
            assert status["preparation_turn"] == ("First", "Second", "Third")[len(asked) % 3]
            asked.append(status["preparation"])
            yield from run.call("prepared", number=status["preparation_number"])
            yield from run.running()

    oddity = {"reference": 2, "levels": [1, 4], "trials": 2, "intervals": 3, "oddity": True, "feedback": True}
    study = study_of(tmp_path, LIGHT, task=FABRICS, comparison=oddity)
    views = [view for view, _ in with_an_experimenter(study, script).views]
    names, responses = {1: "Silk", 2: "Denim", 4: "Sacking"}, load_table(study.folder, "responses")
    shown = [row.level if turn == row.interval else 2 for row in responses.itertuples() for turn in (1, 2, 3)]
    assert asked == [names[value] for value in shown]
    assert not re.search("Silk|Denim|Sacking|[Ff]orces? |handle|newton", " ".join(map(repr, views)))
    assert any(isinstance(view, Form) and view.questionnaire.name == "consent" for view in views)
    assert all(view.scene.only_words for view in views if isinstance(view, TaskView))
    assert any(isinstance(view, Notice) and re.match("Correct|Wrong", view.body) for view in views)


def test_after_a_stop_the_trial_is_presented_anew_and_a_missing_thing_can_be_skipped(tmp_path):
    def script(run):
        first = yield from waiting(run)
        yield Response(Action.ARM)
        yield from run.running()
        assert (yield from waiting(run))["preparation"] != first["preparation"]
        yield Response(Action.STOP)
        yield Response(Action.ARM)  # this ends the stop, and says nothing of the thing
        again = yield from waiting(run)
        assert again["preparation"] == first["preparation"]
        assert "refused" not in (yield from run.call("skip", reason="It broke", block=1, trial=1))

    study = study_of(tmp_path, LIGHT, comparison={"trials": 1})
    assert with_an_experimenter(study, script).progress.skipped == {(1, 1): "It broke"}


def test_a_virtual_participant_feels_the_weights_and_the_report_knows_no_handle(tmp_path, munin):
    study = study_of(tmp_path, LIGHT, comparison={"trials": 120}, safety={"ramp_s": 0.2})
    list(simulate(study, 1))
    (row,) = load_table(study.folder, "thresholds").itertuples()
    assert 90 < row.pse < 110 and 0.06 < row.weber_fraction < 0.35
    munin("analyze", study.folder, tmp_path / "report")
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    methods = re.sub("<[^>]*>", "", page.partition("Participants and design")[2].partition("Statistics")[0])
    assert "a set of 70 g, 85 g" in methods and not re.search(
        "handle|force limit|controller|cursor|device time", methods
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"comparison": {"levels": [70, 101]}}, "task.thing is 101.*only 70 g, 85 g"),
        ({"task": {"things": {"Silk": 1, "Satin": 1}}}, "same value"),
        ({"forces": {"drag": {"law": "damper", "damping_ns_m": 2.0}}}, "nobody holds a handle"),
    ],
)
def test_what_cannot_be_presented_is_refused(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of(LIGHT, **changes)


def test_a_task_with_a_handle_is_refused_without_a_device():
    with pytest.raises(ProtocolError, match="'probing' needs a handle"):
        design_of("stiffness", setup={"device": "none"})


@pytest.mark.real_time
def test_without_a_console_the_terminal_names_each_weight_and_f5_goes_on(tmp_path, screen):
    study = study_of(tmp_path, LIGHT, comparison={"trials": 1}, forms={"before": []}, task={"duration_s": 1.0})
    driver = Driver(screen)
    with Running(study, env=screen) as session:
        for title in ("Welcome", "Your task", "Set 1"):
            driver.read(title)
        for prompt in ("First", "Second"):
            driver.wait_for("Let go, and wait")
            driver.press("F5")
            driver.wait_for(prompt)
        driver.wait_for("Which was heavier?")
        driver.press("2")
        driver.wait_for("Thank you")
        driver.push()
        weights = list(map(float, re.findall(r"Next: (\d+) g", session.output())))
    (row,) = load_table(study.folder, "responses").itertuples()
    assert row.answer == 2 and weights.pop(row.interval - 1) == row.level and weights == [100]
    assert (study.session(1).device, study.session(1).operator) == ("none", "hand")


@pytest.mark.real_time
def test_after_a_click_in_the_console_the_keys_go_to_the_participant(tmp_path, screen):
    study = study_of(tmp_path, LIGHT, comparison={"trials": 1}, forms={"before": []})
    driver = Driver(screen)
    with Running(study, env=screen) as session:
        for title in ("Welcome", "Your task", "Set 1"):
            driver.read(title)
        console = Console(screen, tmp_path, study.folder)
        try:
            for turn in ("First", "Second"):
                console.sees(f"Comes next · {turn}")
                console.focus()
                console.click("It is in place")
            driver.wait_for("Which was heavier?")
            assert "missed" not in console.text()
            driver.press("2")
            session.wait_for(lambda status: status["trials_done"])
        finally:
            console.kill()
