"""A virtual participant's magnitude estimates."""

import math
import re
from collections.abc import Sequence

from experiment.plugins import Felt, Question, VirtualObserver

NUMBER_NOISE = 0.2  # the SD of the log of a number, beyond that of the impression. Assumed
WRITTEN_NUMBER = re.compile(r"\d+(\.\d+)?")


class EstimatingObserver(VirtualObserver):
    """Its numbers follow a power of the sensation, on a scale of its own or on that of the standard."""

    def answer(self, question: Question, felt: Sequence[Felt]) -> float:
        impression, scale = self.impression(felt[-1]), self.person["number_scale"]
        if len(felt) > 1:
            impression -= self.impression(felt[0])
            written = WRITTEN_NUMBER.search(felt[0].prompt)
            scale = float(written[0]) if written else scale
        number = scale * math.exp(self.person["exponent"] * impression + self.rng.normal(0, NUMBER_NOISE))
        return float(f"{number:.2g}")  # as people round
