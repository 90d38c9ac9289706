"""The lines and points of a condition's task, in metres."""

from typing import NamedTuple

import numpy as np

from experiment.engine.design import Design
from hardware.device import blank

ANGLES = np.linspace(0, 2 * np.pi, 33)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


class Sketch(NamedTuple):
    outline: list[np.ndarray]
    ends: list[tuple[str, tuple[float, float]]]  # "start", "target", or a sign's words
    curves: list[tuple[int, np.ndarray]]  # that a force pulls towards, each with its path


def sketch_of(design: Design, group: str, name: str, with_curves: bool = True) -> Sketch:
    """Curves need the design's models."""
    task = design.protocol.condition(name, group).task
    sketch = Sketch(list(task.outline()), [], [])
    for path in task.path_numbers:
        trial = design.trial(group, name, path)
        ends_m = {} if (way_m := trial.scene.way_m) is None else {"start": way_m[0], "target": way_m[-1]}
        sketch.ends.extend((ends_m | {sign.text: sign.at_m for sign in trial.scene.signs}).items())
        if ends_m and trial.scene.widths_m is not None and not trial.scene.signs:  # an open way, with a round target
            sketch.outline.append(ends_m["target"] + trial.scene.widths_m[-1] / 2 * CIRCLE)
        for term in trial.plan.terms if with_curves else ():
            if term.active and term.curves:
                sketch.curves.append((path, next(iter(term.curves.values()))(blank(trial.plan.sample_dtype))))
    return sketch
