"""Which device is meant, and keeping it to one run."""

import hashlib
import tempfile
from contextlib import ExitStack
from pathlib import Path

from experiment.cli.request import Request
from experiment.storage.locks import held
from experiment.storage.study import Study
from hardware.drivers import DeviceChoice
from protocols.schema import Protocol


def with_study_defaults(request: Request, study: Study, protocol: Protocol) -> Request:
    if frozen := study.frozen():
        return request.or_else(frozen["driver"], frozen["operator"])
    return request.or_else(protocol.setup.device, protocol.setup.operator)


def device_choice(protocol: Protocol, device: str | None, port: str | None) -> DeviceChoice:
    """The protocol's port and options belong to the protocol's device only."""
    setup, limit_n = protocol.setup, protocol.safety.max_force_n
    if (device or setup.device) == setup.device:
        return DeviceChoice(setup.device, port or setup.port, setup.rate_hz, setup.device_options, limit_n)
    return DeviceChoice(str(device), port, setup.rate_hz, max_force_n=limit_n)


def claim_port(stack: ExitStack, choice: DeviceChoice) -> None:
    """Across all studies on this computer."""
    if choice.port:
        port = Path(choice.port).resolve() if Path(choice.port).exists() else choice.port.lower()
        file = Path(tempfile.gettempdir()) / f"munin-{hashlib.sha256(str(port).encode()).hexdigest()[:16]}.lock"
        stack.enter_context(held(file, f"{choice.port} is in use by another munin. Let that one finish first."))
