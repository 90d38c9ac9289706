"""Reading demonstrations from whichever kind of file or folder the user gives."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode

from experiment.demonstrations.archive import read_archive
from experiment.demonstrations.columns import Wanted
from experiment.demonstrations.file import DemoFile, check_size
from experiment.demonstrations.rows import read_rows
from experiment.errors import Refusal
from experiment.learning.model import Demonstration

_TABLES = (".csv", ".tsv", ".txt", ".xlsx")


def read_demonstrations(
    path: Path, demo_column: str | None = None, columns: str | None = None, known: Sequence[str] = ()
) -> DemoFile:
    """`columns` is a pattern or list of the coordinates. Without it they are the `known` ones, if the file has them."""
    wanted = Wanted(demo_column, columns, known)
    if path.is_dir():
        file = _read_folder(path, wanted)
    elif path.suffix.lower() != ".npz":
        file = read_rows(path, wanted)
    elif demo_column or columns:
        raise Refusal(f"{path} is an archive, whose columns have no names. Leave out --columns and --demo-column.")
    else:
        file = read_archive(path)
    for label, demo in file.demos.items():
        if len(demo.points) < 2 or not demo.duration > 0:
            raise Refusal(f"{path}: demonstration {label} needs points at two different times. Leave it out.")
    return file


def _read_folder(folder: Path, wanted: Wanted) -> DemoFile:
    paths = _tables_in(folder)
    check_size(folder, len(paths), 1)
    first = read_rows(paths[0], wanted)
    demos, row_times, warnings = {}, {}, []
    for path in paths:
        file = first if path == first.path else read_rows(path, replace(wanted, known=first.names))
        order = file.places_of(first.names)
        if order is None or file.clock != first.clock:
            own, usual = (", ".join(filter(None, [each.clock, *each.names])) for each in (file, first))
            raise Refusal(f"{path} has the columns {own}, but {first.path.name} has {usual}. Move one of them away.")
        for own, demo in file.demos.items():
            label = path.stem if len(file.demos) == 1 else f"{path.stem}/{own}"
            demos[label] = Demonstration.between_its_ends(demo.points[:, order], demo.times)
            row_times[label] = file.row_times.get(own, demo.times)
        warnings += file.warnings
    check_size(folder, len(demos), len(first.names))
    return replace(first, path=folder, demos=demos, row_times=row_times, warnings=warnings)


def _tables_in(folder: Path) -> list[Path]:
    """With take2 before take10. A .txt file among other tables is taken for notes."""
    paths = [path for path in folder.iterdir() if path.suffix.lower() in _TABLES and path.name[0] not in ".~"]
    if not paths:
        raise Refusal(f"{folder} holds no table ({', '.join(_TABLES)}). Give one file for each demonstration.")
    paths = [path for path in paths if path.suffix.lower() != ".txt"] or paths
    usual = mode(sorted(path.suffix.lower() for path in paths))
    for other in (path for path in paths if path.suffix.lower() != usual):
        raise Refusal(f"{folder} holds {other.name} among {usual} files. Save all demonstrations in one format.")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.stem))
