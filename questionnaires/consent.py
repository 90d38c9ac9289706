"""Which items ask for consent, and which of their options gives it. Works on plain settings, as files hold them."""

import re
from collections.abc import Mapping
from typing import Any

KEYS = ("public_sharing", "video")  # exports and the camera obey these
YES = re.compile(r"\W*(yes|(i )?(agree|consent|accept))\b", re.IGNORECASE)


def asks_consent(item: Mapping[str, Any]) -> bool:
    return bool(item["must_agree"]) or item["key"] in KEYS


def agreeing_option(item: Mapping[str, Any]) -> int | None:
    """Counted from 1, as answers are. None if the item asks for no consent, or leaves it in doubt.

    Without `agree`, only a first option that is the one plain yes will do. A later yes may answer "Do you object?",
    since forms without `agree` were written to have the agreeing option first.
    """
    if item["agree"]:
        return item["options"].index(item["agree"]) + 1
    yeses = [number for number, option in enumerate(item["options"], 1) if YES.match(option)]
    return 1 if asks_consent(item) and yeses == [1] else None
