"""What a participant is told of the blocks: the pages before each, the count of trials, and feedback."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from experiment.engine.numbering import Numbering
from experiment.engine.screen import Page
from experiment.engine.wording import Wording
from experiment.storage.progress import Attempt
from experiment.storage.session import Session
from experiment.storage.trial_progress import Score
from experiment.storage.visits import NextVisit
from protocols.blocks import Block, announced_sets
from protocols.condition import Condition
from protocols.schema import Protocol
from protocols.texts import Texts, fill

SENTENCE = re.compile(r".+?(?:[.!?。]\s*|$)", re.DOTALL)  # with the space after it


class Explained(NamedTuple):
    """What a page of instructions has told."""

    task: tuple[str, str, int]  # the title, the words, and the last block without them
    procedures: frozenset[str]

    def is_among(self, read: Collection[object]) -> bool:
        pages = (page for page in read if isinstance(page, Explained) and page.task == self.task)
        return any(self.procedures <= page.procedures for page in pages)


class Briefing:
    def __init__(self, protocol: Protocol, session: Session, wording: Wording) -> None:
        self._protocol, self._session, self._progress = protocol, session, session.progress
        self._wording, self._texts = wording, wording.texts
        self._worth: dict[tuple[int, int], int] = {}  # of a hit, by block and trial

    def unread_page(self, block: Block, read: Collection[object]) -> tuple[object, Page] | None:
        """The next one before this block, with the key under which it counts as read."""
        protocol, wording, group = self._protocol, self._wording, self._session.group
        block = self.set_of(block)[0]  # a session that resumes within a set must not give a hidden change away
        # After more training, it is read again.
        key = block.number, len(self._progress.blocks[0].trials)
        if key in read:
            return None
        phase = next((stated for stated in protocol.phases if stated.name == block.phase), None)
        names = _conditions_in(block)
        conditions = [protocol.in_phase(phase, n, group) if phase else protocol.condition(n, group) for n in names]
        unfelt = self._session.operator == "mouse" and any(condition.asks_what_is_felt for condition in conditions)
        pages: dict[object, Page | None] = {
            "demonstration": wording.page("demonstration") if unfelt else None,
            **self._instructions(block, dict(zip(names, conditions, strict=True)), read),
            ("phase", block.phase): wording.instructions([phase.instructions]) if phase else None,
            ("conditions", key): wording.instructions([condition.block.instructions for condition in conditions]),
            key: self._set_page(block),
        }
        return next((name, page) for name, page in pages.items() if page and name not in read)

    def _wordings(self, block: Block) -> list[Wording]:
        return [self._wording.of(name, self._session.group) for name in _conditions_in(block)]

    def _instructions(
        self, block: Block, conditions: dict[str, Condition], read: Collection[object]
    ) -> dict[object, Page | None]:
        """A page for each of its tasks, with the words of that task's procedures, if any of that is new."""
        of_tasks: dict[tuple[str, str], set[str]] = {}
        for name, condition in conditions.items():
            wording = self._wording.of(name, self._session.group)
            of_procedures = of_tasks.setdefault((wording.texts.instructions_title, wording.texts.instructions), set())
            of_procedures.add(wording.introduction(condition))
        pages: dict[object, Page | None] = {}
        for (title, words), of_procedures in of_tasks.items():
            explained = Explained((title, words, self._last_without(words, block)), frozenset(of_procedures - {""}))
            if not explained.is_among(read):
                pages[explained] = self._wording.instructions([words, *sorted(of_procedures)], title)
        return pages

    def _last_without(self, instructions: str, block: Block) -> int:
        """The last block before this one in which other instructions held. After each, these are read again."""
        for earlier in reversed(self._progress.blocks_of(block.visit)):
            held = (wording.texts.instructions for wording in self._wordings(earlier))
            if earlier.number < block.number and earlier.trials and instructions not in held:
                return earlier.number
        return -1

    def _set_page(self, block: Block) -> Page:
        """Of a mixed block, only the sentences that are true of all its tasks."""
        counts = self._counts(block)
        first, *others = (
            wording.page("set" if block.number else "training", **counts) for wording in self._wordings(block)
        )
        shared = [part for part in SENTENCE.findall(first.body) if all(part.strip() in page.body for page in others)]
        body = "".join(shared).strip() if others else first.body
        if self._progress.judged_sets.get(block.phase):  # and its criterion was not met
            body = f"{self._texts.once_more}\n\n{body}"
        return Page(first.title, body)

    def set_of(self, block: Block) -> list[Block]:
        sets = announced_sets(self._protocol, self._progress.blocks_of(block.visit))
        return next(blocks for blocks in sets if blocks[0].number <= block.number <= blocks[-1].number)

    def caption(self, block: Block, trial: int) -> tuple[str, float]:
        """With the share of the set that is done."""
        text = self._texts.progress if block.number else self._texts.training_progress
        counts, before = self._counts(block), Numbering([self.set_of(block)]).number(block.number, 0).trial
        done = before + len(block.trials) - len(self._progress.open_trials(block.number))
        return fill(text, trial=before + trial, **counts), done / counts["trials"]

    def feedback(self, kind: str, attempt: Attempt) -> str:
        texts = self._wording.of(attempt.condition, self._session.group).texts
        if kind == "time" and attempt.started_t_s is not None and attempt.ended_t_s is not None:
            return fill(texts.time_feedback, seconds=f"{attempt.ended_t_s - attempt.started_t_s:.2f}")
        if kind == "score":
            return self._score(attempt, texts.score_feedback)
        if kind == "points":
            return self._points(attempt, texts.points_feedback)
        return ""

    def _score(self, latest: Attempt, words: str) -> str:
        """Of the whole set, since a score that began again would give an unannounced change away."""
        blocks = [member.number for member in self.set_of(self._progress.blocks[latest.block])]
        scores = [self._score_of(block, latest) for block in blocks]
        hits = sum(len(score.hit_at_first_try) for score in scores)
        return fill(words, score=hits, trials=sum(len(score.completed) for score in scores))

    def _points(self, latest: Attempt, words: str) -> str:
        """They add up over the whole study, for the same reason. Those of training stay there."""
        blocks = range(1, latest.block + 1) if latest.block else [0]
        hits = ((block, trial) for block in blocks for trial in self._score_of(block, latest).hit_at_first_try)
        won = self._worth_of(latest.block, latest.trial) if self._progress.is_hit(latest) else 0
        return fill(words, won=won, points=sum(self._worth_of(*hit) for hit in hits))

    def _worth_of(self, block: int, trial: int) -> int:
        """Nothing if it showed no points, or a later total would tell how it went."""
        if (block, trial) not in self._worth:
            settings = self._session.trial_condition(block, trial).block
            self._worth[block, trial] = settings.points_per_hit if settings.feedback == "points" else 0
        return self._worth[block, trial]

    def _score_of(self, block: int, latest: Attempt) -> Score:
        """With the latest attempt, though its procedure may not have concluded yet."""
        score = self._progress.score(block)
        if block != latest.block or latest.trial in score.completed:
            return score
        hit = {latest.trial} if self._progress.is_hit(latest) else set()
        return Score(score.completed | {latest.trial}, score.hit_at_first_try | hit)

    def _counts(self, block: Block) -> dict[str, Any]:
        """Within this visit."""
        sets = announced_sets(self._protocol, self._progress.blocks_of(block.visit))
        firsts = [blocks[0].number for blocks in sets if blocks[0].number]
        trials = sum(len(member.trials) for member in self.set_of(block))
        count: int | str = len(firsts)
        if self._progress.may_need_fewer_sets(block.visit):
            count = fill(self._texts.at_most, sets=count)
        return {"set": Numbering(sets).number(block.number, 1).set, "sets": count, "trials": trials}


def farewell(texts: Texts, due: NextVisit | None) -> Page:
    """The last page of a visit. Under a protocol's own words, which may be in any language, the times stand alone."""
    if due is None:
        return Page(texts.thanks_title, texts.thanks)
    is_usual = texts.see_you == Texts.model_fields["see_you"].default
    when = _when_to_return(due) if is_usual else _times_to_return(due)
    return Page(texts.thanks_title, f"{texts.see_you}\n\n{when}".strip())


def _when_to_return(due: NextVisit) -> str:
    def in_words(moment: datetime) -> str:
        local = moment.astimezone()
        return f"{local:%A} {local.day} {local:%B} at {local:%H:%M}"

    if due.min_gap_h and due.closes:
        return f"Please come back between {in_words(due.opens)} and {in_words(due.closes)}."
    if due.closes:
        return f"Please come back before {in_words(due.closes)}."
    if due.min_gap_h:
        return f"Please come back after {in_words(due.opens)}."
    return "Please agree with them when to come back."


def _times_to_return(due: NextVisit) -> str:
    if not (due.min_gap_h or due.closes):
        return ""
    times = (f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "…" for moment in (due.opens, due.closes))
    return " – ".join(times)


def _conditions_in(block: Block) -> list[str]:
    """Not as they come, which would give that away."""
    return sorted({trial.condition for trial in block.trials})
