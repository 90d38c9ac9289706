"""Viscous drag: a force against the handle's velocity."""

from pydantic import Field

from experiment.plugins import ForceLaw, Impedance, Record, Term, Trial, kernel, record
from protocols.fields import NonNegative


@kernel(record("damping_ns_m"))
def drag(io: Record, damper: Record, _: Record) -> None:
    io.force_n = -damper.damping_ns_m * io.hand_m_s


class Damper(ForceLaw):
    name = "damper"

    damping_ns_m: NonNegative = Field(le=1000)
    """How hard it resists, for each metre a second."""

    def term(self, trial: Trial) -> Term:
        return Term(drag, {"damping_ns_m": self.damping_ns_m}, Impedance(damping_ns_m=self.damping_ns_m))

    def in_words(self) -> str:
        return f"a damper of {self.damping_ns_m:g} Ns/m"
