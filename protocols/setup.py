"""The equipment of a study, and the forms around its blocks."""

from typing import Any, Literal

from pydantic import Field, field_validator

from protocols.fields import ONE_DEVICE, Table


class Setup(Table):
    """What a session uses unless the command line says otherwise."""

    device: str = "mock"
    """What people hold. mock is a simulated handle."""
    port: str | None = None
    """Where the device is plugged in, such as COM5."""
    device_options: dict[str, Any] = Field(default_factory=dict)
    """Handed to the device's driver."""
    operator: Literal["hand", "mouse", "virtual"] | None = None
    """Without it: the mouse on a simulated device, the hand on a real one."""
    rate_hz: int = Field(1000, ge=250, le=4000, strict=True)
    """How many times a second the force is worked out."""
    camera: int | str | None = None
    """A camera's number, a video file, or "rendered". Without it the task is drawn."""
    record_video: bool = False
    """Only of participants who agree to it."""
    screen: int = Field(0, ge=0, strict=True)
    """The number of the participant's screen, from 0."""

    @field_validator("device", mode="before")
    @classmethod
    def _is_one(cls, given: object) -> object:
        if isinstance(given, list | dict) and len(given) > 1:
            raise ValueError(f'{ONE_DEVICE}. Name one, as in device = "mock"')
        return given


class Forms(Table):
    before: tuple[str, ...] = Field(("consent", "intake"), max_length=10)
    """The questionnaires at the start of the study."""
    after: tuple[str, ...] = Field((), max_length=10)
    """The questionnaires at its end."""
