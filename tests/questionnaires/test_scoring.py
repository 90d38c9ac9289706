from pathlib import Path

import pytest

from questionnaires.errors import QuestionnaireError
from questionnaires.library import load
from questionnaires.schema import Item, Questionnaire
from questionnaires.scoring import item_score, subscale_scores

VAN_DER_LAAN = load("van_der_laan", Path())


@pytest.mark.parametrize(
    ("boxes", "usefulness", "satisfying"),
    [
        ([1] * 9, 1.2, 0),
        ([1, 1, 5, 1, 1, 5, 1, 5, 1], 2, 2),
        ([2, 4, 4, 5, 1, 2, 3, 3, 4], 0.6, -1),
        ([None, 1, 5, 1, 1, 5, 1, 5, 1], None, 2),
    ],
)
def test_van_der_laan(boxes, usefulness, satisfying):
    assert subscale_scores(VAN_DER_LAAN, boxes) == {"usefulness": usefulness, "satisfying": satisfying}


@pytest.mark.parametrize(
    ("answers", "score"), [([4, 2] * 5, 75), ([1, 5] * 5, 0), ([5, 1, 4, 2, 3, 3, 5, 5, 1, 2], 62.5)]
)
def test_the_system_usability_scale(answers, score):
    sus = load("sus.toml", Path(__file__).parents[2] / "docs" / "examples")
    assert subscale_scores(sus, answers) == {"usability": score}
    assert sus.subscale_range("usability") == (0, 100)
    assert sus.subscale_rule("usability").endswith("9, 10, rescaled to run from 0 to 100")


@pytest.mark.parametrize(
    ("scoring", "score", "ends", "rule"),
    [
        ({}, 0.5, (-2, 2), "mean score of items 2, 4"),
        ({"rule": "sum"}, 1, (-4, 4), "sum of the scores of items 2, 4"),
        ({"rescale": [1, 5]}, 3.5, (1, 5), "mean score of items 2, 4, rescaled to run from 1 to 5"),
    ],
)
def test_a_subscale_tells_its_range_and_rule(scoring, score, ends, rule):
    form = Questionnaire(**VAN_DER_LAAN.model_dump() | {"subscales": {"a": [2, 4]}, "scoring": {"a": scoring}})
    assert subscale_scores(form, [3, 1, 3, 4, 3, 3, 3, 3, 3]) == {"a": score}
    assert (form.subscale_range("a"), form.subscale_rule("a")) == (ends, rule)


@pytest.mark.parametrize(
    ("scoring", "message"), [({"useful": {}}, "not one of the"), ({"usefulness": {"rescale": [5, 5]}}, "lowest result")]
)
def test_scoring_that_cannot_be_meant_is_refused(scoring, message):
    with pytest.raises(ValueError, match=message):
        Questionnaire(**VAN_DER_LAAN.model_dump() | {"scoring": scoring})


def test_raw_tlx_is_the_plain_mean():
    assert subscale_scores(load("nasa_tlx", Path()), [0, 100, 50, 20, 35, 5]) == {"workload": 35}


@pytest.mark.parametrize(
    ("settings", "answer", "score"),
    [
        ({"kind": "likert", "boxes": 7}, 2, 2),
        ({"kind": "likert", "boxes": 7, "mirrored": True}, 2, 6),
        ({"kind": "slider", "minimum": 10, "maximum": 20, "mirrored": True}, 12.5, 17.5),
        ({"kind": "bipolar", "left": "a", "right": "b", "boxes": 4}, 1, 1.5),
        ({"kind": "choice", "options": ["a", "b"]}, 2, None),
        ({"kind": "text"}, "3", None),
    ],
)
def test_each_kind(settings, answer, score):
    assert item_score(Item(text="?", **settings), answer) == score


@pytest.mark.parametrize("answer", [0, 6, 2.5, "2", float("nan")])
def test_a_box_that_does_not_exist_is_refused(answer):
    with pytest.raises(QuestionnaireError, match="not a box from 1 to 5"):
        item_score(VAN_DER_LAAN.items[0], answer)
