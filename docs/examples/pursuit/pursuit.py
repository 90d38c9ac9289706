"""Pursuit: keep the dot on a target that moves from side to side as a sum of sines (Yamagami et al. 2019)."""

import math
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from experiment.plugins import Channel, Metric, Outcome, Task, Term, VirtualHand, hand_kernel, kernel, record

PRIMES = np.array([2, 3, 5, 7, 11, 13, 17, 19])  # waves in a period, so that none is a harmonic of another
SINES = record("ramp_s", "end_s", amplitudes_m=("f8", len(PRIMES)), frequencies_hz=("f8", len(PRIMES)))
START_RADIUS_M = 0.004


# The task, at every tick. `io` has the hand and takes the answers; points are complex numbers.
@kernel(SINES)
def pursue(io, sines, state):
    io.at_start = abs(io.tool_m) < START_RADIUS_M
    io.go = io.t_s > 0.5
    x_m = 0.0
    if io.running:
        for i in range(len(sines.amplitudes_m)):
            phase = math.tau * io.random[0] * (i + 1) ** 2  # other phases in every attempt
            x_m += sines.amplitudes_m[i] * math.sin(math.tau * sines.frequencies_hz[i] * io.t_s + phase)
        x_m *= min(1.0, io.t_s / sines.ramp_s)
        if io.t_s >= sines.end_s:
            io.outcome = Outcome.completed.value
    io.target_m = x_m


# The metrics. Each gets one trial's channels, and returns a number.
def after_ramp(trial, channel):
    return trial[channel][trial["t_s"] >= trial.condition.task.ramp_s]


def rms_error(trial):
    return np.sqrt(np.mean((after_ramp(trial, "slave_x_m") - after_ramp(trial, "target_x_m")) ** 2))


def response(part, prime, trial):
    """Of the tool over the target, at one of the target's frequencies."""
    wave = np.exp(-2j * np.pi * prime / trial.condition.task.period_s * after_ramp(trial, "t_s"))
    return part((after_ramp(trial, "slave_x_m") @ wave) / (after_ramp(trial, "target_x_m") @ wave))


METRICS = [Metric("rms_error_m", "RMS error", "m", rms_error, meaning="Tool minus target, after the ramp")]
for prime in PRIMES:
    gain, phase = partial(response, abs, prime), partial(response, partial(np.angle, deg=True), prime)
    METRICS.append(Metric(f"gain_{prime}", f"Gain at {prime} waves a period", "", gain, reported=False))
    METRICS.append(Metric(f"phase_{prime}_deg", f"Phase at {prime} waves a period", "°", phase, reported=False))


# A virtual participant, for `munin simulate`. It is told only what a person would see and feel.
STEP_S, STEPS = 0.01, 64
PERSON = record("gain_per_s", "delay_s", thought_us="i8", thoughts="i8", aim_m="c16", seen_m=("c16", STEPS))


@hand_kernel(PERSON)
def follow(senses, person, grip):
    """Move at a speed that is proportional to the error seen a moment ago."""
    if senses.t_us - person.thought_us >= STEP_S * 1e6 and math.isfinite(senses.target_m.real):
        person.thought_us, person.thoughts = senses.t_us, person.thoughts + 1
        person.seen_m[person.thoughts % STEPS] = senses.target_m - senses.cursor_m
        error_m = person.seen_m[(person.thoughts - int(person.delay_s / STEP_S)) % STEPS]
        person.aim_m += STEP_S * person.gain_per_s * error_m
    grip.x_m, grip.y_m = person.aim_m.real, person.aim_m.imag
    grip.stiffness_n_m, grip.damping_ns_m, grip.mass_kg = 300.0, 20.0, 1.0


class Follower(VirtualHand):
    kernel = follow

    def __init__(self, memory, rng, sitting=0):
        memory["gain_per_s"], memory["delay_s"] = rng.normal(2.5, 0.25), rng.normal(0.18, 0.02)


# The task's table in the protocol, which ties it all together.
class Pursuit(Task):
    name = "pursuit"
    metrics = tuple(METRICS)
    texts: ClassVar = Task.texts | {
        "instructions": "Hold the dot on the green target. Once the target moves, follow it as closely as you can.",
        "ready": "Get ready",
        "running": "Follow the target",
    }

    reach_m: float = Field(0.08, gt=0, le=0.11)
    """The sum of the amplitudes, which fall as one over the frequency."""
    period_s: float = Field(20.0, gt=0)
    periods: int = Field(1, ge=1)
    ramp_s: float = Field(5.0, gt=0)

    def term(self, trial):
        sines = {
            "ramp_s": self.ramp_s,
            "end_s": self.ramp_s + self.periods * self.period_s,
            "amplitudes_m": self.reach_m / PRIMES / np.sum(1 / PRIMES),
            "frequencies_hz": PRIMES / self.period_s,
        }
        return Term(pursue, sines, channels={"target_m": Channel("m", "Where the target was")})

    def stimuli(self, trial, window, pixels):
        """Any PsychoPy stimuli: here, a line through the target."""
        from psychopy import visual

        line = visual.Line(window, lineColor="grey", lineWidth=2, units="pix")

        def draw(sample):
            line.start, line.end = (pixels((sample["target_x_m"], y_m)) for y_m in (-0.02, 0.02))
            line.draw()

        return draw

    def seconds(self, trial):
        return self.ramp_s + self.periods * self.period_s + 3

    def hand(self):
        return Follower
