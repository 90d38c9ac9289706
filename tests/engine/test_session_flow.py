import pytest

from experiment.controller.codes import AttemptState
from experiment.engine.pace import Pace
from experiment.engine.screen import Action, Form, Notice, Page, Response, TaskView
from experiment.storage.samples import column_arrays, read_recording
from experiment.storage.trial_progress import Attempt
from tests.engine.scripted import Scripted
from tests.studies import attempts_of, guided, study_of

TRAINED = {"training": {"guidance": {"enabled": False}, "block": {"repetitions": 1, "questionnaires": []}}}
CONSENTING = {"forms": {"before": ["consent", "intake"]}}


def outcomes(run):
    return [attempt.outcome for attempt in attempts_of(run.session)]


def details(run, kind):
    return [entry.detail for entry in run.session.entries() if entry.kind == kind]


def test_the_participant_sees_the_steps_in_order_and_never_a_condition_or_a_force_on_a_form(tmp_path):
    run = Scripted(study_of(tmp_path, forms={"before": ["consent", "intake"], "after": ["intake"]}, **TRAINED))
    steps = [
        view.questionnaire.name if isinstance(view, Form) else getattr(view, "title", "task") for view, _ in run.views
    ]
    assert [step for before, step in zip([None, *steps], steps, strict=False) if step != before] == [
        *("Welcome", "consent", "intake", "Your task", "Training", "task"),
        *("Set 1 of 2", "task", "van_der_laan", "Set 2 of 2", "task", "van_der_laan", "intake", "Thank you"),
    ]
    assert not any(armed for view, armed in run.views if not isinstance(view, TaskView))
    assert not any(name in repr(view) for view, _ in run.views for name in ("HSC", "Manual"))
    assert run.progress.complete and all(form.synthetic for form in run.progress.forms)


def test_every_tick_of_a_block_is_recorded_and_the_journal_agrees(tmp_path):
    run = Scripted(study_of(tmp_path, guided()))
    (name,) = run.progress.recordings
    samples = column_arrays(read_recording(run.session, name))
    assert set(samples["t_us"][1:] - samples["t_us"][:-1]) == {1000}
    for attempt in run.progress.attempts.values():
        t_us = samples["t_us"][(samples["attempt"] == attempt.number) & (samples["state"] == AttemptState.running)]
        assert (t_us[0] / 1e6, (t_us[-1] + 1000) / 1e6) == (attempt.started_t_s, attempt.ended_t_s)


def test_refusing_consent_keeps_nothing_and_frees_the_row(tmp_path):
    def script(run):
        yield from run.until(lambda: isinstance(run.view, Form))
        yield Response(answers=(2, *[None] * (len(run.view.questionnaire.items) - 1)))

    study = study_of(tmp_path, **CONSENTING)
    run = Scripted(study, script, kind="participant")
    assert study.session(1).status == "withdrawn" and not run.session.folder.exists()
    assert Scripted(study, kind="participant").session.row == 1


def test_video_needs_both_the_protocol_and_the_person(tmp_path):
    def refusing_video(run):
        yield from run.until(lambda: isinstance(run.view, Form))
        yield Response(answers=tuple(1 + (item.key == "video") for item in run.view.questionnaire.items))

    study = study_of(tmp_path, setup={"record_video": True}, **CONSENTING)
    assert len(Scripted(study).videos) == 2
    assert Scripted(study, refusing_video).videos == []
    study.protocol_file.write_text(study.protocol_file.read_text().replace("record_video = true", ""))
    assert Scripted(study).videos == []


def test_the_stop_key_holds_the_forces_off_until_the_experimenter_arms(tmp_path):
    def script(run):
        yield from run.running()
        yield Response(Action.STOP)
        for _ in range(100):
            assert isinstance(run.view, Notice) and not run.loop.latest["command_fy_n"]
            yield Response(Action.GO_ON)
        yield Response(Action.ARM)

    run = Scripted(study_of(tmp_path, guided()), script)
    assert outcomes(run) == ["interrupted", "completed", "completed", "completed"]
    assert "experimenter stopped" in run.progress.attempts[1].reason


def test_escape_asks_first_and_leaves_a_session_that_resumes_on_its_schedule(tmp_path):
    def script(run):
        yield from run.until(lambda: run.session.progress.count("completed"))
        yield Response(Action.ESCAPE)
        assert run.view.asks_to_leave
        yield Response(Action.STAY)
        yield from run.running()
        yield Response(Action.ESCAPE)
        yield Response(Action.LEAVE)

    study = study_of(tmp_path, guided(), **CONSENTING)
    assert outcomes(Scripted(study, script)) == ["completed", "interrupted"]
    study.protocol_file.write_text(study.protocol_file.read_text().replace("repetitions = 3", "repetitions = 9"))
    run = Scripted(study, subject=1)
    assert [each.trial for each in attempts_of(run.session)] == [1, 2, 2, 3]
    assert [form.questionnaire for form in run.progress.forms] == ["consent", "intake", "van_der_laan"]
    assert run.progress.sittings[1]["gap_s"] > 0
    assert attempts_of(run.session)[2].started_t_s > attempts_of(run.session)[1].ended_t_s


def test_a_pause_waits_for_the_end_of_the_attempt(tmp_path):
    def script(run):
        yield from run.running()
        yield from run.call("pause")
        yield from run.until(lambda: isinstance(run.view, Notice))
        assert (yield from run.call("status"))["last_attempt"] == 1
        yield from run.call("arm")

    assert outcomes(Scripted(study_of(tmp_path, guided()), script)) == ["completed"] * 3


def test_void_skip_note_and_more_training(tmp_path):
    def script(run):
        assert "refused" in (yield from run.call("void", reason="nothing yet"))
        yield from run.until(lambda: isinstance(run.view, Page) and "Set 1" in run.view.title)
        yield from run.call("train")
        yield from run.until(lambda: run.session.progress.score(1).completed)
        assert "refused" in (yield from run.call("train"))
        assert "refused" in (yield from run.call("void", reason=" "))
        assert "later set" in (yield from run.call("void", reason="too late", attempt=1))["refused"]
        yield from run.call("void", reason="sneezed")
        yield from run.running()
        yield from run.call("skip", reason="stuck", block=1, trial=1)
        yield from run.call("note", text="=1+1")

    run = Scripted(study_of(tmp_path, guided(), **TRAINED), script)
    assert [(each.block, each.trial, each.outcome) for each in attempts_of(run.session)] == [
        *((0, 1, "completed"), (0, 2, "completed")),
        *((1, 1, "voided"), (1, 1, "interrupted"), (1, 2, "completed"), (1, 3, "completed")),
    ]
    assert run.progress.skipped == {(1, 1): "stuck"} and details(run, "note") == [{"text": "=1+1"}]


def test_a_trial_that_keeps_failing_is_skipped(tmp_path):
    run = Scripted(study_of(tmp_path, guided(repetitions=1), block={"time_limit_s": 0.1, "max_attempts": 3}))
    assert outcomes(run) == ["timeout"] * 3 and run.progress.complete
    assert "Time is up, restart" in {getattr(view, "prompt", "") for view, _ in run.views}


def test_no_change_of_state_steps_the_force(tmp_path):
    aside = {"guidance": {"error": {frame: {"left_m": 0.0175} for frame in ("start", "middle", "end")}}}
    run = Scripted(study_of(tmp_path, guided() | {"conditions": {"Wrong": aside}}))
    samples = column_arrays(read_recording(run.session, "samples-001.arrows"))
    force_n = samples["command_fx_n"] + 1j * samples["command_fy_n"]
    changes = samples["state"][1:] != samples["state"][:-1]
    assert abs(force_n).max() > 3 and abs(force_n[1:] - force_n[:-1])[changes].max() <= 0.5


def test_the_tool_is_shown_as_late_as_the_visual_delay(tmp_path):
    def script(run):
        yield from run.running()
        positions = []
        for _ in range(8):
            positions.append((float(run.loop.latest["slave_x_m"]), run.view.tool_m[0]))
            yield None
        assert [real for real, _ in positions[:4]] == [shown for _, shown in positions[4:]]

    Scripted(study_of(tmp_path, guided(repetitions=1), block={"visual_delay_s": 0.2}), script)


def test_camera_trouble_interrupts_with_its_cause(tmp_path):
    def script(run):
        yield from run.running()
        yield Response(trouble="The camera is unplugged.")
        assert "unplugged" not in run.view.body and not run.loop.rig.armed
        yield Response(Action.EXPLAIN)
        assert "unplugged" in run.view.body
        yield Response(Action.ARM)

    run = Scripted(study_of(tmp_path, guided(repetitions=1)), script)
    assert (outcomes(run), run.progress.attempts[1].reason) == (
        ["interrupted", "completed"],
        "The camera is unplugged.",
    )


def test_the_time_left_follows_the_pace_so_far_and_not_a_break():
    starts_s = [1 + 3 * number + 600 * (number > 50) for number in range(100)]
    pace = Pace()
    for number, start_s in enumerate(starts_s, 1):
        pace.add(Attempt(number, 1, "A", number, 1, "", "completed", start_s, start_s + 2))
    assert pace.seconds_per_trial(100) == pytest.approx(3, abs=0.2)
