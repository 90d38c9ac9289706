"""A Kalman estimate of how the task frames are off, from the operator's cross-track error.

It sees the tool's position and its own reference, and nothing else. Everything goes by distance
travelled, so a still hand changes nothing and the loop's rate does not matter.
"""

import math

from experiment.compiled import compiled
from experiment.forces.guidance.curve import blend, nearest, point
from experiment.forces.guidance.records import FRAME_PARAMETERS
from experiment.plugins import Record
from protocols.steering import POINTS

STRIDE_M = 0.001
REACH = 200  # points
TANGENT_POINTS = 10
HEADING_WEIGHT = 1.0
MOST_SDS = 2.5  # a frame is never believed to be further off than this
MAX_SQUEEZE = 0.9
UNFOLDINGS = 4


@compiled
def reset_frames(state: Record, settings: Record, tool_m: complex) -> None:
    adapting = state.adapting
    adapting.updated_at.x_m, adapting.updated_at.y_m = tool_m.real, tool_m.imag
    adapting.nearest, adapting.proof_m, adapting.unspent_m = state.index[0], 0.0, 0.0
    for m in range(FRAME_PARAMETERS):
        adapting.estimate[m] = adapting.carried[m] = state.parameters[m]
        for n in range(FRAME_PARAMETERS):
            adapting.covariance[m, n] = settings.prior[m, n]


@compiled
def measure(state: Record, guide: Record, x: float, y: float, heading: complex) -> tuple[float, float]:
    """How far (x, y) is to the left of the estimated reference, and to the left of the one that it began with.

    Also sets how far each parameter would move the reference to the left there.
    """
    adapting = state.adapting
    i = adapting.nearest = nearest(state, guide, adapting.estimate, 0, adapting.nearest, REACH, x, y)
    x0, y0 = point(guide, adapting.estimate, 0, max(0, i - TANGENT_POINTS))
    x1, y1 = point(guide, adapting.estimate, 0, min(POINTS - 1, i + TANGENT_POINTS))
    # Where a wrong reference swerves, its own normal points along the way. So the tool's heading has a say.
    tangent = complex(x1 - x0, y1 - y0) / max(math.hypot(x1 - x0, y1 - y0), 1e-9)
    along = tangent + heading * math.copysign(HEADING_WEIGHT, (heading * tangent.conjugate()).real)
    left_x, left_y = -along.imag / abs(along), along.real / abs(along)
    offset_m = left_x * (x - guide.curves_m[0, 0, i]) + left_y * (y - guide.curves_m[0, 1, i])
    correction_m = carried_m = 0.0
    for m in range(FRAME_PARAMETERS):
        adapting.sensitivity[m] = left_x * guide.basis[m, 0, i] + left_y * guide.basis[m, 1, i]
        correction_m += adapting.sensitivity[m] * adapting.estimate[m]
        carried_m += adapting.sensitivity[m] * adapting.carried[m]
    return offset_m - correction_m, offset_m - carried_m


@compiled
def dead_band(state: Record, settings: Record, offset_m: float) -> float:
    """Errors within it are the operator's own. It closes once the tool has kept away from the initial reference.

    Until then the reference is only dragged along at the band's edge, so it still pulls a slipping hand back.
    """
    adapting = state.adapting
    if adapting.proof_m < 2 * settings.proof_m:
        evidence_m = STRIDE_M if abs(offset_m) > state.first_band_m else -STRIDE_M
        adapting.proof_m = max(0.0, adapting.proof_m + evidence_m)
    closed = min(1.0, max(0.0, adapting.proof_m / settings.proof_m - 1))
    return (1 - closed) * state.first_band_m + closed * settings.last_band_m


@compiled
def spread(adapting: Record) -> float:
    """Set `gain` to covariance @ sensitivity, and return the variance along the sensitivity."""
    variance = 0.0
    for m in range(FRAME_PARAMETERS):
        adapting.gain[m] = 0.0
        for n in range(FRAME_PARAMETERS):
            adapting.gain[m] += adapting.covariance[m, n] * adapting.sensitivity[n]
        variance += adapting.sensitivity[m] * adapting.gain[m]
    return variance


@compiled
def correct(adapting: Record, settings: Record, error_m: float) -> None:
    variance = spread(adapting) + settings.noise_sd_m**2
    forgetting = STRIDE_M / settings.memory_m
    for m in range(FRAME_PARAMETERS):
        most = MOST_SDS * math.sqrt(settings.prior[m, m])
        adapting.estimate[m] = min(most, max(-most, adapting.estimate[m] + adapting.gain[m] * error_m / variance))
        for n in range(FRAME_PARAMETERS):
            known = adapting.covariance[m, n] - adapting.gain[m] * adapting.gain[n] / variance
            adapting.covariance[m, n] = known + forgetting * (settings.prior[m, n] - known)


@compiled
def most_squeezed(state: Record, settings: Record) -> tuple[int, float]:
    """The piece of the reference that the estimate shortens most, and by what share of its length."""
    squeeze = state.window_m
    for i in range(POINTS):
        squeeze[0, i] = 0
    for m in range(FRAME_PARAMETERS):
        weight = state.adapting.estimate[m]
        for i in range(POINTS):
            squeeze[0, i] += weight * settings.squeeze[m, i]
    worst = 0
    for i in range(POINTS):
        if squeeze[0, i] > squeeze[0, worst]:
            worst = i
    return worst, squeeze[0, worst]


@compiled
def unfold(state: Record, settings: Record) -> None:
    """Keep every piece of the reference pointing forwards.

    That is linear in the parameters, so every blend between two such estimates points forwards too.
    """
    adapting = state.adapting
    for remaining in range(UNFOLDINGS, -1, -1):
        piece, squeeze = most_squeezed(state, settings)
        if squeeze <= MAX_SQUEEZE:
            return
        for m in range(FRAME_PARAMETERS):
            adapting.sensitivity[m] = settings.squeeze[m, piece]
        variance = spread(adapting)
        for m in range(FRAME_PARAMETERS):
            if remaining:  # the likeliest estimate that leaves this piece long enough
                adapting.estimate[m] -= adapting.gain[m] * (squeeze - 0.95 * MAX_SQUEEZE) / variance
            else:
                adapting.estimate[m] *= MAX_SQUEEZE / squeeze


@compiled
def adapt_frames(state: Record, guide: Record, settings: Record, x: float, y: float, moved_m: float) -> None:
    adapting = state.adapting
    dx, dy = x - adapting.updated_at.x_m, y - adapting.updated_at.y_m
    stride_m = math.sqrt(dx * dx + dy * dy)
    if stride_m >= STRIDE_M:
        adapting.updated_at.x_m, adapting.updated_at.y_m = x, y
        heading = complex(dx, dy) / stride_m
        ahead_m = complex(x, y) + settings.preview_m * heading
        error_m, offset_m = measure(state, guide, ahead_m.real, ahead_m.imag, heading)
        band_m = dead_band(state, settings, offset_m)
        if abs(error_m) > band_m:
            correct(adapting, settings, error_m - math.copysign(band_m, error_m))
            unfold(state, settings)
        elif not adapting.proof_m:  # it was a slip
            for m in range(FRAME_PARAMETERS):
                slip = adapting.estimate[m] - adapting.carried[m]
                adapting.estimate[m] = adapting.carried[m] + slip * (1 - STRIDE_M / settings.healing_m)
        adapting.unspent_m = settings.max_slope * STRIDE_M
    allowed_m = min(adapting.unspent_m, settings.max_slope * moved_m)
    if allowed_m > 0:
        adapting.unspent_m -= blend(state, guide, adapting.estimate, allowed_m)
