from collections import Counter
from itertools import pairwise

import pytest

from protocols.schedule import balanced_size, next_slot, shuffled_paths, williams_orders, williams_square


@pytest.mark.parametrize("size", range(2, 10))
def test_square_balances_position_and_carry_over(size):
    rows = williams_square(size)
    assert len(rows) == size * (1 + size % 2)
    assert all(sorted(row) == list(range(size)) for row in rows)
    positions = Counter(pair for row in rows for pair in enumerate(row))
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert len(positions) == size * size and len(set(positions.values())) == 1
    assert len(neighbours) == size * (size - 1) and len(set(neighbours.values())) == 1


def test_half_the_rows_have_each_order_of_any_two_conditions():
    assert sum(row.index(2) < row.index(3) for row in williams_square(4)) == 2


def test_groups_of_unlike_size_fill_evenly():
    design, taken = williams_orders({"a": ["x", "y"], "b": ["x", "y", "z"]}), []
    for _ in range(balanced_size(design)):
        taken.append(next_slot(design, taken))
    assert [slot.group for slot in taken] == ["a", "b"] * 6
    assert Counter(Counter(taken).values()) == {3: 2, 1: 6}


def test_paths_are_shuffled_by_seed_subject_and_block():
    orders = [shuffled_paths(4, 3, *key) for key in [(1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2)]]
    assert all(Counter(order) == dict.fromkeys([1, 2, 3, 4], 3) for order in orders)
    assert len(set(map(tuple, orders))) == 4
    assert orders[0] == shuffled_paths(4, 3, 1, 1, 1)
