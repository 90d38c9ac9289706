"""Starting the outlets that a protocol asks for."""

from contextlib import ExitStack, closing

from experiment.controller.live import LiveRig
from experiment.engine.design import Design
from experiment.engine.outlets import lsl, trigger
from experiment.engine.outlets.process import Outlet
from protocols.schema import Protocol


def open_outlets(stack: ExitStack, protocol: Protocol, rig: LiveRig, study: str, virtual: bool) -> list[Outlet]:
    """Refuses if one cannot start, while nothing is lost yet by mending it."""
    settings, outlets = protocol.recorders, []
    if settings.lsl:
        about = {"study": study, "device": rig.traits.name, "simulated": str(virtual).lower()}
        stream = Outlet(
            "Lab Streaming Layer", lsl.serve, f"munin {study}", protocol.setup.rate_hz, about, wants_news=True
        )
        outlets.append(stack.enter_context(closing(stream)))
    if settings.trigger_port:
        events = Design(protocol).events
        box = Outlet("The trigger", trigger.serve, rig.shared, settings, events, wants_news=False)
        outlets.append(stack.enter_context(closing(box)))
    for outlet in outlets:
        outlet.connect()
    return outlets
