"""The limits of the force, and the rig that its stability is checked for."""

from pydantic import Field

from protocols.fields import NonNegative, Positive, Table


class Safety(Table):
    max_force_n: Positive = Field(5.0, le=5)
    """On the sum of all forces."""
    ramp_s: Positive = Field(2.0, ge=0.2, le=10)
    """The time over which the force fades in."""
    max_speed_m_s: Positive = Field(1.0, le=2)
    """A real handle that moves faster has been let go."""
    handle_kg: Positive = Field(0.25, ge=0.001, le=100)
    """With the damping and the delay, what the gains' stability is checked against."""
    handle_damping_ns_m: Positive = Field(5.0, le=1000)
    """The handle's own damping, which the gains' stability is checked against."""
    slave_kg: NonNegative = Field(0.26, le=100)
    """0 for a slave that is only drawn, and stands at the master."""
    delay_s: Positive = Field(0.002, le=0.02)
    """From a movement to its force, which the gains' stability is checked against."""
