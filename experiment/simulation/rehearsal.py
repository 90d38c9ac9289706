"""A virtual participant's trials without the disk: the same station, tick and metrics, for fits and sweeps."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from experiment.analysis.metrics import COLUMNS, Metrics, attempt_metrics
from experiment.controller.codes import Outcome
from experiment.controller.plans import Plan
from experiment.engine.design import Design, schedule
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.tape import Tape
from experiment.simulation.participant import Arm, Traits, VirtualParticipant
from experiment.simulation.rig import SimulatedRig
from protocols.schedule import Slot, next_slot

Row = dict[str, Any]
Measure = Callable[[Plan, dict[str, np.ndarray]], Row]  # of a completed attempt's samples


def slots(design: Design, subjects: int) -> list[Slot]:
    taken: list[Slot] = []
    for _ in range(subjects):
        taken.append(next_slot(design.protocol.design, taken))
    return taken


def rehearse(
    design: Design,
    slot: Slot,
    seed: int,
    subject: int,
    traits: Traits | None = None,
    measure: Measure | None = None,
    columns: tuple[str, ...] = (),
) -> pl.DataFrame:
    """A row per trial, like those of trials.csv. `measure` adds to it, from `columns` of the samples."""
    protocol, arm, tape = design.protocol, Arm(), Tape(*COLUMNS, *columns)
    rig = SimulatedRig(arm.shared.record, protocol.setup.rate_hz)
    station = FrameLoop(rig, VirtualParticipant(arm, [seed, subject], traits=traits), protocol.texts, watched=False)
    station.observers.append(tape.observe)
    numbers, rows = itertools.count(1), []
    for block in schedule(protocol, slot, seed, subject):
        for trial, path in enumerate(block.paths, 1):
            plan = design.plan(slot.group, block.condition, path)
            row: Row = {"subject": subject, "group": slot.group, "block": block.number, "condition": block.condition}
            row |= {"trial": trial, "path": path, "wall_hits": 0} | dict.fromkeys(Metrics._fields, math.nan)
            for _ in range(plan.condition.block.max_attempts):
                outcome, samples = station.attempt(plan, next(numbers), "", 0.0), tape.take()
                row["wall_hits"] += outcome == Outcome.collision
                if outcome == Outcome.completed:
                    guided = plan.condition.guidance.enabled
                    row |= attempt_metrics(samples, protocol.analysis, protocol.setup.rate_hz, guided)._asdict()
                    row |= measure(plan, samples) if measure else {}
                    break
            rows.append(row)
        station.disarm()
    return pl.from_dicts(rows, infer_schema_length=None)


def rehearse_all(design: Design, subjects: int, seed: int, **options: Any) -> pl.DataFrame:
    """Everyone's trials, on all cores."""
    people = enumerate(slots(design, subjects), 1)
    tables = Parallel(-1)(delayed(rehearse)(design, slot, seed, subject, **options) for subject, slot in people)
    return pl.concat(tables, how="diagonal_relaxed")
