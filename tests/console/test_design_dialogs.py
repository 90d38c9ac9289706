"""Each dialog of the Design page, filled in as a student would. What counts is the protocol that is then on disk."""

import sys
import time
from pathlib import Path

import pytest
from PyQt6.QtWidgets import QPlainTextEdit

from experiment.console.style import PALE_RED
from experiment.engine.creation import create_study
from experiment.preview.showcases import summary_of
from protocols import source
from protocols.errors import ProtocolError
from protocols.schema import validate
from questionnaires.library import load
from tests.console.student import PARTS, TEXT, WORDS, student_at_a_console

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
SMALL = """
# Mine.
[task]
kind = "reaching"
directions_deg = [0, 90]

[setup]
device = "mouse"

[conditions.Plain]

[conditions.Turned]
task.rotation_deg = 30  # a comment
"""
PHASED = (
    SMALL
    + """
[[phases]]
name = "Before"
conditions = ["Plain"]

[[phases]]
name = "During"
conditions = ["Turned"]
"""
)
PROBING = """
task.kind = "probing"
forces.surface = { law = "wall", stiffness_n_m = 100.0, line_m = [[-1.0, 0.0], [1.0, 0.0]] }
conditions.Surface = {}
"""


@pytest.fixture(scope="module")
def student():
    with student_at_a_console() as student:
        yield student


@pytest.fixture
def begin(student, tmp_path, monkeypatch):
    """Opens a new study of this text or file. Qt would hide an exception in a slot from pytest."""
    faults = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: faults.append(error))

    def opened(protocol):
        if isinstance(protocol, str):
            (tmp_path / "mine.toml").write_text(protocol)
            protocol = tmp_path / "mine.toml"
        student.open(study := create_study(tmp_path / "study", protocol))
        return study

    yield opened
    if faults:
        raise faults[0]


def test_a_value_goes_where_the_student_says(student, begin):
    study = begin(SMALL)
    student.open_cell("Task: rotation (°)", "Plain")
    student.enter("5")
    student.open_cell("Task: directions (°)", "Turned")  # before the check has answered
    student.fill({"A change goes to": "the base, for every condition without a value of its own"})
    assert student.cell("Task: rotation (°)", "Plain").text() == "5"
    student.enter("0, 90, 180")
    assert student.protocol.condition("Plain").task.directions_deg == (0, 90, 180)
    assert student.protocol.condition("Plain").task.rotation_deg == 5
    student.open_cell("Task: rotation (°)", "Plain")
    student.click("Take this value out")
    assert student.protocol.conditions["Plain"] == {}
    student.click("Undo", "Undo", "Undo")
    assert student.protocol and study.protocol_file.read_text() == SMALL


def test_a_setting_is_found_by_its_meaning_and_a_refusal_stands_at_its_value(student, begin):
    study = begin(SMALL)
    student.click("Add a setting…")
    student.fill({"Search": "target width"})
    student.choose("Task: target width (m)")
    student.enter("-1")
    student.sees("Not saved", "task.target_width_m")
    assert student.cell("Task: target width (m)", "Base").background().color().name() == PALE_RED
    assert study.protocol_file.read_text() == SMALL
    student.click("Go back to what is saved")
    assert student.protocol


def test_a_condition_is_added_and_the_one_that_it_copies_is_removed(student, begin):
    begin(SMALL)
    student.add("Condition", {"Name": "Plain"})
    student.sees("There is a condition Plain already")
    student.confirm("Add", {"Name": "Also", "Like": ["Turned"]})
    student.remove("Turned")
    assert list(student.protocol.conditions) == ["Plain", "Also"]
    assert student.protocol.condition("Also").task.rotation_deg == 30


def test_where_there_are_phases_a_new_condition_is_run(student, begin):
    begin(PHASED)
    student.add("Condition", {"Name": "Catch", "Phase": "During"})
    student.add("Condition", {"Name": "After"})
    assert [phase.conditions for phase in student.protocol.phases] == [("Plain",), ("Turned", "Catch"), ("After",)]


def test_factors_and_groups(student, begin):
    begin(SMALL)
    student.add("Factor", {"Name": "size", "Setting": ["task.target_width_m"], "Levels": "small = 0.004, big = 0.01"})
    assert student.protocol.condition("Turned_size_big").task.target_width_m == 0.01
    student.change("size", {"Levels": "0.004, 0.008", "Between": "true"})
    assert list(student.protocol.groups) == ["size_0.004", "size_0.008"]
    student.remove("size")
    student.add("Group", {"Name": "few", "Conditions": ["Plain"]})
    student.add("Group", {"Name": "both", "Conditions": ["Plain", "Turned"]})
    student.remove("Turned")
    assert student.protocol.design == {"control": ["Plain"], "few": ["Plain"], "both": ["Plain"]}


def test_a_phase_is_added_moved_and_removed_with_what_names_it(student, begin):
    begin(PHASED)
    student.add("Phase", {"Name": "Slowly", "Conditions": ["Plain"], "Gradual": "task.rotation_deg = [0, 20]"})
    assert student.protocol.phases[2].gradual == {"task.rotation_deg": (0, 20)}
    student.select("Parts", "Slowly")
    student.click("Move up")
    assert [phase.name for phase in student.protocol.phases] == ["Before", "Slowly", "During"]
    student.add("Window", {"Name": "Late", "Phase": ["Slowly"], "Last": "2"})
    student.add("Hypothesis", {"Metrics": ["reach_angle_deg"], "Lower": ["Late"], "Than": "0"}, "Below a number")
    assert student.protocol.hypotheses[0].lower == "Late"
    student.remove("Slowly")
    assert not (student.protocol.hypotheses or student.protocol.analysis.windows)


def test_every_kind_of_hypothesis(student, begin):
    begin(SMALL + '[factors]\nsize = { setting = "task.target_width_m", levels = [0.004, 0.01] }\n')
    claims = {
        "A difference": {"Higher": ["0.004"], "Lower": ["0.01"]},
        "Above a number": {"Higher": ["Turned_size_0.01"], "Than": "0.2"},
        "Below a number": {"Lower": ["0.01"], "Than": "2"},
        "No difference": {"Same": ["0.004", "0.01"], "Within": "0.1"},
        "An interaction": {"Interaction": ["size", "variant"]},
    }
    for claim, values in claims.items():
        student.add("Hypothesis", {"Metrics": ["movement_time_s"]} | values, claim)
    student.change("H4", {"Within": "0.2"})
    student.remove("H1")
    above, below, same, interaction = student.protocol.hypotheses
    assert (above.than, below.lower, same.same, same.within) == (0.2, "0.01", ("0.004", "0.01"), 0.2)
    assert (interaction.name, interaction.interaction) == ("H5", ("size", "variant"))


def test_a_force_is_added_changed_and_removed(student, begin):
    begin(SMALL.replace("mouse", "mock"))
    student.add("Force", {"Where": "Turned", "Damping (Ns/m)": "5"}, "damper")
    student.change("damper", {"Damping (Ns/m)": "8"})
    assert student.protocol.condition("Turned").forces["damper"].damping_ns_m == 8
    student.remove("damper")
    assert student.protocol.conditions["Turned"] == {"task": {"rotation_deg": 30}}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("comparison", {"Reference": "100"}),
        ("adjustment", {"Reference": "100"}),
        ("magnitude", {"Levels": "50, 100, 200"}),
        ("identification", {"Levels": "soft = 50, firm = 200"}),
    ],
)
def test_a_procedure_is_added_and_removed(student, begin, name, values):
    begin(PROBING)
    student.add("Procedure", {"Setting": ["forces.surface.stiffness_n_m"]} | values, name)
    assert student.protocol.condition("Surface").procedure.name == name
    student.select("Parts", "surface")
    student.click("Remove…")
    student.sees(f"This force is what {name}.setting varies")
    student.click("Close")
    student.remove(name)
    assert student.protocol.condition("Surface").procedure.name == "plain"


def test_a_removal_that_the_check_refuses_is_taken_back(student, begin):
    hypothesis = '[[hypotheses]]\nname = "H"\nmetrics = ["explicit_deg"]\nlower = "Turned"\nthan = 0\n'
    study = begin(f"{SMALL}[aiming]\n{hypothesis}")
    student.remove("aiming")
    student.sees("explicit_deg", "Remove the procedure aiming?")
    assert "extends" not in student.text()
    student.click("Cancel")
    assert student.protocol and "[aiming]" in study.protocol_file.read_text()


def test_a_bundled_questionnaire_is_asked_and_only_a_saved_change_copies_it(student, begin):
    study = begin(SMALL)
    student.add("Questionnaire", {"When": "after each trial", "Where": "Turned"}, "confidence")
    assert student.protocol.condition("Turned").block.trial_questionnaires == ("confidence",)
    student.turn_to(WORDS)
    student.select("Pages", load("confidence", study.folder).items[0].text[:60])
    student.click("Change…")
    student.confirm("Change", {"Key": "Not a key"})
    student.sees("lower-case letters")
    assert not (study.folder / "confidence.toml").exists()
    student.confirm("Change", {"Key": "sure"})
    assert student.protocol and load("confidence.toml", study.folder).items[0].key == "sure"
    student.click("Undo")
    assert student.protocol and not (study.folder / "confidence.toml").exists()
    student.remove("confidence")
    assert not student.protocol.condition("Turned").block.trial_questionnaires


def test_a_questionnaire_of_ones_own_gets_every_kind_of_question(student, begin):
    study = begin(SMALL)
    student.add("Questionnaire", {"Title": "How it felt", "Text": "Was it easy?"}, "Your own")
    assert student.protocol.block.questionnaires == ("how_it_felt.toml",)
    questions = {
        "bipolar": {"Left": "dull", "Right": "fun"},
        "slider": {"Text": "How hard?"},
        "choice": {"Text": "Which?", "Options": "this, that"},
        "number": {"Text": "How many?"},
        "text": {"Text": "Why?"},
    }
    student.turn_to(WORDS)
    student.select("Pages", "How it felt")
    for kind, values in questions.items():
        student.click("Add a question…")
        student.choose(kind)
        student.confirm("Add", values)
    student.click("Change…")
    student.confirm("Change", {"Instructions": "Be honest."})
    student.select("Pages", "Was it easy?")
    student.click("Remove the question")
    assert student.protocol
    form = load("how_it_felt.toml", study.folder)
    assert ([item.kind for item in form.items], form.instructions) == (list(questions), "Be honest.")


def test_a_labs_own_procedure_has_its_rows_and_dialog_once_its_code_is_trusted(student, begin, tmp_path):
    made, mark = create_study(tmp_path / "theirs", EXAMPLES / "paired" / "protocol.toml"), tmp_path / "ran"
    with (made.folder / "paired.py").open("a") as code:
        code.write(f"open({str(mark)!r}, 'w').close()  # {time.time()}\n")
    student.open(type(made)(made.folder.rename(tmp_path / "arrived")))
    student.click("Read its code…")
    student.sees("class Paired")
    student.click("Cancel")
    assert not mark.exists()
    student.click("Read its code…", "Trust it", "Close")
    assert student.protocol and mark.exists()
    assert student.cell("Paired: levels (N/m)", "Surface").text() == "100, 125, 160, 200"
    student.change("paired", {"Levels": "100, 150, 200"})
    assert student.protocol.condition("Surface").procedure.levels == [100, 150, 200]


def test_a_procedures_instructions_are_reworded_and_its_levels_have_their_unit(student, begin):
    begin(source.locate("magnitude"))
    assert student.cell("Magnitude: levels (N/m)", "Base").text()
    student.turn_to(WORDS)
    student.select("Pages", "How to answer")
    student.fill({"Words": "Any number."})
    assert student.protocol.condition("Surface").procedure.instructions == "Any number."


def test_a_dialog_closes_when_another_editor_changes_the_file(student, begin):
    study = begin(PHASED)
    student.turn_to(PARTS)
    student.select("Parts", "During")
    student.click("Change…")
    study.protocol_file.write_text(theirs := SMALL + 'oops\n[conditions."Their own"]\n')
    student.sees("Nothing was done")
    student.click("Close")
    student.turn_to(TEXT)
    (mark,) = student.find("Protocol text", QPlainTextEdit).extraSelections()
    assert mark.cursor.block().text() == "oops" and study.protocol_file.read_text() == theirs


@pytest.mark.parametrize("name", source.bundled_names())
def test_a_card_says_truly_whether_a_mouse_will_do(name):
    summary, protocol = summary_of(name), validate(source.extended(source.locate(name)), name)
    assert summary.question.endswith("?")
    if protocol.setup.device == "mouse":
        assert not summary.needs_a_device
    if any(variant.condition.asks_what_is_felt for variant in protocol.variants):
        assert summary.needs_a_device


def test_a_protocol_that_was_deleted_meanwhile_can_be_written_again(student, begin):
    file = begin(SMALL).protocol_file
    text = file.read_text()
    file.unlink()
    student.click("Write it again")
    student.sees("Ready to run")
    assert file.read_text() == text


def test_a_length_in_millimetres_is_refused_with_its_value_in_metres():
    with pytest.raises(ProtocolError, match=r"12 mm is 0\.012"):
        validate({"task": {"kind": "reaching", "target_width_m": 12}, "conditions": {"Reach": {}}}, "the protocol")


def test_leaving_while_a_sound_change_is_checked_keeps_it(student, begin):
    file = begin(SMALL).protocol_file
    student.editor.change({file: student.editor.text + "# Late.\n"})
    student.click("New study…")
    student.sees("Start a new study")
    student.until(lambda: "# Late." in file.read_text())
