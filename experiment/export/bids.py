"""A Motion-BIDS data set for a public archive.

It is built from what may be shared: movements, attempts and ratings. Notes, reasons, typed text,
intake answers and video are never read into it.
"""

import json
import re
import secrets
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from experiment.analysis.columns import TABLES, Columns, measure
from experiment.analysis.dataset import Dataset
from experiment.analysis.output import one_at_a_time
from experiment.analysis.recordings import CODES, is_simulated, noting_damage, sample_columns, sample_table
from experiment.analysis.tables import Tables
from experiment.analysis.text import as_text
from experiment.analysis.versions import questionnaires_of
from experiment.errors import Refusal
from experiment.export.bids_events import Events, with_named_events
from experiment.storage.progress import FilledForm
from experiment.storage.study import Session
from questionnaires.scoring import item_scores, subscale_scores

BIDS_VERSION = "1.10.0"
PARTICIPANT_COLUMNS = [
    "kind",
    "device",
    "operator",
    "group",
    "order",
    "mirrored",
    "protocol_version",
    "excluded",
    "simulated",
]
RATINGS = ("bipolar", "likert", "slider")
UNSHARED_CHANNELS = ["outcome", "simulated"]  # events.tsv and the sidecar say these
MOTION_CHANNELS = {
    "t_s": ("n/a", "LATENCY", "n/a"),
    "master_x_m": ("x", "POS", "handle"),
    "master_y_m": ("y", "POS", "handle"),
    "master_vx_m_s": ("x", "VEL", "handle"),
    "master_vy_m_s": ("y", "VEL", "handle"),
    "slave_x_m": ("x", "POS", "tool"),
    "slave_y_m": ("y", "POS", "tool"),
}
SIMULATED = "SIMULATED DATA: made by virtual participants, with synthetic answers."
README = """{title}

People moved a tool on a screen, with the device named in participants.tsv. Each run is one
block of trials. Its channels file names the columns of its motion file, and its events file lists
the attempts. Forces are channels of type MISC. x points right and y up on the participant's screen.

Dates and times are shifted by a random amount for each person. Only people who agreed to public
sharing are included. Do not pool people whose device or operator differ (see participants.tsv).
"""


def shareable(dataset: Dataset) -> list[Session]:
    sessions = dataset.sessions
    included, left_out = dataset.selection()
    reasons = {each.session.label: each.reason for each in left_out}
    for session in one_at_a_time(included):
        if not session.progress.agreed_to("public_sharing"):
            reasons[session.label] = "Did not agree to public sharing."
    if len(reasons) == len(sessions):
        raise Refusal(
            "Nobody can go into a public archive: that takes a complete session and a yes to the consent "
            "item public_sharing. For the research team's own use, export with --format csv."
        )
    dataset.problems += [f"{label} is left out. {reason}" for label, reason in sorted(reasons.items())]
    return [session for session in included if session.label not in reasons]


def write(dataset: Dataset, sessions: Iterable[Session], out: Path) -> None:
    out.mkdir()
    people = []
    ratings: dict[str, list[dict[str, Any]]] = {}
    rated: dict[str, Columns] = {}
    for session in one_at_a_time(sessions):
        tables = Tables(dataset)
        tables.add(session)
        with noting_damage(dataset.problems):
            _write_runs(session, tables, out / session.label)
        people.append(
            pl.DataFrame(tables["participants"]).select(
                pl.lit(session.label).alias("participant_id"), *PARTICIPANT_COLUMNS
            )
        )
        for name, row in _ratings(session, rated).items():
            ratings.setdefault(name, []).append({"participant_id": session.label} | row)
        title = session.protocol.title or "A haptic shared control study"
    participants = pl.concat(people)
    _write_table(participants, out / "participants.tsv", TABLES["participants"])
    for name, rows in ratings.items():
        (out / "phenotype").mkdir(exist_ok=True)
        table = pl.DataFrame(rows, infer_schema_length=None)
        _write_table(table, out / "phenotype" / f"{name}.tsv", rated[name] | TABLES["scores"])
    title = f"{SIMULATED} {title}" if participants["simulated"].any() else title
    (out / "README").write_text(README.format(title=title), encoding="utf-8")
    made_by = [{"Name": "munin-experiment", "Version": version("munin-experiment")}]
    description = {"Name": title, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw", "GeneratedBy": made_by}
    _write_json(description, out / "dataset_description.json")


def _write_runs(session: Session, tables: Tables, folder: Path) -> None:
    (folder / "motion").mkdir(parents=True)
    opened = {
        entry.detail["file"]: datetime.fromisoformat(entry.time)
        for entry in session.entries()
        if entry.kind == "recording_opened"
    }
    # Kept nowhere, and drawn for each person, so that no booking sheet can be matched with the archive.
    first = datetime(1900, 1, 1) + timedelta(seconds=secrets.randbelow(20 * 365 * 86_400))
    columns, events, scans = sample_columns([session]), Events(session, tables), []
    for run, (file, recording) in enumerate(session.progress.recordings.items(), 1):
        if (table := sample_table(session, file, named=False)) is None:
            continue
        stem = f"motion/{session.label}_task-{_task_label(session, recording['block'])}_tracksys-handle_run-{run:02d}"
        start_s = table["t_s"][0].as_py()
        samples = pl.DataFrame(table).drop(UNSHARED_CHANNELS).with_columns((pl.col("t_s") - start_s).round(6))
        samples.write_csv(folder / f"{stem}_motion.tsv", include_header=False, separator="\t", null_value="n/a")
        _write_tsv(_channels(samples.columns, columns), folder / f"{stem}_channels.tsv")
        _write_json(
            _sidecar(session.during(recording["block"]), recording["block"], samples), folder / f"{stem}_motion.json"
        )
        attempts, described = with_named_events(events.table(file, start_s), samples)
        _write_table(attempts, folder / f"{stem}_events.tsv", events.described | described)
        shifted = first + (opened[file] - min(opened.values()))
        scans.append({"filename": f"{stem}_motion.tsv", "acq_time": shifted.isoformat(timespec="seconds")})
    _write_tsv(pl.DataFrame(scans, ["filename", "acq_time"]), folder / f"{session.label}_scans.tsv")


def _conditions(session: Session, block: int) -> list[str]:
    return sorted({trial.condition for trial in session.progress.blocks[block].trials})


def _task_label(session: Session, block: int) -> str:
    """Of a block that mixes tasks, all their names."""
    tasks = {session.during(block).condition(name).task.name for name in _conditions(session, block)}
    return re.sub("[^0-9a-zA-Z]", "", "And".join(sorted(tasks)))


def _instructions(session: Session, block: int) -> str:
    texts = (session.protocol.texts_of(name, session.group) for name in _conditions(session, block))
    return "\n\n".join(dict.fromkeys(words.instructions for words in texts))


def _channels(names: list[str], columns: Columns) -> pl.DataFrame:
    meanings = {name: column.meaning for name, column in columns.items()} | {
        "t_s": "Device time since the run's first sample",
        **{name: ", ".join(f"{code.value} {code.name}" for code in codes) for name, codes in CODES.items()},
    }
    rows = [
        (name, *MOTION_CHANNELS.get(name, ("n/a", "MISC", "n/a")), columns[name].unit or None, meanings[name])
        for name in names
    ]
    return pl.DataFrame(rows, ["name", "component", "type", "tracked_point", "units", "description"], orient="row")


def _sidecar(session: Session, block: int, samples: pl.DataFrame) -> dict[str, Any]:
    condition = session.progress.blocks[block].condition
    types = [MOTION_CHANNELS[name][1] if name in MOTION_CHANNELS else "MISC" for name in samples.columns]
    mark = f"{SIMULATED} " if is_simulated(session) else ""
    duration_s, rate_hz = samples["t_s"][-1], session.protocol.setup.rate_hz
    return {
        "TaskName": _task_label(session, block),
        "TaskDescription": f"{mark}Block {block}, condition {condition}.",
        "Instructions": _instructions(session, block),
        "TrackingSystemName": session.device,
        "SamplingFrequency": rate_hz,
        "SamplingFrequencyEffective": (len(samples) - 1) / duration_s if duration_s else rate_hz,
        "RecordingDuration": duration_s,
        "RecordingType": "continuous",
        "MissingValues": "n/a",
        "TrackedPointsCount": 2,
        "MotionChannelCount": len(types),
    } | {f"{kind}ChannelCount": types.count(kind) for kind in ("POS", "VEL", "LATENCY", "MISC")}


def _ratings(session: Session, columns: dict[str, Columns]) -> dict[str, dict[str, Any]]:
    """One row for each questionnaire that follows a block: its scores on every occasion."""
    rows: dict[str, dict[str, Any]] = {}
    for filled in session.progress.forms:
        if filled.block is None:
            continue
        form, when = questionnaires_of(session.during(filled.block))[filled.questionnaire], _occasion(session, filled)
        scores = {
            f"item{number}": (score, f"Score of: {item.text} {item.left} / {item.right}")
            for number, (item, score) in enumerate(zip(form.items, item_scores(form, filled.answers), strict=True), 1)
            if item.kind in RATINGS
        } | {
            name: (score, form.subscale_rule(name).capitalize())
            for name, score in subscale_scores(form, filled.answers).items()
        }
        for name, (score, meaning) in scores.items():
            column = "_".join([*(when or ["session"]), name])
            rows.setdefault(form.name, {"synthetic": filled.synthetic})[column] = score
            columns.setdefault(form.name, {})[column] = measure(
                "", f"After {', '.join(when) or 'the last block'}. {meaning}"
            )
    return rows


def _occasion(session: Session, filled: FilledForm) -> list[str]:
    """Its phase, condition, set and trial, as far as those are needed to tell it from the person's other forms."""
    blocks = session.progress.blocks
    if (block := blocks.get(filled.block or 0)) is None:
        return []
    alike = [each for each in blocks.values() if (each.phase, each.condition) == (block.phase, block.condition)]
    counted = [f"set{alike.index(block) + 1}"] * (len(alike) > 1) + [f"trial{filled.trial}"] * bool(filled.trial)
    return [*filter(None, [block.phase, block.condition]), *counted]


def _write_table(table: pl.DataFrame, file: Path, columns: Columns) -> None:
    _write_tsv(table, file)
    described = {
        _cell(name): {"Description": column.meaning} | ({"Units": column.unit} if column.unit else {})
        for name, column in columns.items()
        if name in table
    }
    _write_json(described, file.with_suffix(".json"))


def _write_tsv(table: pl.DataFrame, file: Path) -> None:
    texts = [name for name, dtype in table.schema.items() if dtype == pl.String]
    safe = (pl.Series(name, [text and _cell(text) for text in table[name]], pl.String) for name in texts)
    table.with_columns(safe).rename(_cell).write_csv(file, separator="\t", null_value="n/a")


def _cell(text: str) -> str:
    """On one line, and no formula."""
    return as_text(" ".join(text.split()))


def _write_json(content: Mapping[str, Any], file: Path) -> None:
    file.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
