import csv
import io

import pytest

HEADER = "who," + ",".join(f"Item {number}" for number in range(1, 10))


def scored(munin, tmp_path, text, *options, ok=True):
    (tmp_path / "answers.csv").write_text(text, encoding="utf-8")
    result = munin("score", tmp_path / "answers.csv", *options, ok=ok, encoding="utf-8")
    return list(csv.DictReader(io.StringIO(result.stdout))), result.stderr


@pytest.mark.parametrize(
    ("coding", "row"),
    [("boxes", "2,4,4,5,1,2,3,3,4"), ("signed", "+1,-1,-1,-2,+2,1,0,0,-1"), ("scored", "1,-1,1,-2,2,-1,0,0,-1")],
)
def test_the_same_form_in_each_coding(munin, tmp_path, coding, row):
    (only,), _ = scored(munin, tmp_path, f"{HEADER}\nZoë,{row}\n", "--coding", coding)
    assert list(only.values()) == ["Zoë", *row.split(","), "0.6", "-1.0"]


def test_a_missing_answer_empties_its_subscale_and_a_formula_stays_text(munin, tmp_path):
    (only,), warning = scored(munin, tmp_path, f"{HEADER}\n=1+1,,1,1,1,1,1,1,1,1\n")
    assert (only["who"], only["usefulness"], only["satisfying"]) == ("'=1+1", "", "0.0")
    assert "line 2: an answer is missing" in warning


def test_scores_given_as_boxes_are_refused(munin, tmp_path):
    rows, message = scored(munin, tmp_path, f"{HEADER}\na,1,1,1,1,1,1,1,1,1\nb,1,2,-1,2,1,2,1,2,1\n", ok=False)
    assert not rows
    assert "line 3, column 'Item 3': '-1'" in message
    assert "--coding signed" in message


def test_another_instrument(munin, tmp_path):
    text = "item1;item2;item3;item4;item5;item6\n0;100;47,5;22,5;35;5\n"
    (only,), _ = scored(munin, tmp_path, text, "--questionnaire", "nasa_tlx")
    assert only["workload"] == "35.0"
