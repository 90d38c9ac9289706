"""Where a session stands, derived from its journal and from nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from experiment.storage.decisions import ChosenSetting, JudgedSet, OpenDecision
from experiment.storage.journal import Entry
from experiment.storage.plans import Plan
from experiment.storage.screens import ScreenScale, screen_concerns
from experiment.storage.trial_progress import Attempt, TrialProgress
from experiment.storage.trial_records import TrialRecord
from experiment.storage.visits import NextVisit
from protocols.blocks import PlannedTrial
from protocols.schedule import TRAINING
from questionnaires.consent import agreeing_option, asks_consent

Place = tuple[int, int] | None  # of an exclusion: a block and a trial, or None for the whole person


def place_in(exclusion: Entry) -> Place:
    return exclusion.detail["place"] and tuple(exclusion.detail["place"])


class Person(NamedTuple):
    """What the experimenter chose for one person."""

    code: str = ""  # the lab's own
    language: str = ""  # one of the protocol's [languages]; "" is that of its [texts]
    mirrored: bool = False


class VisitStart(NamedTuple):
    visit: int
    gap_h: float  # since the one before it ended
    state: str  # as `NextVisit.state` was


@dataclass
class FilledForm:
    block: int | None  # None before the blocks; `Progress.after_blocks` after them
    condition: str | None
    questionnaire: str  # as the protocol names it: a key of `Progress.questionnaires`
    answers: list[Any]  # one per item; None where declined
    synthetic: bool
    trial: int | None = None  # of a question after a trial
    attempt: int | None = None  # that completed it
    response_time_s: float | None = None  # from the form's first frame until it was sent
    not_asked: list[int] = field(default_factory=list)  # the items, from 0, that did not apply to the session


@dataclass
class Progress(TrialProgress):
    plans: dict[int, Plan] = field(default_factory=lambda: {1: Plan()})  # by the first visit under each
    forms: list[FilledForm] = field(default_factory=list)
    recordings: dict[str, dict[str, Any]] = field(default_factory=dict)  # block; once closed, its quality too
    sittings: list[dict[str, Any]] = field(default_factory=list)  # versions, seeds, device, calibration
    screens: list[ScreenScale] = field(default_factory=list)  # one for each sitting, and for each change in one
    person: Person = field(default_factory=Person)
    breaks: set[tuple[int, int]] = field(default_factory=set)  # taken, by the block and trial that they came before
    visit: int = 1  # under way, or else the next
    next_visit: NextVisit | None = None  # between two visits, until an attempt of the later one has ended
    visit_starts: dict[int, VisitStart] = field(default_factory=dict)  # from the second on
    memories: list[dict[str, Any]] = field(default_factory=list)  # what terms kept after each attempt
    exclusions: dict[Place, Entry] = field(default_factory=dict)  # see `standing_exclusions`
    judged_sets: dict[str, list[JudgedSet]] = field(default_factory=dict)  # by phase
    chosen_settings: dict[tuple[str, str], ChosenSetting] = field(default_factory=dict)  # by phase and setting
    open_decision: OpenDecision | None = None
    refused_consent: bool = False  # beyond doubt, since it leads to erasure
    complete: bool = False
    latest: Entry | None = None
    _active_at: str = ""  # when the last attempt or form ended
    _forms_at: dict[tuple[int | None, int | None], list[FilledForm]] = field(default_factory=dict)

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Progress":
        progress = cls()
        for entry in entries:
            progress.apply(entry)
        return progress

    def apply(self, entry: Entry) -> None:
        self.latest, detail = entry, entry.detail
        match entry.kind:
            case "session_planned":
                self.plans = {1: Plan.of(detail)}
                self.person = Person(**detail.get("person", {}))
                self._set_blocks(self.plans[1].blocks)
            case "version_chosen":
                self._replan(detail["visit"], detail["plan"] and Plan.of(detail["plan"]))
            case "models_renamed":
                self.plans[detail["visit"]].rename_models(detail["models"])
            case "sitting_began":
                self.sittings.append(detail)
            case "training_extended":
                self._extend_training(detail["paths"])
            case "attempt_ordered":
                self._order(Attempt(**detail))
            case "attempt_ended":
                self._end(Attempt(**detail))
                self._active_at, self.next_visit = entry.time, None
            case "trial_recorded":
                self._conclude(TrialRecord.of(detail))
                self._active_at, self.next_visit = entry.time, None
            case "attempt_remembered":
                self.memories.append(detail)
            case "attempt_voided":
                self._void(self.attempts[detail["number"]], detail["reason"])
                self.open_decision = None  # the result may change
            case "set_judged":
                self._judge(JudgedSet(**detail))
            case "decision_awaited":
                self.open_decision = OpenDecision(**detail)
            case "setting_chosen":
                self._choose(ChosenSetting(**detail))
            case "trial_skipped":
                self._skip(detail["block"], detail["trial"], detail["reason"])
            case "form_answered":
                self._add_form(FilledForm(**detail))
                self._active_at = entry.time
            case "break_taken":
                self.breaks.add((detail["block"], detail["trial"]))
            case "visit_began":
                self.visit_starts[detail["visit"]] = VisitStart(**detail)
            case "visit_completed":
                self.visit = detail["visit"] + 1
                self._await_visit(datetime.fromisoformat(self._active_at or entry.time))
            case "screen_measured":
                self.screens.append(ScreenScale(**{key: detail[key] for key in ScreenScale._fields if key in detail}))
            case "recording_opened" | "recording_closed":
                screen = self.screens[-1]._asdict() if self.screens else {}
                self.recordings[detail["file"]] = self.recordings.get(detail["file"], {}) | detail | screen
            case "exclusion_reason":
                self.exclusions[place_in(entry)] = entry
            case "exclusion_undo_reason":
                self.exclusions.pop(place_in(entry), None)
            case "session_completed":
                self.complete, self.next_visit = True, None

    @property
    def protocol(self) -> dict[str, Any]:
        """Of the latest plan, like `questionnaires` and `models`."""
        return self.plans[max(self.plans)].protocol

    @property
    def questionnaires(self) -> dict[str, Any]:
        return self.plans[max(self.plans)].questionnaires

    @property
    def models(self) -> dict[str, str]:
        return self.plans[max(self.plans)].models

    @property
    def model_hashes(self) -> dict[str, str | None]:
        """Of every model of every plan, by its file's name. None where the journal has no hash."""
        return {name: plan.model_hashes.get(name) for plan in self.plans.values() for name in plan.models.values()}

    def plan_of(self, visit: int) -> Plan:
        return self.plans[max(first for first in self.plans if first <= visit)]

    def visit_of(self, block: int | None) -> int:
        """The forms before the blocks are in the first visit, and those after them in the last."""
        return self.blocks[min(block or 0, self.after_blocks - 1)].visit

    @property
    def may_change_version(self) -> bool:
        """Between two visits, until the later one has recorded or decided something."""
        begun = any(self.visit_of(recording["block"]) == self.visit for recording in self.recordings.values())
        decided = any(self.blocks_in(phase)[0].visit == self.visit for phase, _ in self.chosen_settings)
        return bool(self.next_visit) and not (begun or decided)

    @property
    def trials_planned(self) -> int:
        """Without those that turned out not to be needed."""
        return len(self.completed_trials) + len(self.skipped) + sum(map(len, map(self.open_trials, self.blocks)))

    def is_settled(self, phase: str) -> bool:
        """Whether its criterion has ended it."""
        return phase in self.judged_sets and self.judged_sets[phase][-1].ends_phase

    def may_need_fewer_sets(self, visit: int | None = None) -> bool:
        """Than are planned now, in this visit or in any."""
        for phase in self.protocol.get("phases", ()):
            if phase.get("until") and visit in (None, phase["visit"]) and not self.is_settled(phase["name"]):
                judged, blocks = self.judged_sets.get(phase["name"]), self.blocks_in(phase["name"])
                sure_sets = judged[-1].set + 1 if judged else phase["sets"]
                if blocks and blocks[0].visit >= self.visit and sure_sets < phase["until"]["max_sets"]:
                    return True
        return False

    def answered(self, questionnaire: str, block: int | None, trial: int | None = None) -> bool:
        if block is None or trial is None:
            filled = self._forms_at.get((block, None), [])
        else:
            filled = self.forms_after(block, trial)
        return any(form.questionnaire == questionnaire for form in filled)

    def forms_after(self, block: int, trial: int) -> list[FilledForm]:
        """Without those about an attempt that was voided since."""
        attempt = self.counted_attempt(block, trial)
        return [form for form in self._forms_at.get((block, trial), []) if form.attempt == attempt]

    @property
    def consent_in_doubt(self) -> bool:
        """Whether a form was answered that does not tell which of its options agrees."""
        return any(asks_consent(item) and not agreeing_option(item) for item, _ in self._answers())

    def agreed_to(self, key: str) -> bool:
        """Whether the item with this key, such as "video", got a certain yes each time, as did every necessary one."""
        asked = [(item, given) for item, given in self._answers() if item["key"] == key or item["must_agree"]]
        agreed = all(given is not None and given == agreeing_option(item) for item, given in asked)
        return agreed and any(item["key"] == key for item, _ in asked)

    @property
    def screen_concerns(self) -> list[str]:
        frames = sum(recording.get("frames", 0) for recording in self.recordings.values())
        dropped = sum(recording.get("dropped_frames", 0) for recording in self.recordings.values())
        return screen_concerns(self.screens, frames, dropped)

    def _extend_training(self, paths: list[int]) -> None:
        training, *others = self.blocks.values()
        trials = training.trials + [PlannedTrial(TRAINING, path) for path in paths]
        self._set_blocks([replace(training, trials=trials), *others])

    def _judge(self, judged: JudgedSet) -> None:
        self.judged_sets.setdefault(judged.phase, []).append(judged)
        if judged.blocks_not_needed:
            not_needed = {block.number for block in self.blocks_in(judged.phase)[-judged.blocks_not_needed :]}
            self._set_blocks(block for block in self.blocks.values() if block.number not in not_needed)

    def _choose(self, chosen: ChosenSetting) -> None:
        def given(trial: PlannedTrial) -> PlannedTrial:
            return trial.having({chosen.setting: chosen.value}) if trial.condition in chosen.conditions else trial

        self.chosen_settings[chosen.phase, chosen.setting], self.open_decision = chosen, None
        for block in self.blocks_in(chosen.phase):
            self.blocks[block.number] = replace(block, trials=list(map(given, block.trials)))

    def _add_form(self, form: FilledForm) -> None:
        self.forms.append(form)
        self._forms_at.setdefault((form.block, form.trial), []).append(form)
        for item, given in self._answers_in(form):
            if item["must_agree"] and agreeing_option(item) not in (None, given):
                self.refused_consent = True

    def _replan(self, visit: int, amended: Plan | None) -> None:
        """Takes the place of any earlier choice for this visit."""
        self.plans.pop(visit, None)
        self.open_decision = None
        if amended:
            self.plans[visit] = amended
        done = [block for block in self.blocks.values() if block.visit < visit]
        to_come = [block for block in self.plan_of(visit).blocks if block.visit >= visit]
        self._set_blocks(done + to_come)
        if self.next_visit:
            self._await_visit(self.next_visit.last_ended)

    def _await_visit(self, last_ended: datetime) -> None:
        name = self.blocks_of(self.visit)[0].phase
        phase = next(phase for phase in self.protocol["phases"] if phase["name"] == name)
        self.next_visit = NextVisit(self.visit, last_ended, phase["min_gap_h"], phase["max_gap_h"])

    def _answers(self) -> Iterator[tuple[dict[str, Any], Any]]:
        for form in self.forms:
            yield from self._answers_in(form)

    def _answers_in(self, form: FilledForm) -> Iterator[tuple[dict[str, Any], Any]]:
        """Each item that was asked, with its answer."""
        items = self.plan_of(self.visit_of(form.block)).questionnaires[form.questionnaire]["items"]
        pairs = zip(items, form.answers, strict=True)
        return (pair for index, pair in enumerate(pairs) if index not in form.not_asked)
