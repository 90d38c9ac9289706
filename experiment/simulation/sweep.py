"""Simulating a study over a grid of settings. Finished cells are kept, so the same command resumes."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, parallel_config

from experiment.analysis.cohort import Cohort
from experiment.analysis.output import write_csv
from experiment.engine.design import Design
from experiment.errors import Refusal
from experiment.outputs import refuse_existing
from experiment.plugins.procedure import measures_among, procedure_tables
from experiment.plugins.task_report import Row
from experiment.progress_bars import Track, untracked
from experiment.simulation import precision, sample_size, sweep_plots
from experiment.simulation.arm import validation_of
from experiment.simulation.grid import Cell, cells, settings_at
from experiment.simulation.power import power_rows
from experiment.simulation.temporary_study import Files, rehearsed, study_files, temporary_study
from experiment.storage.journal import FORMAT_VERSION
from experiment.storage.locks import held
from experiment.storage.study import Study
from protocols.schema import Protocol, validate

PARTS = "unfinished"
CAVEAT = "Simulated. Power rests on the model of a participant, and real people may differ."
DESIGN = ["group", "phase", "condition"]


@dataclass(frozen=True)
class SweepRequest:
    axes: dict[str, list[Any]]
    subjects: int  # in each cell, and the same people in all
    sizes: list[int]
    seed: int
    smallest: dict[str, float] = field(default_factory=dict)  # the least difference of interest, by metric
    precision: tuple[float, ...] = (50, 30, 20)  # wanted of a comparison's threshold, in percent


def sweep(study: Study, out: Path, request: SweepRequest, workers: int | str, track: Track) -> str:
    """`workers` is a number of local processes, or a Dask scheduler's address. Returns what to tell the user."""
    settings, grid = study.settings(), cells(request.axes)
    learnt: dict[str, Any] = {}
    files = []
    for cell in grid:
        cell_settings = settings_at(settings, cell)
        design = Design.prepare(
            validate(cell_settings, f"{study.protocol_file} with {cell}"), study.folder, learnt=learnt
        )
        check_smallest(request.smallest, design.protocol)
        files.append(study_files(cell_settings, design, study.folder))
    trust = "\n".join([CAVEAT, *validation_of(design.protocol)])
    record = {"format_version": FORMAT_VERSION, "simulated": True, "note": trust} | asdict(request)
    record |= {"protocol": settings, "models": sorted(learnt), "munin": version("munin-experiment")}
    parts = [out / PARTS / f"{number}.json" for number in range(len(grid))]
    with _cluster(workers):
        _open(out, json.dumps(record, indent=1, default=str))
        with held(out / PARTS / "lock", f"Another sweep is writing to {out}."):
            due = [number for number, part in enumerate(parts) if not part.exists()]
            for number, found in zip(due, _run(files, due, request, workers, track, out / PARTS), strict=True):
                draft = out / PARTS / "draft"
                draft.write_text(json.dumps(found), encoding="utf-8")
                draft.replace(parts[number])
            found_in_all = [json.loads(part.read_text(encoding="utf-8")) for part in parts]
            answer = _write(found_in_all, grid, out, design.protocol)
            (out / "README.txt").write_text(trust + "\n", encoding="utf-8")
    shutil.rmtree(out / PARTS)
    return f"{answer}\n{trust}"


def check_smallest(smallest: dict[str, float], protocol: Protocol) -> None:
    of_people = (measure for task in protocol.tasks.values() for measure in task.measures())
    metrics = list(dict.fromkeys(metric.name for metric in (*protocol.metrics(), *of_people) if metric.test == "means"))
    study = procedure_tables([protocol])
    for tables in study.values():
        metrics += dict.fromkeys(name for table in tables for name in measures_among(table, study))
    if unknown := smallest.keys() - metrics:
        raise Refusal(f"--smallest {min(unknown)}: choose a metric whose means are tested: {', '.join(metrics)}.")


def _run(
    files: list[Files], due: list[int], request: SweepRequest, workers: int | str, track: Track, parts: Path
) -> Any:
    """A cluster shares out the cells. One computer shares out each cell's people."""
    if isinstance(workers, str):
        found = Parallel(return_as="generator", batch_size=1)(delayed(_cell)(files[index], request) for index in due)
        yield from track(found, "Simulating cells", len(due))
        return
    for abandoned in parts.glob("study-*"):
        shutil.rmtree(abandoned)
    for number in due:

        def labelled(items: Any, description: str, total: int, cell: int = number + 1) -> Any:
            return track(items, f"{description} cell {cell} of {len(files)}" if len(files) > 1 else description, total)

        yield _cell(files[number], request, workers, labelled, parts)


def _cell(
    files: Files, request: SweepRequest, jobs: int = 1, track: Track = untracked, within: Path | None = None
) -> dict[str, Any]:
    with temporary_study(files, request.seed, within) as study:
        cohort = rehearsed(study, request.subjects, jobs, track)
        people, summary = _means(cohort)
        return {
            "labels": {name: cohort.label(name) for name in cohort.measures if name not in cohort.subscales},
            "people": people.to_dict("records"),
            "summary": summary.to_dict("records"),
            "power": list(power_rows(cohort, request.sizes, request.smallest)),
            "precision": list(precision.precision_rows(cohort, request.precision)),
        }


def _means(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of each person in each condition, and over the people."""
    metrics = [name for name in cohort.means if name not in cohort.subscales]
    skipped = (cohort.trials.status == "skipped").groupby([cohort.trials.subject, cohort.trials.cell]).sum()
    people = cohort.tidy_means.join(skipped.rename("trials_skipped"), ["subject", "cell"]).fillna({"group": ""})
    alike = people.groupby(DESIGN, sort=False)
    parts = alike[metrics].mean(), alike[metrics].std().add_suffix("_sd"), alike.trials_skipped.sum()
    summary = pd.concat([*parts, alike.size().rename("n")], axis=1).reset_index()
    return people[["subject", *DESIGN, *metrics, "trials_skipped"]], summary


def _write(found: list[dict[str, Any]], grid: list[Cell], out: Path, protocol: Protocol) -> str:
    """Returns how many people and trials are needed, in words."""
    tables = {}
    for name in ("people", "summary", "power", "precision"):
        rows: list[Row] = []
        for number, (cell, of_cell) in enumerate(zip(grid, found, strict=True), 1):
            place = {axis: value if isinstance(value, int | float) else str(value) for axis, value in cell.items()}
            rows += [{"cell": number} | place | row | {"simulated": True, "note": CAVEAT} for row in of_cell[name]]
        tables[name] = pd.DataFrame(rows)
        if rows:
            write_csv(tables[name], out / f"{name}.csv")
    labels = {name: label for of_cell in found for name, label in of_cell["labels"].items()}
    sweep_plots.draw(tables["summary"], tables["power"], labels, grid, CAVEAT, out, protocol.texts.font)
    answer = sample_size.in_words(tables["power"], protocol, labels, len(grid))
    if len(tables["precision"]):
        answer += f"\n{precision.in_words(tables['precision'])}"
    (out / "sample-size.txt").write_text("\n".join([answer, *validation_of(protocol), ""]), encoding="utf-8")
    return answer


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
def _cluster(workers: int | str) -> Iterator[None]:
    if isinstance(workers, int):
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise Refusal('--scheduler needs Dask. Install munin with its extra: pip install ".[cluster]"') from None
    try:
        client = Client(workers, timeout=10)
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {workers}: {error}") from None
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield
