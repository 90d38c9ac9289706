"""From answers to item scores and subscales."""

from collections.abc import Sequence
from math import fsum
from typing import TYPE_CHECKING, TypeVar

from questionnaires.errors import QuestionnaireError
from questionnaires.schema import Answer, Item, Questionnaire

if TYPE_CHECKING:
    import numpy as np

Total = TypeVar("Total", float, "np.ndarray")


def check(item: Item, answer: Answer) -> None:
    """Refuse an answer that the item does not offer."""
    if answer is None or item.kind == "text":
        return
    low, high = item.answer_range
    is_box = item.kind not in ("slider", "number")
    if isinstance(answer, str) or not low <= answer <= high or (is_box and answer % 1):
        raise QuestionnaireError(f"{answer!r} is not a {'box' if is_box else 'number'} from {low:g} to {high:g}")


def item_score(item: Item, answer: Answer) -> float | None:
    """Bipolar boxes run from plus on the left to minus on the right; the other kinds score their answer.

    A mirrored item's score is reflected about the middle of its range. Choices and texts have no score.
    """
    check(item, answer)
    if answer is None or not item.is_scored:
        return None
    low, high = item.score_range
    score = high + 1 - float(answer) if item.kind == "bipolar" else float(answer)
    return low + high - score if item.mirrored else score


def item_scores(questionnaire: Questionnaire, answers: Sequence[Answer]) -> list[float | None]:
    return [item_score(item, answer) for item, answer in zip(questionnaire.items, answers, strict=True)]


def subscale_scores(questionnaire: Questionnaire, answers: Sequence[Answer]) -> dict[str, float | None]:
    """One missing item leaves its subscale empty: nothing is imputed."""
    scores = item_scores(questionnaire, answers)
    results: dict[str, float | None] = {}
    for name, numbers in questionnaire.subscales.items():
        given = [score for number in numbers if (score := scores[number - 1]) is not None]
        results[name] = from_sum(questionnaire, name, fsum(given)) if len(given) == len(numbers) else None
    return results


def from_sum(questionnaire: Questionnaire, name: str, total: Total) -> Total:
    """A subscale's score from the sum of its items' scores, for one person or an array of them."""
    scoring = questionnaire.scoring_of(name)
    score = total / len(questionnaire.subscales[name]) if scoring.rule == "mean" else total
    if not scoring.rescale:
        return score
    (low, high), (new_low, new_high) = questionnaire.unscaled_range(name), scoring.rescale
    return new_low + (score - low) * (new_high - new_low) / (high - low)
