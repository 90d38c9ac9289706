"""What a task, procedure, force law or metric is written against: ours and a lab's own alike. See docs/tasks.md."""

from experiment.controller.codes import AttemptState, Key, Outcome
from experiment.controller.kernel import hand_kernel, kernel, record
from experiment.controller.plan import Channel, Impedance, Memory, Term, Timing
from experiment.errors import Refusal
from experiment.plugins.basis import Basis, Claim
from experiment.plugins.force_law import ForceLaw
from experiment.plugins.hand import Seen, VirtualHand
from experiment.plugins.metric import Metric, TrialData
from experiment.plugins.observer import Felt, Pressed, VirtualObserver
from experiment.plugins.place import Place, Ring
from experiment.plugins.procedure import Charts, Procedure
from experiment.plugins.questions import Choice, Number, Question, Slider
from experiment.plugins.scene import Disc, Scene, Sign
from experiment.plugins.task import Task
from experiment.plugins.task_report import Column, Plot, ReportTable, Row, TaskReport
from experiment.plugins.trial import Trial
from experiment.plugins.trial_run import Attempted, TrialRun
from experiment.plugins.varied import VariesSetting
from experiment.storage.trial_progress import Attempt
from experiment.storage.trial_records import Answer, AnswerValue, TrialRecord
from hardware.device import Record
from protocols.analysis import Analysis
from protocols.condition import Condition
from protocols.live_setting import LiveSetting
from protocols.procedure import Settings
from protocols.schedule import TRAINING
from protocols.texts import Texts
from protocols.units import Unit

Phase = AttemptState  # a stored study keeps the text of its plug-ins, which may use this name

__all__ = [
    "TRAINING",
    "Analysis",
    "Answer",
    "AnswerValue",
    "Attempt",
    "AttemptState",
    "Attempted",
    "Basis",
    "Channel",
    "Charts",
    "Choice",
    "Claim",
    "Column",
    "Condition",
    "Disc",
    "Felt",
    "ForceLaw",
    "Impedance",
    "Key",
    "LiveSetting",
    "Memory",
    "Metric",
    "Number",
    "Outcome",
    "Place",
    "Plot",
    "Pressed",
    "Procedure",
    "Question",
    "Record",
    "Refusal",
    "ReportTable",
    "Ring",
    "Row",
    "Scene",
    "Seen",
    "Settings",
    "Sign",
    "Slider",
    "Task",
    "TaskReport",
    "Term",
    "Texts",
    "Timing",
    "Trial",
    "TrialData",
    "TrialRecord",
    "TrialRun",
    "Unit",
    "VariesSetting",
    "VirtualHand",
    "VirtualObserver",
    "hand_kernel",
    "kernel",
    "record",
]
