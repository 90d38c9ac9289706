"""One person's answers in one phase and condition, and their measures."""

from collections.abc import Iterator, Sequence

import numpy as np

from experiment.plugins import Row, TrialRecord
from experiment.procedures.identification.information import information_transfer, miller_bias
from experiment.procedures.identification.settings import IdentificationTable


class Confusions:
    """A trial whose force was cut did not present its stimulus, so it is left out.

    The limit cuts the strong stimuli most. So that this favours no others, every stimulus weighs the same.
    """

    def __init__(self, table: IdentificationTable, records: Sequence[TrialRecord]) -> None:
        usable, names = [record for record in records if not record["force_limited"]], table.names
        self.table, self.force_limited = table, len(records) - len(usable)
        self.counts = np.zeros((len(names), len(names)), int)
        for record in usable:
            self.counts[names.index(record["level"]), names.index(record["answer"])] += 1

    @property
    def unanswered(self) -> list[str]:
        return [name for name, row in zip(self.table.names, self.counts, strict=True) if not row.any()]

    def measures(self) -> dict[str, float]:
        """None without every stimulus, since a task with fewer is another task."""
        if self.unanswered:
            return {}
        shown = self.counts.sum(axis=1)
        shares = self.counts / shown[:, None]
        bits = information_transfer(shares)
        effective_trials = len(shown) ** 2 / np.sum(1 / shown)  # all of them, if each stimulus has equally many
        return {
            "share_correct": float(shares.diagonal().mean()),
            "information_bits": bits,
            "corrected_information_bits": bits - miller_bias(len(shown), effective_trials),
        }

    def of_person(self) -> Row:
        flag = f"no answer to {', '.join(self.unanswered)}" if self.unanswered else None
        counts = {"names": len(self.counts), "answers": self.counts.sum(), "force_limited": self.force_limited}
        return counts | self.measures() | {"flag": flag}

    def of_pairs(self) -> Iterator[Row]:
        names = self.table.names
        for (level, answer), count in np.ndenumerate(self.counts):
            yield {"level": names[level], "answer": names[answer], "count": count}
