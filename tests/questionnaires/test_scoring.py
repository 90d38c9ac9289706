from pathlib import Path

import pytest

from questionnaires.errors import QuestionnaireError
from questionnaires.library import load
from questionnaires.schema import Item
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
