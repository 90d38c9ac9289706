"""Editing a TOML text so that it keeps its comments, and is sure to read back as intended."""

import tomllib
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError


def edited(text: str, settings: dict[str, Any]) -> str | None:
    """`text`, changed to hold `settings`, which has every key that it has. None if tomlkit cannot write them.

    tomlkit misplaces some additions beside dotted keys. So each table is read back after its edit, and if it
    reads otherwise it is written anew, without its comments.
    """
    done = tomllib.loads(text)
    for key, value in settings.items():
        if _exact(done.get(key)) != _exact(value):
            before, done = done, done | {key: value}
            edits = (_edit(text, way, before, done) for way in (_update, _rewrite))
            text = next((edited for edited in edits if _reads_as(edited, done)), None) or tomlkit.dumps(done)
            if not _reads_as(text, done):
                return None
    return text


def _edit(text: str, way: Callable[[MutableMapping, dict, dict], None], before: dict, after: dict) -> str:
    with suppress(TOMLKitError, ValueError, TypeError):
        document = tomlkit.parse(text)
        way(document, before, after)
        return tomlkit.dumps(document)
    return ""


def _update(table: MutableMapping, before: dict, after: dict) -> None:
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            _update(table[key], before[key], value)
        elif _exact(before.get(key)) != _exact(value):
            table[key] = value


def _rewrite(table: MutableMapping, before: dict, after: dict) -> None:
    for key, value in after.items():
        if _exact(before.get(key)) != _exact(value):
            table.pop(key, None)
            table[key] = value


def _reads_as(text: str, settings: dict[str, Any]) -> bool:
    with suppress(tomllib.TOMLDecodeError):
        read = tomllib.loads(text)
        return read.keys() == settings.keys() and all(_exact(read[key]) == _exact(settings[key]) for key in read)
    return False


def _exact(value: Any) -> object:
    """Tells 1 from 1.0 and true, and one order of tables, such as conditions, from another."""
    if isinstance(value, dict):
        tables = [key for key in value if isinstance(value[key], dict)]
        return tables, {key: _exact(item) for key, item in value.items()}
    return [_exact(item) for item in value] if isinstance(value, list) else repr(value)
