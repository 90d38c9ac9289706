"""From answers to item scores and subscales."""

from collections.abc import Sequence
from math import fsum

from questionnaires.errors import QuestionnaireError
from questionnaires.schema import Answer, Item, Questionnaire


def score_range(item: Item) -> tuple[float, float]:
    if item.kind == "bipolar":
        return -(item.boxes - 1) / 2, (item.boxes - 1) / 2
    return answer_range(item)


def answer_range(item: Item) -> tuple[float, float]:
    if item.kind in ("slider", "number"):
        return item.minimum, item.maximum
    return 1, len(item.options) or item.boxes


def check(item: Item, answer: Answer) -> None:
    """Refuse an answer that the item does not offer."""
    if answer is None or item.kind == "text":
        return
    low, high = answer_range(item)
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
    low, high = score_range(item)
    score = high + 1 - float(answer) if item.kind == "bipolar" else float(answer)
    return low + high - score if item.mirrored else score


def item_scores(questionnaire: Questionnaire, answers: Sequence[Answer]) -> list[float | None]:
    return [item_score(item, answer) for item, answer in zip(questionnaire.items, answers, strict=True)]


def subscale_scores(questionnaire: Questionnaire, answers: Sequence[Answer]) -> dict[str, float | None]:
    """Each subscale's mean item score. One missing item leaves the subscale empty: nothing is imputed."""
    scores = item_scores(questionnaire, answers)
    return {name: _mean([scores[n - 1] for n in numbers]) for name, numbers in questionnaire.subscales.items()}


def _mean(scores: list[float | None]) -> float | None:
    given = [score for score in scores if score is not None]
    return fsum(given) / len(given) if len(given) == len(scores) else None
