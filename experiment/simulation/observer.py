"""A virtual participant's memory of what its hand met, and its answers from that. It is never told a level."""

from collections import deque

import numpy as np

from experiment.compiled import compiled
from experiment.controller.kernel import MAX_SHOWN, record
from experiment.engine.screen import Response, Steering
from experiment.plugins import AttemptState, Felt, Outcome, Question, Seen, VirtualHand, VirtualObserver
from experiment.plugins.observer import drawn_observer
from hardware.device import Record

REMEMBERED = 160  # attempts of one trial; of more, the last
TICKS = 2**15  # that are remembered of one attempt; of a longer one, the last

# The attempt under way goes into the place of the older of the last two that were completed.
FELT = record(
    completed="i8",
    running="?",
    ticks=("i8", 2),
    shown_count=("i8", 2),
    hand_m=("c8", (2, TICKS)),
    force_n=("c8", (2, TICKS)),
    seen=("c8", (2, 2 + MAX_SHOWN, TICKS)),  # the cursor, the target, and the channels that are shown
)


@compiled
def remember(felt: Record, senses: Record, outcome: int, shown_count: int) -> None:
    place, running = felt.completed % 2, senses.state == AttemptState.running.value
    if running:
        tick = felt.ticks[place] if felt.running else 0
        felt.hand_m[place, tick % TICKS], felt.force_n[place, tick % TICKS] = senses.hand_m, senses.force_n
        felt.seen[place, 0, tick % TICKS], felt.seen[place, 1, tick % TICKS] = senses.cursor_m, senses.target_m
        for channel in range(shown_count):
            felt.seen[place, 2 + channel, tick % TICKS] = senses.shown[channel]
        felt.ticks[place], felt.shown_count[place] = tick + 1, shown_count
    felt.completed += felt.running and not running and outcome == Outcome.completed.value
    felt.running = running


class Answering:
    """One person, with an observer for each procedure that asks them something."""

    def __init__(self, felt: Record, seed: list[int], sitting: int) -> None:
        self._felt = felt
        self.person = drawn_observer(np.random.default_rng([*seed, 1]))
        self._rng = np.random.default_rng([*seed, 2, sitting])
        self._observers: dict[type, VirtualObserver] = {}
        self._awaiting_feedback: VirtualObserver | None = None
        self._attempts: deque[tuple[np.ndarray, np.ndarray, Seen]] = deque(maxlen=REMEMBERED)
        self._noticed = int(felt["completed"])

    def notice_attempts(self) -> None:
        """At every frame, since the hand's own memory holds only the last completed one for certain."""
        if (completed := int(self._felt["completed"])) > self._noticed:
            self._noticed, place = completed, (completed - 1) % 2
            ticks = slice(self._felt["ticks"][place])
            hand_m, force_n = (self._felt[name][place, ticks].copy() for name in ("hand_m", "force_n"))
            seen = self._felt["seen"][place, : 2 + self._felt["shown_count"][place], ticks].copy()
            self._attempts.append((hand_m, force_n, Seen(seen[0], seen[1], seen[2:])))

    def begin_set(self) -> None:
        for observer in self._observers.values():
            observer.begin_set()

    def read(self, feedback: str) -> None:
        if feedback and self._awaiting_feedback:
            self._awaiting_feedback.read(feedback)
            self._awaiting_feedback = None

    def answer(self, question: Question, hand: VirtualHand) -> Response:
        kind = question.observer or VirtualObserver
        observer = self._awaiting_feedback = self._observer(kind)
        observer.hand = hand
        given = observer.answer(question, self._felt_in(question.intervals, hand))
        if given is None:
            raise TypeError(f"{kind.__name__}.answer returned nothing")
        return Response(given=given, response_time_s=observer.response_time_s())

    def press(self, steering: Steering, hand: VirtualHand) -> Response:
        keys, wheel = self._observer(steering.observer).press(self._felt_in(steering.intervals, hand))
        return Response(keys=int(keys), wheel=wheel)

    def _observer(self, kind: type) -> VirtualObserver:
        if kind not in self._observers:
            self._observers[kind] = kind(self.person, self._rng)
        return self._observers[kind]

    def _felt_in(self, prompts: tuple[str, ...], hand: VirtualHand) -> list[Felt]:
        latest_first = zip(reversed(self._attempts), reversed(prompts), strict=False)
        felt = [
            Felt(hand.sensation_with_sight(hand_m, force_n, seen), prompt, hand_m, force_n, seen)
            for (hand_m, force_n, seen), prompt in latest_first
        ]
        return felt[::-1]
