"""How many participants each hypothesis needs, in words."""

from collections.abc import Iterator, Mapping

import pandas as pd

from protocols.schedule import balanced_size
from protocols.schema import Protocol

WANTED_POWER = 0.8
NO_HYPOTHESIS = (
    "The study states no hypothesis, so there is no one number of participants. Add one, "
    "or look up the comparison that matters to you in power.csv."
)
MODEL = (
    "This is simulated: real people may vary more, and show a smaller effect. "
    "So plan with the least difference that you would care about, and check it in a pilot."
)


def in_words(power: pd.DataFrame, protocol: Protocol, labels: Mapping[str, str], cells: int) -> str:
    """`power` is a sweep's table, and `labels` has the name of each metric."""
    if not protocol.hypotheses:
        return NO_HYPOTHESIS
    lines = list(_sentences(power, protocol, labels, cells))
    if (square := balanced_size(protocol.orders)) > 1:
        lines.append(f"The groups and orders are balanced if the number is a multiple of {square}.")
    return "\n".join([*lines, MODEL])


def _sentences(power: pd.DataFrame, protocol: Protocol, labels: Mapping[str, str], cells: int) -> Iterator[str]:
    tests = dict(iter(power.groupby(["cell", "hypothesis", "metric"]))) if len(power) else {}
    for cell in range(1, cells + 1):
        place = f"Cell {cell}, " if cells > 1 else ""
        for hypothesis in protocol.hypotheses:
            for metric in hypothesis.metrics:
                answer = _answer(tests.get((cell, hypothesis.name, metric)))
                yield f"{place}{hypothesis.name}, {labels.get(metric, metric)}: {answer}"


def _answer(rows: pd.DataFrame | None) -> str:
    """Of one test, with a row for each number of participants."""
    if rows is None or rows.power.isna().all():
        return "no number, since it is a rating or the virtual participants gave nothing to test."
    if rows.opposite.any():
        answer = "the virtual participants go the other way, so no number of them would support it."
    else:
        answer = f"{_needed(rows, 'power')} of finding an effect like that of the virtual participants{_doubt(rows)}."
    least = rows.get("smallest", pd.Series()).dropna()
    if least.empty:
        return answer
    if rows.smallest_power.isna().all():
        return f"{answer} This test gives no power for a chosen difference."
    return f"{_needed(rows, 'smallest_power')} of finding a difference of {least.iloc[0]:g}. Otherwise, {answer}"


def _fewest(rows: pd.DataFrame, column: str) -> int | None:
    enough = rows.participants[rows[column] >= WANTED_POWER]
    return int(enough.min()) if len(enough) else None


def _needed(rows: pd.DataFrame, column: str) -> str:
    if fewest := _fewest(rows, column):
        return f"{fewest} participants give at least an {WANTED_POWER:.0%} chance"
    return f"even {rows.participants.max()} participants give less than an {WANTED_POWER:.0%} chance"


def _doubt(rows: pd.DataFrame) -> str:
    """From the lower end of the power's interval."""
    likely, cautious = _fewest(rows, "power"), _fewest(rows, "power_low")
    if likely in (None, cautious):
        return ""
    return f" (it may take {cautious or f'more than {rows.participants.max()}'})"
