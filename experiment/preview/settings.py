"""A table of the values that each phase, condition and interval will really have."""

from itertools import chain

from protocols.condition import Condition
from protocols.fields import value_of, why_unused
from protocols.layers import combined
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from protocols.source import dotted, written
from protocols.variants import Variant, of_attempts

WIDTH = 118
LISTED = 4  # values in one cell
LONGEST = 40  # characters of one value
# The lines above the table have these
SAID_ELSEWHERE = ("block.repetitions", "block.questionnaires", "block.trial_questionnaires", "block.instructions")

Column = list[str]  # its heading first


def attempts_by_place(protocol: Protocol, group: str, every_step: bool) -> dict[tuple[str, str, str], list[Variant]]:
    """By phase, condition and interval, in the order in which they run."""
    rows: dict[tuple[str, str, str], list[Variant]] = {}
    for attempt in of_attempts(protocol, every_step):
        if attempt.group == group:
            phase = attempt.phase.name if attempt.phase else ""
            rows.setdefault((phase, attempt.name, attempt.interval), []).append(attempt)
    return rows


def settings_table(protocol: Protocol, group: str) -> list[str]:
    """Of every setting that is stated outside the base. No lines if there is none."""
    rows = attempts_by_place(protocol, group, every_step=True)
    stated: dict[str, set[str]] = {}  # by setting, the conditions that it is stated for
    for attempt in chain.from_iterable(rows.values()):
        for setting in dotted(combined(attempt.layers)):
            if not _is_said_elsewhere(setting, attempt.condition):
                stated.setdefault(setting, set()).add(attempt.name)
    columns = []
    for setting, conditions in stated.items():
        cells = [values_in_words(attempts, setting) for attempts in rows.values()]
        if conditions != {TRAINING} or len(set(cells)) > 1:  # training states some by default
            columns.append([setting, *cells])
    if not columns:
        return []
    names = [list(column) for column in zip(("Phase", "Condition", "Interval"), *rows, strict=True) if any(column[1:])]
    legend = " (- where a setting has no effect)" if any("-" in column for column in columns) else ""
    return [f"  What will really run{legend}:", *_laid_out(names, columns)]


def _is_said_elsewhere(setting: str, condition: Condition) -> bool:
    table, _, key = setting.partition(".")
    if table not in condition.procedure_names:
        return setting in SAID_ELSEWHERE
    if key.startswith("levels."):  # named ones
        return True
    return key.partition(".")[0] in ("", "setting", "trials", "reference_settings", *condition.procedure.worded_keys)


def values_in_words(attempts: list[Variant], setting: str) -> str:
    used = (attempt for attempt in attempts if not why_unused(attempt.condition, setting))
    values = {}
    for attempt in used:
        if (value := value_of(attempt.condition, setting)) is not None:
            value = value[0] if isinstance(value, tuple) and len(value) == 1 else value
            values[written(value)[:LONGEST]] = value
    numbers = [value for value in values.values() if isinstance(value, int | float)]
    first = attempts[0]
    if len(numbers) > 1 and first.interval == "level" and setting in first.condition.procedure.varied:
        return f"{min(numbers):g} to {max(numbers):g}"
    if len(numbers) > 1 and first.phase and setting in first.phase.from_results:
        return f"{min(numbers):g} to {max(numbers):g}, from results"
    if len(values) <= LISTED:
        return ", ".join(values) or "-"
    if len(numbers) < len(values):
        return f"{', '.join(list(values)[:LISTED])} and {len(values) - LISTED} more"
    low, high = min(numbers), max(numbers)
    ends = (high, low) if numbers == sorted(numbers, reverse=True) else (low, high)
    return f"{ends[0]:g} to {ends[1]:g} ({len(values)} values)"


def _laid_out(names: list[Column], columns: list[Column]) -> list[str]:
    """As several tables where one would be too wide, each beginning with the names."""
    tables: list[list[Column]] = []
    for column in columns:
        if not tables or sum(max(map(len, each)) + 2 for each in [*tables[-1], column]) > WIDTH:
            tables.append(list(names))
        tables[-1].append(column)
    lines = []
    for table in tables:
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in table]
        lines += [f"    {'  '.join(cells)}".rstrip() for cells in zip(*padded, strict=True)]
        lines.append("")
    return lines
