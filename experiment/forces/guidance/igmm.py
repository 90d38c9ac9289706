"""The modified incremental Gaussian mixture model: Algorithm 1 of Seuren (2018).

Its parameters are each state's shift in x and y, followed by each state's orientation.
"""

import math

from experiment.compiled import compiled
from experiment.plugins import Record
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
def exponential(x: float) -> float:
    """A far state's would be 0 anyway, and the library is slow to say so."""
    return 0.0 if x < -746 else math.exp(x)


@compiled
def weigh(adapting: Record, igmm: Record, x: float, y: float) -> None:
    """Set each state's p(k|x)."""
    greatest, total = -math.inf, 0.0
    for k in range(igmm.count):
        gaussian = adapting.gaussians[k]
        gaussian.likelihood = log_density(
            x - gaussian.x_m, y - gaussian.y_m, gaussian.xx_m2, gaussian.xy_m2, gaussian.yy_m2
        )
        greatest = max(greatest, gaussian.likelihood)
    for k in range(igmm.count):
        gaussian = adapting.gaussians[k]
        if igmm.posterior:
            gaussian.likelihood = igmm.priors[k] * exponential(gaussian.likelihood - greatest)
        else:
            gaussian.likelihood = exponential(gaussian.likelihood)
        total += gaussian.likelihood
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
        gaussian = state.adapting.gaussians[k]
        gaussian.saturation = min(gaussian.saturation + gaussian.likelihood, igmm.max_saturation)  # lines 3, 4
        omega = igmm.alpha * gaussian.likelihood / gaussian.saturation  # 5, 6
        dx, dy = limited(omega * (x - gaussian.x_m), omega * (y - gaussian.y_m), igmm.max_step_m)  # 7 to 9
        gaussian.x_m += dx  # 10
        gaussian.y_m += dy
        ex, ey = x - gaussian.x_m, y - gaussian.y_m  # 11
        turn_towards(  # 12, 13
            gaussian,
            (1 - omega) * gaussian.xx_m2 + omega * ex * ex - dx * dx,
            (1 - omega) * gaussian.xy_m2 + omega * ex * ey - dx * dy,
            (1 - omega) * gaussian.yy_m2 + omega * ey * ey - dy * dy,
        )
        parameters[2 * k], parameters[2 * k + 1] = (
            gaussian.x_m - igmm.means_m[k, 0],
            gaussian.y_m - igmm.means_m[k, 1],
        )
        parameters[2 * igmm.count + k] = math.atan2(2 * gaussian.xy_m2, gaussian.xx_m2 - gaussian.yy_m2) / 2
