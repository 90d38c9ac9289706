"""What makes a protocol wrong or unsafe, beyond what its schema and its task can tell."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, combinations

import numpy as np
from pydantic import BaseModel

from experiment.controller.events import TICK_MARKERS
from experiment.controller.plan import Impedance, Plan
from experiment.controller.stability import is_stable
from experiment.plugins import Trial
from experiment.plugins.scene import outline_key
from hardware.device import HOLD_DAMPING_S, SPEED_FILTER_HZ
from hardware.drivers import Ratings
from protocols.errors import ProtocolError
from protocols.layers import combined, phase_layers
from protocols.safety import Safety
from protocols.schema import Protocol
from protocols.shown import is_shown

TICKS_A_WAVE = 4  # with fewer, a sine wave is no longer one
TYPED_IN_MM = 100  # times its default; a length that is a thousand times too large, give or take
WORKSPACE_M = 2.0


def as_rated(safety: Safety, rated: Ratings) -> Safety:
    """The defaults describe a Munin. Where a protocol has left them, another device's own handle counts."""
    known = {name: getattr(rated, name) for name in ("handle_kg", "handle_damping_ns_m", "slave_kg")}
    usual = [name for name in known if getattr(safety, name) == Safety.model_fields[name].default]
    return safety.model_copy(update={name: known[name] for name in usual if known[name] is not None})


def device_fault(trial: Trial, rate_hz: float, device: str, rated: Ratings) -> str | None:
    """Why the trial cannot be done on the device, if it cannot."""
    if trial.condition.task.needs_handle and not rated.has_handle:
        return f"the task '{trial.condition.task.name}' needs a handle, and the device '{device}' has none"
    return (
        _rendering_fault(trial.plan, rate_hz, device, rated)
        or stability_fault(trial.plan, rate_hz, trial.safety.delay_s, rated)
        or _reach_fault(trial, device, rated)
    )


def _reach_fault(trial: Trial, device: str, rated: Ratings) -> str | None:
    way_m = trial.scene.way_m
    points_m = [*trial.condition.task.hand_way(), *(() if way_m is None else way_m)]
    points_m += [point_m for term in trial.plan.acting.values() for point_m in term.carries_to_m]
    if not points_m or (furthest_m := np.hypot(*np.transpose(points_m)).max()) <= rated.reach_m + 1e-9:
        return None
    return (
        f"the task goes {1000 * furthest_m:.0f} mm from its origin, and '{device}' reaches {1000 * rated.reach_m:g} "
        "mm. Make the task smaller. If your device does go further, set reach_m under [setup.device_options]"
    )


def stability_fault(plan: Plan, rate_hz: float, delay_s: float, rated: Ratings) -> str | None:
    """Any of the forces may act without the others, so every sum of them must be stable."""
    safety = as_rated(plan.safety, rated)
    for names, total in chain.from_iterable(map(_sums, _simultaneous(plan))):
        if not is_stable(total, plan.timing.velocity_filter_hz, safety, rate_hz, delay_s):
            curl = f"a curl of {total.curl_ns_m:g} Ns/m, " if total.curl_ns_m else ""
            return (
                f"{' plus '.join(names)}, with {curl}a stiffness of {total.stiffness_n_m + total.tool_stiffness_n_m:g} "
                f"N/m and a damping of {total.damping_ns_m:g} Ns/m, is unstable on a {safety.handle_kg:g} kg "
                f"handle at {delay_s * 1000:g} ms of delay. "
                + ("Weaken the curl, or damp it" if curl else "Change the stiffness, or the damping or look-ahead")
            )
    return _hold_fault(safety, rate_hz, delay_s, rated)


def _simultaneous(plan: Plan) -> list[dict[str, Impedance]]:
    """What may act while an attempt runs, and what between two. The task's own force is in both."""
    running, between = {}, {}
    for name, term in plan.acting.items():
        if term is plan.task or not term.between_attempts:
            running[name] = term.impedance
        if term is plan.task or term.between_attempts:
            between[name] = term.impedance
    return [running, between]


def _sums(impedances: dict[str, Impedance]) -> Iterator[tuple[tuple[str, ...], Impedance]]:
    """Of every choice among them, with their names."""
    stated = [name for name, impedance in impedances.items() if any(impedance)]
    for count in range(1, len(stated) + 1):
        for names in combinations(stated, count):
            yield names, Impedance(*np.sum([impedances[name] for name in names], axis=0))


def _hold_fault(safety: Safety, rate_hz: float, delay_s: float, rated: Ratings) -> str | None:
    """The spring on a third axis acts alone there."""
    if not rated.hold_n_m:
        return None
    spring = Impedance(rated.hold_n_m, rated.hold_n_m * HOLD_DAMPING_S)
    if is_stable(spring, SPEED_FILTER_HZ, safety.model_copy(update={"slave_kg": 0.0}), rate_hz, delay_s):
        return None
    return (
        f"the spring of {rated.hold_n_m:g} N/m that holds the handle in its plane is unstable on a "
        f"{safety.handle_kg:g} kg handle at {delay_s * 1000:g} ms of delay. Lower hold_n_m under [setup.device_options]"
    )


def _rendering_fault(plan: Plan, rate_hz: float, device: str, rated: Ratings) -> str | None:
    """Whether the device can make all the forces at once."""
    if not rated.max_force_n:
        return _mouse_fault(plan, device)
    limit_n = min(plan.safety.max_force_n, rated.max_force_n)
    for impedances in _simultaneous(plan):
        if fault := _rating_fault(list(impedances.values()), limit_n, rate_hz, device, rated):
            return fault
    return None


def _mouse_fault(plan: Plan, device: str) -> str | None:
    for name, term in plan.acting.items():
        if term.between_attempts:
            return f"'{device}' has no motors, so it cannot carry the hand back. Set block.carry_back = false"
        if term.carries_to_m:
            return f"the hand is to be carried, and '{device}' has no motors to do that. Use a device that has"
        if term.must_be_felt:
            return f"the force '{name}' must be felt, and '{device}' has no motors"
    return None


def _rating_fault(acting: list[Impedance], limit_n: float, rate_hz: float, device: str, rated: Ratings) -> str | None:
    total = Impedance(*np.sum([Impedance(), *acting], axis=0))
    for what, asked, most, unit in (
        ("stiffness", total.stiffness_n_m + total.tool_stiffness_n_m, rated.max_stiffness_n_m, "N/m"),
        ("damping", abs(complex(total.damping_ns_m, total.curl_ns_m)), rated.max_damping_ns_m, "Ns/m"),
        ("force", total.force_n, limit_n, "N"),
        ("frequency", max((impedance.frequency_hz for impedance in acting), default=0), rate_hz / TICKS_A_WAVE, "Hz"),
    ):
        if asked > most:
            return f"the forces need a {what} of {asked:g} {unit}, and '{device}' renders at most {most:g} {unit}"
    return None


def unit_faults(table: BaseModel | dict, place: str = "") -> Iterator[str]:
    """Lengths that look like millimetres."""
    if isinstance(table, dict):
        values, too_long_m = table, {}
    else:
        values, too_long_m = {name: getattr(table, name) for name in type(table).model_fields}, _too_long_m(type(table))
    for name, value in values.items():
        if isinstance(value, float):
            if value >= too_long_m.get(name, math.inf):
                yield f"{place}{name} is in metres, not millimetres. For {value:g} mm, write {value / 1000:g}"
        elif isinstance(value, BaseModel | dict):
            yield from unit_faults(value, f"{place}{name}.")


@cache
def _too_long_m(table: type[BaseModel]) -> dict[str, float]:
    """By field. A length whose own limit is beyond any workspace may be large on purpose."""
    found = {}
    for name, field in table.model_fields.items():
        is_length = name.endswith("_m") and not name.endswith(("_n_m", "_ns_m"))
        limit_m = max((getattr(rule, "le", 0) for rule in field.metadata), default=0)
        if is_length and isinstance(field.default, float) and field.default > 0 and limit_m <= WORKSPACE_M:
            found[name] = TYPED_IN_MM * field.default
    return found


def live_range_fault(trial: Trial) -> str | None:
    """Only the values that a procedure says it shows are checked."""
    if trial.live is None:
        return None
    setting, low, high = trial.live
    if low < high and all(is_shown(trial.condition.procedure, {setting: end}) for end in (low, high)):
        return None
    return f"the procedure's live setting {setting} goes from {low:g} to {high:g}, which is not within its levels_shown"


def check_trigger_codes(protocol: Protocol, events: Sequence[str]) -> None:
    for name in protocol.recorders.trigger_codes:
        if name not in (*TICK_MARKERS, *events):
            known = [*events, *(marker for marker in TICK_MARKERS if not marker.startswith("button")), "button_1"]
            raise ProtocolError(
                f"recorders.trigger_codes has a code for '{name}', which nothing in this study emits. "
                f"There are {', '.join(known)}, button_2 and so on."
            )


def check_sheets(protocol: Protocol) -> None:
    """Under a camera, each outline is a printed sheet, and the tool is seen where it is."""
    if protocol.setup.camera is not None:
        for variant in protocol.variants:
            if variant.condition.block.visual_gain != 1:
                raise ProtocolError(
                    f"In the protocol's {variant.place}, block.visual_gain cannot move the tool in a camera's picture. "
                    "Leave out setup.camera."
                )
    for group in protocol.listed if protocol.setup.camera is not None else ():
        for phase, name in ((phase, name) for phase, names in protocol.phases_of(group) for name in names):
            condition = protocol.condition(name, group)
            ends = (protocol.varied(condition, combined(phase_layers(phase, name, end))) for end in (0, 1))
            if len({outline_key(end.task.outline()) for end in ends}) > 1:
                raise ProtocolError(
                    f"The protocol's phase '{phase.name}' changes the task's outline gradually, so under a camera "
                    "every trial would need a sheet of its own."
                )
