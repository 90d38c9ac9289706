"""How many participants each hypothesis needs, in words."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from protocols.analysis import Hypothesis
from protocols.schedule import balanced_size
from protocols.schema import Protocol

WANTED_POWER = 0.8
NO_HYPOTHESIS = (
    "The study states no hypothesis, so there is no one number of participants. Add one, "
    "or look up the comparison that matters to you in power.csv."
)
OF_A_RATING = "there is no number, since virtual participants only make their ratings up."
FIRST_GUESS = "This is simulated, and only a first guess: real people may vary more, and show a smaller effect."


def in_words(power: pd.DataFrame, protocol: Protocol, labels: Mapping[str, str], cells: int) -> str:
    """`power` is a sweep's table, and `labels` has the name of each metric."""
    if not protocol.hypotheses:
        return NO_HYPOTHESIS
    square = balanced_size(protocol.orders)
    lines = [FIRST_GUESS, *_sentences(power, protocol, labels, cells, square)]
    if (groups := len(protocol.design)) > 1:
        lines.append(f"Each number is of all {groups} groups together.")
    if square > 1:
        lines.append(f"A number that suffices is rounded up to a multiple of {square}, which balances the orders.")
    return "\n".join(lines)


def _sentences(
    power: pd.DataFrame, protocol: Protocol, labels: Mapping[str, str], cells: int, square: int
) -> Iterator[str]:
    tests = dict(iter(power.groupby(["cell", "hypothesis", "metric"]))) if len(power) else {}
    for cell in range(1, cells + 1):
        place = f" in cell {cell} of summary.csv" if cells > 1 else ""
        for hypothesis in protocol.hypotheses:
            for metric in hypothesis.metrics:
                rows = tests.get((cell, hypothesis.name, metric))
                answer = _answer(rows, hypothesis, square) if rows is not None or metric in labels else OF_A_RATING
                yield f"Hypothesis {hypothesis.name} ({labels.get(metric, metric)}){place}: {answer}"
            if len(hypothesis.metrics) > 1:
                yield f"{hypothesis.name} is supported only if all its parts are, so recruit more than any part needs."


def _answer(rows: pd.DataFrame | None, hypothesis: Hypothesis, square: int) -> str:
    """Of one test, with a row for each number of participants."""
    if rows is None or rows.power.isna().all():
        return "there is no number, since the virtual participants gave nothing to test. Try more of them."
    modelled = _as_modelled(rows, hypothesis, square)
    if "smallest" not in rows or rows.smallest.isna().all():
        return modelled
    if rows.smallest_power.isna().all():
        return f"{modelled} This test gives no power for a chosen difference."
    chosen = f"{_needed(rows, 'smallest_power', square)} of finding a difference of {rows.smallest.iloc[0]:g}."
    return f"{chosen} For comparison, {modelled}"


def _as_modelled(rows: pd.DataFrame, hypothesis: Hypothesis, square: int) -> str:
    claim = "this part" if len(hypothesis.metrics) > 1 else "it"
    test, is_reached = rows.iloc[0], (rows.power >= WANTED_POWER).any()
    if not (hypothesis.same or is_reached or _is_clear(test)):
        return "the virtual participants show no clear effect, so that gives no number. More of them may show one."
    if hypothesis.within is not None and abs(test.difference) >= hypothesis.within:
        return f"the virtual participants differ by {abs(test.difference):.2g}, which is more than the margin."
    if test.opposite:
        return f"the virtual participants go the other way, so no number of them would support {claim}."
    effect = f", whose difference is {abs(test.difference):.2g}" if math.isfinite(test.difference) else ""
    return f"{_needed(rows, 'power', square)} of supporting {claim}, if people are like the virtual ones{effect}."


def _is_clear(test: pd.Series) -> bool:
    """Whether the effect's interval leaves out zero. Otherwise its direction is a matter of chance."""
    effect = "difference" if math.isfinite(test.difference_low) else "effect_size"
    return not test[f"{effect}_low"] <= 0 <= test[f"{effect}_high"]


def _needed(rows: pd.DataFrame, column: str, square: int) -> str:
    """The doubt is from the lower end of the power's interval."""
    likely, cautious = (_enough(rows, name, square) for name in (column, f"{column}_low"))
    tested = rows.dropna(subset=column)
    most = tested.loc[tested.participants.idxmax()]
    if likely is None:
        percent = math.floor(100 * most[column])  # so that 79.6% does not read as enough
        return f"even {most.participants} participants give a chance of only {percent}%"
    doubt = ""
    if cautious is None:
        doubt = f" (perhaps more than {max(most.participants, likely)})"
    elif cautious > likely:
        doubt = f" (perhaps as many as {cautious})"
    return f"{likely} participants{doubt} give at least an {WANTED_POWER:.0%} chance"


def _enough(rows: pd.DataFrame, column: str, square: int) -> int | None:
    enough = rows.participants[rows[column] >= WANTED_POWER]
    return square * math.ceil(enough.min() / square) if len(enough) else None
