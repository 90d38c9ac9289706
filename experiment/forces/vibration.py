"""A sine wave of force along one direction, which begins at zero with the attempt."""

import cmath
import math

from pydantic import Field

from experiment.plugins import ForceLaw, Impedance, Record, Term, Trial, kernel, record
from protocols.fields import NonNegative, Positive


@kernel(record("frequency_hz", amplitude_n="c16"), record("last_hz", "shift_rad"))
def vibrate(io: Record, wave: Record, state: Record) -> None:
    if state.last_hz:  # a frequency that is changed during the attempt goes on from the same point of the wave
        state.shift_rad += math.tau * (state.last_hz - wave.frequency_hz) * io.t_s
    state.last_hz = wave.frequency_hz
    io.force_n = wave.amplitude_n * math.sin(math.tau * wave.frequency_hz * io.t_s + state.shift_rad)


class Vibration(ForceLaw):
    name = "vibration"

    amplitude_n: NonNegative = Field(le=5)
    """The force at the peak of the wave."""
    frequency_hz: Positive = Field(60.0, le=1000)
    """Waves in a second."""
    direction_deg: float = Field(90.0, ge=-360, le=360, strict=True)
    """Anticlockwise from the +x axis."""

    def term(self, trial: Trial) -> Term:
        amplitude_n = cmath.rect(self.amplitude_n, math.radians(self.direction_deg))
        needs = Impedance(force_n=self.amplitude_n, frequency_hz=self.frequency_hz)
        return Term(vibrate, {"frequency_hz": self.frequency_hz, "amplitude_n": amplitude_n}, needs)

    def in_words(self) -> str:
        return f"a vibration of {self.amplitude_n:g} N at {self.frequency_hz:g} Hz"
