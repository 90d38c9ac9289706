"""A virtual hand. It knows the route, sees the tool and the prompt after a delay, and feels the force.

It moves an aim along the route, and holds the handle with a spring whose anchor is that aim, plus
motor noise and tremor, plus what it has learnt to lean against the errors that it sees and the force that it feels.
Only sight corrects its drift. So the later it sees the tool, the further it strays, and the slower it dares to go.
"""

import cmath
import math

import numpy as np

from experiment.compiled import compiled
from experiment.plugins import AttemptState, Record, hand_kernel, record
from hardware.limits import limited

THOUGHT_S = 0.01
MEMORY = 1024  # thoughts; longer than any visual delay
WAYPOINTS = 512
SPEED_LAG_S = 0.15
FEEL_LAG_S = 0.15
DOUBT_LAG_S = 6.0
FRIGHT_LAG_S = 20.0
STRONG_N = 1.5  # a force from which it yields no further, and resists in full
DEVICE_NS_M = 10.0  # the drag that it has learnt to expect
CORRECTING_S = 0.3  # from seeing an error to having mended it
TOP_SPEED_M_S = 0.3
TARGET_SLACK_M = 0.002
HOMING_PER_S = 4.0
RETURN_M_S = 0.2
MAX_LEAN_M = 0.04
NOISE_AT_M_S = 0.04  # the speed at which the noise is `noise_m`
RESTING_NOISE = 0.15

PERSON = record(
    "stiffness_n_m",
    "damping_ratio",
    "mass_kg",
    "visual_delay_s",
    "visual_gain",  # the share of a seen error that is corrected within one delay
    "pace",  # corridor widths that it covers in the time that seeing and mending an error takes, when sure
    "block_spread",  # SD of the logarithm of its pace, from block to block
    "doubt",  # slowing by the errors that were seen lately
    "conflict_slowing_per_n",
    "habituation_ns",  # that slowing is twice as strong at first, and wanes over this much felt force
    "bracing_per_n",  # stiffening against a force
    "resisting",  # the share of a strong force that is leant against
    "yielding",  # how far it goes along with a force, as a share of the way to the wall
    "corner_slowing",  # per radian that the route turns around it
    "corner_cutting",  # how far inside a bend it aims at most, as a share of the width
    "caution",  # slowing after a wall hit, which wears off
    "noise_m",
    "noise_lag_s",
    "drift_m",  # SD of its drift after one second
    "tremor_n",
    "tremor_hz",
    "novice_noise",  # extra at first
    "learning_s",
    "pause_s",  # before setting off
)
HAND = record(
    "length_m",
    "scale",  # of its noise and drift, which shrink with a corridor narrower than any that it was fitted in
    "extra_delay_s",
    "along_m",
    "speed_m_s",
    "waited_s",
    "practice_s",
    "doubt",
    "fright",
    "effort_ns",  # force felt, summed over time
    "block_pace",  # this block's factor on its pace
    person=PERSON,
    route_m=("c16", WAYPOINTS),  # points of the plane are complex numbers here
    widths_m=("f8", WAYPOINTS),
    turns_rad=("f8", WAYPOINTS),
    tremor_axis="c16",
    lost="i8",  # the route has changed under it
    aim_m="c16",
    aim_m_s="c16",
    lean_m="c16",
    felt_n="c16",
    rough_noise="c16",
    noise="c16",
    anchor_m="c16",
    anchor_m_s="c16",
    thought_us="i8",
    thoughts="i8",
    prompt="i8",
    blocks="i8",
    hits="i8",
    finishes="i8",
    retries="i8",
    seed="u8",
    random="u8",
    seen_error_m=("c16", MEMORY),
    seen_prompt=("i8", MEMORY),
)


@compiled
def uniform(hand: Record) -> float:
    """Each hand has its own generator (Knuth's MMIX), so that a run can be repeated anywhere."""
    hand.random = hand.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (float(hand.random >> np.uint64(11)) + 0.5) / 2.0**53


@compiled
def normal(hand: Record) -> complex:
    """Two independent standard normal numbers."""
    return cmath.rect(math.sqrt(-2 * math.log(uniform(hand))), math.tau * uniform(hand))


@compiled
def reseed(hand: Record, occasion: int) -> None:
    """Luck goes by the occasion, so that two settings can be compared on the same luck."""
    hand.random = hand.seed + np.uint64(occasion) * np.uint64(0x1E3779B97F4A7C15)


@compiled
def begin_block(hand: Record) -> None:
    hand.blocks += 1
    reseed(hand, 10**9 + hand.blocks)
    hand.block_pace = math.exp(hand.person.block_spread * normal(hand).real)


@compiled
def motor_noise(hand: Record) -> complex:
    """It is smooth, grows with speed and wanes with practice."""
    person, draw = hand.person, normal(hand)
    share = THOUGHT_S / person.noise_lag_s
    size = RESTING_NOISE + (1 - RESTING_NOISE) * hand.speed_m_s / NOISE_AT_M_S
    hand.rough_noise += 2 * math.sqrt(share) * size * draw - share * hand.rough_noise
    hand.noise += share * (hand.rough_noise - hand.noise)
    novice = 1 + person.novice_noise * math.exp(-hand.practice_s / person.learning_s)
    return hand.noise * person.noise_m * novice * hand.scale


@compiled
def bracing(hand: Record) -> float:
    """An arm that is braced against a force is stiffer, and drifts less."""
    return 1 + hand.person.bracing_per_n * abs(hand.felt_n)


@compiled
def chosen_speed(hand: Record, waypoint: int, delay_s: float) -> float:
    person = hand.person
    unused = 1 + math.exp(-hand.effort_ns / person.habituation_ns)
    slowing = 1 + person.doubt * hand.doubt + person.caution * hand.fright
    slowing *= 1 + person.corner_slowing * hand.turns_rad[waypoint]
    slowing *= 1 + person.conflict_slowing_per_n * unused * abs(hand.felt_n)
    sure_m_s = person.pace * hand.block_pace * hand.widths_m[waypoint] / (delay_s + CORRECTING_S)
    return min(sure_m_s / slowing, TOP_SPEED_M_S, 0.005 + HOMING_PER_S * (hand.length_m - hand.along_m))


@compiled
def follow_route(hand: Record, error_m: complex, delay_s: float) -> None:
    person = hand.person
    place = hand.along_m / hand.length_m * (WAYPOINTS - 1)
    i = min(int(place), WAYPOINTS - 2)
    stride_m = hand.route_m[i + 1] - hand.route_m[i]
    hand.aim_m = hand.route_m[i] + (place - i) * stride_m
    left = 1j * stride_m / abs(stride_m)
    felt_n, half_width_m = (hand.felt_n / left).real, hand.widths_m[i] / 2
    slack_m = min(half_width_m, TARGET_SLACK_M + (hand.length_m - hand.along_m) / 3)
    hand.aim_m += left * slack_m * person.yielding * math.tanh(felt_n / STRONG_N)
    hand.doubt += THOUGHT_S / DOUBT_LAG_S * (min(((error_m / left).real / half_width_m) ** 2, 1.0) - hand.doubt)
    hand.fright -= THOUGHT_S / FRIGHT_LAG_S * hand.fright
    hand.speed_m_s += THOUGHT_S / SPEED_LAG_S * (chosen_speed(hand, i, delay_s) - hand.speed_m_s)
    hand.lean_m += person.drift_m * math.sqrt(THOUGHT_S) * normal(hand) / bracing(hand) * hand.scale
    hand.aim_m_s = hand.speed_m_s * stride_m / abs(stride_m)
    hand.along_m = min(hand.length_m, hand.along_m + THOUGHT_S * hand.speed_m_s)
    hand.practice_s += THOUGHT_S


@compiled
def take_stock(hand: Record, hit: bool) -> None:
    hand.fright += hit
    hand.hits += hit
    hand.finishes += not hit
    hand.retries = hand.retries + 1 if hit else 0


@compiled
def go_to_start(hand: Record) -> None:
    way_m = hand.route_m[0] - hand.aim_m
    wanted_m_s = complex(*limited(HOMING_PER_S * way_m.real, HOMING_PER_S * way_m.imag, RETURN_M_S))
    hand.aim_m_s += 3 * THOUGHT_S / SPEED_LAG_S * (wanted_m_s - hand.aim_m_s)
    hand.aim_m += THOUGHT_S * hand.aim_m_s
    hand.along_m = hand.speed_m_s = 0.0


@compiled
def think(hand: Record, tool_m: complex, prompt: int, force_n: complex) -> tuple[float, float]:
    """Decide where the anchor goes next. Returns the arm's stiffness and damping."""
    person, delay_s = hand.person, hand.person.visual_delay_s + hand.extra_delay_s
    now, then = hand.thoughts % MEMORY, (hand.thoughts - int(delay_s / THOUGHT_S)) % MEMORY
    hand.seen_error_m[now], hand.seen_prompt[now] = hand.aim_m - tool_m, prompt
    hand.thoughts += 1
    error_m, prompt = hand.seen_error_m[then], hand.seen_prompt[then]
    hand.felt_n += THOUGHT_S / FEEL_LAG_S * (force_n - hand.felt_n)
    hand.effort_ns += THOUGHT_S * abs(hand.felt_n)

    hand.lost &= prompt == AttemptState.running.value
    hand.waited_s = hand.waited_s + THOUGHT_S if prompt == AttemptState.ready.value else 0.0
    if not hand.lost and (prompt == AttemptState.running.value or hand.waited_s > person.pause_s):
        follow_route(hand, error_m, delay_s)
    else:
        if hand.along_m > 0:
            take_stock(hand, prompt == AttemptState.collided.value)
        go_to_start(hand)
        if hand.waited_s == THOUGHT_S:
            reseed(hand, hand.finishes * 1000 + hand.retries)

    lean_m = hand.lean_m + THOUGHT_S * person.visual_gain / delay_s * error_m
    hand.lean_m = complex(*limited(lean_m.real, lean_m.imag, MAX_LEAN_M))
    stiffness_n_m = person.stiffness_n_m * bracing(hand)
    damping_ns_m = 2 * person.damping_ratio * math.sqrt(stiffness_n_m * person.mass_kg)
    resisted_n = person.resisting * math.tanh(abs(hand.felt_n) / STRONG_N) * hand.felt_n
    push_n = (damping_ns_m + DEVICE_NS_M) * hand.aim_m_s - resisted_n
    anchor_m = hand.aim_m + hand.lean_m + motor_noise(hand) + push_n / stiffness_n_m
    hand.anchor_m, hand.anchor_m_s = anchor_m, (anchor_m - hand.anchor_m) / THOUGHT_S
    return stiffness_n_m, damping_ns_m


@hand_kernel(HAND)
def steer(senses: Record, hand: Record, grip: Record) -> None:
    tool_m = senses.cursor_m
    if hand.length_m == 0 or not math.isfinite(tool_m.real + tool_m.imag):  # not yet shown a task
        return
    if hand.thoughts == 0:
        hand.aim_m = hand.anchor_m = tool_m
    if hand.thoughts == 0 or senses.state == AttemptState.done.value != hand.prompt:
        begin_block(hand)
    hand.prompt = senses.state
    since_s = (senses.t_us - hand.thought_us) * 1e-6
    if since_s >= THOUGHT_S - 1e-7 or hand.thoughts == 0:
        hand.thought_us, since_s = senses.t_us, 0.0
        grip.stiffness_n_m, grip.damping_ns_m = think(hand, tool_m, senses.state, senses.force_n)
        grip.mass_kg = hand.person.mass_kg
    anchor_m = hand.anchor_m + (since_s - THOUGHT_S) * hand.anchor_m_s
    tremor_n = hand.person.tremor_n * math.sin(math.tau * hand.person.tremor_hz * senses.t_us * 1e-6)
    anchor_m += hand.tremor_axis * tremor_n / grip.stiffness_n_m
    grip.x_m, grip.y_m = anchor_m.real, anchor_m.imag
