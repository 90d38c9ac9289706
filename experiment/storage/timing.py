"""Flips, presses and other instants between the ticks, in CSV files that stay checkable up to the moment of a kill."""

import os
import re
import warnings
from typing import BinaryIO, NamedTuple

from experiment.storage import checksums
from experiment.storage.journal import FORMAT_VERSION, refuse_newer
from experiment.storage.sample_bytes import file_bytes
from experiment.storage.samples import DamagedSamples
from experiment.storage.study import Session

VERSION = re.compile(rb"# format_version (\d+)")


class Instant(NamedTuple):
    t_us: int
    event: str  # flip, press, pointer, onset or clock
    name: str = ""
    dropped_frames: int | str = ""
    x_m: str = ""
    y_m: str = ""
    host_us: int | str = ""

    @property
    def row(self) -> str:
        return ",".join(map(str, self))


def timing_files(session: Session) -> list[str]:
    """One for each recording, with the pages before it, and one for the pages at a sitting's end."""
    named = {noted["timing"] for noted in session.progress.recordings.values() if "timing" in noted}
    on_disk = {file.name for file in session.folder.glob("timing-*.csv")}
    return sorted(named | on_disk.difference(session.unlisted_files()), key=_number)


def _number(name: str) -> int:
    return int(re.sub(r"\D", "", name) or 0)


class TimingWriter:
    """Makes its file at the first write."""

    def __init__(self, session: Session) -> None:
        used = [*timing_files(session), *(file.name for file in session.folder.glob("timing-*.csv"))]
        self.file = session.folder / f"timing-{max(map(_number, used), default=0) + 1:03d}.csv"
        self._stream: BinaryIO | None = None

    def write(self, instants: list[Instant]) -> None:
        """Once this returns, they survive the death of the process."""
        self._stream = self._stream or self.file.open("ab")
        head = "" if self._stream.tell() else f"# format_version {FORMAT_VERSION}\n# {','.join(Instant._fields)}\n"
        rows = "".join(instant.row + "\n" for instant in instants)
        self._stream.write(
            checksums.stamped(b"# %b\n%b" % (checksums.BLANK, (head + rows).encode()), self._stream.tell())
        )
        self._stream.flush()

    def release(self, durably: bool = False) -> None:
        """Close the file until the next write, since Windows cannot erase an open one."""
        if stream := self._stream:
            self._stream = None
            with stream:
                if durably:
                    os.fsync(stream.fileno())


def read_timing(session: Session, name: str) -> list[bytes]:
    """The rows that are as they were written. Warns with DamagedSamples if others are missing or have changed."""
    file = session.folder / name
    data = file_bytes(file)
    spans, changed, _ = checksums.check(data) if checksums.STAMP.search(data) else ([], bool(data), 0)
    good = b"".join(data[start:end] for start, end in spans)
    if version := VERSION.search(good, 0, 100):
        refuse_newer(int(version[1]), file)
    recordings = session.progress.recordings.values()
    noted = next((recording for recording in recordings if recording.get("timing") == name), {})
    if changed or len(data) != noted.get("timing_bytes", len(data)):
        message = f"{file} is damaged or missing, so some flips and presses are left out."
        warnings.warn(f"{message} Use `munin restore` with a backup.", DamagedSamples, stacklevel=2)
    return [row for row in good.splitlines() if not row.startswith(b"#")]
