"""People's words and units for a study's settings, and for the measures that steer its phases."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from experiment.analysis.wording import in_sentence
from experiment.plugins.metric import Metric
from protocols.schema import Protocol
from protocols.source import dotted
from protocols.units import Unit, shown_unit_of, without_unit

DOTTED_NAME = re.compile(r"[a-z]\w*(?:\.[\w-]+)+")
NOT_NAMED = ("task", "block", "forces")  # tables whose name would add nothing
NOUNS = {"left": "leftward offset", "ahead": "forward offset", "thing": "thing presented"}


def usual_label(setting: str) -> str:
    """Such as "stiffness of the surface", for forces.surface.stiffness_n_m."""
    *tables, key = setting.split(".")
    if tables and tables[0] in NOT_NAMED:
        tables = tables[1:]
    name = without_unit(key)
    label = " of the ".join([NOUNS.get(name, name), *reversed(tables)])
    return label.replace("_", " ")


@dataclass
class Terms:
    protocols: Sequence[Protocol]
    given: Mapping[str, str]  # [analysis.labels]
    records: Mapping[str, Metric]

    @cached_property
    def settings(self) -> set[str]:
        """The dotted names of all that the study's trials have."""
        conditions = [condition for protocol in self.protocols for condition in protocol.resolved.values()]
        phases = [phase for protocol in self.protocols for phase in protocol.phases]
        names = {name for condition in conditions for name in dotted(condition.model_dump())}
        names |= {name for condition in conditions for name in dotted(condition.procedure.reference_shown() or {})}
        return names | {name for phase in phases for name in dotted(phase.settings)}

    def setting(self, name: str) -> str:
        """As it stands within a sentence, without its unit."""
        return self.given.get(name) or usual_label(name)

    def worded(self, text: str) -> str:
        """With each setting's label in place of its dotted name."""

        def label(found: re.Match[str]) -> str:
            return self.setting(found[0]) if found[0] in self.settings else found[0]

        return DOTTED_NAME.sub(label, text)

    def measure(self, name: str) -> str:
        """As it stands within a sentence, without its unit."""
        record = self.records.get(name)
        return in_sentence(self.given.get(name) or (record.label if record else name.replace("_", " ")))

    def unit(self, name: str) -> Unit:
        """Of a measure or a setting."""
        return self.records[name].shown_unit if name in self.records else shown_unit_of(name)
