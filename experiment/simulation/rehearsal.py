"""A virtual participant's trials without the disk: the same loop, tick and metrics, for fits and sweeps."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from experiment.controller.codes import Outcome
from experiment.controller.records import SAMPLE_COLUMNS
from experiment.engine.design import Design
from experiment.engine.frame_loop import FrameLoop
from experiment.engine.tape import Tape
from experiment.plugins import Trial
from experiment.plugins.hand import Traits
from experiment.plugins.metric import TrialData, metric_row
from experiment.simulation.arm import Arm
from experiment.simulation.participant import VirtualParticipant
from experiment.simulation.rig import SimulatedRig
from experiment.storage.progress import Attempt
from protocols.blocks import schedule
from protocols.schedule import Slot, next_slot

Row = dict[str, Any]
Measure = Callable[[Trial, dict[str, np.ndarray]], Row]  # of a completed attempt's samples


def slots(design: Design, subjects: int) -> list[Slot]:
    taken: list[Slot] = []
    for _ in range(subjects):
        taken.append(next_slot(design.protocol.orders, taken))
    return taken


def rehearse(
    design: Design,
    slot: Slot,
    seed: int,
    subject: int,
    traits: Traits | None = None,
    measure: Measure | None = None,
) -> pl.DataFrame:
    """A row per trial, like those of trials.csv. `measure` adds to it."""
    protocol, arm, tape = design.protocol, Arm(design.protocol.task.hand()), Tape(*SAMPLE_COLUMNS, *design.columns)
    rig = SimulatedRig(arm, protocol.setup.rate_hz)
    loop = FrameLoop(rig, VirtualParticipant(arm, [seed, subject], traits=traits), protocol.texts, watched=False)
    numbers, rows = itertools.count(1), []
    for block in schedule(protocol, slot, seed, subject):
        for trial, planned in enumerate(block.trials, 1):
            path = planned.path
            plan = design.trial(slot.group, planned.condition, path, planned.settings)
            row: Row = {"subject": subject, "group": slot.group, "block": block.number, "condition": planned.condition}
            row |= {"trial": trial, "path": path}
            attempts, running, more = [], None, {}
            for _ in range(plan.condition.block.max_attempts):
                number = next(numbers)
                with loop.reporting_to(tape):
                    outcome, samples = loop.attempt(plan, number, "", 0.0), tape.take()
                attempts.append(
                    Attempt(number, block.number, planned.condition, trial, path, "", Outcome(outcome).name)
                )
                if outcome == Outcome.completed:
                    running, more = samples, measure(plan, samples) if measure else {}
                    break
            data = TrialData(running, attempts, plan.condition, path, protocol.analysis, protocol.setup.rate_hz, trial)
            values = metric_row(data, protocol.metrics())
            rows.append(row | {name: math.nan if value is None else value for name, value in values.items()} | more)
        loop.disarm()
    return pl.from_dicts(rows, infer_schema_length=None)


def rehearse_all(design: Design, subjects: int, seed: int, **options: Any) -> pl.DataFrame:
    """Everyone's trials, on all cores."""
    people = enumerate(slots(design, subjects), 1)
    tables = Parallel(-1)(delayed(rehearse)(design, slot, seed, subject, **options) for subject, slot in people)
    return pl.concat(tables, how="diagonal_relaxed")
