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
FIRST_GUESS = "This is simulated, and only a first guess: real people may vary more, and show a smaller effect."


def in_words(power: pd.DataFrame, protocol: Protocol, labels: Mapping[str, str], cells: int) -> str:
    """`power` is a sweep's table, and `labels` has the name of each metric."""
    if not protocol.hypotheses:
        return NO_HYPOTHESIS
    lines = list(_sentences(power, protocol, labels, cells))
    if (square := balanced_size(protocol.orders)) > 1:
        lines.append(f"Round up to a multiple of {square}, so that groups and orders are balanced.")
    return "\n".join([*lines, FIRST_GUESS])


def _sentences(power: pd.DataFrame, protocol: Protocol, labels: Mapping[str, str], cells: int) -> Iterator[str]:
    tests = dict(iter(power.groupby(["cell", "hypothesis", "metric"]))) if len(power) else {}
    for cell in range(1, cells + 1):
        place = f" in cell {cell}" if cells > 1 else ""
        for hypothesis in protocol.hypotheses:
            for metric in hypothesis.metrics:
                answer = _answer(tests.get((cell, hypothesis.name, metric)))
                yield f"Hypothesis {hypothesis.name} ({labels.get(metric, metric)}){place}: {answer}"


def _answer(rows: pd.DataFrame | None) -> str:
    """Of one test, with a row for each number of participants."""
    if rows is None or rows.power.isna().all():
        return "there is no number, since it is a rating or the virtual participants gave nothing to test."
    if rows.opposite.any():
        modelled = "the virtual participants go the other way, so no number of them would support it."
    else:
        modelled = f"{_needed(rows, 'power')} of supporting it, if people are like the virtual ones."
    if "smallest" not in rows or rows.smallest.isna().all():
        return modelled
    if rows.smallest_power.isna().all():
        return f"{modelled} This test gives no power for a chosen difference."
    chosen = f"{_needed(rows, 'smallest_power')} of finding a difference of {rows.smallest.iloc[0]:g}."
    return f"{chosen} {modelled.capitalize()}"


def _needed(rows: pd.DataFrame, column: str) -> str:
    """The doubt is from the lower end of the power's interval."""
    likely, cautious = (rows.participants[rows[name] >= WANTED_POWER].min() for name in (column, f"{column}_low"))
    most = rows.participants.max()
    if pd.isna(likely):
        return f"even {most} participants give less than an {WANTED_POWER:.0%} chance"
    doubt = ""
    if pd.isna(cautious):
        doubt = f" (perhaps more than {most})"
    elif cautious > likely:
        doubt = f" (perhaps as many as {cautious})"
    return f"{likely} participants{doubt} give at least an {WANTED_POWER:.0%} chance"
