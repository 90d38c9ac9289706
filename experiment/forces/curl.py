"""A curl field: a force at right angles to the handle's velocity, F = b (vy, -vx)."""

from pydantic import Field

from experiment.plugins import ForceLaw, Impedance, Term, Trial, kernel, record
from hardware.device import Record


@kernel(record("viscosity_ns_m"))
def deflect(io: Record, field: Record, _: Record) -> None:
    io.force_n = -1j * field.viscosity_ns_m * io.hand_m_s


class Curl(ForceLaw):
    name = "curl"

    viscosity_ns_m: float = Field(ge=-100, le=100, strict=True)
    """Positive pushes clockwise: to the right of the movement."""

    def term(self, trial: Trial) -> Term:
        needs = Impedance(curl_ns_m=abs(self.viscosity_ns_m))
        return Term(deflect, {"viscosity_ns_m": self.viscosity_ns_m}, needs, must_be_felt=True)

    def in_words(self) -> str:
        return (
            f"{'an anti' if self.viscosity_ns_m < 0 else 'a '}clockwise curl field of {abs(self.viscosity_ns_m):g} Ns/m"
        )
