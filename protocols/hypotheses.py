"""What a hypothesis means: which cells of the design it compares, and in whom.

`munin check` resolves each hypothesis over the cells that will be measured, and the report over those that were.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import TYPE_CHECKING, NamedTuple

from protocols.analysis import Hypothesis, Window
from protocols.factors import level_name
from protocols.soundness import check_known

if TYPE_CHECKING:
    from protocols.schema import Protocol

BUILT_IN = ("condition", "phase", "group")  # every design has these factors

INHERITED = "To drop the hypotheses of a protocol that you extend, write hypotheses = [] under `extends`"

Windows = Mapping[str, Window]


class Untestable(Exception):
    """Says why, in words that follow "The hypothesis"."""


class Cell(NamedTuple):
    """One condition in one phase, as one group does it."""

    group: str
    phase: str
    condition: str
    levels: Mapping[str, str]  # by factor
    metrics: Sequence[str]  # that it has values of
    lacking: Mapping[str, str] = {}  # by metric that these people never have: why, and what to use

    def level(self, factor: str) -> str | None:
        return getattr(self, factor) if factor in BUILT_IN else self.levels.get(factor)


class Side(NamedTuple):
    """One of the things compared. A person's value of it is their mean over those of its cells that they did."""

    cells: list[Cell]
    window: Window | None = None

    def names(self, factor: str) -> list[str]:
        return _unique(level for cell in self.cells if (level := cell.level(factor)) is not None)

    def at(self, factor: str, level: str) -> "Side":
        return self._replace(cells=[cell for cell in self.cells if cell.level(factor) == level])

    def divided(self, axes: list["Axis"], windows: Windows | None = None) -> "Sides":
        sides = {}
        for levels in product(*(axis.levels for axis in axes)):
            side = self
            for axis, level in zip(axes, levels, strict=True):
                side = _part(side, axis.factor, level, windows or {})
            sides[levels] = side
        return sides

    def inside(self, window: Window) -> "Side":
        side = self.at("phase", window.phase)._replace(window=window)
        return side.at("condition", window.condition) if window.condition else side


Sides = dict[tuple[str, ...], Side]  # by their level on each axis


class Axis(NamedTuple):
    """A factor, with those of its levels that are compared."""

    factor: str
    levels: tuple[str, ...]


class Arm(NamedTuple):
    """People who all did the same sides: one for each combination of the levels within people."""

    groups: list[str]
    sides: list[Side]


@dataclass(frozen=True)
class Contrast:
    axes: list[Axis]
    between: list[Axis]  # those of them of which each person has one level
    arms: list[Arm]  # one for each combination of the levels between people
    baseline: Side | None = None
    phase: str = ""  # what the sides have in common
    condition: str = ""
    group: str = ""

    @property
    def within(self) -> list[Axis]:
        return [axis for axis in self.axes if axis not in self.between]

    @property
    def sides(self) -> list[Side]:
        return [side for arm in self.arms for side in arm.sides]


def check_hypothesis_names(protocol: "Protocol") -> None:
    """Raises ValueError. Stored protocols pass through this too."""
    windows = protocol.analysis.windows
    names, plain = _levels_by_factor(protocol, windows), _levels_by_factor(protocol, {})
    for name, window in windows.items():
        if any(name in plain[kind] for kind in BUILT_IN):
            raise ValueError(f"the window '{name}' has the name of a condition, phase or group. Rename it")
        check_known(f"the window '{name}'", [window.phase], "phase", plain["phase"])
        check_known(f"the window '{name}'", _given(window.condition), "condition", plain["condition"])
    for hypothesis in protocol.hypotheses:
        try:
            _check_names_in(hypothesis, names, list(protocol.factors))
        except ValueError as fault:
            raise ValueError(f"{fault}. {INHERITED}") from None


def _check_names_in(hypothesis: Hypothesis, names: Mapping[str, list[str]], factors: list[str]) -> None:
    place = f"hypothesis {hypothesis.name}"
    for kind in BUILT_IN:
        check_known(place, _given(getattr(hypothesis, kind)), kind, names[kind])
    check_known(place, _given(hypothesis.baseline), "phase", names["phase"])
    check_known(place, _given(hypothesis.factor), "factor", factors)
    check_known(place, hypothesis.interaction or (), "factor", [*factors, *BUILT_IN])
    if not hypothesis.interaction and not _phase_and_condition(hypothesis, names):
        _check_compared(place, hypothesis, names)


def _check_compared(place: str, hypothesis: Hypothesis, names: Mapping[str, list[str]]) -> None:
    factor, *others = _nearest_factors(hypothesis, names)
    if factor in BUILT_IN:
        check_known(place, hypothesis.compared, factor, names[factor])
        return
    check_known(f"{place}, of the factor {factor},", hypothesis.compared, "level", names[factor])
    if others:
        raise ValueError(
            f'{place} could be meant of {" or ".join([factor, *others])}. Say which, as in factor = "{factor}"'
        )


def _levels_by_factor(protocol: "Protocol", windows: Windows) -> dict[str, list[str]]:
    phases = [phase.name for phase in protocol.phases]
    for name, window in sorted(windows.items(), key=lambda item: item[1].first is not None):
        phases.insert(phases.index(window.phase) + 1 if window.phase in phases else len(phases), name)
    built_in = {"condition": list(protocol.conditions), "phase": phases, "group": list(protocol.groups)}
    return built_in | {name: list(map(level_name, factor.levels)) for name, factor in protocol.factors.items()}


def _nearest_factors(hypothesis: Hypothesis, names: Mapping[str, list[str]]) -> list[str]:
    """Those that have the most of the compared names among their levels."""
    if hypothesis.factor:
        return [hypothesis.factor]
    matches = {factor: len(set(hypothesis.compared) & set(levels)) for factor, levels in names.items()}
    return [factor for factor, count in matches.items() if count == max(matches.values())]


def _phase_and_condition(hypothesis: Hypothesis, names: Mapping[str, list[str]]) -> tuple[str, str] | None:
    """If it compares a phase or window with a condition, their names in that order."""
    compared = hypothesis.compared
    if hypothesis.factor or len(compared) != 2 or any(set(compared) <= set(levels) for levels in names.values()):
        return None
    for phase, condition in permutations(compared):
        if phase in names["phase"] and condition in names["condition"]:
            return phase, condition
    return None


def resolve(
    protocol: "Protocol", windows: Windows, hypothesis: Hypothesis, metric: str, cells: Sequence[Cell]
) -> Contrast:
    """Raises Untestable."""
    if pair := _phase_and_condition(hypothesis, _levels_by_factor(protocol, windows)):
        contrast = _against_a_phase(*pair, windows, hypothesis, metric, cells)
    else:
        contrast = _of_factors(protocol, windows, hypothesis, metric, cells)
    _refuse_to_pool_tasks(protocol, contrast, metric)
    if hypothesis.baseline:
        return replace(contrast, baseline=_baseline(contrast, hypothesis.baseline, windows, metric, cells))
    return contrast


def _refuse_to_pool_tasks(protocol: "Protocol", contrast: Contrast, metric: str) -> None:
    """Two tasks may share no more than a metric's name. Whoever makes the task a factor does mean to average them."""
    if len(protocol.tasks) == 1 or any(factor.setting == "task.kind" for factor in protocol.factors.values()):
        return
    for side in contrast.sides:
        tasks = _unique(protocol.task_of(name).name for name in side.names("condition") if name in protocol.conditions)
        if len(tasks) > 1 and len(protocol.metrics_by_task.get(metric, {}).keys() & tasks) > 1:
            raise Untestable(
                f"would average '{metric}' over the tasks {' and '.join(tasks)}, which each have their own. "
                f'Add a condition to it, as in condition = "{side.cells[0].condition}"'
            )


def _narrowing(hypothesis: Hypothesis, factors: Iterable[str]) -> dict[str, str]:
    return {factor: name for factor in factors if (name := getattr(hypothesis, factor))}


def _narrowed(cells: Sequence[Cell], narrowing: Mapping[str, str], windows: Windows) -> Side:
    side = Side(list(cells))
    for factor, name in narrowing.items():
        side = _part(side, factor, name, windows)
    return side


def _against_a_phase(
    phase: str, condition: str, windows: Windows, hypothesis: Hypothesis, metric: str, cells: Sequence[Cell]
) -> Contrast:
    """The hypothesis's `condition` chooses among the phase's, and its `phase` among the condition's other phases."""

    def side_of(factor: str, name: str, narrowed_by: str) -> Side:
        narrowing = _narrowing(hypothesis, [narrowed_by, "group"])
        side = _narrowed(cells, narrowing | {factor: name}, windows)
        return _measured(side, metric, f"the {factor} '{name}'", narrowing)

    of_phase, of_condition = side_of("phase", phase, "condition"), side_of("condition", condition, "phase")
    if elsewhere := [cell for cell in of_condition.cells if cell not in of_phase.cells]:
        of_condition = of_condition._replace(cells=elsewhere)
    _refuse_a_choice("condition", of_phase.names("condition"))
    _refuse_a_choice("phase", of_condition.names("phase"))
    sides: Sides = {(phase,): of_phase, (condition,): of_condition}
    if of_phase == of_condition:
        raise Untestable(f"compares '{phase}' with '{condition}', which are the same trials. Name two that differ")
    return replace(arrange([Axis("phase", (phase, condition))], sides), group=hypothesis.group or "")


def _refuse_a_choice(factor: str, names: list[str]) -> None:
    if len(names) > 1:
        raise Untestable(
            f'could be meant of the {factor} {" or ".join(names)}. Add one to it, as in {factor} = "{names[-1]}"'
        )


def _of_factors(
    protocol: "Protocol", windows: Windows, hypothesis: Hypothesis, metric: str, cells: Sequence[Cell]
) -> Contrast:
    narrowing = _narrowing(hypothesis, BUILT_IN)
    meant = _narrowed(cells, narrowing, windows)
    axes = _axes(protocol, windows, hypothesis, _measuring(meant, metric))
    sides = meant.divided(axes, windows)
    if {axis.factor for axis in axes} == {"group", "phase"} and not all(side.cells for side in sides.values()):
        raise Untestable(
            "needs every group in every phase. To compare how two groups changed, "
            "name them as `lower` and `higher`, with a `phase` and a `baseline`"
        )
    sides = {levels: _measured(side, metric, _describe(axes, levels), narrowing) for levels, side in sides.items()}
    sides, common = _in_common(sides, axes, metric)
    return replace(arrange(axes, sides), **(common | narrowing))  # type: ignore[arg-type]


def _axes(protocol: "Protocol", windows: Windows, hypothesis: Hypothesis, meant: Side) -> list[Axis]:
    """With their levels in the protocol's order."""
    names = _levels_by_factor(protocol, windows)
    if not hypothesis.interaction:
        factor = _nearest_factors(hypothesis, names)[0]
        return [Axis(factor, _in_order(hypothesis.compared, names.get(factor, [])))]
    axes = [Axis(factor, _in_order(meant.names(factor), names.get(factor, []))) for factor in hypothesis.interaction]
    for axis in axes:
        if len(axis.levels) < 2:
            raise Untestable(f"needs values at two levels of {axis.factor}, and has them at {len(axis.levels)}")
    return axes


def _in_order(names: Sequence[str], order: list[str]) -> tuple[str, ...]:
    return tuple(_unique(name for name in [*order, *names] if name in names))


def _part(side: Side, factor: str, level: str, windows: Windows) -> Side:
    return side.inside(windows[level]) if factor == "phase" and level in windows else side.at(factor, level)


def _describe(axes: list[Axis], levels: tuple[str, ...]) -> str:
    if len(axes) > 1:
        return " with ".join(f"{axis.factor} '{level}'" for axis, level in zip(axes, levels, strict=True))
    return f"the {axes[0].factor if axes[0].factor in BUILT_IN else 'level'} '{levels[0]}'"


def _measuring(side: Side, metric: str) -> Side:
    return side._replace(cells=[cell for cell in side.cells if metric in cell.metrics])


def _measured(side: Side, metric: str, name: str, narrowing: Mapping[str, str]) -> Side:
    """Its cells that have the metric. There must be some."""
    narrowed = "".join(f' with {factor} = "{level}"' for factor, level in narrowing.items())
    if not side.cells:
        change = f"Change or remove its `{'` or `'.join(narrowing)}`" if narrowing else "Put that in a phase"
        raise Untestable(f"compares {name}, which has no trials{narrowed}. {change}, or remove the hypothesis")
    measured = _measuring(side, metric)
    if not measured.cells:
        others = _unique(other for cell in side.cells for other in cell.metrics)
        advice = side.cells[0].lacking.get(metric, f"Choose from {', '.join(others)}")
        raise Untestable(f"names '{metric}', which is not measured in {name}{narrowed}. {advice}")
    return measured


def _in_common(sides: Sides, axes: list[Axis], metric: str) -> tuple[Sides, dict[str, str]]:
    """Phases are compared in one condition, and everything else in one phase. Also returns which that is."""
    factors = [axis.factor for axis in axes]
    if "phase" in factors and set(factors) - {"phase", "group"}:
        return sides, {}
    key = "condition" if "phase" in factors else "phase"
    places = [side.names(key) for side in sides.values()]
    shared = [name for name in places[0] if all(name in names for names in places)]
    _refuse_a_choice(key, shared)
    if shared:
        return {levels: side.at(key, shared[0]) for levels, side in sides.items()}, {key: shared[0]}
    if {"condition", "phase"} & set(factors) and all(len(names) == 1 for names in places):
        return sides, {}
    kind = factors[0] if factors[0] in BUILT_IN else "level"
    advice = _way_out(axes, key, places)
    raise Untestable(f"compares {kind}s that have '{metric}' in no {key} together. Give them one, or {advice}")


def _way_out(axes: list[Axis], key: str, places: list[list[str]]) -> str:
    """What can be compared instead. `places` has each side's phases, or its conditions, as `key` says."""
    factor, levels = axes[0]
    if len(axes) > 1 or factor not in ("phase", "condition"):
        return f"compare two {key}s: {' or '.join(places[0])} with {' or '.join(places[-1])}"
    kept, replaced = (0, 1) if len(places[0]) <= len(places[1]) else (1, 0)
    return f'compare a {factor} with a {key}, such as "{levels[kept]}" with "{places[replaced][0]}"'


def arrange(axes: list[Axis], sides: Sides) -> Contrast:
    """A factor is compared between people if no group does two of its levels. Raises Untestable."""
    between = [axis for index, axis in enumerate(axes) if axis.levels[1:] and not _varies_in_a_group(index, sides)]
    within = [axis for axis in axes if axis not in between]
    arms = []
    for outer in product(*(axis.levels for axis in between)):
        arm_sides = []
        for inner in product(*(axis.levels for axis in within)):
            level_on = dict(zip([*between, *within], [*outer, *inner], strict=True))
            arm_sides.append(sides[tuple(level_on[axis] for axis in axes)])
        done = [side.names("group") for side in arm_sides]
        groups = [group for group in done[0] if all(group in names for names in done)]
        if not groups:
            raise Untestable(f"needs people who do every level of {' and '.join(axis.factor for axis in within)}")
        arms.append(Arm(groups, arm_sides))
    return Contrast(axes, between, arms)


def _varies_in_a_group(index: int, sides: Sides) -> bool:
    done = {(cell.group, levels[index]) for levels, side in sides.items() for cell in side.cells}
    return len(done) > len({group for group, _ in done})


def _baseline(contrast: Contrast, name: str, windows: Windows, metric: str, cells: Sequence[Cell]) -> Side:
    """In the conditions that are compared, if the baseline has any of them."""
    whole = _part(Side(list(cells)), "phase", name, windows)
    whole = _measured(whole, metric, f"its baseline '{name}'", {})
    compared = {condition for side in contrast.sides for condition in side.names("condition")}
    baseline = whole._replace(cells=[cell for cell in whole.cells if cell.condition in compared] or whole.cells)
    for arm in contrast.arms:
        if lacking := [group for group in arm.groups if group not in baseline.names("group")]:
            raise Untestable(f"has the baseline '{name}', in which the group '{lacking[0]}' has no '{metric}'")
    return baseline


def _given(name: str | None) -> list[str]:
    return [name] if name else []


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
