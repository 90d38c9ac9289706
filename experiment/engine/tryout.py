"""A session that begins part of the way through a study, and that nobody keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from experiment.engine.remote import Message
from experiment.engine.session_flow import SessionFlow
from experiment.errors import Refusal
from experiment.storage.decisions import OpenDecision
from protocols.blocks import Block, PlannedTrial, schedule
from protocols.schedule import TRAINING, Slot
from protocols.schema import Protocol


@dataclass(frozen=True)
class Start:
    """The names are as somebody typed them. An empty one stands for any."""

    group: str = ""
    phase: str = ""
    condition: str = ""

    def trials_in(self, block: Block) -> list[PlannedTrial]:
        if not _is_meant(self.phase, block.phase or block.name):
            return []
        return [trial for trial in block.trials if _is_meant(self.condition, trial.condition)]


def plan_from(protocol: Protocol, start: Start, seed: int) -> tuple[Slot, list[Block]]:
    """The blocks of subject 1 from there on, all in one visit. Of a mixed first block, only the condition is kept."""
    slots = [Slot(group, 1) for group in protocol.design]
    schedules = {slot: schedule(protocol, slot, seed, 1) for slot in slots}
    for slot in (slot for slot in slots if _is_meant(start.group, slot.group)):
        for block in schedules[slot]:
            if trials := start.trials_in(block):
                blocks = [replace(block, trials=trials), *schedules[slot][block.number + 1 :]]
                if block.number:
                    blocks.insert(0, Block(0, TRAINING, [], []))
                return slot, [replace(kept, number=number, visit=1) for number, kept in enumerate(blocks)]
    raise Refusal(f"No trial is run there. Choose from:\n{_places_in_words(schedules)}")


def _is_meant(typed: str, name: str) -> bool:
    return not typed or typed.casefold() == name.casefold()


def _places_in_words(schedules: dict[Slot, list[Block]]) -> str:
    lines = []
    for slot, blocks in schedules.items():
        for block in blocks:
            for condition in sorted({trial.condition for trial in block.trials}):
                names = {"group": slot.group, "phase": block.phase, "condition": condition}
                lines.append("  " + " ".join(f'--{option} "{name}"' for option, name in names.items() if name))
    return "\n".join(dict.fromkeys(lines))


class TryoutFlow(SessionFlow):
    def commands(self) -> dict[str, Callable[..., Message | None]]:
        """A console cannot read the group from a journal, as it does for a session."""
        status = super().commands()["status"]
        return {"status": lambda: {**(status() or {}), "group": self._session.group}}

    def _await_experimenter(self, awaited: OpenDecision) -> None:
        """The phase that should have given the value may have been left out."""
        phase = next(phase for phase in self._design.protocol.phases if phase.name == awaited.phase)
        middle = phase.from_results[awaited.setting].at(0.5)
        notice = f"{awaited.cause} So {awaited.setting} is {middle:g}, the middle of its range."
        self._loop.warn(notice)
        self._decide(lambda: self._decisions.by_experimenter(middle, notice))
