"""What a protocol will be like, in words and as a picture."""

import math
from pathlib import Path

from experiment.engine.design import Design
from experiment.errors import Refusal
from protocols.geometry import outline, route
from protocols.schedule import TRAINING, balanced_size, orders

# The thesis took 7.4 s a trial at a difficulty of 21, and an hour for 60 trials and 6 forms.
SECONDS_PER_DIFFICULTY = 0.35
ATTEMPTS_PER_TRIAL = 1.75
BETWEEN_ATTEMPTS_S = 8
WITH_BREAKS = 1.6
PER_ITEM_S = 8


def duration_s(design: Design, group: str) -> float:
    protocol = design.protocol
    total_s, forms = 0.0, [*protocol.forms.before, *protocol.forms.after]
    for name in (TRAINING, *protocol.design[group]):
        task, block = protocol.condition(name, group).task, protocol.condition(name, group).block
        if block.repetitions:
            trial_s = (
                SECONDS_PER_DIFFICULTY * route(task, n).difficulty + BETWEEN_ATTEMPTS_S for n in task.path_numbers
            )
            total_s += WITH_BREAKS * block.repetitions * ATTEMPTS_PER_TRIAL * sum(trial_s)
            forms += block.questionnaires
    return total_s + PER_ITEM_S * sum(len(design.questionnaires[name].items) for name in forms)


def describe(design: Design) -> str:
    protocol, lines = design.protocol, []
    for group, names in protocol.design.items():
        lines += [f"Group {group}"] if group else []
        for name in (TRAINING, *names):
            condition = protocol.condition(name, group)
            if trials := len(condition.task.paths) * condition.block.repetitions:
                forms = "".join(f", then {form}" for form in condition.block.questionnaires)
                lines.append(f"  {name}: {trials} trials, {condition.in_words()}{forms}")
        lines += [
            "",
            *(f"  Row {s.row}: {', '.join(o)}" for s, o in orders(protocol.design).items() if s.group == group),
        ]
        minutes = 5 * math.ceil(duration_s(design, group) / 300)
        lines += ["", f"  Allow about {minutes} minutes a person, at the pace of the thesis's rig.", ""]
    return "\n".join([*lines, f"The order is balanced for multiples of {balanced_size(protocol.design)} people."])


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
    figure.suptitle(f"{protocol.title}\nCorridor and references, in cm", parse_math=False)
    first = None
    for number, (group, name) in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, number, aspect="equal", sharex=first, sharey=first)
        first, task = first or axes, protocol.condition(name, group).task
        axes.set_title(f"{group} {name}".strip())
        for ring_m in outline(task):
            axes.plot(*100 * ring_m.T, color="0.25", linewidth=1)
        for path in task.path_numbers:
            axes.plot(*(100 * c for c in task.start(path)), "o", color="0.25", markersize=4)
            axes.plot(*(100 * c for c in task.target(path)), "x", color="0.25", markersize=5)
            if reference := design.plan(group, name, path).references.get(path):
                axes.plot(*100 * reference.curve_m.T, linewidth=1, label=f"path {path}")
        if axes.get_legend_handles_labels()[0] and len(task.paths) <= 8:
            axes.legend(fontsize=7, frameon=False, loc="lower center", ncols=2)

    axes = figure.add_subplot(rows, columns, len(shown) + 1, title="Order of conditions", frame_on=False)
    names, square = list(protocol.conditions), orders(protocol.design)
    for y, order in enumerate(square.values()):
        colours = [colormaps["Pastel1"](names.index(name) % 9) for name in order]
        bars = axes.barh(y, 0.96, 0.9, left=range(len(order)), color=colours)
        axes.bar_label(bars, order, label_type="center", fontsize=min(9, 40 / len(order)))
    axes.set_yticks(range(len(square)), [f"{slot.group} row {slot.row}".strip() for slot in square])
    axes.set(xticks=[], ylim=(len(square) - 0.5, -0.5))
    axes.tick_params(length=0)
    figure.savefig(file, dpi=100)
