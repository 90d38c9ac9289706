"""A procedure is what a trial is made of: which attempts, with which values, which questions, and what is concluded.

Its class is a table of the protocol. Only `name` and `run` are required, and `levels_shown` if it varies a setting.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self, cast

from experiment.plugins.basis import Basis, Claim
from experiment.plugins.metric import Metric
from experiment.plugins.observer import VirtualObserver
from experiment.plugins.task_report import Column, Row, TaskReport
from experiment.plugins.trial_run import TrialRun
from experiment.storage.trial_records import Answer, TrialRecord
from protocols.condition import Condition
from protocols.fields import value_of
from protocols.procedure import ProcedureTable, Settings
from protocols.schema import Protocol
from protocols.units import MILLIMETRES, for_people, unit_of

Charts = dict[str, dict[str, list[tuple[float, float]]]]  # points (trial, value), by a chart's title and a line's name
ANSWER_S = 1.5


class Procedure(ProcedureTable):
    metrics: ClassVar[tuple[Metric, ...]] = ()  # of each trial. They read `trial.answers`
    needs_every_frame: ClassVar[bool] = True
    """If its `each_frame` answers only its observer's `press`, say False. A rehearsal is then many times as fast."""
    unlike_measures: ClassVar[tuple[str, ...]] = ()
    """Not the same as another procedure's of that name. Beside one, they end in this procedure's name."""
    has_right_answers: ClassVar[bool] = True
    """If no answer is ever `correct`, say False, and `check` refuses a criterion that waits for one."""
    keeps_records: ClassVar[bool] = True
    """Its trial counts once `run` returns, and begins again after a pause. Otherwise its one attempt completes it."""

    @abstractmethod
    def run(self, trial: TrialRun) -> None:
        """One trial. Decide from `trial` alone and keep nothing yourself, and a session resumes exactly."""

    def seconds(self, attempt_s: float) -> float:
        """Roughly how long a trial takes."""
        return 2 * attempt_s + ANSWER_S

    def series(self, records: Sequence[TrialRecord]) -> Charts:
        """For the console to draw, from one condition's trials so far in this phase."""
        return {}

    def level_in(self, condition: Condition) -> Settings:
        """The values that it has given to an attempt with these settings."""
        return {setting: value_of(condition, setting) for setting in self.varied}

    def level_in_words(self, level: Settings) -> str:
        """For the console and a replay, with the unit."""
        words = []
        for setting, value in level.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                unit = for_people(self._stated_units.get(setting) or unit_of(setting))
                words.append(unit.quantity(float(f"{value:.4g}")))
            elif value is not None:
                words.append(str(value))
        return ", ".join(dict.fromkeys(words))

    def answers_in_words(self, record: TrialRecord, condition: Condition) -> str:
        """Likewise, what the person answered in a trial with these settings."""
        if len(record.answers) == 1:
            return _answer_in_words(record.answers[0])
        return "; ".join(f"{answer.name} {_answer_in_words(answer)}" for answer in record.answers)

    def observer(self) -> type[VirtualObserver]:
        return VirtualObserver

    # Tables and the report. `tables` are all the study's tables of this procedure.

    @classmethod
    def columns(cls, tables: Sequence[Self]) -> Mapping[str, Column]:
        """The unit and meaning of what it records. Anything else gets a column too, without them."""
        return {}

    def row(self, record: TrialRecord) -> Row:
        """A trial's values in those columns."""
        return dict(record.values)

    @classmethod
    def report(cls, tables: Sequence[Self]) -> TaskReport:
        """Its measures of each person, figures, tables and sentences."""
        report = TaskReport()
        report.main_measures = [metric.name for metric in cls.metrics if metric.reported and metric.test != "none"]
        return report

    def measure_names(self, tables: Sequence[Self]) -> list[str]:
        """Those of its report's measures that a condition with this table has."""
        return [measure.name for measure in self.report(tables).measures]

    def basis(self, measure: str, trials: int) -> Basis:
        """What sets the size of that measure under this table, if a person does so many trials."""
        return Basis()

    def objection(self, measure: str, claim: Claim) -> str:
        """Why a test of this kind would mislead, and what to do instead. `check` then refuses the hypothesis."""
        return ""


def _answer_in_words(answer: Answer) -> str:
    if isinstance(answer.value, tuple):
        return MILLIMETRES.quantities(round(place_m, 4) for place_m in answer.value)
    return answer.value if isinstance(answer.value, str) else f"{answer.value:g}"


def procedure_tables(protocols: Iterable[Protocol]) -> dict[str, list[Procedure]]:
    """By name, the distinct ones in these versions of a study."""
    found: dict[str, list[Procedure]] = {}
    for protocol in protocols:
        for name, tables in protocol.procedures.items():
            known = found.setdefault(name, [])
            known += [cast(Procedure, table) for table in tables if table not in known]
    return found


def measures_among(procedure: Procedure, study: Mapping[str, Sequence[Procedure]]) -> list[str]:
    """What its measures are called in a study with these `procedure_tables`."""
    renamed = _renamed(procedure, study)
    return [renamed.get(name, name) for name in procedure.measure_names(study[procedure.name])]


def report_among(name: str, study: Mapping[str, Sequence[Procedure]]) -> TaskReport:
    """That procedure's, with those names."""
    procedure = study[name][0]
    report, renamed = procedure.report(study[name]), _renamed(procedure, study)

    def named(measure: Metric) -> Metric:
        if measure.name not in renamed:
            return measure
        return replace(measure, name=renamed[measure.name], label=f"{measure.label} ({name})")

    if not report.main_measures:
        report.main_measures = [measure.name for measure in (*report.measures, *procedure.metrics)]
    if renamed:
        report.measures, report.at_bounds = list(map(named, report.measures)), list(map(named, report.at_bounds))
        report.main_measures = [renamed.get(measure, measure) for measure in report.main_measures]
    return report


def _renamed(procedure: Procedure, study: Mapping[str, Sequence[Procedure]]) -> dict[str, str]:
    if not procedure.unlike_measures:
        return {}
    others = (tables for name, tables in study.items() if name != procedure.name)
    taken = {name for tables in others for table in tables for name in table.measure_names(tables)}
    return {name: f"{name}_{procedure.name}" for name in procedure.unlike_measures if name in taken}
