"""Recognising the operator's target with the model's own posterior, and completing the move."""

import math

from experiment.compiled import compiled
from experiment.controller.curve import point
from experiment.controller.records import POINTS, Completion
from experiment.learning.recognition import SLIP, Recogniser, observe, reset
from hardware.device import Record
from hardware.limits import limited

FADE_S = 0.3  # of the completing force
GIVE_UP_S = 0.5
RELEASE_M_S = 0.05  # a slave that went on its own comes back to the master at this speed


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
def begin_recognising(state: Record, plan: Record) -> None:
    recognising = state.recognising
    reset(filters(recognising, plan.recogniser, plan.guide.curve_count))
    recognising.seen_m[0], recognising.seen_m[1] = state.sample.slave_x_m, state.sample.slave_y_m
    recognising.chosen, recognising.helped_s, recognising.arrived_s = -1, 0.0, 0.0


@compiled
def recognise(state: Record, plan: Record) -> None:
    recognising, model, sample = state.recognising, plan.recogniser, state.sample
    if recognising.chosen >= 0 and model.completion == Completion.slave.value:
        return  # the tool's motion is no longer the operator's
    if math.hypot(sample.slave_x_m - recognising.seen_m[0], sample.slave_y_m - recognising.seen_m[1]) < model.step_m:
        return
    recognising.seen_m[0], recognising.seen_m[1] = sample.slave_x_m, sample.slave_y_m
    likeliest = observe(filters(recognising, model, plan.guide.curve_count), recognising.seen_m)
    if recognising.posterior[likeliest] >= model.confidence:
        recognising.chosen, recognising.carried_index = likeliest, state.index[likeliest]
        sample.recognised_path = model.paths[likeliest]
    else:
        recognising.chosen, recognising.helped_s, sample.recognised_path = -1, 0.0, 0


@compiled
def complete(state: Record, plan: Record, dt_s: float, command: Record) -> None:
    """Once the target is recognised, push the hand along its curve, or carry the slave along it."""
    recognising, model, sample, curve = (
        state.recognising,
        plan.recogniser,
        state.sample,
        state.recognising.chosen,
    )
    if curve < 0:
        return
    recognising.helped_s += dt_s
    fade = min(1.0, recognising.helped_s / FADE_S)
    end = model.ends[curve]
    if model.completion == Completion.guidance.value:
        x, y = point(plan.guide, sample.parameters, curve, min(end, state.index[curve] + POINTS // 50))
        stiffness = plan.guide.stiffness_n_m[curve, end]
        fx, fy = limited(stiffness * (x - sample.ref_x_m), stiffness * (y - sample.ref_y_m), model.completion_force_n)
        sample.guidance_fx_n += fade * fx
        sample.guidance_fy_n += fade * fy
    elif recognising.arrived_s > GIVE_UP_S:  # this was not the target after all, so the operator takes over
        release_slave(command, dt_s)
        sample.guidance_fx_n = sample.guidance_fy_n = 0
    else:
        recognising.arrived_s += dt_s * (recognising.carried_index >= end)
        advance = model.completion_speed_m_s * dt_s / model.point_spacing_m
        recognising.carried_index = min(end, recognising.carried_index + advance)
        x, y = point(plan.guide, sample.parameters, curve, int(recognising.carried_index))
        command.slave_offset_x_m = fade * (x - sample.master_x_m)
        command.slave_offset_y_m = fade * (y - sample.master_y_m)
        sample.guidance_fx_n *= 1 - fade
        sample.guidance_fy_n *= 1 - fade


@compiled
def release_slave(command: Record, dt_s: float) -> None:
    x, y = command.slave_offset_x_m, command.slave_offset_y_m
    left_m = math.sqrt(x * x + y * y) - RELEASE_M_S * max(dt_s, 0.0)
    command.slave_offset_x_m, command.slave_offset_y_m = limited(x, y, left_m)
