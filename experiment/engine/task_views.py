"""What the screen shows of a trial: the tool as late as the condition asks, the prompt, and the sign of success."""

from collections import deque
from functools import partial

from experiment.controller.codes import Carry, MovementEnd, Outcome
from experiment.engine.screen import TaskView
from experiment.plugins import Procedure, Trial
from hardware.device import Record
from protocols.texts import Texts

SUCCESS_US = 700_000  # the green tick stays this long


class TaskViews:
    def __init__(self, texts: Texts) -> None:
        self.texts, self._timed_out = texts, False
        self._trail: deque[tuple[int, float, float]] = deque(maxlen=2000)
        self._success_m: tuple[float, float] | None = None
        self._success_until_us, self._task = 0, ""

    def observe(self, sample: Record) -> None:
        """The latest of each frame."""
        cursor_m = complex(sample["cursor_m"])
        self._trail.append((int(sample["t_us"]), cursor_m.real, cursor_m.imag))

    def ended(self, trial: Trial, outcome: Outcome, sample: Record) -> None:
        self._timed_out = outcome == Outcome.timeout
        if outcome == Outcome.completed and sample["movement_end"] == MovementEnd.hit:
            self._success_m = trial.condition.task.success(trial, sample)
            self._success_until_us = int(sample["t_us"]) + SUCCESS_US

    def forget_success(self) -> None:
        self._success_m = None

    def view(
        self, trial: Trial, sample: Record, state: str, prompt: str, feedback: str, progress: str, fraction_done: float
    ) -> TaskView:
        task, delay_s = trial.condition.task, trial.condition.block.visual_delay_s
        if task.name != self._task:  # the tick would stand at a place of the task before
            self._task, self._success_m = task.name, None
        if not (prompt and state in ("ready", "running")):
            prompt = getattr(self.texts, "timed_out" if state == "collided" and self._timed_out else state)
        if sample["carry"] == Carry.carrying and state == "collided":  # they must still read what went wrong
            feedback = self.texts.carrying
        elif sample["carry"] == Carry.carrying:
            prompt = self.texts.carrying
        if (of_task := task.prompt(trial, sample, self.texts)) is not None:
            prompt = of_task
        if state == "done" and feedback and Procedure.of(trial.condition).keeps_records:
            prompt = ""  # above "Wrong", a green "Done!" would be read as right
        while len(self._trail) > 1 and self._trail[1][0] <= sample["t_us"] - delay_s * 1e6:
            self._trail.popleft()
        return TaskView(
            scene=trial.scene,
            tool_m=self._trail[0][1:] if self._trail else (0.0, 0.0),
            prompt=prompt,
            state=state,
            progress=progress,
            fraction_done=fraction_done,
            visual_delay_s=delay_s,
            marks=tuple(task.marks(trial, sample)),
            stimuli=partial(task.stimuli, trial),
            sample=sample,
            feedback=feedback,
            task=task.name,
            texts=self.texts,
            success_m=self._success_m if sample["t_us"] < self._success_until_us or state == "done" else None,
        )
