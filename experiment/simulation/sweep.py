"""Rehearsing a study over a grid of settings. Finished parts are kept, so the same command resumes."""

import json
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
from joblib import Parallel, delayed, parallel_config

from experiment.analysis.output import write_csv
from experiment.engine.design import Design
from experiment.errors import Refusal
from experiment.outputs import refuse_existing
from experiment.simulation import sweep_plots
from experiment.simulation.grid import Cell, cells, settings_at
from experiment.simulation.power import CAVEAT, METRICS, power_rows
from experiment.simulation.rehearsal import rehearse, slots
from experiment.storage.journal import FORMAT_VERSION
from experiment.storage.locks import held
from experiment.storage.study import Study
from protocols.schedule import TRAINING, Slot
from protocols.schema import Protocol, validate

PARTS = "unfinished"

Track = Callable[[Iterable, str, int], Iterable]


def sweep(
    study: Study,
    out: Path,
    axes: dict[str, list[Any]],
    subjects: int,
    sizes: list[int],
    seed: int,
    workers: int | str,
    track: Track,
) -> None:
    """`workers` is a number of local processes, or a Dask scheduler's address. Every cell gets the same people."""
    settings, grid = study.settings(), cells(axes)
    learnt: dict[str, Any] = {}
    designs = [
        Design.prepare(
            validate(settings_at(settings, cell), f"{study.protocol_file} with {cell}"), study.folder, learnt=learnt
        )
        for cell in grid
    ]
    request = {"format_version": FORMAT_VERSION, "simulated": True, "note": CAVEAT, "axes": axes, "subjects": subjects}
    request |= {"seed": seed, "protocol": settings, "models": sorted(learnt), "munin": version("munin-experiment")}
    with _workers(workers):
        _open(out, json.dumps(request, indent=1, default=str))
        with held(out / PARTS / "lock", f"Another sweep is writing to {out}."):
            due = [
                delayed(_part)(design, cell, slot, seed, subject)
                for cell, design in enumerate(designs)
                for subject, slot in enumerate(slots(design, subjects), 1)
                if not _part_file(out, cell, subject).exists()
            ]
            parts = Parallel(return_as="generator_unordered", batch_size=1)(due)
            for cell, subject, trials in track(parts, "Rehearsing", len(due)):
                draft = out / PARTS / "draft"
                trials.write_parquet(draft)
                draft.replace(_part_file(out, cell, subject))
            _summarise(out, grid, designs, subjects, sizes, track)
    shutil.rmtree(out / PARTS)


def _part(design: Design, cell: int, slot: Slot, seed: int, subject: int) -> tuple[int, int, pl.DataFrame]:
    return cell, subject, rehearse(design, slot, seed, subject)


def _part_file(out: Path, cell: int, subject: int) -> Path:
    return out / PARTS / f"{cell}-{subject}.parquet"


def _open(out: Path, request: str) -> None:
    file = out / "sweep.json"
    if not ((out / PARTS).is_dir() and file.is_file()):
        refuse_existing(out)
        (out / PARTS).mkdir(parents=True)
        file.write_text(request, encoding="utf-8")
    elif file.read_text(encoding="utf-8") != request:
        raise Refusal(
            f"{out} holds an unfinished sweep with other settings. Repeat its command, or choose a new folder."
        )


@contextmanager
def _workers(workers: int | str) -> Iterator[None]:
    with ExitStack() as stack:
        if isinstance(workers, int):
            stack.enter_context(parallel_config(n_jobs=workers))
        else:
            try:
                from distributed import Client
            except ImportError:
                raise Refusal(
                    '--scheduler needs Dask. Install munin with its extra: pip install ".[cluster]"'
                ) from None
            try:
                stack.enter_context(Client(workers, timeout=10))
            except (OSError, ValueError) as error:
                raise Refusal(f"No Dask scheduler answers at {workers}: {error}") from None
            stack.enter_context(parallel_config(backend="dask", n_jobs=-1))
        yield


def _summarise(
    out: Path, grid: list[Cell], designs: list[Design], subjects: int, sizes: list[int], track: Track
) -> None:
    tables: dict[str, list[pl.DataFrame]] = defaultdict(list)
    for number in track(range(len(grid)), "Summarising", len(grid)):
        parts = [pl.read_parquet(_part_file(out, number, subject)) for subject in range(1, subjects + 1)]
        labels = {axis: pl.lit(v if isinstance(v, int | float) else str(v)) for axis, v in grid[number].items()}
        for name, table in _cell_tables(
            pl.concat(parts, how="vertical_relaxed"), designs[number].protocol, sizes
        ).items():
            if len(table):
                tables[name].append(table.select(cell=pl.lit(number + 1), **labels).join(table, how="cross"))
    joined = {name: pl.concat(parts, how="vertical_relaxed") for name, parts in tables.items()}
    for name, table in joined.items():
        write_csv(table.with_columns(simulated=True, note=pl.lit(CAVEAT)), out / f"{name}.csv")
    sweep_plots.draw(joined["summary"], joined.get("power"), grid, out, designs[0].protocol.texts.font)


def _cell_tables(trials: pl.DataFrame, protocol: Protocol, sizes: list[int]) -> dict[str, pl.DataFrame]:
    metrics = [*METRICS, "mean_conflict_force_n"]
    people = (
        trials.fill_nan(None)
        .filter(pl.col("condition") != TRAINING)
        .group_by("subject", "group", "condition", maintain_order=True)
        .agg(pl.col(metrics).mean(), trials_skipped=pl.col("completion_time_s").null_count())
    )
    summary = (
        people.group_by("group", "condition")
        .agg(pl.col(metrics).mean(), pl.col(metrics).std().name.suffix("_sd"), pl.sum("trials_skipped"), n=pl.len())
        .sort("group", pl.col("condition").cast(pl.Enum(list(protocol.conditions))))
    )
    return {"people": people, "summary": summary, "power": pl.DataFrame(list(power_rows(people, protocol, sizes)))}
