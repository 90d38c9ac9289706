"""What the tick reads and writes. Everything has a fixed size, so that it can live in shared memory."""

from enum import IntEnum
from typing import Any

import numpy as np

from protocols.condition import MAX_STATES, POINTS
from protocols.task import MAX_PIECES

MAX_PARAMETERS = 3 * MAX_STATES  # of an adapter
FRAME_PARAMETERS = 9  # x, y and turn of the start, middle and end frames
MAX_TARGETS = 8  # that recognition chooses between
MAX_DURATION = 256  # steps in one state of a recognising model


class Adapter(IntEnum):
    none = 0
    igmm = 1
    frames = 2
    beside = 3


class Completion(IntEnum):
    off = 0
    guidance = 1
    slave = 2


def record(*floats: str, **others: Any) -> np.dtype:
    """A record of the named float64 fields, then the others with their own types."""
    return np.dtype([*((name, "f8") for name in floats), *others.items()], align=True)


POINT = record("x_m", "y_m")

# Settings: all that the tick knows of one condition on one path

LIMITS = record("max_force_n", "ramp_s", "max_speed_m_s")
CUES = record("heartbeat_n", "heartbeat_hz", "buzz_n", "buzz_hz")
COURSE = record(
    "start_radius_m",
    "target_radius_m",
    "false_start_radius_m",
    "dwell_s",
    "time_limit_s",
    "max_still_s",
    start=POINT,
    target=POINT,
    capsule_count="i8",  # 0: no walls
    capsules=("f8", (MAX_PIECES, 5)),
)
GUIDE = record(
    "look_ahead_s",
    "velocity_filter_hz",
    curve_count="i8",  # 0: no guidance. More than 1: the target is to be recognised.
    curves_m=("f4", (MAX_TARGETS, 2, POINTS)),
    stiffness_n_m=("f4", (MAX_TARGETS, POINTS)),
    adapter="i8",
    parameter_count="i8",
    basis=("f4", (MAX_PARAMETERS, 2, POINTS)),  # the adapted reference is curve + parameters @ basis
)
IGMM = record(
    "alpha",
    "presaturation",
    "max_saturation",
    "max_step_m",
    posterior="i8",
    count="i8",
    priors=("f8", MAX_STATES),
    means_m=("f8", (MAX_STATES, 2)),
    covariances_m2=("f8", (MAX_STATES, 2, 2)),
)
FRAME_FILTER = record(
    "noise_sd_m",
    "memory_m",
    "preview_m",
    "first_band_m",
    "last_band_m",
    "proof_m",
    "healing_m",
    "max_slope",
    prior=("f8", (FRAME_PARAMETERS, FRAME_PARAMETERS)),
    squeeze=("f4", (FRAME_PARAMETERS, POINTS)),  # how each parameter shortens each piece of the reference
)
RECOGNISER = record(
    "confidence",
    "completion_force_n",
    "completion_speed_m_s",
    "step_m",  # the travel that counts as one of the model's steps
    "point_spacing_m",
    completion="i8",
    count="i8",  # of states
    longest="i8",  # stay in one
    paths=("i8", MAX_TARGETS),
    ends=("i8", MAX_TARGETS),  # where each curve reaches its end frame
    means_m=("f8", (MAX_TARGETS, MAX_STATES, 2)),
    whitening=("f8", (MAX_TARGETS, MAX_STATES, 2, 2)),
    log_peaks=("f8", (MAX_TARGETS, MAX_STATES)),
    initial=("f8", MAX_STATES),
    transitions=("f8", (MAX_STATES, MAX_STATES)),
    hazard=("f8", (MAX_STATES, MAX_DURATION)),
)
PLAN = record(
    "blend_speed_m_s",
    limits=LIMITS,
    cues=CUES,
    course=COURSE,
    guide=GUIDE,
    igmm=IGMM,
    frames=FRAME_FILTER,
    recogniser=RECOGNISER,
)

# What the engine wants now

ORDER = record(
    "probe_fx_n",  # the pre-flight check's faint push
    "probe_fy_n",
    serial="i8",  # a new value begins a new attempt
    attempt="i8",
    last="i8",  # of its block
    arming="i8",  # 0: forces off. A new value arms them, which also clears a fault.
    gently="i8",  # with the forces off, the last one may fade out. A stop allows no such thing.
    engine_silent="i8",
    proposal=("f4", MAX_PARAMETERS),  # from an adapter that runs beside the tick
)

# State: what the tick remembers

GAUSSIAN = record("saturation", "x_m", "y_m", "xx_m2", "xy_m2", "yy_m2", "likelihood")
ADAPTING = record(
    "proof_m",  # travelled away from the unadapted reference
    "unspent_m",  # how far the reference may still move
    gaussians=(GAUSSIAN, MAX_STATES),
    updated_at=POINT,
    nearest="i8",
    estimate=("f4", MAX_PARAMETERS),
    sensitivity=("f8", FRAME_PARAMETERS),
    gain=("f8", FRAME_PARAMETERS),
    covariance=("f8", (FRAME_PARAMETERS, FRAME_PARAMETERS)),
)
RECOGNISING = record(
    "carried_index",  # how far a completing slave has come along the curve
    "helped_s",
    "arrived_s",
    chosen="i8",  # -1 until a target is recognised
    seen_m=("f8", 2),
    log_evidence=("f8", MAX_TARGETS),
    posterior=("f8", MAX_TARGETS),
    log_emissions=("f8", MAX_STATES),
    occupancy=("f8", (MAX_TARGETS, MAX_STATES)),
    belief=("f8", (MAX_TARGETS, MAX_STATES, MAX_DURATION)),
)
SAMPLE = record(
    t_us="i8",
    attempt="i4",
    state="i1",
    outcome="i1",
    fault="i1",
    saturated="i1",
    fading="i1",
    master_x_m="f4",
    master_y_m="f4",
    master_vx_m_s="f4",
    master_vy_m_s="f4",
    slave_x_m="f4",
    slave_y_m="f4",
    ref_x_m="f4",
    ref_y_m="f4",
    stiffness_n_m="f4",
    guidance_fx_n="f4",
    guidance_fy_n="f4",
    command_fx_n="f4",
    command_fy_n="f4",
    recognised_path="i4",
    late_us="i4",
    round_trip_us="i4",
    lost_frames="i4",
    parameters=("f4", MAX_PARAMETERS),
)
STATE = record(
    sample=SAMPLE,  # the latest tick
    started="i8",
    master_m_s="c16",
    slave_m_s="c16",
    fade=record("fx_n", "fy_n", "share", "per_s"),
    rest=POINT,
    rest_us="i8",
    serial="i8",
    arming="i8",
    armed_us="i8",
    entered_us="i8",  # the present phase
    away_us="i8",  # last seen away from the start
    capsule="i8",  # the one that last held the tool
    index=("i8", MAX_TARGETS),
    window_m=("f4", (2, POINTS)),  # room to work out a stretch of the adapted reference
    adapting=ADAPTING,
    recognising=RECOGNISING,
)

# Unit and meaning of each stored column. An adapter's parameters are added under its own names.
SAMPLE_COLUMNS = {
    "t_us": ("µs", "Device time since the session began, gaps included"),
    "attempt": ("", "The attempt that is awaited, running or just ended"),
    "state": ("", "returning, ready, running, collided or done"),
    "outcome": ("", "How the attempt ended, from its last tick on"),
    "fault": ("", "Why the forces are off, if something is wrong"),
    "saturated": ("", "1 where the force limit cut the command"),
    "fading": ("", "1 where the command was still fading over from the state before"),
    "master_x_m": ("m", "Handle position, to the right"),
    "master_y_m": ("m", "Handle position, upwards on the screen"),
    "master_vx_m_s": ("m/s", "Handle velocity as guidance used it, x"),
    "master_vy_m_s": ("m/s", "Handle velocity as guidance used it, y"),
    "slave_x_m": ("m", "Tool position, to the right"),
    "slave_y_m": ("m", "Tool position, upwards on the screen"),
    "ref_x_m": ("m", "The reference point that guidance pulled towards, x"),
    "ref_y_m": ("m", "The reference point that guidance pulled towards, y"),
    "stiffness_n_m": ("N/m", "Guidance stiffness at that point"),
    "guidance_fx_n": ("N", "Guidance force before any limit, x"),
    "guidance_fy_n": ("N", "Guidance force before any limit, y"),
    "command_fx_n": ("N", "Force sent to the device, x"),
    "command_fy_n": ("N", "Force sent to the device, y"),
    "recognised_path": ("", "The path whose target the controller has recognised; 0 for none"),
    "late_us": ("µs", "How late the tick began"),
    "round_trip_us": ("µs", "The link's latest round trip"),
    "lost_frames": ("", "Link frames lost or corrupt since the device was opened"),
    "frame_age_s": ("s", "Age of the camera picture on the participant's screen"),
}
