"""What a trial is called: the set and the number that the participant reads under the task.

Those run on through a phase that is not announced, where the journal begins a new block.
"""

from collections.abc import Iterator
from typing import NamedTuple

from experiment.storage.session import Session
from protocols.blocks import Block, announced_sets


class TrialNumber(NamedTuple):
    visit: int
    set: int  # from 1 in each visit; 0 is training
    trial: int  # from 1 in each set

    @property
    def set_in_words(self) -> str:
        if self.visit > 1:
            return f"Visit {self.visit}, set {self.set}"
        return f"Set {self.set}" if self.set else "Training"

    def in_words(self) -> str:
        return f"{self.set_in_words}, trial {self.trial}"


class Numbering:
    """Of some sets, as they are planned now."""

    def __init__(self, sets: list[list[Block]]) -> None:
        self._before = dict(_numbers_before(sets))

    @classmethod
    def of(cls, session: Session) -> "Numbering":
        """Of all their visits."""
        progress, sets = session.progress, []
        for visit in sorted({block.visit for block in progress.blocks.values()}):
            blocks = progress.blocks_of(visit)
            sets += announced_sets(session.during(blocks[0].number).protocol, blocks)
        return cls(sets)

    def number(self, block: int, trial: int) -> TrialNumber:
        """Of the journal's block and trial."""
        before = self._before[block]
        return TrialNumber(before.visit, before.set, before.trial + trial)


def _numbers_before(sets: list[list[Block]]) -> Iterator[tuple[int, TrialNumber]]:
    """For each block, the number that its first trial follows."""
    sets_by_visit: dict[int, int] = {}
    for blocks in sets:
        visit, trials = blocks[0].visit, 0
        if blocks[0].number:
            sets_by_visit[visit] = sets_by_visit.get(visit, 0) + 1
        for block in blocks:
            yield block.number, TrialNumber(visit, sets_by_visit.get(visit, 0), trials)
            trials += len(block.trials)
