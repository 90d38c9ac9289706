"""The checks that an adapter must pass, on scripted movements."""

import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from experiment.forces.guidance.slow_adapters import MAX_TRACE, SMOOTH_BASIS, TRACE_PERIOD_US, Proposer
from experiment.plugins import Refusal
from experiment.references.frames import Frames
from experiment.references.polyline import evenly_spaced
from experiment.references.reference import Reference, reference
from experiment.references.training import train
from hardware.checklist import Failed, expect
from protocols import source
from protocols.geometry import route
from protocols.schema import validate
from protocols.steering import Adaptation, FrameError, FrameErrors, SlowAdapterSettings, SteeringCondition

ROWS = 300  # of a movement's trace: six seconds
ROWS_PER_UPDATE = 10
WRONG = FrameErrors(middle=FrameError(left_m=0.0175), end=FrameError(left_m=0.0175))
STEADY_M = 0.002
LEAST_CUT = 0.1
MOST_M = 0.05
UPDATE_S = 0.01  # of processor time. An update shares the interpreter with the window, whose frame lasts 17 ms.


@cache
def _references() -> tuple[Reference, Reference]:
    """The correct and the wrong one, on a path of the thesis's corridor."""
    condition = SteeringCondition.of(validate(source.read(source.locate("thesis")), "thesis").condition("cHSC", ""))
    model, frames = train(condition, Path()), Frames.of(route(condition.task, 2))
    regularisation_m2 = condition.model.regularisation_m2
    return reference(model, frames, regularisation_m2), reference(model, frames.mistaken(WRONG), regularisation_m2)


class ScriptedTool:
    """A tool that follows the correct reference."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.name, self.options = name, dict(options)
        self.correct, self.wrong = _references()
        self.path_m = evenly_spaced(self.correct.curve_m[50:-50], ROWS)

    def proposer(self, given: Reference, **more: Any) -> Proposer:
        return Proposer(
            Adaptation(method=self.name, beside=SlowAdapterSettings(options=self.options | more)), given, wait=True
        )

    def shifts_m(self, given: Reference, points_m: np.ndarray, every: int = ROWS_PER_UPDATE) -> np.ndarray:
        """How far each update moves the reference, as the tick would have it: [updates, POINTS, 2]."""
        trace = np.column_stack([np.arange(len(points_m)) * TRACE_PERIOD_US / 1e6, points_m])
        proposer, ends = self.proposer(given), [*range(1, len(trace), every), len(trace)]
        return SMOOTH_BASIS @ [proposer.parameters_for(trace[:end][-MAX_TRACE:]).reshape(-1, 2) for end in ends]


def largest_m(shifts_m: np.ndarray) -> float:
    return float(np.linalg.norm(shifts_m, axis=-1).max())


def first_point(tool: ScriptedTool) -> None:
    tool.shifts_m(tool.wrong, tool.path_m[:1])


def unknown_option(tool: ScriptedTool) -> None:
    try:
        tool.proposer(tool.correct, no_such_option=1)
    except Refusal as refusal:
        expect(isinstance(refusal.__cause__, ValueError), "an unknown option must raise ValueError")
    else:
        raise Failed("an unknown option is accepted, so a typing error in a protocol would go unnoticed")


def correct_reference(tool: ScriptedTool) -> None:
    moved_m = largest_m(tool.shifts_m(tool.correct, tool.path_m))
    expect(moved_m < STEADY_M, f"it moves {moved_m * 1000:.1f} mm while the tool follows it exactly")


def wrong_reference(tool: ScriptedTool) -> None:
    shifts_m = tool.shifts_m(tool.wrong, tool.path_m)[:-1]
    points, initial_m = shapely.points(tool.path_m[::ROWS_PER_UPDATE]), tool.wrong.curve_m
    before_m, after_m = (shapely.distance(shapely.linestrings(initial_m + s), points).mean() for s in (0, shifts_m))
    expect(
        after_m < (1 - LEAST_CUT) * before_m, f"its distance to the tool goes from {before_m:.4f} to {after_m:.4f} m"
    )
    expect(largest_m(shifts_m) < MOST_M, f"it moves {largest_m(shifts_m):.3f} m for an error of 0.0175 m")


def repeatable(tool: ScriptedTool) -> None:
    first, second = (tool.shifts_m(tool.wrong, tool.path_m[: ROWS // 2]) for _ in range(2))
    expect(np.array_equal(first, second), "two equal attempts differ. Seed what is random, and keep no global state")


def still_hand(tool: ScriptedTool) -> None:
    half_m = tool.path_m[: ROWS // 2]
    shifts_m = tool.shifts_m(tool.wrong, np.pad(half_m, ((0, MAX_TRACE // 2), (0, 0)), "edge"), ROWS // 6)
    moved_m = largest_m(shifts_m[3:] - shifts_m[3])
    expect(moved_m < STEADY_M, f"the reference moves {moved_m * 1000:.1f} mm while the hand is still")


def going_back(tool: ScriptedTool) -> None:
    path_m = np.vstack([tool.path_m[:200], tool.path_m[200:100:-1], tool.path_m[100:]])
    moved_m = largest_m(tool.shifts_m(tool.wrong, path_m))
    expect(moved_m < MOST_M, f"the reference moves {moved_m:.3f} m when the tool goes back")


def speed(tool: ScriptedTool) -> None:
    started_s = time.thread_time()
    updates = len(tool.shifts_m(tool.wrong, tool.path_m))
    each_s = (time.thread_time() - started_s) / updates
    expect(each_s < UPDATE_S, f"an update takes {each_s * 1000:.0f} ms; over {UPDATE_S * 1000:g} the window stutters")


CHECKS = (first_point, unknown_option, correct_reference, wrong_reference, repeatable, still_hand, going_back, speed)
