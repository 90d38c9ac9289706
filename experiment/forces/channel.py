"""A force channel, or error clamp: stiff, damped walls on both sides of the straight line to the target."""

from pydantic import Field

from experiment.plugins import ForceLaw, Impedance, Record, Term, Trial, kernel, record
from experiment.plugins.plane import dot
from protocols.fields import NonNegative, Positive


@kernel(record("stiffness_n_m", "damping_ns_m", target_m="c16"), record(left="c16"))
def confine(io: Record, channel: Record, line: Record) -> None:
    if io.began and io.hand_m != channel.target_m:  # from where the hand is, so that the walls do not strike it
        line.left = 1j * (channel.target_m - io.hand_m) / abs(channel.target_m - io.hand_m)
    push_n = channel.stiffness_n_m * (channel.target_m - io.hand_m) - channel.damping_ns_m * io.hand_m_s
    io.force_n = dot(push_n, line.left) * line.left


class ForceChannel(ForceLaw):
    name = "channel"
    is_channel = True

    stiffness_n_m: Positive = Field(2000.0, le=10_000)
    """How hard its walls push back, for each metre that the hand is in them."""
    damping_ns_m: NonNegative = Field(15.0, le=1000)
    """How hard they resist a movement to the side, for each metre a second."""

    def term(self, trial: Trial) -> Term:
        if (way_m := trial.scene.way_m) is None:
            raise ValueError("the task has no target for a channel to lead to")
        walls = {"stiffness_n_m": self.stiffness_n_m, "damping_ns_m": self.damping_ns_m}
        return Term(confine, walls | {"target_m": complex(*way_m[-1])}, Impedance(**walls), must_be_felt=True)

    def in_words(self) -> str:
        return f"a force channel of {self.stiffness_n_m:g} N/m and {self.damping_ns_m:g} Ns/m"
