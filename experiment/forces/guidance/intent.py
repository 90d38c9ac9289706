"""Recognising the operator's target with the model's own posterior, and completing the move."""

from experiment.compiled import compiled
from experiment.forces.guidance.curve import point
from experiment.forces.guidance.records import Completion
from experiment.learning.recognition import SLIP, Recogniser, observe, reset
from experiment.plugins import Record
from experiment.plugins.plane import released
from hardware.limits import limited
from protocols.steering import POINTS

FADE_S = 0.3  # of the completing force
GIVE_UP_S = 0.5


@compiled
def filters(recognising: Record, model: Record, targets: int) -> Recogniser:
    states, longest = model.count, model.longest
    return Recogniser(
        model.means_m[:targets, :states],
        model.whitening[:targets, :states],
        model.log_peaks[:targets, :states],
        model.hazard[:states, :longest],
        model.transitions[:states, :states],
        model.initial[:states],
        SLIP,
        recognising.log_emissions[:states],
        recognising.belief[:targets, :states, :longest],
        recognising.occupancy[:targets, :states],
        recognising.log_evidence[:targets],
        recognising.posterior[:targets],
    )


@compiled
def begin_recognising(state: Record, guide: Record, tool_m: complex) -> None:
    recognising = state.recognising
    reset(filters(recognising, guide.recogniser, guide.curve_count))
    recognising.seen_m[0], recognising.seen_m[1] = tool_m.real, tool_m.imag
    recognising.chosen = -1


@compiled
def recognise(io: Record, guide: Record, state: Record) -> None:
    recognising, model, before = state.recognising, guide.recogniser, state.recognised_path
    if recognising.chosen >= 0 and model.completion == Completion.slave.value:
        return  # the tool's motion is no longer the operator's
    if abs(io.tool_m - complex(recognising.seen_m[0], recognising.seen_m[1])) < model.step_m:
        return
    recognising.seen_m[0], recognising.seen_m[1] = io.tool_m.real, io.tool_m.imag
    likeliest = observe(filters(recognising, model, guide.curve_count), recognising.seen_m)
    if recognising.posterior[likeliest] >= model.confidence:
        recognising.chosen, recognising.carried_index = likeliest, state.index[likeliest]
        state.recognised_path = model.paths[likeliest]
    else:
        recognising.chosen, recognising.helped_s, state.recognised_path = -1, 0.0, 0
    io.switched |= state.recognised_path != before


@compiled
def complete(io: Record, guide: Record, state: Record) -> None:
    """Once the target is recognised, push the hand along its curve, or carry the slave along it."""
    recognising, model, curve = state.recognising, guide.recogniser, state.recognising.chosen
    if curve < 0:
        return
    recognising.helped_s += io.dt_s
    fade, end = min(1.0, recognising.helped_s / FADE_S), model.ends[curve]
    if model.completion == Completion.guidance.value:
        x, y = point(guide, state.parameters, curve, min(end, state.index[curve] + POINTS // 50))
        stiffness = guide.stiffness_n_m[curve, end]
        fx, fy = limited(stiffness * (x - state.ref_x_m), stiffness * (y - state.ref_y_m), model.completion_force_n)
        io.force_n += fade * complex(fx, fy)
    elif recognising.arrived_s > GIVE_UP_S:  # this was not the target after all, so the operator takes over
        io.force_n, io.slave_offset_m = 0j, released(io.slave_offset_m, io.dt_s)
    else:
        recognising.arrived_s += io.dt_s * (recognising.carried_index >= end)
        advance = model.completion_speed_m_s * io.dt_s / model.point_spacing_m
        recognising.carried_index = min(end, recognising.carried_index + advance)
        x, y = point(guide, state.parameters, curve, int(recognising.carried_index))
        io.slave_offset_m = fade * (complex(x, y) - io.hand_m)
        io.force_n *= 1 - fade
