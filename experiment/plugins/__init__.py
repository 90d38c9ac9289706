"""What a task, a force law or a metric is written against: ours and a lab's own alike. See docs/tasks.md."""

from experiment.controller.codes import Outcome, Phase
from experiment.controller.kernel import hand_kernel, kernel, record
from experiment.controller.plan import Channel, Impedance, Memory, Term, Timing
from experiment.plugins.force_law import ForceLaw
from experiment.plugins.hand import VirtualHand
from experiment.plugins.metric import Metric, TrialData
from experiment.plugins.scene import Disc, Scene, Sign
from experiment.plugins.task import Task
from experiment.plugins.task_report import TaskReport
from experiment.plugins.trial import Trial
from protocols.units import Unit

__all__ = [
    "Channel",
    "Disc",
    "ForceLaw",
    "Impedance",
    "Memory",
    "Metric",
    "Outcome",
    "Phase",
    "Scene",
    "Sign",
    "Task",
    "TaskReport",
    "Term",
    "Timing",
    "Trial",
    "TrialData",
    "Unit",
    "VirtualHand",
    "hand_kernel",
    "kernel",
    "record",
]
