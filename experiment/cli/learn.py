"""Commands that learn a movement from demonstrations and reproduce it."""

import csv
import io
import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from experiment.cli.progress import tracked, warn
from experiment.errors import Refusal
from experiment.outputs import refuse_existing_file

if TYPE_CHECKING:
    import numpy as np

    from experiment.demonstrations import DemoFile
    from experiment.learning.covariance import Structure
    from experiment.learning.model import Model

POOR_FIT = 0.1  # of the variance

Demos = Annotated[
    Path,
    Argument(metavar="DEMOS", help="A CSV with demo, t (optional) and coordinates, or an NPZ with frames."),
]
Only = Annotated[str | None, Option(metavar="LABELS", help="Use only these demonstrations, as in 0-3,6.")]
Plot = Annotated[
    Literal["png", "pdf", "svg", "none"],
    Option(help="The picture of demonstrations, Gaussians and path. It gets the output's name plus this ending."),
]
Covariance = Literal["full", "diagonal", "block", "isotropic", "factor", "ppca", "semitied"]


def train(
    demos: Demos,
    model: Annotated[Path, Argument(metavar="MODEL", help="A new file.")],
    method: Annotated[
        Literal["tpgmm", "hsmm"],
        Option(help="tpgmm: a mixture with regression on time. hsmm: states with durations, and tracking."),
    ] = "tpgmm",
    states: Annotated[int | None, Option(metavar="K", help="Default: chosen by cross-validation.")] = None,
    covariance: Annotated[Covariance | None, Option(help="Default: full, or as the next three imply.")] = None,
    tying: Annotated[
        float | None, Option(metavar="ALPHA", help="For semitied: from 0 (full) to 1 (one shared basis).")
    ] = None,
    rank: Annotated[int | None, Option(metavar="N", help="For factor and ppca: latent dimensions (1).")] = None,
    blocks: Annotated[
        str | None, Option(metavar="SIZES", help="For block: sizes of the groups of coordinates, as in 3,4.")
    ] = None,
    floor: Annotated[
        float | None,
        Option(metavar="SHARE", help="Of each column's variance, added to every covariance (0.0001)."),
    ] = None,
    world_frame: Annotated[
        bool,
        Option("--world-frame", help="Add a fixed frame, for a passage that never moves."),
    ] = False,
    only: Only = None,
    plot: Plot = "png",
) -> None:
    """Learn a model from demonstrations."""
    picture = _claim(model, plot)

    from experiment.demonstrations import read_demonstrations
    from experiment.learning import model as learning
    from experiment.learning.estimator import FLOOR
    from experiment.learning.model_file import write_model
    from experiment.learning.selection import choose_states

    if floor is not None and not 1e-10 <= floor <= 1:
        raise Refusal(f"--floor must be from 1e-10 to 1, not {floor}.")
    file = read_demonstrations(demos).only(only)
    file = file.with_world_frame() if world_frame else file
    taught = list(file.demos.values())
    structure = _structure(covariance, tying, rank, blocks, len(file.columns), timed=method == "tpgmm")
    recipe = learning.Recipe(method, structure, floor or FLOOR)
    print(f"Demonstrations: {len(taught)}. Frames: {len(file.first.b)}. Coordinates: {_listed(file.columns)}.")
    with _one_thread(), _iterations() as count:
        if states is None:
            states = choose_states(taught, recipe, _print_held_out_error, count)
            print(f"Cross-validation chose K = {states}.")
        learnt = learning.train(taught, states, recipe, count)
        paths = _paths(learnt, file)
    shape = learnt.emissions.means.shape
    title = f"{method}, K = {states}, {structure.kind} covariance"
    stored = io.BytesIO()
    write_model(stored, learnt, file.names, world_frame)
    _write_new({model: stored.getvalue()} | _draw(picture, learnt, file, paths, title))
    full = replace(structure, kind="full").parameters(*shape)
    print(f"Model: {title}. Covariance parameters: {structure.parameters(*shape)} (full: {full}).")
    _print_outcome(file, paths, len(file.columns), model, picture)
    if file.first.anchored and not world_frame:
        _warn_of_a_poor_fit(file, paths)


def reproduce(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `munin train`.")],
    demos: Demos,
    out: Annotated[Path, Argument(metavar="OUT.csv", help="A new file.")],
    only: Only = None,
    error_columns: Annotated[
        int | None, Option(metavar="N", min=1, help="Give the error over the first N coordinates only.")
    ] = None,
    plot: Plot = "png",
) -> None:
    """Write the model's path for each demonstration's frames."""
    picture = _claim(out, plot)

    from experiment.demonstrations import read_demonstrations
    from experiment.learning.model import reordered
    from experiment.learning.model_file import has_world_frame, read_model

    learnt, names = read_model(model)
    file = read_demonstrations(demos).only(only)
    file = file.with_world_frame() if has_world_frame(model) else file
    learnt = reordered(learnt, file.places_in(learnt, names))
    if error_columns and error_columns > len(file.columns):
        raise Refusal(f"--error-columns is {error_columns}, but {demos} has {len(file.columns)} coordinates.")
    with _one_thread():
        paths = _paths(learnt, file)
    table = _table(file.names or names or file.columns, paths)
    _write_new({out: table} | _draw(picture, learnt, file, paths, f"{model.name} on {demos.name}"))
    _print_outcome(file, paths, error_columns or len(file.columns), out, picture)


def _structure(
    kind: str | None, tying: float | None, rank: int | None, blocks: str | None, columns: int, timed: bool
) -> "Structure":
    from experiment.learning.covariance import Structure

    options = [
        ("--tying", tying, ["semitied"]),
        ("--rank", rank, ["factor", "ppca"]),
        ("--blocks", blocks, ["block"]),
    ]
    for option, value, kinds in options:
        if value is not None:
            kind = kind or kinds[0]
            if kind not in kinds:
                raise Refusal(f"{option} is for {' and '.join(kinds)} covariance, not {kind}. Leave one out.")
    try:
        sizes = [int(size) for size in (blocks or "").split(",")] if kind == "block" else [columns]
    except ValueError:
        sizes = [0]
    if min(sizes) < 1 or sum(sizes) != columns:
        raise Refusal(f"Give --blocks as sizes with commas that add up to the {columns} coordinates.")
    sizes[0] += timed  # time joins the first block
    structure = Structure(
        "full" if tying == 0 else kind or "full",
        tying=1.0 if tying is None else tying,
        rank=1 if rank is None else rank,
        blocks=tuple(sizes),
    )
    structure.check(columns + timed)
    return structure


def _one_thread() -> AbstractContextManager:
    """The matrices are too small to share out: threads only wait for each other."""
    import scipy.linalg  # noqa: F401  # Numba would load SciPy's BLAS too late for the limit
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)


@contextmanager
def _iterations() -> Iterator[Callable[[float], None]]:
    """Shows that EM is at work. How many iterations it needs is not known beforehand."""
    from rich.console import Console

    with Console(stderr=True).status("Training") as status:
        numbers = itertools.count(1)
        yield lambda _: status.update(f"Training: iteration {next(numbers)}")


def _print_held_out_error(states: int, error: float) -> None:
    print(f"  K = {states}: held-out error {error:.2%} of the variance", flush=True)


def _paths(model: "Model", file: "DemoFile") -> dict[str, "np.ndarray"]:
    from experiment.learning.model import path_for

    return {label: path_for(model, demo) for label, demo in tracked(file.demos.items(), "Reproducing")}


def _table(columns: list[str], paths: dict[str, "np.ndarray"]) -> bytes:
    from experiment.analysis.text import as_text

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["demo", "step", *map(as_text, columns)])
    for label, path in zip(map(as_text, paths), paths.values(), strict=True):
        writer.writerows([label, step, *point] for step, point in enumerate(path.tolist()))
    return text.getvalue().encode()


def _draw(
    picture: Path | None, model: "Model", file: "DemoFile", paths: dict[str, "np.ndarray"], title: str
) -> dict[Path, bytes]:
    if picture is None:
        return {}
    from experiment.analysis.model_plot import model_figure

    drawn = io.BytesIO()
    model_figure(model, file.demos, paths, file.columns, title).savefig(drawn, format=picture.suffix[1:])
    return {picture: drawn.getvalue()}


def _print_outcome(
    file: "DemoFile", paths: dict[str, "np.ndarray"], columns: int, output: Path, picture: Path | None
) -> None:
    squares = [((paths[label] - demo.points)[:, :columns] ** 2).mean() for label, demo in file.demos.items()]
    print(f"Mean square error over {_listed(file.columns[:columns])}: {sum(squares) / len(squares):.4g}")
    print(f"Wrote {output}" + (f" and {picture}" if picture else ""))


def _warn_of_a_poor_fit(file: "DemoFile", paths: dict[str, "np.ndarray"]) -> None:
    import numpy as np

    points = np.concatenate([demo.points for demo in file.demos.values()])
    missed = np.square(np.concatenate(list(paths.values())) - points).sum() / len(points) / points.var(0).sum()
    if missed > POOR_FIT:
        warn(
            f"the paths miss {missed:.0%} of the demonstrations' variance. Try more --states, "
            "or --world-frame if different starts and ends lead through the same passage."
        )


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 6 else f"{names[0]} to {names[-1]} ({len(names)})"


def _claim(output: Path, plot: str) -> Path | None:
    """Refuse before the work if an output is in the way. Returns the picture's path."""
    picture = None if plot == "none" else Path(f"{output}.{plot}")
    for path in filter(None, (output, picture)):
        refuse_existing_file(path)
    return picture


def _write_new(files: dict[Path, bytes]) -> None:
    """All of the files, or none."""
    with ExitStack() as undo:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content)
        undo.pop_all()


COMMANDS = [train, reproduce]
