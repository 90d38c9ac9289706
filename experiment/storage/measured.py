"""The cache of what was measured from one person's samples. It lies in their folder, so it is erased with them.

Nothing is lost without it. It is no part of a backup, and one that cannot be read or written is passed over.
"""

import json
import os
import zlib
from contextlib import suppress
from typing import Any

from experiment.storage.study import SUMS, Session

MEASURED = "measured.json"


def read_measured(session: Session) -> dict[str, Any]:
    try:
        checksum, _, text = (session.folder / MEASURED).read_bytes().partition(b"\n")
        return json.loads(text) if int(checksum) == zlib.crc32(text) else {}
    except (OSError, ValueError):
        return {}


def write_measured(session: Session, measured: dict[str, Any]) -> None:
    if session.to_erase or (session.study_folder / SUMS).exists():
        return
    text, draft = json.dumps(measured).encode(), session.folder / f"{MEASURED}.{os.getpid()}"
    try:
        draft.write_bytes(b"%d\n%s" % (zlib.crc32(text), text))
        draft.replace(session.folder / MEASURED)
    except OSError:
        with suppress(OSError):
            draft.unlink()
