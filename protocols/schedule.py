"""Who takes which group and which order of conditions: Williams squares and their rows."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from protocols.errors import ProtocolError

TRAINING = "Training"


class Slot(NamedTuple):
    group: str
    row: int  # of that group's square, from 1


Orders = dict[Slot, list[str]]  # the names of each row's blocks, after training


def williams_square(size: int) -> list[list[int]]:
    """Each number comes equally often in each position, and equally often straight after each other one."""
    first = [(i + 1) // 2 if i % 2 else -(i // 2) for i in range(size)]
    rows = [[(entry + shift) % size for entry in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def group_conditions(conditions: Iterable[str], groups: Mapping[str, Any]) -> dict[str, list[str]]:
    design = {group: table.get("conditions", list(conditions)) for group, table in (groups or {"": {}}).items()}
    for group, names in design.items():
        if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
            raise ProtocolError(f"group '{group}' needs its conditions as a list of names")
    return design


def williams_orders(design: Mapping[str, list[str]]) -> Orders:
    """Of a protocol without phases."""
    return {
        Slot(group, row): [names[i] for i in order]
        for group, names in design.items()
        for row, order in enumerate(williams_square(len(names)), 1)
    }


def next_slot(orders: Orders, taken: Iterable[Slot]) -> Slot:
    """The least used row of the smallest group, so that a drop-out's row is filled first."""
    rows = Counter(taken)
    groups = Counter(slot.group for slot in rows.elements())
    smallest = min((slot.group for slot in orders), key=lambda group: groups[group])
    return min((slot for slot in orders if slot.group == smallest), key=lambda slot: rows[slot])


def balanced_size(orders: Orders) -> int:
    """The smallest number of people that uses every group, and every row in it, equally often."""
    rows = Counter(slot.group for slot in orders)
    return len(rows) * math.lcm(*rows.values())


def shuffled_paths(paths: int, repetitions: int, seed: int, subject: int, block: int | str) -> list[int]:
    order = list(range(1, paths + 1)) * repetitions
    random.Random(f"{seed}/{subject}/{block}").shuffle(order)
    return order
