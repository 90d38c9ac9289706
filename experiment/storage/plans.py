"""What a journal keeps of the study itself."""

from dataclasses import dataclass, field
from typing import Any

from protocols.blocks import Block, PlannedTrial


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
