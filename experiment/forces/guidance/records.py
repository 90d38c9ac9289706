"""What the guidance kernel reads and remembers."""

from enum import IntEnum

from experiment.plugins import record
from protocols.steering import MAX_STATES, POINTS

MAX_PARAMETERS = 3 * MAX_STATES  # of an adapter
FRAME_PARAMETERS = 9  # x, y and turn of the start, middle and end frames
MAX_TARGETS = 8  # that recognition chooses between
MAX_DURATION = 256  # steps in one state of a recognising model


class Adapter(IntEnum):
    none = 0
    igmm = 1
    frames = 2
    slow = 3


class Completion(IntEnum):
    off = 0
    guidance = 1
    slave = 2


POINT = record("x_m", "y_m")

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
GUIDE = record(
    "look_ahead_s",
    "blend_speed_m_s",
    curve_count="i8",  # more than 1: the target is to be recognised.
    curves_m=("f4", (MAX_TARGETS, 2, POINTS)),
    stiffness_n_m=("f4", (MAX_TARGETS, POINTS)),
    adapter="i8",
    parameter_count="i8",
    basis=("f4", (MAX_PARAMETERS, 2, POINTS)),  # the adapted reference is curve + parameters @ basis
    igmm=IGMM,
    frames=FRAME_FILTER,
    recogniser=RECOGNISER,
)

GAUSSIAN = record("saturation", "x_m", "y_m", "xx_m2", "xy_m2", "yy_m2", "likelihood")
ADAPTING = record(
    "proof_m",  # travelled away from the initial reference
    "unspent_m",  # how far the reference may still move
    gaussians=(GAUSSIAN, MAX_STATES),
    updated_at=POINT,
    nearest="i8",
    estimate=("f4", MAX_PARAMETERS),
    carried=("f4", FRAME_PARAMETERS),  # the estimate that the attempt began with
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
STATE = record(
    "first_band_m",  # of the frame filter
    ref_x_m="f4",
    ref_y_m="f4",
    stiffness_n_m="f4",
    recognised_path="i8",
    parameters=("f4", MAX_PARAMETERS),  # the adapter's
    index=("i8", MAX_TARGETS),
    window_m=("f4", (2, POINTS)),  # room to work out a stretch of the adapted reference
    adapting=ADAPTING,
    recognising=RECOGNISING,
)
