"""What the tick reads and writes. Everything has a fixed size, so that it can live in shared memory."""

from experiment.controller.codes import Carry, Key
from experiment.controller.kernel import EVENTS_OF_A_TERM, IO, MAX_MESSAGE, MAX_SHOWN, RANDOM_NUMBERS, record

MAX_TERMS = 16  # the task and its force laws
MAX_COLUMNS = 256  # that tasks, force laws and the device add to a sample
PLAN_WORDS, STATE_WORDS = 2**18, 2**16  # of 8 bytes, for all kernels together
HISTORY_TICKS = 2048  # of each force, for its lag
MAX_LAG_S = 0.5  # which fits in that history at the highest rate
MAX_KNOTS = 66  # of a live setting
GLIDE_S = 0.2  # that a live setting takes to reach a new value

TERM = record(
    "lag_s",
    key="i8",
    address="i8",
    parameters="i8",
    state="i8",
    between_attempts="i8",
    event_count="i8",
    event_bits=("i8", EVENTS_OF_A_TERM),
)

# All that the tick knows of one trial. Offsets are in bytes, from the start of a PLAN or a STATE.
PLAN = record(
    "dwell_s",
    "time_limit_s",
    "max_still_s",
    "velocity_filter_hz",
    "visual_gain",
    start_m="c16",
    limits=record("max_force_n", "ramp_s", "max_speed_m_s"),
    hold=record("stiffness_n_m", "max_force_n"),  # of a third axis, from the device; the limit is on all three together
    term_count="i8",
    terms=(TERM, MAX_TERMS),  # the first is the task
    carry_event_bits=("i8", len(Carry)),
    live=record(first_value="f4", knot_count="i8", knots=("f8", MAX_KNOTS), parameter_count="i8", table="i8"),
    shown_count="i8",
    shown=(record(column="i8", kind="i8", is_point="i8"), MAX_SHOWN),
    column_count="i8",
    blank_columns=("i4", MAX_COLUMNS),
    source_count="i8",
    sources=(record(column="i8", offset="i8", kind="i8"), MAX_COLUMNS),
    task_words="i8",
    state_words="i8",
    words="i8",
    memory=("i8", PLAN_WORDS),  # the task's first state, the force laws', all parameters, and the knots' table
)

# What the engine wants now
ORDER = record(
    probe_n="c16",  # the pre-flight check's faint push
    serial="i8",  # a new value begins a new attempt
    attempt="i8",
    last="i8",  # of its block
    arming="i8",  # 0: forces off. A new value arms them, which also clears a fault.
    gently="i8",  # with the forces off, the last one may fade out. A stop allows no such thing.
    engine_silent="i8",
    go="i8",  # a replay starts the attempt where it started before
    complete="i8",  # a running attempt is to end as completed
    buttons="i8",  # of the mouse
    keys="i8",
    live_value="f8",  # that a live setting is to glide to; NaN leaves it
    # The tick takes these two away, so that each counts once
    wheel="f8",
    events="i8",
    random=("f8", RANDOM_NUMBERS),
    message=("f4", MAX_MESSAGE),
)

SAMPLE = record(
    t_us="i8",
    host_us="i8",  # when a live reading arrived, by `time.perf_counter`; not stored at every tick
    attempt="i4",
    state="i1",
    shown_state="i1",  # the engine fills this in
    outcome="i1",
    movement_end="i1",
    fault="i1",
    saturated="i1",
    fading="i1",
    carry="i1",  # stored as events
    buttons="i2",
    keys="i4",
    wheel="f4",
    events="i4",  # a bit for each of the plan's; stored as a column for each
    master_x_m="f4",
    master_y_m="f4",
    master_vx_m_s="f4",
    master_vy_m_s="f4",
    slave_x_m="f4",
    slave_y_m="f4",
    command_fx_n="f4",
    command_fy_n="f4",
    late_us="i4",
    round_trip_us="i4",
    lost_frames="i4",
    frame_age_s="f4",  # the engine fills this in
    # For the screens; not stored
    cursor_m="c8",
    target_m="c8",
    wanted_n="c8",
    faulty_term="i4",  # whose force was not a number
)

# A force's latest ticks, in a ring. Both places count from the attempt's first tick.
HISTORY = record(
    newest="i8",
    due="i8",  # the first that is no older than the lag
    t_us=("i8", HISTORY_TICKS),
    force_n=("c8", HISTORY_TICKS),
    switched=("i1", HISTORY_TICKS),
)

# What the tick remembers
STATE = record(
    sample=SAMPLE,  # the latest tick,
    columns=("i4", MAX_COLUMNS),  # and straight after it the further columns, each a float32 or an int32
    io=IO,
    started="i8",
    serial="i8",
    arming="i8",
    kernel_failed="i8",
    armed_us="i8",
    entered_us="i8",  # the present state
    away_us="i8",  # last seen away from the start
    rest_us="i8",
    rest_m="c16",
    master_m_s="c16",
    slave_m_s="c16",
    master_z_m="f8",
    master_z_m_s="f8",
    wanted_n="c16",
    hold=record("level", "room_n", "force_n"),
    fade=record("fx_n", "fy_n", "share", "per_s"),
    forces_n=("f4", (MAX_TERMS, 2)),
    is_between="i8",  # two attempts, where a term may bring the hand back
    raised="i8",  # the events that kernels hold true in this tick,
    raised_before="i8",  # and in the last
    marked="i8",  # the engine's events, until a tick with a new reading takes them
    turned="f8",  # likewise the wheel
    virtual_keys="i8",
    live_value="f4",
    glide=record("value", "goal", "per_s", "applied"),
    memory=("i8", STATE_WORDS),
    histories=(HISTORY, MAX_TERMS),
)

# Unit and meaning of the columns that every study stores
SAMPLE_COLUMNS = {
    "t_us": ("µs", "Device time since the session began, gaps included"),
    "attempt": ("", "The attempt that is awaited, running or just ended"),
    "state": ("", "returning, ready, running, collided or done"),
    "shown_state": ("", "The state on the screen, from the flip that showed it; returning while no task is shown"),
    "outcome": ("", "How the attempt ended, from its last tick on"),
    "movement_end": ("", "pending, and once the movement is over, hit or missed. Only feedback comes after that"),
    "fault": ("", "Why the forces are off, if something is wrong"),
    "saturated": ("", "1 where the force limit cut the command"),
    "fading": ("", "1 where the command was still fading over from the state before"),
    "master_x_m": ("m", "Handle position, to the right"),
    "master_y_m": ("m", "Handle position, upwards on the screen"),
    "master_vx_m_s": ("m/s", "Handle velocity as the forces used it, x"),
    "master_vy_m_s": ("m/s", "Handle velocity as the forces used it, y"),
    "slave_x_m": ("m", "Tool position, to the right"),
    "slave_y_m": ("m", "Tool position, upwards on the screen"),
    "command_fx_n": ("N", "Force sent to the device, x"),
    "command_fy_n": ("N", "Force sent to the device, y"),
    "buttons": ("", "The buttons that are down: 1 for the first, plus 2 for the second, and so on"),
    "keys": ("", f"The keys that are down, as a sum: {', '.join(f'{key.value} {key.name}' for key in Key)}"),
    "wheel": ("", "Notches that the mouse's wheel was turned at this tick; away from the person is positive"),
    "late_us": ("µs", "How late the tick began"),
    "round_trip_us": ("µs", "The link's latest round trip"),
    "lost_frames": ("", "Link frames lost or corrupt since the device was opened"),
    "frame_age_s": ("s", "Age of the camera picture on the participant's screen"),
}
