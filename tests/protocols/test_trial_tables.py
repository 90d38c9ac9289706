"""A spreadsheet never silently runs other trials than those that it shows."""

import openpyxl
import pytest
import xlsxwriter

from experiment.errors import Refusal
from protocols.blocks import schedule
from protocols.errors import ProtocolError
from protocols.schedule import Slot
from protocols.schema import validate
from tests.engine.scripted import Scripted
from tests.studies import rows_of, study_of

REACHING = {
    "forms": {"before": []},
    "task": {"kind": "reaching", "targets": 4},
    "training": {"block": {"repetitions": 0}},
    "conditions": {"Turned": {"task": {"rotation_deg": 30}}},
}
HEADER = ["path", "task.gain"]


def phase(**keys):
    return {"phases": [{"name": "P", **keys}]}


def blocks_of(protocol):
    return schedule(protocol, Slot("", 1), 1, 1)[1:]


def trials_of(tmp_path, name):
    [block] = blocks_of(study_of(tmp_path, REACHING, **phase(trials=name)).protocol())
    return block.trials


def gains_of(tmp_path, book):
    book.save(tmp_path / "t.xlsx")
    return [trial.settings.get("task", {}).get("gain") for trial in trials_of(tmp_path, "t.xlsx")]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in (HEADER, *rows):
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "text",
    [
        "condition,path,block.visual_delay_s,cues.buzz_n\nwaHSC,1,0.25,\nManual,,,1\n",
        "\ufeffTrial;Condition;Path;block.visual_delay_s;cues.buzz_n\r\n1;waHSC;1;0,25;\r\n2; Manual ;;;1\r\n;;;;\r\n",
        "CONDITION,Block.Visual_Delay_s,CUES.BUZZ_N,Remarks\nWAHSC,0.25,,late\nmanual,,1,\n",
    ],
)
def test_trials_come_from_a_table_that_is_kept_in_the_protocol(tmp_path, text):
    (tmp_path / "trials.csv").write_text(text, encoding="utf-8", newline="")
    stored = study_of(tmp_path, **phase(trials="trials.csv")).protocol().model_dump(mode="json")
    (block,) = blocks_of(validate(stored, "stored"))
    assert [(each.condition, each.path, each.settings) for each in block.trials] == [
        ("waHSC", 1, {"block": {"visual_delay_s": 0.25}}),
        ("Manual", 1, {"cues": {"buzz_n": 1}}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("condition\nManual\nwaHCS\n", "trials.csv, line 3, names 'waHCS'"),
        ("condition,path\nManual,2\n", "trials.csv, line 2, condition 'Manual', the paths run from 1 to 1"),
        ("condition,stiffness\nManual,2\n", "the column 'stiffness' is not"),
        ("condition,cues.buzz_n\nManual,1\nManual,9\n", "trials.csv, line 3, condition 'Manual', cues.buzz_n"),
    ],
)
def test_a_wrong_table_of_trials_is_refused_with_its_line(tmp_path, text, cause):
    (tmp_path / "trials.csv").write_text(text)
    with pytest.raises(ProtocolError, match=cause):
        study_of(tmp_path, **phase(trials="trials.csv"))


def test_angles_counts_and_labels_reach_the_results(tmp_path, munin):
    (tmp_path / "t.csv").write_text(
        "Label_Side;task.directions_deg;Repetitions;task.cursor;task.clamped\n"
        "=left;135;2;Hidden;FALSCH\nnever;0;0;;\nright;45;;SHOWN;Wahr\n"
    )
    study = study_of(tmp_path, REACHING, **phase(trials="t.csv"))
    Scripted(study)
    munin("export", study.folder, tmp_path / "out", "--samples", "none")
    rows = rows_of(tmp_path / "out" / "trials.csv")
    assert [(row["label_side"], row["task.cursor"], row["task.clamped"]) for row in rows] == [
        *[("'=left", "hidden", "false")] * 2,
        ("right", "shown", "true"),
    ]
    assert [float(row["target_x_m"]) for row in rows] == pytest.approx([-0.0424, -0.0424, 0.0424], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,task.gain\n1,1\n1,#N/A\n", "line 3, column 'task.gain': #N/A is a spreadsheet's error"),
        ("path,task.cursor\n1,#WERT!\n", "#WERT! is a spreadsheet's error"),
        ("condition,task.gain\n,-\nReach,2\n", "line 2 has no condition and no value"),
        ("path,count\n1,1.5\n", "line 2: a count is a whole number"),
        ("path,count\n1,9000\n2,9000\n", "line 3: .*at most 10000"),
        ("path,Hand side\n1,left\n", "name it label_hand_side"),
        ("path,task.directions_deg\n2,45\n", "line 2, .*the paths run from 1 to 1, not 2"),
        ("path,block.instructions\n1,Go\n", "block.instructions, which reaches no trial: it holds for a whole block"),
    ],
)
def test_a_cell_that_cannot_be_meant_is_refused(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises((ProtocolError, Refusal), match=cause):
        trials_of(tmp_path, "t.csv")


def test_a_hidden_sheet_does_not_run(tmp_path):
    book = workbook([1, 1.5])
    old = book.create_sheet("Old")
    for row in (["condition", *HEADER], ["Turned", 1, 2.5]):
        old.append(row)
    old.sheet_state = "hidden"
    assert gains_of(tmp_path, book) == [1.5]


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    book = workbook([1, 1.5], [2], [3], [4])
    book.active.merge_cells("B2:B4")
    assert gains_of(tmp_path, book) == [1.5, 1.5, 1.5, None]


def test_a_hidden_row_is_refused(tmp_path):
    book = workbook([1, 1.5], [2, 2])
    book.active.row_dimensions[3].hidden = True
    with pytest.raises(ProtocolError, match="row 3 is hidden"):
        gains_of(tmp_path, book)


def test_a_formula_runs_only_with_its_value(tmp_path):
    with pytest.raises(Refusal, match="formula in cell B3 was saved without its value"):
        gains_of(tmp_path, workbook([1, 1.5], [2, "=B2+1"]))

    def written(**value):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["task.rotation_deg"])
            sheet.write_formula(1, 0, "=5+5", **value)
        return [trial.settings["task"]["rotation_deg"] for trial in trials_of(tmp_path, "t.xlsx")]

    with pytest.raises(Refusal, match="cell A2"):
        written()  # this library then stores 0
    assert written(value=10) == [10]
