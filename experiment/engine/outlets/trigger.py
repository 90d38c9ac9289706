"""A byte on a serial port for each marker. It reads the controller's ticks itself, so it waits for no frame."""

import time
from collections.abc import Mapping, Sequence

import serial

from experiment.controller.records import SAMPLE
from experiment.controller.shared import RING, Shared, ring_samples
from experiment.engine.markers import Markers
from experiment.engine.outlets.process import Engine
from experiment.errors import Refusal
from hardware.drivers.ports import PORT_ERRORS, why_closed
from hardware.pacing import claim_priority
from protocols.recorders import Recorders

# A bit each, so that markers which coincide need not wait for each other
BITS = {"ready": 1, "running": 2, "onset": 4, "completed": 8, "button_1": 32, "button_2": 64}
BITS |= dict.fromkeys(("collision", "false_start", "interrupted", "timeout"), 16)
POLL_S, WRITE_TIMEOUT_S = 0.0005, 1.0


def serve(engine: Engine, shared: Shared, settings: Recorders, events: Sequence[str]) -> None:
    try:
        port = serial.Serial(
            settings.trigger_port, settings.trigger_baud, write_timeout=WRITE_TIMEOUT_S, exclusive=True
        )
    except (*PORT_ERRORS, ValueError) as error:
        raise Refusal(f"Cannot open {settings.trigger_port}: {why_closed(error)}") from None
    claim_priority()
    try:
        with port:
            port.write(b"\0")
            _pulse(engine, shared, port, settings.trigger_pulse_s, Markers(events), BITS | settings.trigger_codes)
    except PORT_ERRORS:
        raise Refusal(f"{settings.trigger_port} takes no more bytes. Check its cable.") from None


def _pulse(
    engine: Engine, shared: Shared, port: serial.Serial, pulse_s: float, markers: Markers, codes: Mapping[str, int]
) -> None:
    mailbox, sent = shared.record, 0
    seen, until_s = int(mailbox["written"]), dict.fromkeys(codes.values(), 0.0)
    engine.ready()
    while True:
        gone, written = engine.is_gone(), int(mailbox["written"])
        if written > seen:
            for _, name in markers.of(ring_samples(mailbox, max(seen, written - RING), written, SAMPLE)):
                until_s[codes.get(name, 0)] = time.perf_counter() + pulse_s
        seen, now_s = written, time.perf_counter()
        byte = 0
        for code, end_s in until_s.items():
            if now_s < end_s:
                byte |= code
        if byte != sent:
            port.write(bytes([byte]))
            sent = byte
        if gone and not byte:
            return
        time.sleep(POLL_S)
