"""What `train` and `reproduce` print, write and draw."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from experiment.analysis.text import as_text
from experiment.cli.progress import tracked, warn
from experiment.demonstrations.preparing import Prepared
from experiment.learning.model import Demonstration, Model, path_for
from experiment.learning.model_file import Preparation

POOR_FIT = 0.1  # of the variance


def paths_of(model: Model, prepared: Prepared) -> dict[str, np.ndarray]:
    """In the model's coordinates, to compare with the demonstrations."""
    return {label: path_for(model, demo) for label, demo in tracked(prepared.demos.items(), "Reproducing")}


def whole_paths(model: Model, prepared: Prepared) -> tuple[dict[str, Demonstration], dict[str, np.ndarray]]:
    """To draw: the straight line from each start to its goal, and the path."""
    lines = {
        label: replace(demo, points=demo.resampled(200), times=np.linspace(*demo.interval, 200))
        for label, demo in prepared.demos.items()
    }
    return lines, paths_of(model, replace(prepared, demos=lines))


def table_of(model: Model, prepared: Prepared, names: list[str], steps: int | None, usual: Preparation | None) -> bytes:
    """One row for each row of the demonstrations, or `steps` rows with their times."""
    file, text = prepared.file, io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["demo", "step", *["t"] * bool(steps), *map(as_text, names or file.columns)])
    for label, demo in tracked(file.demos.items(), "Writing"):
        times = np.linspace(*demo.interval, steps) if steps else file.row_times.get(label, demo.times)
        path = prepared.path(model, label, times)
        if steps:
            lasts_as_usual = usual and not file.clock and len(demo.points) == 2
            path = np.column_stack([times * usual.usual_duration if usual and lasts_as_usual else times, path])
        safe = as_text(label)
        writer.writerows([safe, step, *point] for step, point in enumerate(path.tolist()))
    return text.getvalue().encode()


def drawn(
    picture: Path | None,
    model: Model,
    demos: dict[str, Demonstration],
    paths: dict[str, np.ndarray],
    coordinates: list[str],
    title: str,
) -> dict[Path, bytes]:
    if picture is None:
        return {}
    from experiment.analysis.model_plot import model_figure  # Matplotlib takes long to load

    content = io.BytesIO()
    model_figure(model, demos, paths, coordinates, title).savefig(content, format=picture.suffix[1:])
    return {picture: content.getvalue()}


def print_what_was_read(prepared: Prepared) -> None:
    file, demos = prepared.file, prepared.demos
    frames = len(next(iter(demos.values())).b)
    print(f"Demonstrations: {len(demos)}. Frames: {frames}. Coordinates: {_listed(file.columns)}.")
    print(f"Time: {file.clock or 'none, so the rows are taken to be evenly spaced'}.")
    if file.left_out:
        print(f"Left out: {', '.join(file.left_out)}.")
    for each in prepared.orientations:
        print(f"Orientation: {', '.join(file.columns[prepared.order[n]] for n in each.columns)} ({each.kind}).")
    if rested := [label for label, demo in demos.items() if demo.duration < 0.9 * file.demos[label].duration]:
        print(f"Standing still at the ends does not count as movement, in demonstration {_listed(rested)}.")
    warn(*file.warnings)


def print_error(prepared: Prepared, paths: dict[str, np.ndarray], columns: int | None) -> None:
    squares = [
        ((prepared.in_file_columns(label, paths[label]) - prepared.in_file_columns(label, demo.points)) ** 2)[
            :, :columns
        ].mean()
        for label, demo in prepared.demos.items()
    ]
    print(f"Mean square error over {_listed(prepared.file.columns[:columns])}: {sum(squares) / len(squares):.4g}")


def warn_of_a_poor_fit(prepared: Prepared, paths: dict[str, np.ndarray]) -> None:
    points = np.concatenate([demo.points for demo in prepared.demos.values()])
    missed = np.square(np.concatenate(list(paths.values())) - points).sum() / len(points) / points.var(0).sum()
    if missed > POOR_FIT:
        warn(
            f"the paths miss {missed:.0%} of the demonstrations' variance. Look at the picture. If the demonstrations "
            "differ in shape or pace, choose alike ones with --only. If a column is no part of the movement, choose "
            "others with --columns. If different starts and ends lead through the same passage, give --world-frame."
        )


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 6 else f"{names[0]} to {names[-1]} ({len(names)})"
