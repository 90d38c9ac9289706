"""The orders in which people really met the conditions of a phase."""

import pandas as pd

from experiment.analysis.wording import counted


def orders_in_words(trials: pd.DataFrame) -> str:
    """Of one phase. Empty if nobody had two conditions."""
    if _is_mixed(trials):
        return "the conditions were mixed trial by trial."
    if not _blocks(trials).drop_duplicates(["subject", "condition"]).duplicated("subject").any():
        return ""
    orders = _orders(trials)
    if len({frozenset(order) for order in orders.index}) == len(orders):
        return "the conditions came in blocks, in one order, so their differences include practice and fatigue."
    sizes = " or ".join(map(str, sorted(set(orders))))
    return (
        f"the conditions came in blocks. The orders were {'some of the ' if lacks_orders(trials) else ''}rows of a "
        f"Williams square: {counted(len(orders), 'order')}, with n = {sizes} each."
    )


def lacks_orders(trials: pd.DataFrame) -> bool:
    """Whether people had several orders, but too few for each condition to have come first."""
    if _is_mixed(trials):
        return False
    firsts: dict[frozenset[str], set[str]] = {}
    for order in _orders(trials).index:
        firsts.setdefault(frozenset(order), set()).add(order[0])
    return any(1 < len(first) < len(conditions) for conditions, first in firsts.items())


def _blocks(trials: pd.DataFrame) -> pd.DataFrame:
    return trials[["subject", "block", "condition"]].drop_duplicates()


def _is_mixed(trials: pd.DataFrame) -> bool:
    return bool(_blocks(trials).duplicated(["subject", "block"]).any())


def _orders(trials: pd.DataFrame) -> pd.Series:
    """How many people had each."""
    return _blocks(trials).groupby("subject").condition.agg(tuple).value_counts()
