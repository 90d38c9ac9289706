"""What a protocol will be like, as a picture: each condition's task, every row's order, and one person's timeline."""

import math
import textwrap
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment.engine.design import Design
from experiment.errors import Refusal
from experiment.preview.sketch import sketch_of
from protocols.blocks import Block, schedule
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from protocols.source import dotted

COLOURS = [*colormaps["Set2"](range(7)), *colormaps["Set3"](range(2, 8))]  # without their greys
MAX_SETTINGS = 3  # that get a line under the timeline


@rc_context({"text.parse_math": False})
def draw(design: Design, file: Path, seed: int = 0) -> None:
    if file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise Refusal(f"{file} must end in .png, .svg or .pdf.")
    protocol, slot = design.protocol, next(iter(design.protocol.orders))
    blocks = schedule(protocol, slot, seed, 1)
    changing = _changing_settings(blocks)
    shown = [key for key, condition in protocol.resolved.items() if condition.block.repetitions]
    columns = min(3, len(shown) + 1)
    rows = math.ceil((len(shown) + 1) / columns)
    heights = 3.6 * rows, 2.2 + len(changing)
    figure = Figure((5 * columns, sum(heights)), layout="constrained")
    figure.suptitle(f"{protocol.title}\nEach condition's task, in cm")
    above, below = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
    first = None
    for number, (group, name) in enumerate(shown, 1):
        axes = above.add_subplot(rows, columns, number, aspect="equal", sharex=first, sharey=first)
        first = first or axes
        _draw_task(axes, design, group, name)
    _draw_orders(above.add_subplot(rows, columns, len(shown) + 1, title="Order of blocks", frame_on=False), protocol)
    timeline, *lines = below.subplots(1 + len(changing), sharex=True, squeeze=False)[:, 0]
    timeline.set_title(f"One person's timeline{f', in group {slot.group}' if slot.group else ''}", pad=22)
    _draw_timeline(timeline, protocol, blocks)
    for axes, (name, values) in zip(lines, changing.items(), strict=True):
        axes.plot(range(1, len(values) + 1), values, ".", color="0.25", markersize=3)
        axes.set_title(name, fontsize=9, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    [timeline, *lines][-1].set_xlabel("Trial")
    figure.savefig(file, dpi=100)


def _colour(protocol: Protocol, name: str) -> Any:
    """Grey for training and for mixed blocks."""
    if name not in protocol.conditions:
        return "0.8"
    return COLOURS[list(protocol.conditions).index(name) % len(COLOURS)]


def _draw_task(axes: Axes, design: Design, group: str, name: str) -> None:
    condition = design.protocol.condition(name, group)
    sketch = sketch_of(design, group, name)
    axes.set_xlabel(textwrap.fill(condition.in_words(), 70, max_lines=3), fontsize=8)
    axes.set_title(f"{group} {name}".strip())
    for ring_m in sketch.outline:
        axes.plot(*100 * ring_m.T, color="0.25", linewidth=1)
    for end, at_m in sketch.ends:
        axes.plot(*np.multiply(100, at_m), "o" if end == "start" else "x", color="0.25", markersize=4)
    for path, curve_m in sketch.curves:
        axes.plot(*100 * curve_m.T, linewidth=1, color=f"C{path - 1}", label=f"path {path}")
    if axes.get_legend_handles_labels()[0] and len(condition.task.path_numbers) <= 8:
        axes.legend(fontsize=7, frameon=False, loc="lower center", ncols=2)


def _draw_orders(axes: Axes, protocol: Protocol) -> None:
    for y, order in enumerate(protocol.orders.values()):
        names = [name for name, _ in groupby(order)]
        bars = axes.barh(y, 0.96, 0.9, left=range(len(names)), color=[_colour(protocol, name) for name in names])
        labels = ["\n".join(word for word in name.split("_") if word not in protocol.factors) or name for name in names]
        axes.bar_label(bars, labels, label_type="center", fontsize=min(8, 40 / len(names)))
    axes.set_yticks(range(len(protocol.orders)), [f"{slot.group} row {slot.row}".strip() for slot in protocol.orders])
    axes.set(xticks=[], ylim=(len(protocol.orders) - 0.5, -0.5))
    axes.tick_params(length=0)


def _draw_timeline(axes: Axes, protocol: Protocol, blocks: list[Block]) -> None:
    """A mark for each trial on its condition's line, a thin line between blocks, and a thick one between visits."""
    conditions = [trial.condition for block in blocks for trial in block.trials]
    names = [name for name in (TRAINING, *protocol.conditions) if name in conditions]
    for y, name in enumerate(names):
        spans = [(number - 0.4, 0.8) for number, each in enumerate(conditions, 1) if each == name]
        axes.broken_barh(spans, (y - 0.4, 0.8), color=_colour(protocol, name))
    at, before = 0.5, None
    for block in (each for each in blocks if each.trials):
        returns = before is not None and before.visit != block.visit
        axes.axvline(at, color="0.1" if returns else "0.7", linewidth=2.5 if returns else 0.6)
        if not before or before.phase != block.phase:
            title = f" {block.phase}{f', visit {block.visit}' if returns else ''}"
            axes.text(at, 1.02, title, fontsize=9, transform=axes.get_xaxis_transform(), in_layout=False)
        at, before = at + len(block.trials), block
    axes.set_yticks(range(len(names)), names, fontsize=min(9, 70 / len(names)))
    axes.set(xlim=(0.5, at), ylim=(len(names) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)


def _changing_settings(blocks: list[Block]) -> dict[str, list[float]]:
    """The numbers that trials set for themselves, in every trial. NaN where a trial leaves one to its condition."""
    own = [dotted(trial.settings) for block in blocks for trial in block.trials]
    names = dict.fromkeys(name for each in own for name, value in each.items() if type(value) in (int, float))
    return {name: [each.get(name, math.nan) for each in own] for name in list(names)[:MAX_SETTINGS]}
