"""Look-ahead guidance towards the reference (equations 1 and 2 of Seuren 2018), and the adapters that move it."""

import math

import numpy as np

from experiment.compiled import compiled
from experiment.forces.guidance.curve import WINDOW, blend, nearest, point
from experiment.forces.guidance.frame_filter import adapt_frames, reset_frames
from experiment.forces.guidance.igmm import adapt_igmm, reset_igmm
from experiment.forces.guidance.intent import begin_recognising, complete, recognise
from experiment.forces.guidance.records import GUIDE, STATE, Adapter
from experiment.plugins import Record, kernel
from protocols.steering import POINTS


@compiled
def begin(io: Record, guide: Record, state: Record, ahead_m: complex) -> None:
    for curve in range(guide.curve_count):
        # The first half only: on a loop, the end of the reference may be nearer than its start.
        state.index[curve] = nearest(state, guide, state.parameters, curve, 0, POINTS // 2, ahead_m.real, ahead_m.imag)
    begin_recognising(state, guide, io.tool_m)
    reset_igmm(state.adapting, guide.igmm)
    reset_frames(state, guide.frames, io.tool_m)


@compiled
def adapt(io: Record, guide: Record, state: Record) -> None:
    x, y = io.tool_m.real, io.tool_m.imag
    if guide.adapter == Adapter.igmm.value:
        adapt_igmm(state, guide.igmm, x, y)
    elif guide.adapter == Adapter.frames.value:
        moved_m = np.complex64(io.tool_m - io.last_tool_m)
        adapt_frames(state, guide, guide.frames, x, y, math.sqrt(moved_m.real**2 + moved_m.imag**2))
    elif guide.adapter == Adapter.slow.value and not math.isnan(io.message[0]):
        blend(state, guide, io.message, guide.blend_speed_m_s * io.dt_s)


@compiled
def pull(guide: Record, state: Record, ahead_m: complex) -> complex:
    """The force. Several curves are weighed by how likely their targets are."""
    ref_x = ref_y = stiffness = 0.0
    for curve in range(guide.curve_count):
        wanted = nearest(state, guide, state.parameters, curve, state.index[curve], WINDOW, ahead_m.real, ahead_m.imag)
        state.index[curve] += min(1, max(-1, wanted - state.index[curve]))  # no point is skipped
        x, y = point(guide, state.parameters, curve, state.index[curve])
        weight = state.recognising.posterior[curve]
        ref_x += weight * x
        ref_y += weight * y
        stiffness += weight * guide.stiffness_n_m[curve, state.index[curve]]
    state.ref_x_m, state.ref_y_m, state.stiffness_n_m = ref_x, ref_y, stiffness
    return stiffness * (complex(ref_x, ref_y) - ahead_m)


@kernel(GUIDE, STATE)
def guide_hand(io: Record, guide: Record, state: Record) -> None:
    ahead_m = io.tool_m + guide.look_ahead_s * io.hand_m_s
    if io.began:
        begin(io, guide, state, ahead_m)
    adapt(io, guide, state)
    io.force_n = pull(guide, state, ahead_m)
    if guide.recogniser.completion:
        recognise(io, guide, state)
        complete(io, guide, state)
