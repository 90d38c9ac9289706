"""Whether a protocol's task, force laws and metrics keep their contracts. No device is needed."""

import ctypes
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from experiment.controller.codes import AttemptState, Outcome
from experiment.controller.events import event_columns
from experiment.controller.kernel import IO, bytes_of
from experiment.controller.plan import Term
from experiment.controller.replay import attempt_samples, replay
from experiment.controller.tick import Controller
from experiment.engine.design import Design
from experiment.engine.frame_loop import FrameLoop, Listener, random_numbers
from experiment.errors import Refusal
from experiment.plugins import Trial, TrialData
from experiment.plugins.metric import metric_row
from experiment.simulation.arm import Arm
from experiment.simulation.participant import VirtualParticipant
from experiment.simulation.rig import SimulatedRig
from experiment.storage.progress import Attempt
from experiment.storage.protocol_files import read_settings
from hardware.checklist import CheckResult, NotTested, assert_passed, expect, run_checks
from hardware.device import blank
from protocols import source
from protocols.schema import validate

PLACES = 400
NUDGE_M, NUDGE_M_S = 1e-6, 1e-4
TOLERANCE = 1.1
ATTEMPTS = 20
SEED = (0, 1)
TICK_S = 50e-6


class _Ticks(Listener):
    def __init__(self) -> None:
        self.parts: list[np.ndarray] = []

    def observe(self, samples: np.ndarray) -> None:
        self.parts.append(samples)


@dataclass
class Subject:
    file: Path
    done: dict[str, tuple[Trial, Attempt, np.ndarray]] = field(default_factory=dict)  # by condition

    @cached_property
    def design(self) -> Design:
        return Design.prepare(validate(read_settings(self.file), self.file), self.file.parent)

    @cached_property
    def trials(self) -> dict[str, Trial]:
        protocol = self.design.protocol
        done = (key for key, condition in protocol.resolved.items() if condition.task.name in protocol.tasks)
        return {name: self.design.trial(group, name, 1) for group, name in done}

    def laws(self) -> list[tuple[str, Term, np.ndarray]]:
        """Each of the protocol's forces, with places all over the task and a little beyond."""
        found = []
        for name, trial in self.trials.items():
            corners = np.concatenate(trial.scene.outline)
            places = np.random.default_rng(0).uniform(corners.min(0) - 0.01, corners.max(0) + 0.01, (PLACES, 2))
            acting = (force for force, law in trial.condition.forces.items() if law.enabled)
            found += [(f"'{force}' in {name}", trial.plan.forces[force], places @ [1, 1j]) for force in acting]
        if not found:
            raise NotTested("the protocol has no [forces]")
        return found

    def completed(self) -> dict[str, tuple[Trial, Attempt, np.ndarray]]:
        if not self.done:
            raise NotTested("no trial was completed")
        return self.done


def forces_n(term: Term, places_m: np.ndarray, velocity_m_s: complex = 0j) -> np.ndarray:
    """At each place, in the first tick of an attempt. NaN if the kernel raises an error."""
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(term.kernel.address())
    given = term.parameter_record()
    errors, forces = Controller().state, []
    for place_m in places_m:
        io, fresh = blank(IO), term.first_state()
        io["hand_m"] = io["tool_m"] = io["last_tool_m"] = io["cursor_m"] = place_m
        io["hand_m_s"], io["dt_s"], io["running"], io["began"] = velocity_m_s, 1e-3, True, True
        call(*(bytes_of(record).ctypes.data for record in (io, given, fresh)))
        if errors["kernel_failed"]:
            return np.full(len(places_m), np.nan)
        forces.append(io["force_n"])
    return np.array(forces)


def protocol(subject: Subject) -> None:
    for trial in subject.trials.values():
        for term in trial.plan.terms:
            term.kernel.address()


def finite_forces(subject: Subject) -> None:
    for name, term, places_m in subject.laws():
        expect(np.isfinite(forces_n(term, np.append(places_m, 0), 0.1)).all(), f"{name} gives NaN or raises an error")


def stated_impedance(subject: Subject) -> None:
    for name, term, places_m in subject.laws():
        stated, at_rest_n = term.impedance, forces_n(term, places_m)
        stiffness = max(np.abs(forces_n(term, places_m + NUDGE_M * way) - at_rest_n).max() for way in (1, 1j)) / NUDGE_M
        damping = (
            max(np.abs(forces_n(term, places_m, NUDGE_M_S * way) - at_rest_n).max() for way in (1, 1j)) / NUDGE_M_S
        )
        for measured, most, unit in (
            (stiffness, stated.stiffness_n_m + stated.tool_stiffness_n_m, "N/m"),
            (damping, abs(complex(stated.damping_ns_m, stated.curl_ns_m)), "Ns/m"),
        ):
            expect(not measured > TOLERANCE * most + 1e-3, f"{name} reaches {measured:.3g} {unit}, and states {most:g}")


def whole_trial(subject: Subject) -> None:
    protocol = subject.design.protocol
    try:
        arm = Arm.of(protocol)
    except Refusal:
        raise NotTested("a task has no virtual hand") from None
    rig = SimulatedRig(arm, protocol.setup.rate_hz)
    loop, numbers = (
        FrameLoop(rig, VirtualParticipant(arm, SEED), protocol.texts, False, seed=SEED),
        iter(range(1, 10**6)),
    )
    for name, trial in subject.trials.items():
        for _, number in zip(range(ATTEMPTS), numbers, strict=False):
            with loop.reporting_to(ticks := _Ticks()):
                outcome = loop.attempt(trial, number, "", 0.0)
            if outcome == Outcome.completed:
                samples = np.concatenate(ticks.parts)
                logged = attempt_samples(
                    trial.plan, {column: samples[column] for column in samples.dtype.names or ()}, number
                )
                started_s, ended_s = (int(t_us) / 1e6 for t_us in logged["t_us"][[1, -1]])
                subject.done[name] = trial, Attempt(number, 1, name, 1, 1, "", "completed", started_s, ended_s), logged
                break
        expect(name in subject.done, f"the virtual hand fails {ATTEMPTS} attempts in a row in {name}")


def metrics(subject: Subject) -> None:
    protocol = subject.design.protocol
    for trial, attempt, logged in subject.completed().values():
        running = logged[logged["state"] == AttemptState.running]
        columns = {name: running[name] for name in running.dtype.names or ()}
        data = TrialData(columns, [attempt], trial.condition, 1, protocol.analysis, protocol.setup.rate_hz)
        data.whole_attempt = {"t_us": logged["t_us"], **event_columns(trial.plan.events, logged["events"])}
        metric_row(data, protocol.metrics_of(trial.condition))


def replays(subject: Subject) -> None:
    for name, (trial, attempt, logged) in subject.completed().items():
        again = replay(replace(trial.plan, random=tuple(random_numbers(SEED, attempt.number))), logged)
        for column in (f"{force}_f{axis}_n" for force in (*trial.plan.forces, "command") for axis in "xy"):
            expect(
                np.array_equal(again[column], logged[column]), f"{column} differs in {name}. Use io.random for chance"
            )


def speed(subject: Subject) -> None:
    for name, (trial, _, logged) in subject.completed().items():
        started_s = time.thread_time()
        replay(trial.plan, logged)
        tick_s = (time.thread_time() - started_s) / len(logged)
        expect(tick_s < TICK_S, f"a tick takes {tick_s * 1e6:.0f} µs in {name}")


CHECKS = (protocol, finite_forces, stated_impedance, whole_trial, metrics, replays, speed)


def examine(file: Path) -> list[CheckResult]:
    return run_checks(CHECKS, Subject(file))


def assert_conforms(file: str | Path) -> None:
    """For a lab's own pytest."""
    assert_passed(str(file), examine(source.locate(file)))
