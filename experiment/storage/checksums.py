"""The checksums inside a sample file. They are checked on plain bytes, before Arrow parses any of them.

Each write is one Arrow message. Its metadata holds a stamp: where the write starts and ends in the file, and the
CRC-32 of all its other bytes. So a file needs no ending to be checked, and the writes after a bad one can be found.
"""

import re
import zlib
from typing import NamedTuple

STAMP = re.compile(rb"bytes ([0-9a-f]{10})-([0-9a-f]{10}) crc32 ([0-9a-f]{8})")
BLANK = b"bytes 0000000000-0000000000 crc32 00000000"
HEAD_BYTES = 2**18  # a file with no stamp this early is of format 1


class Checked(NamedTuple):
    spans: list[tuple[int, int]]  # start and end of each stretch that is as it was written
    changed: bool  # something else is there too, other than half a write at the end
    crc: int  # of all that is as it was written


def stamped(write: bytes, start: int) -> bytes:
    """`write` with its blank stamp filled in, for the place `start` in the file."""
    at = write.index(BLANK)
    before, after = write[:at], memoryview(write)[at + len(BLANK) :]
    crc = zlib.crc32(after, zlib.crc32(before))
    return b"".join([before, b"bytes %010x-%010x crc32 %08x" % (start, start + len(write), crc), after])


def check(data: bytes) -> Checked:
    if not STAMP.search(data, 0, HEAD_BYTES):
        return Checked([(0, len(data))], False, zlib.crc32(data))
    view, position, good_end, of_all = memoryview(data), 0, 0, 0
    spans: list[tuple[int, int]] = []
    while stamp := STAMP.search(data, position):
        start, end, position = int(stamp[1], 16), min(int(stamp[2], 16), len(data)), stamp.end()
        crc = zlib.crc32(view[position:end], zlib.crc32(view[start : stamp.start()]))
        if crc == int(stamp[3], 16) and good_end <= start < position <= end:
            spans.append((spans.pop()[0] if spans and start == good_end else start, end))
            position = good_end = end
            of_all = zlib.crc32(crc.to_bytes(4), of_all)
    return Checked(spans, spans not in ([], [(0, good_end)]) or not _cut_short(data, good_end), of_all)


def _cut_short(data: bytes, start: int) -> bool:
    """Whether the file ends at `start`, or inside the write that begins there."""
    if stamp := STAMP.search(data, start):
        return int(stamp[1], 16) == start and int(stamp[2], 16) > len(data)
    metadata_bytes = int.from_bytes(data[start + 4 : start + 8], "little")  # Arrow's own count; the stamp is in there
    return len(data) < start + 8 + metadata_bytes
