"""What a session tells the lab's other recorders, such as those of muscles, brain or gaze."""

from typing import Annotated

from pydantic import Field

from protocols.fields import Table


class Recorders(Table):
    lsl: bool = False
    """Offer markers and samples over Lab Streaming Layer, to anybody on the local network."""
    trigger_port: str | None = Field(None, min_length=1, max_length=200)
    """The serial port of a trigger box, such as "COM4"."""
    trigger_baud: int = Field(115_200, ge=1200, le=4_000_000, strict=True)
    """The speed of the trigger box's serial port."""
    trigger_pulse_s: float = Field(0.01, ge=0.001, le=0.1, strict=True)
    """How long a trigger's bit stays on."""
    trigger_codes: dict[str, Annotated[int, Field(ge=0, le=255, strict=True)]] = Field(default_factory=dict)
    """For an event or a marker by its name, such as { hit = 128 }. 0 sends none."""
