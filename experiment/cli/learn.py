"""Commands that learn a movement from demonstrations and reproduce it."""

import io
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from experiment.errors import Refusal
from experiment.outputs import refuse_existing_file

if TYPE_CHECKING:
    from experiment.demonstrations.preparing import Prepared
    from experiment.learning.covariance import Structure

MAX_STEPS = 1_000_000

Demos = Annotated[
    Path,
    Argument(metavar="DEMOS", help="A table with demo, t (optional) and coordinates, a folder of tables, or an NPZ."),
]
DemoColumn = Annotated[
    str | None,
    Option(metavar="NAME", help="The column that labels the demonstrations. Default: demo, trial or the like."),
]
Columns = Annotated[
    str | None,
    Option(metavar="PATTERN_OR_LIST", help="The coordinates, as in 'pose.*' or x,y. Default: all but clocks and text."),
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
    states: Annotated[int | None, Option(metavar="K", help="Default: chosen by trying.")] = None,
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
    demo_column: DemoColumn = None,
    columns: Columns = None,
    only: Only = None,
    plot: Plot = "png",
) -> None:
    """Learn a model from demonstrations."""
    picture = _claim(model, plot)

    from experiment.cli import learn_output as output
    from experiment.demonstrations import read_demonstrations
    from experiment.demonstrations.preparing import for_training
    from experiment.learning import model as learning
    from experiment.learning.estimator import FLOOR
    from experiment.learning.model_file import write_model
    from experiment.learning.selection import choose_states

    if floor is not None and not 1e-10 <= floor <= 1:
        raise Refusal(f"--floor must be from 1e-10 to 1, not {floor}.")
    prepared = for_training(read_demonstrations(demos, demo_column, columns).only(only), world_frame)
    taught = list(prepared.demos.values())
    structure = _structure(covariance, tying, rank, blocks, prepared, timed=method == "tpgmm")
    recipe = learning.Recipe(method, structure, floor or FLOOR)
    output.print_what_was_read(prepared)
    with _one_thread(), _iterations() as count:
        if states is None:
            states = choose_states(taught, recipe, _print_error_of, count)
            print(f"Chose K = {states}.")
        learnt = learning.train(taught, states, recipe, count)
        paths = output.paths_of(learnt, prepared)
    shape = learnt.emissions.means.shape
    title = f"{method}, K = {states}, {structure.kind} covariance"
    stored = io.BytesIO()
    write_model(stored, learnt, prepared.file.names, world_frame, prepared.preparation)
    _write_new(
        {model: stored.getvalue()} | output.drawn(picture, learnt, prepared.demos, paths, prepared.coordinates, title)
    )
    full = replace(structure, kind="full").parameters(*shape)
    print(f"Model: {title}. Covariance parameters: {structure.parameters(*shape)} (full: {full}).")
    output.print_error(prepared, paths, None)
    print(f"Wrote {model}" + (f" and {picture}" if picture else ""))
    if taught[0].anchored and not world_frame:
        output.warn_of_a_poor_fit(prepared, paths)


def reproduce(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `munin train`.")],
    demos: Demos,
    out: Annotated[Path, Argument(metavar="OUT.csv", help="A new file.")],
    steps: Annotated[
        int | None,
        Option(metavar="N", min=2, max=MAX_STEPS, help="Write each path at N even times, with a column t."),
    ] = None,
    demo_column: DemoColumn = None,
    columns: Columns = None,
    only: Only = None,
    error_columns: Annotated[
        int | None, Option(metavar="N", min=1, help="Give the error over the first N coordinates only.")
    ] = None,
    plot: Plot = "png",
) -> None:
    """Write the model's path for each demonstration. One of two rows is a start and a goal, and gets the whole path."""
    picture = _claim(out, plot)

    from experiment.cli import learn_output as output
    from experiment.demonstrations import read_demonstrations
    from experiment.demonstrations.preparing import for_model
    from experiment.learning.model_file import read_model_file

    stored = read_model_file(model)
    file = read_demonstrations(demos, demo_column, columns, stored.coordinates).only(only)
    prepared = for_model(file, stored)
    if error_columns and error_columns > len(file.columns):
        raise Refusal(f"--error-columns is {error_columns}, but {demos} has {len(file.columns)} coordinates.")
    output.print_what_was_read(prepared)
    only_ends = all(len(demo.points) == 2 for demo in file.demos.values())
    if only_ends and stored.preparation:
        steps = steps or stored.preparation.usual_rows
    with _one_thread():
        paths = output.paths_of(stored.model, prepared)
        table = output.table_of(stored.model, prepared, file.names or stored.coordinates, steps, stored.preparation)
        shown = output.whole_paths(stored.model, prepared) if only_ends else (prepared.demos, paths)
    title = f"{model.name} on {demos.name}"
    _write_new({out: table} | output.drawn(picture, stored.model, *shown, prepared.coordinates, title))
    if not only_ends:
        output.print_error(prepared, paths, error_columns)
    print(f"Wrote {out}" + (f" and {picture}" if picture else ""))


def _structure(
    kind: str | None, tying: float | None, rank: int | None, blocks: str | None, prepared: "Prepared", timed: bool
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
    columns = len(prepared.order)
    try:
        sizes = [int(size) for size in (blocks or "").split(",")] if kind == "block" else [columns]
    except ValueError:
        sizes = [0]
    if min(sizes) < 1 or sum(sizes) != columns:
        raise Refusal(f"Give --blocks as sizes with commas that add up to the {columns} coordinates.")
    block_of = [block for block, size in enumerate(sizes) for _ in range(size)]
    sizes = list(Counter(block_of[column] for column in prepared.kept_columns).values())  # a quaternion counts 3
    sizes[0] += timed  # time joins the first block
    structure = Structure(
        "full" if tying == 0 else kind or "full",
        tying=1.0 if tying is None else tying,
        rank=1 if rank is None else rank,
        blocks=tuple(sizes),
    )
    structure.check(sum(sizes))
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


def _print_error_of(states: int, error: float) -> None:
    print(f"  K = {states}: error {error:.2%} of the variance", flush=True)


def _claim(out: Path, plot: str) -> Path | None:
    """Refuse before the work if an output is in the way. Returns the picture's path."""
    picture = None if plot == "none" else Path(f"{out}.{plot}")
    for path in filter(None, (out, picture)):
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
