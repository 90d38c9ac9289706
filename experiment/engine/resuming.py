"""What a resumed session takes from today's protocol. Everything else is the session's own."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from experiment.storage.study import Session, Study
from protocols.errors import ProtocolError
from protocols.fields import Table, explain
from protocols.schema import Protocol

Settings = TypeVar("Settings", bound=Table)


def as_of_today(study: Study, session: Session, warn: Callable[[str], None]) -> Protocol:
    """The session's protocol with today's port, screen, camera and recorders, and the lower of two force limits."""
    stored = session.protocol
    # Where today's limit cannot be read, the lowest that is on record holds.
    limits_n = [sitting["max_force_n"] for sitting in session.progress.sittings if "max_force_n" in sitting]
    if frozen := study.frozen():
        limits_n.append(frozen["protocol"]["safety"]["max_force_n"])
    safety = stored.safety.model_copy(update={"max_force_n": min(limits_n, default=stored.safety.max_force_n)})
    safety = _today(study, "safety", safety, ("max_force_n",), warn)
    if safety.max_force_n < stored.safety.max_force_n:
        warn(f"The force limit is lowered from {stored.safety.max_force_n:g} N to {safety.max_force_n:g} N.")
    else:
        safety = stored.safety
    setup = _today(study, "setup", stored.setup, ("port", "screen", "camera"), warn)
    recorders = stored.recorders
    with suppress(ProtocolError):  # a file that cannot be read has been warned of
        study.settings()
        recorders = _today(study, "recorders", recorders, tuple(type(recorders).model_fields), warn)
    return stored.model_copy(update={"safety": safety, "setup": setup, "recorders": recorders})


def _today(study: Study, table: str, stored: Settings, keys: tuple[str, ...], warn: Callable[[str], None]) -> Settings:
    """`stored` with these keys from today's file. Only their table is checked, so a fault elsewhere is harmless."""
    try:
        today = stored.model_validate(study.settings().get(table, {}))
    except (ProtocolError, ValidationError) as error:
        cause = f"{study.protocol_file}: {table}: {explain(error)}." if isinstance(error, ValidationError) else error
        warn(f"{cause} The session keeps {', '.join(f'{key} = {getattr(stored, key)}' for key in keys)}.")
        return stored
    return stored.model_copy(update={key: getattr(today, key) for key in keys})
