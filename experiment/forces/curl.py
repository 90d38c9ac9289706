"""A curl field: a force at right angles to the handle's velocity, F = b (vy, -vx)."""

from pydantic import Field

from experiment.plugins import ForceLaw, Impedance, Record, Term, Trial, kernel, record
from protocols.fields import NonNegative


@kernel(record("viscosity_ns_m", "damping_ns_m"))
def deflect(io: Record, field: Record, _: Record) -> None:
    io.force_n = -complex(field.damping_ns_m, field.viscosity_ns_m) * io.hand_m_s


class Curl(ForceLaw):
    name = "curl"

    viscosity_ns_m: float = Field(ge=-100, le=100, strict=True)
    """Positive pushes clockwise: to the right of the movement."""
    damping_ns_m: NonNegative = Field(0.0, le=1000)
    """Against the movement. Without any, a curl makes a light handle spiral outwards when it is let go."""

    def term(self, trial: Trial) -> Term:
        needs = Impedance(damping_ns_m=self.damping_ns_m, curl_ns_m=abs(self.viscosity_ns_m))
        return Term(deflect, self.model_dump(include={"viscosity_ns_m", "damping_ns_m"}), needs, must_be_felt=True)

    def stated_curl_ns_m(self) -> float:
        return self.viscosity_ns_m

    def in_words(self) -> str:
        sense = "an anticlockwise" if self.viscosity_ns_m < 0 else "a clockwise"
        damped = f", damped by {self.damping_ns_m:g} Ns/m" if self.damping_ns_m else ""
        return f"{sense} curl field of {abs(self.viscosity_ns_m):g} Ns/m{damped}"
