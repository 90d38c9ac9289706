"""Whether somebody needs another set, and which value a setting takes from their results."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import NamedTuple

from experiment.engine.design import Design, check_trial
from experiment.errors import Refusal
from experiment.storage.decisions import ChosenSetting, JudgedSet, OpenDecision, Origin
from experiment.storage.session import Session
from protocols.blocks import Block, PlannedTrial, least_sets
from protocols.phases import Phase
from protocols.source import merged, nested

SIMULATION_RULE = "A simulated person gets the middle of the range."


class Wanted(NamedTuple):
    """One number from a person's own data."""

    name: str  # of a metric or a measure
    phase: str
    condition: str | None
    last: int | None = None  # the plain mean of so many trials, counted as a window's are
    first_block: int | None = None  # or of all from this block on. With neither, the value that means.csv has


class Result(NamedTuple):
    value: float | None
    cause: str = ""  # why there is none


ResultMeasurer = Callable[[Session, Wanted], Result]  # from the analysis, which lies above the engine
Decision = JudgedSet | ChosenSetting | OpenDecision
KINDS = {JudgedSet: "set_judged", ChosenSetting: "setting_chosen", OpenDecision: "decision_awaited"}


def record(session: Session, decision: Decision, t_s: float | None = None) -> None:
    session.record(KINDS[type(decision)], t_s, **asdict(decision))


class Decisions:
    """Of the visit under way. It records nothing itself, so it can work in another thread."""

    def __init__(self, session: Session, design: Design) -> None:
        self._session, self._progress, self._design = session, session.progress, design
        self._phases = {phase.name: phase for phase in design.protocol.phases}
        self._least_sets = {
            phase.name: least_sets(design.protocol, phase, session.group)
            for phase, _ in design.protocol.phases_of(session.group)
        }

    def set_to_judge(self, block: Block) -> int | None:
        """The number of the set that ends with this block, if its phase's criterion has yet to judge it."""
        phase = self._phases.get(block.phase)
        if not (phase and phase.until) or self._progress.is_settled(phase.name):
            return None
        blocks_done = block.number - self._progress.blocks_in(phase.name)[0].number + 1
        number, within_set = divmod(blocks_done, self._blocks_per_set(phase))
        judged = self._progress.judged_sets.get(phase.name)
        if within_set or number < self._least_sets[phase.name] or (judged and judged[-1].set >= number):
            return None
        return number

    def settings_to_choose(self, blocks: list[Block]) -> Iterator[tuple[str, str]]:
        """Each as its phase and its name."""
        for name in dict.fromkeys(block.phase for block in blocks if block.phase):
            for setting in self._phases[name].from_results:
                if (name, setting) not in self._progress.chosen_settings and self._conditions_given(name, setting):
                    yield name, setting

    def judged(self, phase_name: str, number: int, measure: ResultMeasurer) -> JudgedSet:
        phase = self._phases[phase_name]
        assert phase.until
        blocks, per_set = self._progress.blocks_in(phase.name), self._blocks_per_set(phase)
        first_block = None if phase.until.last else blocks[(number - 1) * per_set].number
        wanted = Wanted(phase.until.metric, phase.name, phase.until.condition, phase.until.last, first_block)
        result = self._measured(measure, wanted)
        met = result.value is not None and phase.until.is_met_by(result.value)
        later = blocks[number * per_set :]
        ends_phase = met or not any(self._progress.open_trials(block.number) for block in later)
        return JudgedSet(
            phase.name, number, result.value, met, ends_phase, len(later) if ends_phase else 0, result.cause
        )

    def chosen(self, phase: str, setting: str, measure: ResultMeasurer) -> ChosenSetting | OpenDecision:
        rule = self._phases[phase].from_results[setting]
        result, cause = self._measured(measure, Wanted(rule.measure, rule.phase, rule.condition))
        if result is not None:
            value = rule.held(rule.wanted(result))
            if not (cause := self._fault(phase, setting, value)):
                origin: Origin = "result" if value == rule.wanted(result) else "held"
                return ChosenSetting(phase, setting, self._conditions_given(phase, setting), value, origin, result)
        awaited = OpenDecision(phase, setting, *rule.range, cause, result)
        if self._session.kind == "simulated":
            return self._settled(awaited, rule.at(0.5), "simulation_rule", SIMULATION_RULE)
        return awaited

    def by_experimenter(self, value: float, reason: str) -> ChosenSetting:
        """Raises Refusal."""
        if not (awaited := self._progress.open_decision):
            raise Refusal(f"Subject {self._session.subject} waits for no decision.")
        if not reason.strip():
            raise Refusal("Give a reason. It is kept with the data.")
        if not awaited.least <= value <= awaited.most:
            raise Refusal(f"{awaited.setting} must lie from {awaited.least:g} to {awaited.most:g}, not at {value:g}.")
        if fault := self._fault(awaited.phase, awaited.setting, value):
            raise Refusal(fault)
        return self._settled(awaited, float(value), "experimenter", reason.strip())

    def _settled(self, awaited: OpenDecision, value: float, origin: Origin, reason: str) -> ChosenSetting:
        phase, setting = awaited.phase, awaited.setting
        conditions = self._conditions_given(phase, setting)
        return ChosenSetting(phase, setting, conditions, value, origin, awaited.result, awaited.cause, reason)

    def _measured(self, measure: ResultMeasurer, wanted: Wanted) -> Result:
        try:
            return measure(self._session, wanted)
        except Exception as error:  # a lab's metric may raise anything, and would again each time the session resumed
            if self._session.kind == "simulated":
                raise
            return Result(None, f"{wanted.name} could not be measured: {str(error).rstrip('.')}.")

    def _fault(self, phase: str, setting: str, value: float) -> str:
        """`munin check` has tested steps across the range. This tests the very value, on each path."""
        names = self._conditions_given(phase, setting)
        trials = (trial for block in self._progress.blocks_in(phase) for trial in block.trials)
        try:
            for planned in {(trial.condition, trial.path): trial for trial in trials}.values():
                if planned.condition in names:
                    self._check(planned.having({setting: value}))
        except ValueError as fault:
            return f"{setting} = {value:g} cannot run: {str(fault).rstrip('.')}."
        return ""

    def _check(self, planned: PlannedTrial) -> None:
        protocol, group = self._design.protocol, self._session.group
        base = protocol.condition(planned.condition, group)
        procedure = protocol.checked(base, planned.settings, f"condition '{planned.condition}'").procedure
        for shown in (procedure.reference_shown() or {}, *procedure.extremes_shown()):
            settings = merged(planned.settings, nested(shown))
            check_trial(self._design.trial(group, planned.condition, planned.path, settings), protocol)

    def _conditions_in(self, phase: Phase) -> list[str]:
        group = self._session.group
        return phase.conditions_of(group, self._design.protocol.listed[group])

    def _conditions_given(self, phase: str, setting: str) -> list[str]:
        rule = self._phases[phase].from_results[setting]
        return [name for name in self._conditions_in(self._phases[phase]) if rule.applies(name)]

    def _blocks_per_set(self, phase: Phase) -> int:
        return 1 if phase.is_one_block else len(self._conditions_in(phase))
