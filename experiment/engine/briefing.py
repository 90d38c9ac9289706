"""What a participant is told of the blocks: the pages before each, the count of trials, and feedback."""

from collections.abc import Container

from experiment.engine.screen import Page
from experiment.engine.wording import Wording
from experiment.storage.progress import Attempt
from experiment.storage.session import Session
from protocols.blocks import Block, announced_sets
from protocols.schema import Protocol
from protocols.texts import fill


class Briefing:
    def __init__(self, protocol: Protocol, session: Session, wording: Wording) -> None:
        self._protocol, self._session, self._progress = protocol, session, session.progress
        self._wording, self._texts = wording, wording.texts

    def unread_page(self, block: Block, read: Container[object]) -> tuple[object, Page] | None:
        """The next one before this block, with the key under which it counts as read."""
        protocol, wording, group = self._protocol, self._wording, self._session.group
        block = self.set_of(block)[0]  # a session that resumes within a set must not give a hidden change away
        # After more training, it is read again.
        key = block.number, len(self._progress.blocks[0].trials)
        if key in read:
            return None
        phase = next((each for each in protocol.phases if each.name == block.phase), None)
        names = sorted({trial.condition for trial in block.trials})  # not as they come, which would give that away
        conditions = [protocol.in_phase(phase, n, group) if phase else protocol.condition(n, group) for n in names]
        unfelt = self._session.operator == "mouse" and any(condition.procedure.is_felt for condition in conditions)
        of_procedures = sorted({condition.procedure.introduction() for condition in conditions})
        pages = {
            "demonstration": wording.page("demonstration") if unfelt else None,
            ("instructions", *of_procedures): wording.instructions([self._texts.instructions, *of_procedures]),
            ("phase", block.phase): phase and wording.instructions([phase.instructions]),
            ("conditions", key): wording.instructions([each.block.instructions for each in conditions]),
            key: wording.page("set" if block.number else "training", **self._counts(block)),
        }
        return next((name, page) for name, page in pages.items() if page and name not in read)

    def set_of(self, block: Block) -> list[Block]:
        sets = announced_sets(self._protocol, self._progress.blocks_of(block.visit))
        return next(each for each in sets if each[0].number <= block.number <= each[-1].number)

    def caption(self, block: Block, trial: int) -> tuple[str, float]:
        """With the share of the set that is done."""
        text = self._texts.progress if block.number else self._texts.training_progress
        counts, before = self._counts(block), sum(len(e.trials) for e in self.set_of(block) if e.number < block.number)
        done = before + len(block.trials) - len(self._progress.open_trials(block.number))
        return fill(text, trial=before + trial, **counts), done / counts["trials"]

    def feedback(self, kind: str, attempt: Attempt) -> str:
        if kind == "time" and attempt.started_t_s is not None and attempt.ended_t_s is not None:
            return fill(self._texts.time_feedback, seconds=f"{attempt.ended_t_s - attempt.started_t_s:.2f}")
        if kind == "score":
            return self._score(self._progress.blocks[attempt.block])
        return ""

    def _score(self, block: Block) -> str:
        """Of the whole set, since a score that began again would give an unannounced change away."""
        scores = [self._progress.score(member.number) for member in self.set_of(block)]
        hits = sum(len(score.hit_at_first_try) for score in scores)
        return fill(self._texts.score_feedback, score=hits, trials=sum(len(score.completed) for score in scores))

    def _counts(self, block: Block) -> dict[str, int]:
        """Within this visit."""
        sets = announced_sets(self._protocol, self._progress.blocks_of(block.visit))
        firsts = [each[0].number for each in sets if each[0].number]
        trials = sum(len(each.trials) for each in self.set_of(block))
        return {"set": sum(first <= block.number for first in firsts), "sets": len(firsts), "trials": trials}
