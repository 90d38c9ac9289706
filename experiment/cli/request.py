"""What the experimenter asked for. Anything left out comes from the study."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from experiment.errors import Refusal
from hardware.drivers import is_only_a_model

if TYPE_CHECKING:
    from protocols.schema import Protocol


@dataclass(frozen=True)
class Request:
    device: str | None = None
    port: str | None = None
    operator: str | None = None
    headless: bool = False
    speed: float = 1.0  # times real time
    screen: int | None = None
    windowed: bool = False

    def or_else(self, device: str, operator: str | None) -> "Request":
        """The operator carries over only with its own device."""
        usual = self.device in (None, device)
        return replace(self, device=self.device or device, operator=self.operator or (operator if usual else None))

    def screen_of(self, protocol: "Protocol") -> int:
        return protocol.setup.screen if self.screen is None else self.screen

    def check(self, device: str) -> None:
        if self.operator != "virtual" and (self.headless or self.speed != 1):
            option = "--headless" if self.headless else "--speed"
            raise Refusal(f"{option} is for the virtual operator only. Add --operator virtual.")
        if self.port and is_only_a_model(device):
            raise Refusal(f"The {device} device has no port. Leave out --port, or name a device with --device.")
        if self.speed != 1 and not is_only_a_model(device):
            raise Refusal(f"--speed needs the mock device: {device} keeps its own time.")
