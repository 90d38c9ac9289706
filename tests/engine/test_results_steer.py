"""Practice until a criterion, and settings from results."""

import re
import threading
from statistics import mean

import pytest

from experiment.analysis.analyze import analyze_study
from experiment.analysis.for_sessions import measure
from experiment.cli.decide import decide
from experiment.engine.creation import create_study
from experiment.engine.later_visits import choose_version
from experiment.engine.screen import Notice, Page
from experiment.errors import Refusal
from experiment.export.formats import export_study
from experiment.preview.words import describe
from experiment.simulation.cohort import simulate
from experiment.simulation.temporary_study import rehearsed
from experiment.storage.session import Session
from experiment.storage.summary import session_summary
from protocols.errors import ProtocolError
from tests.engine import scripted
from tests.engine.scripted import Scripted
from tests.studies import design_of, rows_of, study_of, write_protocol

DAMPING = "forces.drag.damping_ns_m"
REACHING = {
    "forms": {"before": []},
    "safety": {"ramp_s": 0.2},
    "task": {"kind": "reaching", "targets": 2, "hold_s": 0.1, "feedback_s": 0.1},
    "forces": {"drag": {"law": "damper", "damping_ns_m": 1.0}},
    "block": {"repetitions": 1},
    "training": {"block": {"repetitions": 0}},
    "conditions": {"Reach": {}},
}


def practice(**changes):
    return {
        "name": "Practice",
        "until": {"metric": "movement_time_s", "below": 9.0, "last": 4, "max_sets": 4} | changes,
    }


def use(setting=DAMPING, **changes):
    rule = {"phase": "Practice", "measure": "movement_time_s", "times": 2, "plus": 1, "range": [0.5, 8]}
    return {"name": "Use", "from_results": {setting: rule | changes}}


# Two trials are too few for a threshold, so it is always flagged.
FLAGGED = REACHING | {
    "conditions": {"Reach": {}, "Feel": {"comparison": {"setting": DAMPING, "reference": 2.0, "trials": 2}}},
    "phases": [{"name": "Practice", "conditions": ["Feel"]}, use(measure="jnd") | {"conditions": ["Reach"]}],
}


def entries(session, *kinds):
    return [entry.detail for entry in session.entries() if entry.kind in kinds]


def decisions(session):
    return entries(session, "set_judged", "setting_chosen")


def dampings(session):
    attempts = (attempt for attempt in session.progress.attempts.values() if attempt.settings)
    return {attempt.settings["forces"]["drag"]["damping_ns_m"] for attempt in attempts if not attempt.interval}


def test_practice_ends_once_the_criterion_is_met_and_the_counts_stay_true(tmp_path):
    run = Scripted(study_of(tmp_path, REACHING, phases=[practice(), use()]))
    titles = [view.title for view, _ in run.views if isinstance(view, Page) and view.title.startswith("Set")]
    assert list(dict.fromkeys(titles)) == ["Set 1 of at most 5", "Set 2 of at most 5", "Set 3 of 3"]
    assert [block.phase for block in run.progress.blocks.values()] == ["", "Practice", "Practice", "Use"]
    summary = session_summary(run.session)
    assert [summary[f"trials_{kind}"] for kind in ("completed", "planned", "skipped")] == [6, 6, 0]


@pytest.fixture(scope="module")
def cohort_folder(tmp_path_factory):
    """People who need different numbers of sets, some too many, and of whom some reach the end of the range."""
    folder = tmp_path_factory.mktemp("results")
    phases = [
        practice(metric="end_error_m", below=0.0015, last=2, max_sets=3),
        use(measure="end_error_m", times=1000, plus=0.5, range=[0.5, 4]),
    ]
    hypotheses = [{"name": "Sets", "metrics": ["sets_needed"], "higher": "Practice", "than": 1}]
    study = study_of(folder, REACHING, phases=phases, hypotheses=hypotheses)
    list(simulate(study, 5))
    export_study(study, folder / "out", samples="none")
    analyze_study(study, folder / "report")
    return folder


def test_each_decision_follows_from_the_exported_trials(cohort_folder):
    trials, criteria, chosen, means = (
        rows_of(cohort_folder / "out" / f"{name}.csv") for name in ("trials", "criteria", "from_results", "means")
    )
    for criterion, choice in zip(criteria, chosen, strict=True):
        rows = [row for row in trials if row["subject"] == criterion["subject"]]
        errors_m = [float(row["end_error_m"]) for row in rows if row["phase"] == "Practice"]
        met = [mean(errors_m[first : first + 2]) < 0.0015 for first in range(0, len(errors_m), 2)]
        assert not any(met[:-1]) and (met[-1] or len(met) == 3)
        assert (criterion["sets_needed"], criterion["met"]) == (str(len(met)), str(met[-1]).lower())
        assert int(criterion["sets_not_needed"]) == 3 - len(met)
        wanted = 1000 * mean(errors_m) + 0.5
        assert [float(row[DAMPING]) for row in rows if row["phase"] == "Use"] == pytest.approx([min(wanted, 4)] * 2)
        assert choice["origin"] == ("held" if wanted > 4 else "result")
        assert {row["status"] for row in rows} == {"completed"}
    assert len({row["sets_needed"] for row in criteria}) > 1
    assert {row["met"] for row in criteria} == {"true", "false"}
    assert {row["origin"] for row in chosen} == {"held", "result"}
    in_means = [float(row["sets_needed"]) for row in means if row["phase"] == "Practice"]
    assert in_means == [float(row["sets_needed"]) for row in criteria]


def test_the_report_tells_the_decisions_and_tests_the_sets_needed(cohort_folder):
    report = (cohort_folder / "report" / "report.html").read_text(encoding="utf-8")
    for words in ("criterion of Practice was met after", "was never met by subject", "held at 4 Ns/m, the end"):
        assert words in report
    (verdict,) = rows_of(next((cohort_folder / "report").rglob("hypotheses.csv")))
    assert verdict["metric"] == "sets_needed" and float(verdict["p"]) < 1


def test_a_rehearsal_that_writes_no_samples_decides_alike(cohort_folder, tmp_path):
    study = create_study(tmp_path / "again", cohort_folder / "mine.toml", seed=1)
    values = rehearsed(study, 3).exported["from_results"].value
    assert list(values) == [float(row["value"]) for row in rows_of(cohort_folder / "out" / "from_results.csv")[:3]]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("kind", ["set_judged", "setting_chosen"])
@pytest.mark.parametrize("is_written", [False, True])
def test_a_kill_around_a_decision_changes_nothing(tmp_path, monkeypatch, kind, is_written):
    study, record, meant = study_of(tmp_path, REACHING, phases=[practice(), use()]), Session.record, []

    def dying(session, entry, t_s=None, **detail):
        if meant:
            raise Killed
        if entry != kind or is_written:
            record(session, entry, t_s, **detail)
        if entry == kind:
            meant.append(detail)
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Session, "record", dying)
        Scripted(study)
    run = Scripted(study, subject=1)
    assert entries(run.session, kind) == meant
    assert run.progress.complete and len(run.progress.completed_trials) == 6


def test_a_decision_stands_when_a_trial_behind_it_is_voided(tmp_path):
    def script(run):
        yield from run.until(lambda: run.session.progress.chosen_settings)
        run.before = decisions(run.session)
        assert "refused" not in (yield from run.call("void", reason="a sneeze"))

    run = Scripted(study_of(tmp_path, REACHING, phases=[practice(), use()]), script)
    assert run.progress.count("voided") == 1 and len(run.progress.completed_trials) == 6
    assert decisions(run.session) == run.before and dampings(run.session) == {run.before[-1]["value"]}


def test_a_result_reaches_a_later_visit_under_an_amendment(tmp_path):
    study = study_of(tmp_path, REACHING, phases=[practice(), use() | {"visit": 2}])
    Scripted(study)
    write_protocol(study.protocol_file, REACHING, phases=[practice(), use(times=1e-9, plus=3) | {"visit": 2}])
    choose_version(study, study.session(1), True, ["times"])
    run = Scripted(study, subject=1)
    assert run.progress.complete and list(run.progress.blocks) == [0, 1, 2, 3]
    assert list(dampings(run.session)) == pytest.approx([3])


def test_a_skipped_trial_never_helps_to_meet_a_criterion(tmp_path):
    def script(run):
        yield from run.running()
        yield from run.call("skip", reason="stuck", block=1, trial=1)

    run = Scripted(study_of(tmp_path, REACHING, phases=[practice(last=2)]), script)
    assert [judged["met"] for judged in decisions(run.session)] == [False, True]


def test_the_experimenter_decides_where_a_result_is_flagged(tmp_path):
    def script(run):
        yield from run.until(lambda: isinstance(run.view, Notice))
        assert not run.loop.rig.armed and "jnd" not in repr(run.view)
        assert "too few answers" in (yield from run.call("status"))["open_decision"]["cause"]
        for value, reason, refusal in ((9, "why", "from 0.5 to 8"), (float("nan"), "why", "from"), (3, " ", "reason")):
            assert refusal in (yield from run.call("decide", setting=DAMPING, value=value, reason=reason))["refused"]
        yield from run.call("decide", setting=DAMPING, value=3, reason="as in the pilots")

    run = Scripted(study_of(tmp_path, FLAGGED), script, kind="pilot")
    (chosen,) = decisions(run.session)
    assert (chosen["origin"], chosen["reason"], dampings(run.session)) == ("experimenter", "as in the pilots", {3})


def test_the_experimenter_can_decide_after_the_sitting_has_ended(tmp_path):
    def script(run):
        yield from run.until(lambda: isinstance(run.view, Notice))
        run.loop.leave()

    study = study_of(tmp_path, FLAGGED)
    assert "munin decide" in session_summary(Scripted(study, script, kind="pilot").session)["concerns"][0]
    decide(study.folder, "1", 2.5, "the group's median")
    with pytest.raises(Refusal, match="waits for no decision"):
        decide(study.folder, "1", 4, "second thoughts")
    assert dampings(Scripted(study, subject=1).session) == {2.5}


def test_a_simulated_person_gets_the_middle_of_the_range_by_a_rule(tmp_path):
    run = Scripted(study_of(tmp_path, FLAGGED))
    assert (decisions(run.session)[0]["origin"], dampings(run.session)) == ("simulation_rule", {4.25})


def test_the_window_and_the_console_go_on_while_a_result_is_measured(tmp_path, monkeypatch):
    may_finish = threading.Event()

    def slowly(session, wanted):
        assert may_finish.wait(60)
        return measure(session, wanted)

    def script(run):
        yield from run.until(lambda: run.session.progress.completed_trials)
        monkeypatch.setattr(type(run.loop.rig), "live", True)
        yield from run.until(lambda: isinstance(run.view, Notice))
        assert not (yield from run.call("status"))["armed"]
        may_finish.set()
        monkeypatch.setattr(run, "views", NeverFull())

    monkeypatch.setattr(scripted, "measure", slowly)
    run = Scripted(study_of(tmp_path, REACHING, phases=[practice(last=2)]), script)
    assert run.progress.complete and decisions(run.session)[0]["met"]


class NeverFull(list):
    def append(self, view):
        pass


def test_a_threshold_sets_the_reference_of_a_later_comparison(tmp_path):
    later = use("comparison.reference", measure="response_time_s", times=1e-9, plus=3, range=[1, 4])
    phases = [{"name": "Practice", "conditions": ["Feel"]}, later | {"conditions": ["Feel"]}]
    run = Scripted(study_of(tmp_path, FLAGGED, phases=phases))
    assert [record["reference"] for record in run.progress.records.values()] == pytest.approx([2, 2, 3, 3])


TWO_GROUPS = {"groups": {"x": {}, "y": {}}}
FACTOR = {"factors": {"drag": {"setting": DAMPING, "levels": [1.0, 2.0], "between": True}}}


@pytest.mark.parametrize(
    ("phases", "others", "message"),
    [
        ([practice(metric="jnd")], {}, "names 'jnd', which it cannot take"),
        ([practice(last=9)], {}, "all its sets have fewer"),
        ([practice(above=1.0)], {}, "either `below` or `above`"),
        ([practice() | {"gradual": {DAMPING: [1, 2]}}], {}, "cannot reach"),
        ([practice(), {"name": "Hidden", "announced": False}], {}, "gives the change away"),
        ([practice(), use(measure="jnd")], {}, "names 'jnd', which it cannot take"),
        ([practice(), use(phase="Practise")], {}, "the phases are Practice, Use"),
        ([use(), practice()], {}, "have not done before it"),
        ([practice() | {"groups": ["x"]}, use()], TWO_GROUPS, "group 'y' needs a result"),
        ([{"name": "Practice"}, use() | {"announced": False}], {}, "runs on unannounced"),
        ([practice(), use()], {"conditions": {"Other": {}}}, "needs a `condition`"),
        ([practice(), use(range=[8, 1])], {}, "least below the most"),
        ([practice(), use(range=[1, 5000])], {}, "damping_ns_m = 5000 from its range"),
        ([practice(), use("forces.drag.dampin")], {}, "did you mean"),
        ([practice(), use() | {"gradual": {DAMPING: [1, 2]}}], {}, "both vary"),
        ([practice(), use()], FACTOR, "both vary"),
        ([practice(), use() | {"settings": {DAMPING: 2.0}}], {}, "reaches no trial"),
        ([practice()], {"analysis": {"windows": {"Late": {"phase": "Practice", "last": 5}}}}, "only 4"),
    ],
)
def test_what_could_leave_somebody_waiting_is_refused_beforehand(phases, others, message):
    with pytest.raises(ProtocolError, match=message):
        design_of(REACHING, phases=phases, **others)


def test_check_shows_the_range_and_the_least_and_most():
    shown = describe(design_of(REACHING, phases=[practice(max_sets=100), use()]))
    assert "6 to 202 trials" in shown and "0.5 to 8, from results" in shown
    assert re.search(r"Allow about 5 to \d\d minutes", shown)
