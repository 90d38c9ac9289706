"""How the kernels' parameters depend on a setting that can change while an attempt runs.

The tick knows no settings, only its kernels' parameters. So those are worked out beforehand, at some values of the
setting, the knots, and `glide` interpolates between them.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from experiment.controller.kernel import Kernel, bytes_of
from experiment.controller.records import MAX_KNOTS
from hardware.device import Record
from protocols.live_setting import LiveSetting

LIVE_COLUMN = "live_value"
FEW_SHARES = (0.0, 0.29, 0.62, 1.0)  # of the range. Uneven, so that no wave passes for a straight line


def knots_and_table(
    live: LiveSetting, first_value: float, record_at: Callable[[float], Record], kernels: Sequence[Kernel]
) -> tuple[list[float], np.ndarray]:
    """A few knots do where every parameter is a straight line of the setting, as nearly all are."""
    knots = _knots(live, first_value, FEW_SHARES)
    table = knot_table(live.setting, list(map(record_at, knots)), kernels)
    values = table[:, 2:]
    lines = values[:, :1] + np.outer(values[:, -1] - values[:, 0], np.interp(knots, [knots[0], knots[-1]], [0, 1]))
    if np.allclose(values, lines, rtol=1e-6, atol=1e-12):
        return knots, table
    knots = _knots(live, first_value, np.linspace(0, 1, MAX_KNOTS - 1).tolist())
    return knots, knot_table(live.setting, list(map(record_at, knots)), kernels)


def _knots(live: LiveSetting, first_value: float, shares: Sequence[float]) -> list[float]:
    """They differ even as float32, in which the tick keeps the value. The first value is always among them."""
    values = [(1 - share) * live.low + share * live.high for share in shares]
    return sorted({np.float32(value): value for value in [*values, first_value]}.values())


def knot_table(setting: str, plans: Sequence[Record], kernels: Sequence[Kernel]) -> np.ndarray:
    """A row for each number that differs between the plans: its place in a PLAN, its bytes, and its value in each.

    Raises ValueError if the difference is not one that can be glided over.
    """
    layouts = {plan["terms"]["key"].tobytes() for plan in plans}
    if len(layouts) > 1:
        raise ValueError(f"{setting} cannot change during an attempt, because it changes which forces there are")
    rows = []
    for same_field in zip(*(_fields(plan, kernels) for plan in plans), strict=True):
        name, offset, first = same_field[0]
        if all(values.tobytes() == first.tobytes() for _, _, values in same_field):
            continue
        by_knot = np.array([values for _, _, values in same_field])
        if first.dtype.kind != "f" or (np.isfinite(by_knot) != np.isfinite(first)).any():
            raise ValueError(f"{setting} cannot change during an attempt, because the kernel's '{name}' would jump")
        for item in np.flatnonzero((by_knot != first).any(axis=0) & np.isfinite(first)):
            rows.append([offset + item * first.itemsize, first.itemsize, *by_knot[:, item]])
    if not rows:
        raise ValueError(f"{setting} cannot change during an attempt, because no kernel uses it")
    return np.array(rows, float)


def _fields(record: Record, kernels: Sequence[Kernel]) -> Iterator[tuple[str, int, np.ndarray]]:
    """All that a setting may change in the plan's record, each with its name and place."""
    yield from _leaves(record, 0, ["visual_gain"])
    for kernel, placed in zip(kernels, record["terms"], strict=False):
        if placed["key"]:  # it is active
            yield from _leaves(placed, _address(placed) - _address(record), ["lag_s"])
            dtype, offset = kernel.records[1], int(placed["parameters"])
            yield from _leaves(np.frombuffer(bytes_of(record), dtype, 1, offset)[0], offset, dtype.names or ())


def _leaves(record: Record, offset: int, names: Sequence[str]) -> Iterator[tuple[str, int, np.ndarray]]:
    """Each field as a flat array. A point is two numbers."""
    for name in names:
        dtype, within = record.dtype.fields[name][:2]
        values = np.ravel(record[name])
        if dtype.base.names:
            for item, inner in enumerate(values):
                yield from _leaves(inner, offset + within + item * dtype.base.itemsize, dtype.base.names)
        else:
            yield name, offset + within, values.view(values.real.dtype)


def _address(record: Record) -> int:
    return bytes_of(record).ctypes.data
