"""Old journal entries in today's form. What is stored is never rewritten, and no other code knows the old forms."""

from typing import Any


def upgraded(version: int, kind: str, detail: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The kind and detail of an entry that was written in format `version`."""
    if version < 2 and kind in ("enrolled", "session_planned"):
        detail = {"identity": None} | detail
    return kind, detail
