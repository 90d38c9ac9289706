"""A command's output overwrites nothing, and appears whole or not at all."""

import glob
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from experiment.errors import Refusal

UNFINISHED = ".{}.unfinished-{}"  # the hidden folder in which an output is made, by its name and a random suffix


def refuse_existing_file(out: Path) -> None:
    if out.is_symlink() or out.exists():
        raise Refusal(f"{out} already exists, and nothing is overwritten. Choose a new name, or move it away.")


def refuse_existing(out: Path, apart_from: Path | None = None) -> None:
    """An empty folder is not in the way."""
    if out.is_symlink() or not out.is_dir() or set(out.iterdir()) - {apart_from}:
        refuse_existing_file(out)


@contextmanager
def appearing_whole(out: Path) -> Iterator[Path]:
    """A path at which to make a file or a folder. It becomes `out` only if all goes well."""
    refuse_existing(out)
    out = out.resolve()
    home = out if out.is_dir() else out.parent  # an empty folder may be a disk of its own, so it stays
    scratch = home / UNFINISHED.format(out.name, secrets.token_hex(4))
    try:
        # Not tempfile: on Windows it retries for ever where it may not write, and keeps outputs from other users.
        scratch.mkdir(parents=True)
    except OSError as error:
        raise Refusal(f"Cannot write in {home}: {error.strerror}. Choose another place.") from None
    try:
        draft = scratch / (out.name or "draft")
        yield draft
        refuse_existing(out, apart_from=scratch)
        if home == out:
            for part in list(draft.iterdir()) if draft.is_dir() else [draft]:
                part.rename(out / part.name)
        else:
            draft.rename(out)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def left_unfinished(out: Path) -> list[Path]:
    """The hidden folders of commands that were killed while they made `out`."""
    pattern = UNFINISHED.format(glob.escape(out.name), "*")
    return sorted([*out.parent.glob(pattern), *out.glob(pattern)])
