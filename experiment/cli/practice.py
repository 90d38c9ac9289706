"""Trials outside a session: practice, and demonstrations. Neither touches the study's data."""

import itertools
from contextlib import ExitStack, suppress
from pathlib import Path

from experiment.cli.devices import with_study_defaults
from experiment.cli.equipment import set_up
from experiment.cli.request import Request
from experiment.controller.codes import Outcome
from experiment.engine.design import Design, learners
from experiment.engine.frame_loop import Left
from experiment.engine.practice import Practice
from experiment.engine.running_samples import RunningSamples
from experiment.engine.screen import Page
from experiment.outputs import refuse_existing_file
from experiment.plugins import Trial
from experiment.storage.locks import held
from experiment.storage.study import Study
from protocols.condition import BlockSettings, Condition
from protocols.schema import Protocol
from protocols.texts import fill

DEMONSTRATION_STRIDE_S = 0.01


def practise(study: Study, request: Request, condition: str | None) -> None:
    design = Design.prepare(study.protocol(), study.folder)
    group, name = design.protocol.find(condition)
    with ExitStack() as stack:
        stack.enter_context(held(study.live_folder / "practice.lock", "Practice is running already."))
        equipment = set_up(stack, study, design.protocol, with_study_defaults(request, study, design.protocol))
        with suppress(Left):
            Practice(design, study.folder, group, name, equipment.frame_loop("practice", [study.seed])).run()


def _to_teach(protocol: Protocol) -> Condition:
    """The base, unless only another task learns from demonstrations."""
    learning = [protocol.resolved[key] for key in learners(protocol)]
    if learning and all(condition.task.kind != protocol.task.kind for condition in learning):
        return learning[0]
    return protocol


def record_demonstrations(study: Study, request: Request, out: Path, repetitions: int) -> int:
    """Each completed trial is written at once. Returns how many there are."""
    refuse_existing_file(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.touch(exist_ok=False)  # a place that cannot be written to is refused now, not after a demonstration
    out.unlink()
    protocol = study.protocol()
    Design(protocol).check()
    taught = _to_teach(protocol)
    unguided = protocol.varied(taught, taught.training_defaults({}) | {"block": BlockSettings().model_dump()})
    trials = [Trial(unguided, path, safety=protocol.safety) for path in unguided.task.path_numbers]
    wanted, done, attempts = trials * repetitions, 0, itertools.count(1)
    stride = round(DEMONSTRATION_STRIDE_S * protocol.setup.rate_hz)
    with ExitStack() as stack:
        stack.enter_context(held(study.live_folder / "teaching.lock", "Teaching is running already."))
        equipment = set_up(stack, study, protocol, with_study_defaults(request, study, protocol))
        loop, shown, texts = (
            equipment.frame_loop("teaching", [study.seed]),
            RunningSamples("t_us", "slave_x_m", "slave_y_m"),
            protocol.texts,
        )
        # The label goes wherever the demonstrations go.
        label = "simulated-{}" if equipment.operator == "virtual" else "{}"
        with suppress(Left), loop.reporting_to(shown):
            loop.ask(Page(texts.teaching_title, fill(texts.teaching, trials=len(wanted))))
            while done < len(wanted):
                caption = fill(texts.teaching_progress, trial=done + 1, trials=len(wanted))
                outcome = loop.attempt(wanted[done], next(attempts), caption, done / len(wanted))
                t_us, x_m, y_m = (column[::stride] for column in shown.take().values())
                if outcome == Outcome.completed:
                    done += 1
                    with out.open("a" if done > 1 else "x", encoding="utf-8") as file:
                        file.write("demo,t,x,y\n" * (done == 1))
                        for t_s, x, y in zip((t_us - t_us[0]) / 1e6, x_m, y_m, strict=True):
                            file.write(f"{label.format(done)},{t_s},{x:.6f},{y:.6f}\n")
    return done
