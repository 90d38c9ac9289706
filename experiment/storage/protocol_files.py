"""Reading a protocol together with the tables of trials that its phases name."""

from pathlib import Path
from typing import Any

from protocols import source
from protocols.errors import ProtocolError

TRUTH = {"true": True, "false": False}
UNREAD = ("", "trial", "note", "notes", "remark", "remarks", "comment", "comments")


def read_settings(file: Path) -> dict[str, Any]:
    """Not yet validated. The trials' rows become part of the settings, so they are stored and frozen with them."""
    settings = source.read(file)
    own = [
        name for table in ("conditions", "forces") if isinstance(settings.get(table), dict) for name in settings[table]
    ]
    for phase in settings["phases"] if isinstance(settings.get("phases"), list) else ():
        if isinstance(phase, dict) and isinstance(phase.get("trials"), str):
            if not (table := file.parent / phase["trials"]).is_file():
                raise ProtocolError(f"{file}: phase '{phase.get('name')}': there is no file {table}.")
            phase["rows"] = _rows(table, {name.lower(): name for name in own})
    return settings


def _rows(file: Path, spelt: dict[str, str]) -> list[dict[str, Any]]:
    """Letter case does not matter. Keys are in lower case, and `spelt` has the names that the protocol chose."""
    from experiment.tabular import is_number, read_table  # slow to import, and `status` seldom needs it

    table = read_table(file, lambda name: name.lower() in ("condition", "path") or "." in name)
    columns = {}
    for column in table.columns:
        keys = column.name.lower().split(".")
        name = ".".join(spelt.get(key, key) if keys[:place] == ["forces"] else key for place, key in enumerate(keys))
        if name in columns:
            raise ProtocolError(f"{file} has two columns named '{column.name}'.")
        if name in ("condition", "path") or "." in name:
            columns[name] = column
        elif name not in UNREAD:
            raise ProtocolError(
                f"{file}: the column '{column.name}' is not condition, path, trial or note, "
                "nor a setting with its table, such as guidance.stiffness_n_m."
            )
    cells: dict[str, list[Any]] = {
        name: [TRUTH.get(cell.lower(), cell) if "." in name else spelt.get(cell.lower(), cell) for cell in column.cells]
        for name, column in columns.items()
    }
    numeric = [name for name, each in columns.items() if name != "condition" and any(map(is_number, each.cells))]
    for name, values in zip(numeric, table.numbers([columns[name] for name in numeric]).T.tolist(), strict=True):
        cells[name] = ["" if value != value else int(value) if value.is_integer() else value for value in values]
    rows = []
    for index, line in enumerate(table.lines):
        given = {name: column[index] for name, column in cells.items() if column[index] != ""}
        own = {name: given.pop(name) for name in ("condition", "path") if name in given}
        rows.append(own | {"line": line, "settings": source.nested(given)})
    return rows
