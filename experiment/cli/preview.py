"""What a protocol will be like, in words and as a picture."""

import math
from pathlib import Path

import numpy as np

from experiment.engine.design import Design
from experiment.errors import Refusal
from hardware.device import blank
from protocols.schedule import TRAINING, balanced_size

WITH_BREAKS = 1.6
PER_ITEM_S = 8


def duration_s(design: Design, group: str) -> float:
    protocol = design.protocol
    total_s, forms = 0.0, [*protocol.forms.before, *protocol.forms.after]
    for name in (TRAINING, *protocol.design[group]):
        condition = protocol.condition(name, group)
        if (block := condition.block).repetitions:
            trial_s = (condition.task.seconds(design.trial(group, name, path)) for path in condition.task.path_numbers)
            total_s += WITH_BREAKS * block.repetitions * sum(trial_s)
            forms += block.questionnaires
    return total_s + PER_ITEM_S * sum(len(design.questionnaires[name].items) for name in forms)


def describe(design: Design) -> str:
    protocol, lines = design.protocol, []
    for group, names in protocol.design.items():
        lines += [f"Group {group}"] if group else []
        for name in (TRAINING, *names):
            condition = protocol.condition(name, group)
            if trials := len(condition.task.path_numbers) * condition.block.repetitions:
                forms = "".join(f", then {form}" for form in condition.block.questionnaires)
                lines.append(f"  {name}: {trials} trials, {condition.in_words()}{forms}")
        lines += [
            "",
            *(f"  Row {s.row}: {', '.join(o)}" for s, o in protocol.orders.items() if s.group == group),
        ]
        minutes = 5 * math.ceil(duration_s(design, group) / 300)
        lines += ["", f"  Allow about {minutes} minutes a person, at the pace of the thesis's rig.", ""]
    return "\n".join([*lines, f"The order is balanced for multiples of {balanced_size(protocol.orders)} people."])


def draw(design: Design, file: Path) -> None:
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    if file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise Refusal(f"{file} must end in .png, .svg or .pdf.")
    protocol = design.protocol
    shown = [key for key, condition in protocol.resolved.items() if condition.block.repetitions]
    columns = min(3, len(shown) + 1)
    rows = math.ceil((len(shown) + 1) / columns)
    figure = Figure((5 * columns, 3.6 * rows), layout="constrained")
    figure.suptitle(f"{protocol.title}\nThe task and its forces, in cm", parse_math=False)
    first = None
    for number, (group, name) in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, number, aspect="equal", sharex=first, sharey=first)
        first, task = first or axes, protocol.condition(name, group).task
        axes.set_title(f"{group} {name}".strip())
        for ring_m in task.outline():
            axes.plot(*100 * ring_m.T, color="0.25", linewidth=1)
        for path in task.path_numbers:
            trial = design.trial(group, name, path)
            for sign in trial.scene.signs:
                axes.plot(
                    *np.multiply(100, sign.at_m), "o" if sign.text == "start" else "x", color="0.25", markersize=4
                )
            for term in (term for term in trial.plan.terms if term.active and term.curves):
                curve_m = next(iter(term.curves.values()))(blank(trial.plan.sample_dtype))
                axes.plot(*100 * curve_m.T, linewidth=1, color=f"C{path - 1}", label=f"path {path}")
        if axes.get_legend_handles_labels()[0] and len(task.path_numbers) <= 8:
            axes.legend(fontsize=7, frameon=False, loc="lower center", ncols=2)

    axes = figure.add_subplot(rows, columns, len(shown) + 1, title="Order of conditions", frame_on=False)
    names, square = [*protocol.conditions, *(phase.name for phase in protocol.phases)], protocol.orders
    for y, order in enumerate(square.values()):
        colours = [colormaps["Pastel1"](names.index(name) % 9) for name in order]
        bars = axes.barh(y, 0.96, 0.9, left=range(len(order)), color=colours)
        axes.bar_label(bars, order, label_type="center", fontsize=min(9, 40 / len(order)))
    axes.set_yticks(range(len(square)), [f"{slot.group} row {slot.row}".strip() for slot in square])
    axes.set(xticks=[], ylim=(len(square) - 0.5, -0.5))
    axes.tick_params(length=0)
    figure.savefig(file, dpi=100)
