"""The modified incremental Gaussian mixture model: Algorithm 1 of Seuren (2018).

Its parameters are each state's shift in x and y, followed by each state's orientation.
"""

import math

from experiment.compiled import compiled
from hardware.device import Record
from hardware.limits import limited


@compiled
def reset_igmm(adapting: Record, igmm: Record) -> None:
    for k in range(igmm.count):
        gaussian = adapting.gaussians[k]
        gaussian.saturation = igmm.presaturation
        gaussian.x_m, gaussian.y_m = igmm.means_m[k, 0], igmm.means_m[k, 1]
        gaussian.xx_m2, gaussian.yy_m2 = igmm.covariances_m2[k, 0, 0], igmm.covariances_m2[k, 1, 1]
        gaussian.xy_m2 = igmm.covariances_m2[k, 0, 1]


@compiled
def log_density(dx: float, dy: float, xx: float, xy: float, yy: float) -> float:
    determinant = xx * yy - xy * xy
    distance2 = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
    return -0.5 * (distance2 + math.log(math.tau**2 * determinant))


@compiled
def weigh(adapting: Record, igmm: Record, x: float, y: float) -> None:
    """Set each state's p(k|x)."""
    greatest, total = -math.inf, 0.0
    for k in range(igmm.count):
        each = adapting.gaussians[k]
        each.likelihood = log_density(x - each.x_m, y - each.y_m, each.xx_m2, each.xy_m2, each.yy_m2)
        greatest = max(greatest, each.likelihood)
    for k in range(igmm.count):
        each = adapting.gaussians[k]
        if igmm.posterior:
            each.likelihood = igmm.priors[k] * math.exp(each.likelihood - greatest)
        else:
            each.likelihood = math.exp(each.likelihood)
        total += each.likelihood
    for k in range(igmm.count if igmm.posterior else 0):
        adapting.gaussians[k].likelihood /= total


@compiled
def turn_towards(gaussian: Record, xx: float, xy: float, yy: float) -> None:
    """AffineRotation: take the main axis of (xx, xy, yy), and keep the variances along the axes.

    A covariance is m I + h [[cos 2a, sin 2a], [sin 2a, -cos 2a]], and only the angle a changes.
    """
    m = (gaussian.xx_m2 + gaussian.yy_m2) / 2
    h = math.sqrt((gaussian.xx_m2 - m) ** 2 + gaussian.xy_m2**2)
    other_h = math.sqrt(((xx - yy) / 2) ** 2 + xy**2)
    if other_h > 0:
        cos_2a, sin_2a = (xx - yy) / 2 / other_h, xy / other_h
        gaussian.xx_m2, gaussian.xy_m2, gaussian.yy_m2 = m + h * cos_2a, h * sin_2a, m - h * cos_2a


@compiled
def adapt_igmm(state: Record, igmm: Record, x: float, y: float) -> None:
    weigh(state.adapting, igmm, x, y)
    parameters = state.parameters
    for k in range(igmm.count):
        each = state.adapting.gaussians[k]
        each.saturation = min(each.saturation + each.likelihood, igmm.max_saturation)  # lines 3, 4
        omega = igmm.alpha * each.likelihood / each.saturation  # 5, 6
        dx, dy = limited(omega * (x - each.x_m), omega * (y - each.y_m), igmm.max_step_m)  # 7 to 9
        each.x_m += dx  # 10
        each.y_m += dy
        ex, ey = x - each.x_m, y - each.y_m  # 11
        turn_towards(  # 12, 13
            each,
            (1 - omega) * each.xx_m2 + omega * ex * ex - dx * dx,
            (1 - omega) * each.xy_m2 + omega * ex * ey - dx * dy,
            (1 - omega) * each.yy_m2 + omega * ey * ey - dy * dy,
        )
        parameters[2 * k], parameters[2 * k + 1] = (
            each.x_m - igmm.means_m[k, 0],
            each.y_m - igmm.means_m[k, 1],
        )
        parameters[2 * igmm.count + k] = math.atan2(2 * each.xy_m2, each.xx_m2 - each.yy_m2) / 2
