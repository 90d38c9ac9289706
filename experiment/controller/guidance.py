"""Look-ahead guidance towards the reference (equations 1 and 2 of Seuren 2018), and the adapters that move it."""

import math

from experiment.compiled import compiled
from experiment.controller.curve import WINDOW, blend, nearest, point
from experiment.controller.frame_filter import adapt_frames, reset_frames
from experiment.controller.igmm import adapt_igmm, reset_igmm
from experiment.controller.intent import begin_recognising
from experiment.controller.records import MAX_PARAMETERS, POINTS, Adapter
from hardware.device import Record


@compiled
def look_ahead(sample: Record, guide: Record) -> tuple[float, float]:
    ahead_s = guide.look_ahead_s
    return sample.slave_x_m + ahead_s * sample.master_vx_m_s, sample.slave_y_m + ahead_s * sample.master_vy_m_s


@compiled
def clear_guidance(state: Record) -> None:
    sample = state.sample
    sample.ref_x_m = sample.ref_y_m = sample.stiffness_n_m = math.nan
    sample.guidance_fx_n = sample.guidance_fy_n = sample.recognised_path = 0
    for m in range(MAX_PARAMETERS):
        sample.parameters[m] = 0


@compiled
def begin_guidance(state: Record, plan: Record) -> None:
    clear_guidance(state)
    x, y = look_ahead(state.sample, plan.guide)
    for curve in range(plan.guide.curve_count):
        # The first half only: on a loop, the end of the reference may be nearer than its start.
        state.index[curve] = nearest(state, plan.guide, state.sample.parameters, curve, 0, POINTS // 2, x, y)
    begin_recognising(state, plan)
    reset_igmm(state.adapting, plan.igmm)
    reset_frames(state, plan.frames)


@compiled
def adapt(state: Record, plan: Record, order: Record, moved_m: float, dt_s: float) -> None:
    x, y = float(state.sample.slave_x_m), float(state.sample.slave_y_m)
    if plan.guide.adapter == Adapter.igmm.value:
        adapt_igmm(state, plan.igmm, x, y)
    elif plan.guide.adapter == Adapter.frames.value:
        adapt_frames(state, plan.guide, plan.frames, x, y, moved_m)
    elif plan.guide.adapter == Adapter.beside.value:
        blend(state, plan.guide, order.proposal, plan.blend_speed_m_s * dt_s)


@compiled
def pull(state: Record, guide: Record) -> None:
    """Set the guidance force. Several curves are weighed by how likely their targets are."""
    sample = state.sample
    ahead_x, ahead_y = look_ahead(sample, guide)
    ref_x = ref_y = stiffness = 0.0
    for curve in range(guide.curve_count):
        wanted = nearest(state, guide, state.sample.parameters, curve, state.index[curve], WINDOW, ahead_x, ahead_y)
        state.index[curve] += min(1, max(-1, wanted - state.index[curve]))  # no point is skipped
        x, y = point(guide, state.sample.parameters, curve, state.index[curve])
        weight = state.recognising.posterior[curve]
        ref_x += weight * x
        ref_y += weight * y
        stiffness += weight * guide.stiffness_n_m[curve, state.index[curve]]
    sample.ref_x_m, sample.ref_y_m, sample.stiffness_n_m = ref_x, ref_y, stiffness
    sample.guidance_fx_n, sample.guidance_fy_n = stiffness * (ref_x - ahead_x), stiffness * (ref_y - ahead_y)
