"""The kinematics of a five-bar linkage with motors at (0, 0) and (spacing, 0)."""

import math
from typing import NamedTuple

PROXIMAL_M = 0.07
DISTAL_M = 0.09
SINGULAR_SINE = 0.02  # of the angle between the two distal links


class Pose(NamedTuple):
    """The handle's position, and its Jacobian in metres per radian of joints 1 and 2."""

    x_m: float
    y_m: float
    dx_d1: float
    dy_d1: float
    dx_d2: float
    dy_d2: float

    def torques_nm(self, fx_n: float, fy_n: float) -> tuple[float, float]:
        return self.dx_d1 * fx_n + self.dy_d1 * fy_n, self.dx_d2 * fx_n + self.dy_d2 * fy_n


NOWHERE = Pose(*[math.nan] * 6)


def pose_at(angle1_deg: float, angle2_deg: float, spacing_m: float) -> Pose:
    """NOWHERE if the links cannot meet, or meet in a line."""
    if not math.isfinite(angle1_deg + angle2_deg):
        return NOWHERE
    angle1, angle2 = math.radians(angle1_deg), math.radians(angle2_deg)
    arm1_x, arm1_y = PROXIMAL_M * math.cos(angle1), PROXIMAL_M * math.sin(angle1)
    arm2_x, arm2_y = PROXIMAL_M * math.cos(angle2), PROXIMAL_M * math.sin(angle2)
    across_x, across_y = spacing_m + arm2_x - arm1_x, arm2_y - arm1_y  # from elbow 1 to elbow 2
    span_m = math.hypot(across_x, across_y)
    if not 0 < span_m < 2 * DISTAL_M:
        return NOWHERE
    rise = math.sqrt((DISTAL_M / span_m) ** 2 - 0.25)
    link1_x, link1_y = across_x / 2 - rise * across_y, across_y / 2 + rise * across_x  # from elbow to handle
    link2_x, link2_y = link1_x - across_x, link1_y - across_y
    determinant = link1_x * link2_y - link1_y * link2_x
    if determinant < SINGULAR_SINE * DISTAL_M**2:
        return NOWHERE
    # Turning one joint moves the handle at right angles to the other joint's link.
    gain1 = (link1_y * arm1_x - link1_x * arm1_y) / determinant
    gain2 = (link2_y * arm2_x - link2_x * arm2_y) / determinant
    x_m, y_m = arm1_x + link1_x, arm1_y + link1_y
    return Pose(x_m, y_m, gain1 * link2_y, -gain1 * link2_x, -gain2 * link1_y, gain2 * link1_x)
