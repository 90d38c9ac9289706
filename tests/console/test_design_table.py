"""A value that is typed into a cell of the Design page is the value that then runs there."""

import random

import pytest

from experiment.preview.grid import grid_of, places_for
from protocols import source
from protocols.editing import Edit, edited, settings_in
from protocols.errors import ProtocolError
from protocols.schema import validate

CELLS = 2  # of each protocol


def grid_in(text):
    return grid_of(validate(settings_in(text), "the protocol"), settings_in(text))


def cells_with_numbers(grid):
    for row in grid.rows:
        for number, cell in enumerate(row.cells):
            if (row.is_stated or row.differs) and type(cell.value) in (int, float) and not cell.is_fixed:
                yield row.setting.name, number, cell


@pytest.mark.parametrize("name", source.bundled_names())
def test_a_cell_shows_what_was_typed_into_it(name):
    text, tried = source.standalone(source.locate(name)), 0
    grid = grid_in(text)
    cells = list(cells_with_numbers(grid))
    random.Random(name).shuffle(cells)
    for setting, number, cell in sorted(cells, key=lambda found: found[2].origin is None):
        value = cell.value + 1 if isinstance(cell.value, int) else 1.01 * cell.value + 0.0001
        place, *_ = places_for(setting, grid.columns[number], cell, settings_in(text))
        try:
            after = grid_in(edited(text, [Edit(place.key, value)]))
        except ProtocolError:
            continue  # not every number suits every setting
        if len(after.columns) == len(grid.columns):
            (row,) = (row for row in after.rows if row.setting.name == setting)
            assert row.cells[number].value == value, (setting, grid.columns[number].heading, place)
            tried += 1
        if tried == CELLS:
            break
    assert tried == CELLS


def test_a_value_that_a_condition_lays_over_a_groups_level_is_changed_in_the_condition():
    grid = grid_in(source.standalone(source.locate("aiming")))
    (row,) = (row for row in grid.rows if row.setting.name == "task.rotation_deg")
    origins = {column.condition: cell.origin for column, cell in zip(grid.columns, row.cells, strict=True)}
    assert origins["Aligned"].key[:2] == ("conditions", "Aligned") and origins["Rotated"].is_level
