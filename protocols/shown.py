"""Whether a procedure has said that it may show some settings. Only those were checked before the session."""

import math
from itertools import combinations

from protocols.procedure import ProcedureTable, Settings
from protocols.source import dotted


def is_shown(procedure: ProcedureTable, settings: Settings) -> bool:
    wanted = dotted(settings)
    extremes = [dotted(level) for level in procedure.extremes_shown()]
    if wanted in extremes or wanted == dotted(procedure.reference_shown() or {}):
        return True
    if any(_lies_between(wanted, *ends) for ends in combinations(extremes, 2)):
        return True
    return any(wanted == dotted(level) for level in procedure.levels_shown())


def _lies_between(wanted: Settings, first: Settings, last: Settings) -> bool:
    """On the straight line from one to the other."""
    if not wanted.keys() == first.keys() == last.keys():
        return False
    shares = []
    for setting, value in wanted.items():
        if value == first[setting] == last[setting]:
            continue
        if first[setting] == last[setting] or not all(map(_is_number, (value, first[setting], last[setting]))):
            return False
        shares.append((value - first[setting]) / (last[setting] - first[setting]))
    return all(0 <= share <= 1 and math.isclose(share, shares[0], abs_tol=1e-6) for share in shares)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
