import json
import re
from datetime import timedelta

import numpy as np
import pytest
import tomlkit

from experiment.analysis.playback import Playback
from experiment.cli.sessions import run
from experiment.cli.status import status
from experiment.controller.placement import Mirrored
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol, withdraw
from experiment.engine.mirror import MirroredScreen
from experiment.engine.screen import Form, Page, Response, TaskView
from experiment.errors import Refusal
from experiment.learning import model as learning
from experiment.learning.model_file import write_model
from experiment.simulation.cohort import simulate
from experiment.storage.progress import Person
from experiment.storage.summary import session_summary
from hardware.device import COMMAND, READING, blank
from protocols.errors import ProtocolError
from protocols.source import read_toml
from questionnaires.library import BUNDLED
from tests.engine.scripted import Scripted
from tests.studies import attempts_of, design_of, study_of

MANUAL = {"name": "First", "conditions": ["Manual"]}
TWO_VISITS = [MANUAL, MANUAL | {"name": "Later", "visit": 2, "min_gap_h": 20, "max_gap_h": 48}]
RATED = {"questionnaires": [], "trial_questionnaires": ["confidence"], "repetitions": 3}


def shown(sitting):
    """Each page's title, each form's name, and "task", without repeats."""
    names = [
        view.title if isinstance(view, Page) else view.questionnaire.name if isinstance(view, Form) else "task"
        for view, _ in sitting.views
    ]
    return [name for name, before in zip(names, [None, *names], strict=False) if name != before]


def enrolled(study, kind="simulated", **person):
    design = Design.prepare(study.protocol(), study.folder, keep_models=True)
    return enrol(study, design, None, kind, "mock", "mock", "virtual", Person(**person))


def test_a_question_follows_each_trial_and_a_voided_trial_is_rated_again(tmp_path):
    def script(sitting):
        yield from sitting.until(lambda: len(sitting.session.progress.forms) == 1)
        yield from sitting.call("void", reason="a sneeze", attempt=sitting.session.progress.forms[0].attempt)

    sitting = Scripted(study_of(tmp_path, block=RATED, phases=[MANUAL]), script)
    assert shown(sitting)[3:] == ["task", "confidence"] * 4 + ["Thank you"]
    attempts, forms = sitting.progress.attempts, sitting.progress.forms
    assert [(f.trial, attempts[f.attempt].outcome) for f in forms] == [(1, "voided")] + [
        (n, "completed") for n in (1, 2, 3)
    ]
    assert all(form.response_time_s is not None and form.condition == "Manual" for form in forms)
    assert len(sitting.progress.recordings) == 1
    assert not any(armed for view, armed in sitting.views if isinstance(view, Form))


def test_instructions_breaks_and_feedback_come_where_they_are_asked_for(tmp_path):
    block = {"questionnaires": [], "repetitions": 3, "break_s": 30, "break_every": 2, "feedback": "time"}
    phases = [MANUAL | {"instructions": "Of the phase", "sets": 2}]
    study = study_of(tmp_path, block=block, phases=phases, conditions={"Manual": {"block": {"instructions": "Own"}}})
    sitting = Scripted(study)
    pages = list(dict.fromkeys(view for view, _ in sitting.views if isinstance(view, Page)))
    assert [page.body for page in pages[2:4]] == ["Of the phase", "Own"]
    one_set = ["task", "Break", "task"]
    assert shown(sitting)[2:] == ["Set 1 of 2", *one_set, "Break", "Your task", "Set 2 of 2", *one_set, "Thank you"]
    assert sitting.progress.breaks == {(1, 3), (2, 1), (2, 3)} and {page.wait_s for page in pages} == {0, 30}
    first = attempts_of(sitting.session)[0]
    told = [view for view, _ in sitting.views if getattr(view, "feedback", "")]
    assert told[0].feedback == f"{first.ended_t_s - first.started_t_s:.2f} seconds"
    assert all(view.state != "running" for view in told)


def test_breaks_are_counted_through_a_change_that_is_not_announced(tmp_path):
    block = {"questionnaires": [], "repetitions": 3, "break_s": 30, "break_every": 4}
    hidden = MANUAL | {"name": "Hidden", "announced": False, "sets": 2}
    sitting = Scripted(study_of(tmp_path, block=block, phases=[MANUAL, hidden, MANUAL | {"name": "Last"}]))
    assert sitting.progress.breaks == {(2, 2), (3, 3), (4, 1)}  # after trials 4 and 8, and before the next set


def test_a_score_counts_the_trials_without_a_failed_attempt(tmp_path):
    sitting = Scripted(study_of(tmp_path, block={"repetitions": 3, "feedback": "score"}, phases=[MANUAL]))
    clean = sum(not sitting.progress.count_at(1, trial, "collision") for trial in (1, 2))
    told = [view.feedback for view, _ in sitting.views if getattr(view, "feedback", "")]
    assert told[-1] == f"{clean} of 2 at the first try"


def test_a_fading_setting_is_journalled_felt_and_replayed(tmp_path):
    phases = [
        {"name": "Fading", "conditions": ["waHSC"], "repetitions": 3, "gradual": {"guidance.stiffness_n_m": [200, 100]}}
    ]
    session = Scripted(study_of(tmp_path, phases=phases)).session
    for attempt, stiffness in zip(attempts_of(session), (200, 150, 100), strict=True):
        playback = Playback.of(session, attempt.number)
        assert session.trial_condition(1, attempt.trial).guidance.stiffness_n_m == stiffness
        assert np.nanmax(playback.samples["stiffness_n_m"]) == stiffness
        assert np.array_equal(playback.ticks["command_fy_n"], playback.samples["command_fy_n"])


def test_a_later_visit_waits_until_it_is_due_and_an_early_one_is_recorded(tmp_path, capsys):
    study = study_of(tmp_path, phases=TWO_VISITS, forms={"after": ["nasa_tlx"]})
    first = Scripted(study, kind="participant")
    assert "for this visit" in first.views[-1][0].body and "nasa_tlx" not in shown(first)
    due = study.session(1).next_visit
    states = [due._replace(last_ended=due.last_ended - timedelta(hours=h)).state for h in (19, 21, 47, 49)]
    assert states == ["early", "due", "due", "overdue"]
    status(study.folder)
    assert re.search(r"Visits to come:\n +1  visit 2 is due from .*, until", capsys.readouterr().out)
    with pytest.raises(Refusal, match=r"visit 2 is due from .* add --early"):
        run(study.folder, "1")
    second = Scripted(study, subject=1)
    assert shown(second) == ["Welcome back", "Your task", "Set 1 of 1", "task", "van_der_laan", "nasa_tlx", "Thank you"]
    assert second.progress.complete and not second.progress.next_visit
    assert "visit 2 was early, after 0.0 hours" in session_summary(study.session(1))["concerns"]


def test_simulate_does_every_visit(tmp_path):
    study = study_of(tmp_path, phases=TWO_VISITS)
    assert list(simulate(study, 1)) == [1]
    assert study.session(1).status == "complete" and study.session(1).progress.count("completed") == 2


def translated(tmp_path, change=lambda form: None):
    form = read_toml(BUNDLED / "consent.toml") | {"title": "Toestemming"}
    form["items"] = [item | {"options": ["Ja", "Nee"], "agree": "Ja"} for item in form["items"]]
    change(form)
    (tmp_path / "nl.toml").write_text(tomlkit.dumps(form), encoding="utf-8")
    dutch = {"texts": {"welcome_title": "Welkom"}, "phrases": {"Go": "Ga"}, "questionnaires": {"consent": "nl.toml"}}
    phases = [MANUAL | {"instructions": "Go"}]
    return study_of(tmp_path, forms={"before": ["consent"]}, languages={"nl": dutch}, phases=phases)


def test_each_person_has_their_own_language_and_is_not_asked_about_a_video_that_is_not_made(tmp_path):
    study = translated(tmp_path)
    dutch = Scripted(study, subject=enrolled(study, language="nl").subject)
    form = next(view.questionnaire for view, _ in dutch.views if isinstance(view, Form))
    assert (shown(dutch)[0], form.title, len(form.items)) == ("Welkom", "Toestemming", 7)
    assert any(getattr(view, "body", "") == "Ga" for view, _ in dutch.views)
    assert (dutch.progress.forms[0].questionnaire, dutch.progress.forms[0].answers) == ("consent", [1] * 7 + [None])
    assert dutch.progress.agreed_to("public_sharing") and not dutch.progress.agreed_to("video")
    assert shown(Scripted(study))[0] == "Welcome"
    with pytest.raises(Refusal, match=r"no \[languages.de\]. Choose from nl"):
        run(study.folder, language="de", operator="virtual", headless=True)


def test_a_translation_may_not_turn_its_options_round(tmp_path):
    with pytest.raises(ProtocolError, match=r"nl\.toml differs from consent in its item 2"):
        translated(tmp_path, lambda form: form["items"][1].update(options=["Nee", "Ja"]))


def test_a_code_is_shown_used_once_and_erased_with_the_data(tmp_path, capsys):
    study = study_of(tmp_path)
    session = enrolled(study, code="LAB-0042")
    status(study.folder, as_json=True)
    assert json.loads(capsys.readouterr().out)["subjects"][0]["code"] == "LAB-0042"
    with pytest.raises(Refusal, match="is that of subject 1"):
        enrolled(study, code="lab-0042")
    with pytest.raises(Refusal, match="began with --code LAB-0042"):
        run(study.folder, resume=True, code="LAB-0043")
    withdraw(study, session, erase=True)
    assert not any(b"LAB-0042" in file.read_bytes() for file in study.folder.rglob("*") if file.is_file())


class Recording:
    traits = close = record = None

    def read(self, reading):
        reading["master_x_m"], reading["master_y_m"], reading["slave_x_m"] = 0.5, 0.25, 0.5

    def write(self, command):
        self.command = command

    def frame(self, view):
        self.view = view
        return Response(pointer_m=(0.5, 0.25))


def test_a_mirror_swaps_left_and_right_on_the_screen_in_the_hand_and_in_the_force():
    real, reading, command = Recording(), blank(READING), blank(COMMAND)
    command["fx_n"], command["fy_n"] = 1, 2
    Mirrored(real).read(reading)
    Mirrored(real).write(command)
    assert (reading["master_x_m"], reading["master_y_m"], reading["slave_x_m"]) == (-0.5, 0.25, -0.5)
    assert (real.command["fx_n"], real.command["fy_n"], command["fx_n"]) == (-1, 2, 1)
    view = TaskView(design_of("demo").trial("", "Manual", 1).scene, (-0.5, 0.25), "", "ready", "", 0)
    assert MirroredScreen(real).frame(view).pointer_m == (-0.5, 0.25) and real.view.tool_m == (0.5, 0.25)
    assert real.view.scene.signs[0].at_m == (0.1, 0.05) and view.scene.signs[0].at_m == (-0.1, 0.05)


@pytest.mark.parametrize("method", learning.METHODS)
def test_guidance_follows_a_model_file(tmp_path, method):
    share = np.linspace(0, 1, 100)
    arches = [np.column_stack([0.08 * share - 0.04, (0.008 + n * 1e-4) * np.sin(np.pi * share)]) for n in (-1, 0, 1)]
    demos = [learning.Demonstration.between_its_ends(points, share) for points in arches]
    with (tmp_path / "arch.npz").open("wb") as file:
        write_model(file, learning.train(demos, 6, learning.Recipe(method)), ["x", "y"])
    phases = [{"name": "P", "conditions": ["Arch"]}]
    study = study_of(tmp_path, conditions={"Arch": {"model": {"file": "arch.npz"}}}, phases=phases)
    session = Scripted(study).session
    (study.folder / "arch.npz").unlink()  # the session has its own copy
    samples = Playback.of(session, attempts_of(session)[0].number).samples
    wanted_m = 0.008 * np.sin(np.pi * np.clip(samples["ref_x_m"] / 0.08 + 0.5, 0, 1))
    assert np.nanmax(np.abs(samples["ref_y_m"] - wanted_m)) < 0.0015 and np.nanmax(samples["ref_y_m"]) > 0.007
