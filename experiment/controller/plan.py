"""A trial as the controller gets it: kernels, their parameters, the limits, and the columns to record."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from experiment.controller.codes import Carry
from experiment.controller.events import check_names, event_bit, event_column
from experiment.controller.kernel import EVENTS_OF_A_TERM, IO, MAX_SHOWN, RANDOM_NUMBERS, Kernel, bytes_of, filled
from experiment.controller.knots import LIVE_COLUMN, knots_and_table
from experiment.controller.records import MAX_COLUMNS, MAX_TERMS, PLAN, PLAN_WORDS, SAMPLE, STATE, STATE_WORDS
from experiment.errors import Refusal
from hardware.device import Record, blank
from protocols.live_setting import LiveSetting
from protocols.safety import Safety

KINDS = ("<f4", "<f8", "<i8")  # of a channel's field
GENTLE_PUSH_N = 2.5  # what a term may do to a hand that holds still, without saying so
CARRY_EVENTS = (Carry.carrying, Carry.carried, Carry.resisted)

Updater = Callable[[np.ndarray], np.ndarray | None]  # sees the new samples, and may send its kernel a message


class Channel(NamedTuple):
    """A field of the kernel's state or of `io` that is stored with every tick. A point gives an x and a y column."""

    unit: str
    meaning: str
    field: str = ""  # by default it is named like the channel
    item: int = 0  # of an array
    shown: bool = False  # it is on the screen, so a virtual participant sees it


class SampleColumn(NamedTuple):
    unit: str
    meaning: str
    absent: float = math.nan  # in trials that do not have it; a whole number here makes the column whole

    @property
    def dtype(self) -> np.dtype:
        return np.dtype("i4" if isinstance(self.absent, int) else "f4")


class Source(NamedTuple):
    """Where the tick finds a column's value."""

    column: SampleColumn
    offset: int  # in a STATE
    kind: int  # of KINDS


class Impedance(NamedTuple):
    """The most that a force asks of the device."""

    stiffness_n_m: float = 0.0  # against the handle's position
    damping_ns_m: float = 0.0
    tool_stiffness_n_m: float = 0.0  # against the slave's position
    force_n: float = 0.0  # that must pass uncut, such as a vibration's amplitude
    frequency_hz: float = 0.0
    curl_ns_m: float = 0.0  # at right angles to the handle's velocity, to either side


class Memory(NamedTuple):
    """What a term keeps from one attempt to the next of the same condition. It must fit in JSON."""

    after: Callable[[Any, np.ndarray], Any]  # from what it kept before (None at first) and an attempt's running ticks
    initial: Callable[[Any], Mapping[str, Any]]  # from what it kept, the fields of its state that the next begins with


@dataclass(frozen=True)
class Term:
    """One kernel at work: a task, or one part of the force."""

    kernel: Kernel
    parameters: Mapping[str, Any] | Callable[[], Mapping[str, Any]]  # a function, where they take long to work out
    impedance: Impedance = Impedance()  # noqa: RUF009
    channels: Mapping[str, Channel] = field(default_factory=dict)
    initial: Mapping[str, Any] = field(default_factory=dict)  # the fields of its state that do not start at 0
    active: bool = True
    updater: Callable[[bool], Updater] | None = None  # makes one for an attempt; True: the clock waits for it
    curves: Mapping[str, Callable[[Record], np.ndarray]] = field(default_factory=dict)  # drawn for the experimenter
    moves_slave: bool = False
    must_be_felt: bool = False  # otherwise it may be tried with a mouse
    memory: Memory | None = None
    push_n: float | None = None  # the most with which it is meant to push a hand that holds still
    events: Sequence[str] = ()  # the names of `io.events[0]`, `io.events[1]`, ...
    lag_s: float = 0.0  # a force law's force comes this late
    between_attempts: bool = False  # it acts while the next attempt is awaited, and not while one runs
    carries_to_m: Sequence[tuple[float, float]] = ()  # where it carries a relaxed hand. `Way.term` fills it in

    @property
    def all_events(self) -> list[str]:
        if self.carries_to_m:
            return [*self.events, *(status.name for status in CARRY_EVENTS)]
        return list(self.events)

    @property
    def states_a_force(self) -> bool:
        """Most tasks' own terms only watch the hand."""
        return any([*self.impedance, self.push_n, self.carries_to_m, self.must_be_felt])

    def parameter_record(self) -> Record:
        return filled(self.kernel.records[1], self.parameters() if callable(self.parameters) else self.parameters)

    def first_state(self) -> Record:
        return filled(self.kernel.records[2], dict.fromkeys(self.kernel.records[2].names or ()) | dict(self.initial))

    def recalling(self, kept: Any) -> "Term":
        if self.memory is None or kept is None:
            return self
        return replace(self, initial={**self.initial, **self.memory.initial(kept)})


class Timing(NamedTuple):
    dwell_s: float = 0.3  # at the start, before an attempt is ready
    velocity_filter_hz: float = 50.0
    time_limit_s: float = math.inf
    max_still_s: float = math.inf


class Live(NamedTuple):
    """A plan's setting that can change while an attempt runs."""

    setting: LiveSetting
    first_value: float
    record_at: Callable[[float], Record]  # that of the plan with that value for good


@dataclass(frozen=True)
class Plan:
    task: Term | None
    forces: Mapping[str, Term]
    safety: Safety
    timing: Timing
    shared_columns: Mapping[str, SampleColumn] = field(default_factory=dict)  # of the whole study
    sensors: tuple[str, ...] = ()  # the columns that the device fills
    random: tuple[float, ...] = (0.0,) * RANDOM_NUMBERS  # of the attempt that is to be replayed
    shared_events: tuple[str, ...] = ()  # of the whole study
    visual_gain: float = 1.0
    start_m: complex = 0j  # that the visual gain counts from
    live: Live | None = None

    @property
    def terms(self) -> list[Term]:
        return [self.task, *self.forces.values()] if self.task else []

    @property
    def acting(self) -> dict[str, Term]:
        """The terms that push on the hand, by what a message calls them."""
        named = dict(self.forces)
        if self.task and self.task.states_a_force:
            named = {"the task's own force": self.task} | named
        return {name: term for name, term in named.items() if term.active}

    @property
    def memories(self) -> dict[str, Memory]:
        """By the force's name. The task's has none."""
        named = zip(["", *self.forces], self.terms, strict=False)
        return {name: term.memory for name, term in named if term.memory and term.active}

    def recalling(self, kept: Mapping[str, Any]) -> "Plan":
        forces = {name: term.recalling(kept.get(name)) for name, term in self.forces.items()}
        return replace(self, task=self.task and self.task.recalling(kept.get("")), forces=forces)

    @cached_property
    def columns(self) -> dict[str, SampleColumn]:
        return {**self.shared_columns, **{name: source.column for name, source in self._sources.items()}}

    @cached_property
    def events(self) -> tuple[str, ...]:
        """In the order of their bits in a sample. Raises ValueError."""
        if any(len(term.events) > EVENTS_OF_A_TERM for term in self.terms):
            raise ValueError(f"a task or a force law can have at most {EVENTS_OF_A_TERM} events")
        if any(isinstance(term.events, str) for term in self.terms):
            raise ValueError('the events of a Term are a list of names, such as ["hit"]')
        of_terms = (name for term in self.terms for name in term.all_events)
        names = tuple(dict.fromkeys([*self.shared_events, *of_terms]))
        check_names(names)
        return names

    @cached_property
    def shown(self) -> list[list[str]]:
        """The columns of each channel that is on the screen."""
        found = []
        for term in self.terms:
            for name, channel in term.channels.items():
                if Channel(*channel).shown:
                    found.append(list(_located(name, Channel(*channel), term, 0)))
        if len(found) > MAX_SHOWN:
            raise Refusal(f"{len(found)} channels are said to be shown. The limit is {MAX_SHOWN}.")
        return found

    @cached_property
    def sample_dtype(self) -> np.dtype:
        if len(self.columns) > MAX_COLUMNS:
            raise Refusal(f"The task and its forces record {len(self.columns)} channels. The limit is {MAX_COLUMNS}.")
        fields = [(name, SAMPLE[name], _offset(SAMPLE, name)) for name in SAMPLE.names or ()]
        for number, (name, column) in enumerate(self.columns.items()):
            fields.append((name, column.dtype, SAMPLE.itemsize + 4 * number))
        layout: Any = dict(zip(("names", "formats", "offsets"), zip(*fields, strict=True), strict=True))
        return np.dtype(layout | {"itemsize": SAMPLE.itemsize + 4 * len(self.columns)})

    @cached_property
    def record(self) -> Record:
        plan = blank(PLAN)
        for name, value in self.timing._asdict().items():
            plan[name] = value
        plan["limits"] = self.safety.max_force_n, self.safety.ramp_s, self.safety.max_speed_m_s
        plan["visual_gain"], plan["start_m"] = self.visual_gain, self.start_m
        self._place_terms(plan)
        self._place_events(plan)
        self._place_columns(plan)
        if self.live:
            _place_knots(plan, self.live, [term.kernel for term in self.terms])
        return plan

    def _place_events(self, plan: Record) -> None:
        for term, placed in zip(self.terms, plan["terms"], strict=False):
            placed["event_count"] = len(term.events)
            placed["event_bits"][: len(term.events)] = [event_bit(self.events, name) for name in term.events]
        if any(term.carries_to_m for term in self.terms):
            for status in CARRY_EVENTS:
                plan["carry_event_bits"][status] = event_bit(self.events, status.name)

    def _place_columns(self, plan: Record) -> None:
        row, numbers = blank(self.sample_dtype), {name: number for number, name in enumerate(self.columns)}
        for name, column in self.columns.items():
            row[name] = column.absent
        plan["column_count"] = len(self.columns)
        plan["blank_columns"][: len(self.columns)] = np.frombuffer(row, "i4", offset=SAMPLE.itemsize)
        sources = {name: source[1:] for name, source in self._sources.items()}
        sources |= {
            name: (_offset(STATE, "io") + _offset(IO, "sensors") + 4 * i, 0) for i, name in enumerate(self.sensors)
        }
        plan["source_count"] = len(sources)
        plan["sources"][: len(sources)] = [(numbers[name], *place) for name, place in sources.items()]
        plan["shown_count"] = len(self.shown)
        for place, (first, *others) in enumerate(self.shown):
            plan["shown"][place] = numbers[first], self._sources[first].kind, bool(others)

    @cached_property
    def bound(self) -> Record:
        """The record, ready for the tick of this process."""
        bind(self.record, [term.kernel for term in self.terms])
        return self.record

    @cached_property
    def _state_words(self) -> list[int]:
        """Where each term's state begins, and where the last one ends."""
        return np.cumsum([0, *(_words(term.kernel.records[2]) for term in self.terms)]).tolist()

    def _place_terms(self, plan: Record) -> None:
        starts, memory = self._state_words, plan["memory"].view("u1")
        words = starts[-1] + sum(_words(term.kernel.records[1]) for term in self.terms if term.active)
        if len(self.terms) > MAX_TERMS or starts[-1] > STATE_WORDS or words > PLAN_WORDS:
            raise Refusal(f"The task and its forces are too large: the limits are {MAX_TERMS - 1} forces and 2 MB.")
        plan["term_count"], plan["task_words"] = len(self.terms), starts[min(1, len(self.terms))]
        plan["state_words"], plan["words"], word = starts[-1], words, starts[-1]
        for number, term in enumerate(self.terms):
            _, parameters, state = term.kernel.records
            memory[8 * starts[number] :][: state.itemsize] = bytes_of(term.first_state())
            if term.active:
                memory[8 * word :][: parameters.itemsize] = bytes_of(term.parameter_record())
                placed = plan["terms"][number]
                placed["key"], placed["lag_s"] = term.kernel.key, term.lag_s
                placed["parameters"] = _offset(PLAN, "memory") + 8 * word
                placed["state"] = _offset(STATE, "memory") + 8 * starts[number]
                placed["between_attempts"] = term.between_attempts
                word += _words(parameters)

    @cached_property
    def _sources(self) -> dict[str, Source]:
        """Of each of this trial's own columns."""
        found: list[tuple[str, Source]] = []
        for number, (term, label) in enumerate(zip(self.terms, ["", *self.forces], strict=False)):
            for name, channel in term.channels.items():
                found += _located(name, Channel(*channel), term, 8 * self._state_words[number]).items()
            for axis, x in enumerate("xy" if label else ""):
                column = SampleColumn("N", f"{label.capitalize()} force before any limit, {x}", absent=0.0)
                found.append((f"{label}_f{x}_n", Source(column, _offset(STATE, "forces_n") + 8 * number + 4 * axis, 0)))
        if self.live:
            column = SampleColumn("", "The value in force of the setting that can change during an attempt")
            found.append((LIVE_COLUMN, Source(column, _offset(STATE, "live_value"), 0)))
        found_names = [name for name, _ in found]
        names = [*(SAMPLE.names or ()), *self.sensors, *found_names, *map(event_column, self.events)]
        if twice := [name for name in names if names.count(name) > 1]:
            raise Refusal(f"Two channels are named '{twice[0]}'. Rename one.")
        return dict(found)


def bind(plan: Record, kernels: list[Kernel]) -> None:
    addresses = {kernel.key: kernel for kernel in kernels}
    for term in plan["terms"][: plan["term_count"]]:
        term["address"] = addresses[term["key"]].address() if term["key"] else 0


def copy_plan(plan: Record, into: Record) -> None:
    """Only the part that is in use."""
    size = _offset(PLAN, "memory") + 8 * plan["words"]
    bytes_of(into)[:size] = bytes_of(plan)[:size]


def _place_knots(plan: Record, live: Live, kernels: Sequence[Kernel]) -> None:
    values, table = knots_and_table(*live, kernels)
    word = plan["words"]
    if word + table.size > PLAN_WORDS:
        raise ValueError(f"{live.setting.setting} changes too many numbers to change during an attempt")
    plan["memory"][word : word + table.size] = table.ravel().view("i8")
    plan["words"] += table.size
    placed = plan["live"]
    placed["first_value"], placed["knot_count"] = live.first_value, len(values)
    placed["knots"][: len(values)] = np.array(values, "f4")
    placed["parameter_count"], placed["table"] = len(table), _offset(PLAN, "memory") + 8 * word


def _located(name: str, channel: Channel, term: Term, state_at: int) -> dict[str, Source]:
    """A channel's column, or the two of a point."""
    wanted, home, offset = channel.field or name, term.kernel.records[2], _offset(STATE, "memory") + state_at
    if wanted not in (home.names or ()):
        home, offset = IO, _offset(STATE, "io")
    if wanted not in (home.names or ()) or (kind := home[wanted].base.str) not in (*KINDS, "<c16"):
        raise Refusal(f"The channel '{name}' must be a float, a whole number or a point in its kernel's state.")
    offset += _offset(home, wanted) + channel.item * home[wanted].base.itemsize
    if kind != "<c16":
        column = SampleColumn(channel.unit, channel.meaning, 0 if kind == "<i8" else math.nan)
        return {name: Source(column, offset, KINDS.index(kind))}
    stem = name.removesuffix(f"_{channel.unit.lower().replace('/', '_')}")
    sources = {}
    for number, axis in enumerate("xy"):
        column = SampleColumn(channel.unit, f"{channel.meaning}, {axis}")
        sources[f"{stem}_{axis}{name[len(stem) :]}"] = Source(column, offset + 8 * number, KINDS.index("<f8"))
    return sources


def _offset(dtype: Any, name: str) -> int:
    return dtype.fields[name][1]


def _words(dtype: np.dtype) -> int:
    return -(-dtype.itemsize // 8)
