"""A force that comes late on purpose."""

from experiment.compiled import compiled
from experiment.controller.records import HISTORY_TICKS
from hardware.device import Record


@compiled
def lagged(history: Record, t_us: int, force_n: complex, lag_s: float, is_first: bool, io: Record) -> complex:
    """What `force_n` was `lag_s` ago, between two ticks too. Before the first tick it counts as it was in that one.

    `io.switched` is held back with it, so that the jump is faded over when it arrives.
    """
    if is_first:
        history.newest = history.due = 0
    else:
        history.newest += 1
    place = history.newest % HISTORY_TICKS
    history.t_us[place], history.force_n[place], history.switched[place] = t_us, force_n, io.switched
    if not lag_s:
        history.due = history.newest
        return force_n

    then_us, oldest = t_us - lag_s * 1e6, max(0, history.newest - HISTORY_TICKS + 1)
    io.switched = False
    while history.due < history.newest and history.t_us[history.due % HISTORY_TICKS] < then_us:
        history.due += 1
        io.switched |= history.switched[history.due % HISTORY_TICKS] != 0
    while history.due > oldest and history.t_us[(history.due - 1) % HISTORY_TICKS] >= then_us:  # the lag has grown
        history.due -= 1

    after, before = history.due % HISTORY_TICKS, (history.due - 1) % HISTORY_TICKS
    if history.due <= oldest:
        return history.force_n[after]
    share = (then_us - history.t_us[before]) / (history.t_us[after] - history.t_us[before])
    return (1 - share) * history.force_n[before] + share * history.force_n[after]
