"""Every stated value reaches a trial, nothing is varied twice, and `check` shows what will run."""

import re

import pytest

from experiment.analysis.columns import TABLES
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol
from experiment.preview.words import describe
from experiment.storage.study import Study
from protocols.errors import ProtocolError
from protocols.factors import COLUMNS
from protocols.source import nested
from tests.engine.scripted import Scripted
from tests.studies import BRIEF, bundled, design_of, rows_of, study_of, write_protocol

REACHING = {
    "forms": {"before": []},
    "training": {"block": {"repetitions": 0}},
    "block": {"repetitions": 1},
    "task": {"kind": "reaching", "targets": 2},
}
TURN = {"setting": "task.rotation_deg", "levels": [10, 40]}
RING = {"layout": "ring", "targets": 3, "ending": "click"}


def conditions(**tables):
    return {"conditions": {name: nested(table) for name, table in tables.items()}}


def phases(*tables):
    return {"phases": [{"name": name} | table for name, table in zip("PQR", tables, strict=False)]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"factors": {"turn": TURN}} | conditions(Plain={"task.rotation_deg": 0}, Other={}),
            "sets task.rotation_deg = 0, which reaches no trial: the level 40 of factor 'turn' overrides it",
        ),
        (
            {"factors": {"turn": TURN | {"between": True}}} | conditions(A={"task.rotation_deg": 5}),
            "the level 10 of factor 'turn' sets task.rotation_deg = 10, which reaches no trial: condition 'A'",
        ),
        (
            {"factors": {"turn": TURN}} | phases({}, {"gradual": {"task.rotation_deg": [0, 40]}}),
            "factor 'turn' and `gradual` of phase 'Q' both vary task.rotation_deg",
        ),
        ({"factors": {"turn": TURN, "twist": TURN}}, "factor 'turn' and .* factor 'twist' both vary"),
        (
            {"groups": {"x": {"task": {"gain": 1.2}}}} | conditions(A={"task.gain": 0.9}),
            "group 'x' sets task.gain = 1.2, which reaches no trial",
        ),
        (
            {"task": {"directions_deg": [0, 90]}} | conditions(Many={"task.targets": 8}),
            "task.targets = 8, .*task.directions_deg takes its place",
        ),
        (conditions(A={"block.repetitions": 5}) | phases({"repetitions": 2}), "phase 'P' says itself how many"),
        (
            conditions(A={}, B={"block.instructions": "Aim"})
            | phases({"conditions": ["A"]}, {"conditions": ["B"], "announced": False}),
            "block.instructions = Aim, .*phase 'Q' is not announced",
        ),
        (
            {"task": {"targets": 1}} | conditions(A={}) | phases({"gradual": {"task.gain": [1, 2]}}),
            "one trial, so `gradual` never reaches its last value",
        ),
        ({"task": RING} | conditions(A={}, B={}) | phases({"order": "mixed"}), "is mixed, but .* whole sequences"),
        (
            conditions(A={}) | phases({"gradual": {"task.directions_deg": [0, 30]}}),
            "phase 'P', trial 1, condition 'A' has 1 where its block has 2 paths or targets",
        ),
        ({"factors": {"Cohort": TURN}}, "factors.Cohort: the tables have a column of that name"),
    ],
)
def test_what_would_not_run_as_written_is_refused(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of(REACHING, **changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (conditions(Firm={"forces.surface.stiffness_n_m": 777}), "= 777, .*the comparison overrides it"),
        (conditions(Soft={"block.repetitions": 9}), "comparison.trials takes its place"),
        (
            {"comparison": {"intervals": 1, "reference_settings": {"block.visual_delay_s": 0.1}}},
            "with one interval, the reference is never shown",
        ),
    ],
)
def test_what_a_comparison_would_pass_over_is_refused(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of("stiffness", hypotheses=[], **changes)


def test_a_gain_that_takes_the_hand_beyond_the_device_is_refused():
    on_a_touch = {"setup": {"device": "openhaptics"}}
    design_of(REACHING, **on_a_touch, **conditions(A={}))
    with pytest.raises(ProtocolError, match=r"goes 120 mm from its origin, and 'openhaptics' reaches 75"):
        design_of(REACHING, **on_a_touch, **conditions(A={"task.gain": 0.5}))


def test_a_step_between_the_ends_and_the_middle_is_checked():
    gradual = {"guidance.stiffness_n_m": [600, 0], "guidance.look_ahead_s": [0.15, 0.6]}
    with pytest.raises(ProtocolError, match=r"phase 'P', trial [234], .*unstable"):
        design_of(BRIEF, **phases({"conditions": ["waHSC"], "repetitions": 9, "gradual": gradual}))


def table_in(design):
    text = describe(design)
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines() if line.startswith("    ")]


def test_check_shows_the_true_values_where_some_trials_override_a_factor():
    changes = {"factors": {"turn": TURN | {"between": True}}} | conditions(A={}, B={"task.rotation_deg": 25})
    changes |= phases({}, {"conditions": ["A"], "repetitions": 3, "gradual": {"task.gain": [1.5, 1]}})
    assert table_in(design_of(REACHING, **changes))[4:] == [
        ["Phase", "Condition", "task.rotation_deg", "task.gain"],
        ["P", "A", "40", "1"],
        ["P", "B", "25", "1"],
        ["Q", "A", "40", "1.5 to 1 (6 values)"],
    ]


def test_check_names_a_base_value_that_reaches_no_trial():
    assert "Note" not in describe(design_of("rotation"))
    text = describe(design_of("rotation", task={"targets": 8}, block={"repetitions": 1}))
    assert "the base sets task.targets = 8, which reaches no trial: wherever it applies, task.directions_deg" in text
    assert "the base sets block.repetitions = 1, which reaches no trial: phase 'Clamps' says itself" in text


def test_check_shows_each_interval():
    comparison = {"setting": "task.gain", "reference": 1.0, "range": [0.8, 1.25]}
    comparison["reference_settings"] = {"block.visual_delay_s": 0.1}
    assert table_in(design_of(REACHING, comparison=comparison, **conditions(A={}))) == [
        ["Condition", "Interval", "task.gain", "block.visual_delay_s"],
        ["A", "reference", "1", "0.1"],
        ["A", "level", "0.8 to 1.25", "0"],
    ]


def test_no_factor_can_take_the_name_of_a_column():
    beside_factors = [columns for columns in TABLES.values() if "group" in columns]
    assert {name for columns in beside_factors for name in columns} <= set(COLUMNS)


@pytest.mark.parametrize("name", ["pse", "correct"])
def test_no_factor_can_take_the_name_of_a_procedures_measure(name):
    factors = {name: {"setting": "task.pause_s", "levels": [0.1, 0.2]}}
    with pytest.raises(ProtocolError, match=f"factors.{name}: the tables have a column of that name"):
        design_of("stiffness", factors=factors, hypotheses=[])


def test_a_factor_keeps_its_column_beside_one_of_the_same_name(tmp_path, munin):
    factors = {"reference": {"setting": "comparison.reference", "levels": {"soft": 100, "firm": 200}}}
    changes = {"factors": factors, "conditions": {}, "hypotheses": [], "forms": {"before": []}}
    study = study_of(tmp_path, bundled("stiffness") | changes, comparison={"trials": 1}, training=REACHING["training"])
    Scripted(study)
    munin("export", study.folder, tmp_path / "out", "--samples", "none")
    rows = rows_of(tmp_path / "out" / "responses.csv")
    assert {(row["factor_reference"], float(row["reference"])) for row in rows} == {("soft", 100), ("firm", 200)}


def test_a_stored_session_resumes_and_exports_although_its_protocol_is_now_refused(tmp_path, munin):
    study = study_of(tmp_path, REACHING, **conditions(A={}))
    refused = {"factors": {"turn": TURN}} | phases({"gradual": {"task.rotation_deg": [0, 30]}})
    write_protocol(study.protocol_file, REACHING, **refused)
    enrol(study, Design(study.protocol()), None, "simulated", "mock", "mock", "virtual")
    assert "both vary" in munin("simulate", study.folder, "--subjects", 1, ok=False).stderr
    assert Scripted(Study(study.folder), subject=1).progress.complete
    munin("export", study.folder, tmp_path / "out", "--samples", "none")
    assert [float(row["task.rotation_deg"]) for row in rows_of(tmp_path / "out" / "trials.csv")] == [0, 10, 20, 30]
