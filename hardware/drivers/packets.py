"""The two frames of the Munin link, and finding them in a stream of bytes. docs/link.md specifies them."""

import struct
import zlib
from typing import NamedTuple

from hardware.device import Status

VERSION = 1
COUNTER_RANGE = 2**32  # sequence numbers and ticks wrap around here

STATE_BITS = 0x03
TRIPPED_BIT = 0x04
EMERGENCY_BIT = 0x08
EMULATED_BIT = 0x80
ARMED_BIT = 0x01

CRC = struct.Struct("<I")


class Command(NamedTuple):
    flags: int = 0
    sequence: int = 0
    echo: int = 0  # the newest tick that the host has seen
    fx_n: float = 0.0
    fy_n: float = 0.0
    grip_x_m: float = 0.0
    grip_y_m: float = 0.0
    grip_stiffness_n_m: float = 0.0
    grip_damping_ns_m: float = 0.0
    grip_mass_kg: float = 0.0


class Reply(NamedTuple):
    flags: int
    tick: int  # also the device's sequence number: it sends one reply per tick
    echo: int  # the sequence number of the command in force
    rate_hz: float
    max_force_n: float
    master_x_m: float
    master_y_m: float
    slave_x_m: float
    slave_y_m: float


class Layout:
    def __init__(self, sync: bytes, fields: str) -> None:
        self.sync = sync
        self.fields = struct.Struct(fields)
        self.header = sync + bytes([VERSION])
        self.size = len(self.header) + self.fields.size + CRC.size

    def pack(self, *values: float) -> bytes:
        body = self.header + self.fields.pack(*values)
        return body + CRC.pack(zlib.crc32(body))


COMMAND_FRAME = Layout(b"\xa5C", "<BII7f")
REPLY_FRAME = Layout(b"\xa5R", "<BII6f")


class Parser:
    """Takes bytes in pieces of any size. Damage costs only the frames that it touches."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._rest = b""

    def feed(self, data: bytes) -> list[tuple]:
        """The fields of each frame that `data` completes."""
        layout, data = self._layout, self._rest + data
        frames, at = [], 0
        while 0 <= (start := data.find(layout.header, at)) <= len(data) - layout.size:
            crc_at = start + layout.size - CRC.size
            if zlib.crc32(data[start:crc_at]) == CRC.unpack_from(data, crc_at)[0]:
                frames.append(layout.fields.unpack_from(data, start + len(layout.header)))
                at = start + layout.size
            else:
                at = start + 1
        self._rest = data[max(at, len(data) - layout.size + 1) :]
        return frames


def ahead(counter: int, of: int) -> int:
    """How far one counter is past another, across the wrap-around. One that is behind gives a huge number."""
    return (counter - of) % COUNTER_RANGE


def status_of(flags: int) -> Status:
    if flags & EMERGENCY_BIT:
        return Status.EMERGENCY
    if flags & STATE_BITS != Status.RUNNING:
        return Status.LEVELING if flags & STATE_BITS == Status.LEVELING else Status.INITIALIZING
    return Status.TRIPPED if flags & TRIPPED_BIT else Status.RUNNING
