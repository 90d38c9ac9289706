"""From the rows of one table to demonstrations."""

import re
from pathlib import Path

import numpy as np

from experiment.demonstrations.clock import choose_clock, is_numeric, seconds_of_dates
from experiment.demonstrations.columns import Wanted, roles_in, without_units
from experiment.demonstrations.file import LARGEST, DemoFile, check_size
from experiment.learning.model import Demonstration
from experiment.tabular import Table, TextColumn, read_table

_LONGEST_GAP = 0.1  # of a demonstration's rows
_NAME_THE_LABEL = "If another demonstration starts here, name the column that labels them with --demo-column."


def read_rows(path: Path, wanted: Wanted) -> DemoFile:
    table = without_units(read_table(path, wanted.expects))
    roles = roles_in(table, wanted)
    clock, coordinates = choose_clock(roles), roles.coordinates
    rows_of = _rows_by_label(table, roles.label) if roles.label else {path.stem: list(range(len(table)))}
    check_size(path, len(rows_of), len(coordinates))
    points, clock_times = _numbers(table, coordinates, clock)
    missing = np.isnan(np.column_stack([points, clock_times]))
    demos, row_times = {}, {}
    for label, listed in rows_of.items():
        rows = np.array(listed)
        kept = ~missing[rows].any(1)
        _check_gaps(table, rows, missing[rows], [*coordinates, *clock])
        if clock:
            times = _times(table, rows, clock_times[rows], clock[0], label if roles.label else None)
        else:
            times = np.arange(len(rows), dtype=float)
            for step in np.flatnonzero(np.diff(rows) > 1)[:1]:
                cause = f"demonstration {label} starts again. Keep its rows together, or add a column t."
                raise table.refusal(rows[step + 1], roles.label or coordinates[0], cause)
        demos[label], row_times[label] = Demonstration.between_its_ends(points[rows[kept]], times[kept]), times
    dropped = np.flatnonzero(missing.any(1))
    if not roles.label:
        _check_is_one_movement(table, points, coordinates[0])
    used = [roles.label, *clock, *coordinates]
    return DemoFile(
        path,
        demos,
        [column.name for column in coordinates],
        " and ".join(column.name for column in clock),
        [column.name for column in table.columns if column.name and column not in used],
        row_times,
        [f"{table.place(dropped)}: a number is missing, so the row is left out."] if len(dropped) else [],
    )


def _rows_by_label(table: Table, labels: TextColumn) -> dict[str, list[int]]:
    # 1, 01 and 1.0 are one demonstration.
    plain = {cell: re.sub(r"^0*([0-9]+)([.,]0{1,2})?$", r"\1", cell) for cell in set(labels.cells)}
    rows_of: dict[str, list[int]] = {}
    for row, cell in enumerate(labels.cells):
        if not cell:
            raise table.refusal(row, labels, "the label is missing. Fill it in on every row.")
        rows_of.setdefault(plain[cell], []).append(row)
    return rows_of


def _numbers(table: Table, coordinates: list[TextColumn], clock: list[TextColumn]) -> tuple[np.ndarray, np.ndarray]:
    """The points, and the times, which are 0 without a clock."""
    are_dates = bool(clock) and not is_numeric(clock[0])
    numeric = coordinates if are_dates else coordinates + clock
    values = table.numbers(numeric)
    for row, column in np.argwhere(np.abs(values) > LARGEST)[:1]:
        raise table.refusal(row, numeric[column], f"the number is beyond {LARGEST:g}. Mend or delete the row.")
    points, parts = np.hsplit(values, [len(coordinates)])
    return points, seconds_of_dates(table, clock[0]) if are_dates else parts @ np.array([1, 1e-9])[: len(clock)]


def _check_gaps(table: Table, rows: np.ndarray, missing: np.ndarray, columns: list[TextColumn]) -> None:
    """A few dropped samples are bridged. A long gap would be filled with a movement that nobody made."""
    kept = np.concatenate([[-1], np.flatnonzero(~missing.any(1)), [len(rows)]])
    gaps = np.diff(kept) - 1
    if gaps.max() > max(1, _LONGEST_GAP * len(rows)) or (gaps.any() and len(kept) < 5):
        first = kept[gaps.argmax()] + 1
        cause = (
            f"numbers are missing from here on in {gaps.max()} of {len(rows)} rows, which is too long a gap. "
            "Fill them in, or choose other columns with --columns."
        )
        raise table.refusal(rows[first], columns[missing[first].argmax()], cause)


def _times(table: Table, rows: np.ndarray, times: np.ndarray, clock: TextColumn, label: str | None) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(times))
    steps = np.diff(times[known])
    for step in np.flatnonzero(steps < 0)[:1]:
        cause = f" in demonstration {label}. Sort its rows, or give a new label." if label else f". {_NAME_THE_LABEL}"
        raise table.refusal(rows[known[step + 1]], clock, f"time runs backwards{cause}")
    if 2 * np.count_nonzero(steps) < len(steps):  # a clock too coarse to tell the rows apart
        return np.linspace(times[known[0]], times[known[-1]], len(rows))
    return np.where(np.isnan(times), np.interp(np.arange(len(rows)), known, times[known]), times)


def _check_is_one_movement(table: Table, points: np.ndarray, column: TextColumn) -> None:
    """Refuses a leap back to the start, which shows that several demonstrations follow each other without labels."""
    if len(points) < 20:
        return
    ranges = np.nanmax(points, axis=0) - np.nanmin(points, axis=0)
    scaled = np.nan_to_num((points - points[0]) / np.where(ranges > 0, ranges, 1), nan=np.inf)
    with np.errstate(invalid="ignore"):
        is_smooth = np.median(np.abs(np.diff(scaled, axis=0)), axis=0) < 0.05
    away = np.abs(scaled[:, is_smooth]).max(1, initial=0)
    for row in np.flatnonzero((away[:-1] > 0.6) & (away[:-1] < np.inf) & (away[1:] < 0.2))[:1]:
        raise table.refusal(row + 1, column, f"the movement leaps back to its start. {_NAME_THE_LABEL}")
