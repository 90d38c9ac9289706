"""Where a session stands, derived from its journal and from nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

from experiment.storage.journal import Entry
from experiment.storage.screens import ScreenScale, screen_concerns
from experiment.storage.trial_records import TrialRecord
from experiment.storage.visits import NextVisit
from protocols.blocks import Block, PlannedTrial
from protocols.schedule import TRAINING
from questionnaires.consent import agreeing_option, asks_consent

Place = tuple[int, int] | None  # of an exclusion: a block and a trial, or None for the whole person

RETURN_S = 5.0
USUAL_TRIAL_S = 15.0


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
class Attempt:
    number: int
    block: int
    condition: str
    trial: int
    path: int
    file: str  # the recording that holds its samples
    outcome: str = "pending"  # then completed, collision, false_start, timeout, interrupted or voided; see `interval`
    started_t_s: float | None = None
    ended_t_s: float | None = None  # with its movement, before any feedback
    x_m: float | None = None  # where the tool was then
    y_m: float | None = None
    missed: bool = False  # completed, but off its target
    reason: str = ""  # of an interruption or a voiding
    settings: dict[str, Any] = field(default_factory=dict)  # its differences from its condition
    interval: int | None = None
    """Its place in a procedure's trial. Run to its end it is "unanswered", until the trial's record gives its part."""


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
class Plan:
    """The version of the study that a person runs, from one of their visits on."""

    protocol: dict[str, Any] = field(default_factory=dict)
    questionnaires: dict[str, Any] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)  # each guided condition's file in the models folder
    model_hashes: dict[str, str] = field(default_factory=dict)  # SHA-256, by the file's name
    blocks: list[Block] = field(default_factory=list)

    @classmethod
    def of(cls, detail: dict[str, Any]) -> "Plan":
        blocks = [
            Block(**block | {"trials": [PlannedTrial(**trial) for trial in block["trials"]]})
            for block in detail["blocks"]
        ]
        return cls(detail["protocol"], detail["questionnaires"], detail["models"], detail["model_hashes"], blocks)

    def rename_models(self, models: dict[str, str]) -> None:
        known = {condition: self.model_hashes.get(name) for condition, name in self.models.items()}
        self.model_hashes = {models[condition]: digest for condition, digest in known.items() if digest}
        self.models = models


@dataclass
class Progress:
    plans: dict[int, Plan] = field(default_factory=lambda: {1: Plan()})  # by the first visit under each
    blocks: dict[int, Block] = field(default_factory=dict)
    attempts: dict[int, Attempt] = field(default_factory=dict)  # those that have ended
    ordered: Attempt | None = None  # awaited or running; after a kill, see `samples.unfinished_attempt`
    skipped: dict[tuple[int, int], str] = field(default_factory=dict)  # the reason, by block and trial
    records: dict[tuple[int, int], TrialRecord] = field(default_factory=dict)  # likewise, in the order done
    completed_trials: dict[tuple[int, int], None] = field(default_factory=dict)  # likewise, as an ordered set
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
    complete: bool = False
    latest: Entry | None = None
    _active_at: str = ""  # when the last attempt or form ended
    _as_ordered: dict[tuple[int, int], Attempt] = field(default_factory=dict)  # the last, by block and trial
    _ended: dict[tuple[int, int], dict[int, Attempt]] = field(default_factory=dict)  # likewise, then by number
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
                self.blocks = {block.number: block for block in self.plans[1].blocks}
            case "version_chosen":
                self._replan(detail["visit"], detail["plan"] and Plan.of(detail["plan"]))
            case "models_renamed":
                self.plans[detail["visit"]].rename_models(detail["models"])
            case "sitting_began":
                self.sittings.append(detail)
            case "training_extended":
                self.blocks[0].trials += [PlannedTrial(TRAINING, path) for path in detail["paths"]]
            case "attempt_ordered":
                self.ordered = ordered = Attempt(**detail)
                self._as_ordered[ordered.block, ordered.trial] = ordered
            case "attempt_ended":
                attempt, self.ordered = Attempt(**detail), None
                self.attempts[attempt.number] = attempt
                self._ended.setdefault((attempt.block, attempt.trial), {})[attempt.number] = attempt
                self._active_at, self.next_visit = entry.time, None
                if detail.get("interval") and detail["outcome"] == "completed":
                    attempt.outcome = "unanswered"
                elif attempt.outcome == "completed":
                    self.completed_trials[attempt.block, attempt.trial] = None
            case "trial_recorded":
                self._conclude(TrialRecord.of(detail))
                self._active_at, self.next_visit = entry.time, None
            case "attempt_remembered":
                self.memories.append(detail)
            case "attempt_voided":
                attempt = self.attempts[detail["number"]]
                self._reopen(attempt)
                attempt.outcome, attempt.reason = "voided", detail["reason"]
            case "trial_skipped":
                self.skipped[detail["block"], detail["trial"]] = detail["reason"]
            case "form_answered":
                self.forms.append(form := FilledForm(**detail))
                self._forms_at.setdefault((form.block, form.trial), []).append(form)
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
        """Of every model of every plan, by its file's name. Format 1 recorded none."""
        return {name: plan.model_hashes.get(name) for plan in self.plans.values() for name in plan.models.values()}

    def plan_of(self, visit: int) -> Plan:
        return self.plans[max(first for first in self.plans if first <= visit)]

    def visit_of(self, block: int | None) -> int:
        """The forms before the blocks are in the first visit, and those after them in the last."""
        return self.blocks[min(block or 0, self.after_blocks - 1)].visit

    @property
    def may_change_version(self) -> bool:
        """Between two visits, until the later one has recorded something."""
        begun = any(self.visit_of(recording["block"]) == self.visit for recording in self.recordings.values())
        return bool(self.next_visit) and not begun

    def trial(self, block: int, trial: int) -> PlannedTrial:
        """Its condition, path and settings: as they were last ordered, or else as planned."""
        if ordered := self._as_ordered.get((block, trial)):
            return PlannedTrial(ordered.condition, ordered.path, ordered.settings)
        return self.blocks[block].trials[trial - 1]

    def attempts_at(self, block: int, trial: int) -> dict[int, Attempt]:
        """By number."""
        return self._ended.get((block, trial), {})

    def blocks_of(self, visit: int) -> list[Block]:
        return [block for block in self.blocks.values() if block.visit == visit]

    def open_trials(self, block: int) -> list[int]:
        phase, closed = self.blocks[block].phase, self.completed_trials.keys() | self.skipped.keys()
        last_records = (record for record in self.records.values() if record.is_last)
        ended = {record.condition for record in last_records if self.blocks[record.block].phase == phase}
        trials = enumerate(self.blocks[block].trials, 1)
        return [trial for trial, planned in trials if planned.condition not in ended and (block, trial) not in closed]

    def records_in(self, phase: str, condition: str) -> list[TrialRecord]:
        of_condition = (record for record in self.records.values() if record.condition == condition)
        return [record for record in of_condition if self.blocks[record.block].phase == phase]

    def places(self, phase: str, condition: str) -> dict[tuple[int, int], int]:
        """By block and trial, the number of each among their trials, from 1."""
        places: dict[tuple[int, int], int] = {}
        for block in self.blocks.values():
            for trial, planned in enumerate(block.trials, 1):
                if (block.phase, planned.condition) == (phase, condition):
                    places[block.number, trial] = len(places) + 1
        return places

    def count(self, *outcomes: str, block: int | None = None, trial: int | None = None) -> int:
        return sum(
            each.outcome in outcomes and block in (None, each.block) and trial in (None, each.trial)
            for each in self.attempts.values()
        )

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

    def counted_attempt(self, block: int, trial: int) -> int | None:
        """The one that completed the trial, if any did."""
        attempts = self.attempts_at(block, trial).values()
        return next((attempt.number for attempt in attempts if attempt.outcome == "completed"), None)

    @property
    def after_blocks(self) -> int:
        return len(self.blocks)

    @property
    def refused_consent(self) -> bool:
        """Beyond doubt, since it leads to erasure."""
        return any(item["must_agree"] and agreeing_option(item) not in (None, given) for item, given in self._answers())

    @property
    def consent_in_doubt(self) -> bool:
        """Whether a form of format 1 was answered that does not tell which of its options agrees."""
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

    def seconds_per_trial(self) -> float:
        """So far, failed attempts and the way back included."""
        run = [(each.started_t_s, each.ended_t_s) for each in self.attempts.values() if each.started_t_s]
        gaps_s = [start - end for (_, end), (start, _) in pairwise(run) if end and start > end]
        between_s = median(gaps_s or [RETURN_S])  # not the mean, since some hold a form or a break
        busy_s = sum((end or start) - start + between_s for start, end in run)
        return (busy_s + USUAL_TRIAL_S) / (len(self.completed_trials) + 1)

    def _replan(self, visit: int, amended: Plan | None) -> None:
        """Takes the place of any earlier choice for this visit."""
        self.plans.pop(visit, None)
        if amended:
            self.plans[visit] = amended
        done = [block for block in self.blocks.values() if block.visit < visit]
        to_come = [block for block in self.plan_of(visit).blocks if block.visit >= visit]
        self.blocks = {block.number: block for block in done + to_come}
        if self.next_visit:
            self._await_visit(self.next_visit.last_ended)

    def _await_visit(self, last_ended: datetime) -> None:
        name = self.blocks_of(self.visit)[0].phase
        phase = next(phase for phase in self.protocol["phases"] if phase["name"] == name)
        self.next_visit = NextVisit(self.visit, last_ended, phase["min_gap_h"], phase["max_gap_h"])

    def _conclude(self, record: TrialRecord) -> None:
        place = record.block, record.trial
        self.records[place], self.completed_trials[place] = record, None
        for number in record.attempts:
            self.attempts[number].outcome = record.outcome_of(number)
        if record.counted_attempt is None:
            self._as_ordered.pop(place, None)
        else:
            self._as_ordered[place] = self.attempts[record.counted_attempt]

    def _reopen(self, voided: Attempt) -> None:
        """Its trial, if that had rested on it."""
        place = voided.block, voided.trial
        if place in self.records and voided.number in self.records[place].attempts:
            del self.completed_trials[place]
            for number in self.records.pop(place).attempts:
                self.attempts[number].outcome = "unanswered"
        elif voided.outcome == "completed":
            del self.completed_trials[place]

    def _answers(self) -> Iterator[tuple[dict[str, Any], Any]]:
        for form in self.forms:
            asked = self.plan_of(self.visit_of(form.block)).questionnaires[form.questionnaire]
            pairs = zip(asked["items"], form.answers, strict=True)
            yield from (pair for index, pair in enumerate(pairs) if index not in form.not_asked)
