"""An edit of a protocol or a form, from text to text. It changes what it names, and keeps comments and order.

TOML can say one thing in many ways. So the ways to write an edit are tried from the gentlest on, and the first that
reads back as intended is taken.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from protocols import source
from protocols.errors import ProtocolError
from protocols.statements import Key, Statement, begins_with, halves, key_text, statements_of, value_text

ORIGIN = Path("protocol.toml")  # for messages
IN_ORDER = ("conditions", "groups", "factors")  # the order of these tables decides who does what


class Edit(NamedTuple):
    """A value of None takes the key out. The number after a list's last item adds one."""

    key: Key
    value: Any = None
    keep: Key = ()  # a table around the key that must stay, even if it is left empty


def settings_in(text: str) -> dict[str, Any]:
    """With those of the protocol that it extends."""
    with source.as_if({ORIGIN: text}):
        return source.extended(ORIGIN)


def value_at(settings: Any, key: Key) -> Any:
    """None if it is not stated."""
    for part in key:
        if isinstance(settings, dict):
            settings = settings.get(part)
        elif isinstance(settings, list) and isinstance(part, int) and part < len(settings):
            settings = settings[part]
        else:
            return None
    return settings


def key_of(settings: dict[str, Any], table: Key, setting: str) -> Key:
    """Of a dotted name in that table, which may have it in quotes, as "task.width_m"."""
    names = setting.split(".")
    for count in range(len(names), 1, -1):
        if value_at(settings, quoted := (*table, ".".join(names[:count]))) is not None:
            return (*quoted, *names[count:])
    return (*table, *names)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Raises ProtocolError."""
    for edit in edits:
        text = _edited(text, edit)
    return text


def moved_up(text: str, key: Key) -> str:
    """With this item of a list, and its comments, before the one above it."""
    *above, number = key
    assert isinstance(number, int)
    upper, settings, statements = (*above, number - 1), settings_in(text), statements_of(text)
    swap = [Edit(upper, value_at(settings, key)), Edit(key, value_at(settings, upper))]
    first, second = ([at for at, line in enumerate(statements) if begins_with(line.key, k)] for k in (upper, key))
    if first and second:
        lines = [line.text for line in statements]
        spans = slice(first[0], first[-1] + 1), slice(second[0], second[-1] + 1)
        lines[spans[1]], lines[spans[0]] = lines[spans[0]], lines[spans[1]]
        if _reads_as("".join(lines), _changed(_changed(settings, swap[0]), swap[1]), swap[0]):
            return "".join(lines)
    return edited(text, swap)


def _edited(text: str, edit: Edit) -> str:
    before = settings_in(text)
    if json.dumps(value_at(before, edit.key), default=str) == json.dumps(edit.value, default=str):
        return text
    wanted = _changed(before, edit)
    for way in _ways(text, edit, wanted):
        if _reads_as(way, wanted, edit):
            return way
    raise ProtocolError(f"{key_text(edit.key)} cannot be changed here without touching other lines. Edit the text.")


def _changed(settings: Any, edit: Edit) -> Any:
    if not edit.key:
        return deepcopy(edit.value)
    part, rest = edit.key[0], edit.key[1:]
    inner = _changed(value_at(settings, (part,)), Edit(rest, edit.value))
    if isinstance(part, int):
        items = settings if isinstance(settings, list) else []
        return [*items[:part], *([] if inner is None else [inner]), *items[part + 1 :]]
    table = settings if isinstance(settings, dict) else {}
    return {name: value for name, value in (table | {part: inner}).items() if value is not None}


def _reads_as(text: str, wanted: dict[str, Any], edit: Edit) -> bool:
    try:
        return _meaning(settings_in(text), edit) == _meaning(wanted, edit)
    except ProtocolError:
        return False


def _meaning(settings: dict[str, Any], edit: Edit) -> str:
    """Tells 1 from 1.0 and true. A table or list that the edit leaves empty may as well be gone."""
    for depth in range(len(edit.key) - 1, len(edit.keep), -1):
        if isinstance(edit.key[depth - 1], str) and value_at(settings, edit.key[:depth]) in ({}, []):
            settings = _changed(settings, Edit(edit.key[:depth]))
    orders = [list(settings[name]) for name in IN_ORDER if isinstance(settings.get(name), dict)]
    return json.dumps([settings, orders], sort_keys=True, default=str)


def _ways(text: str, edit: Edit, wanted: dict[str, Any]) -> Iterator[str]:
    statements = statements_of(text)
    yield from _ways_in(statements, edit, wanted)
    if lists := [depth for depth, part in enumerate(edit.key) if isinstance(part, int)]:
        whole = edit.key[: lists[0]]  # an inherited list can only be replaced whole
        yield from _ways_in(statements, Edit(whole, value_at(wanted, whole)), wanted)
    if any(line.key == ("extends",) for line in statements):  # and what is inherited cannot be taken back
        yield from _ways_in(statements_of(_spelt_out(text, statements)), edit, wanted)


def _spelt_out(text: str, statements: list[Statement]) -> str:
    """Extending nothing. The file's own comments come first."""
    with source.as_if({ORIGIN: text}):
        whole = source.standalone(ORIGIN)
    comments = filter(None, map(_comment, statements))
    return "".join(f"{comment}\n" for comment in comments) + whole


def _comment(line: Statement) -> str:
    if not line.key:
        return line.text.strip()
    if line.is_header:
        return "".join(line.text.rpartition("]")[2].partition("#")[1:]).strip()
    return tomlkit.parse(f"value ={halves(line.text)[1]}").body[0][1].trivia.comment


def _ways_in(statements: list[Statement], edit: Edit, wanted: dict[str, Any]) -> Iterator[str]:
    for at, line in enumerate(statements):
        if line.is_value and begins_with(edit.key, line.key) and (edit.value is not None or edit.key != line.key):
            for text in _rewritten(line, edit, value_at(wanted, line.key)):
                yield _joined(statements[:at], text, statements[at + 1 :])
            return
    rest = _without(statements, edit.key)
    if edit.value is None:
        yield _joined(rest)
        yield from _keeping_table(statements, edit)
    else:
        yield from _added(rest, edit.key, edit.value)


def _joined(before: Iterable[Statement], text: str = "", after: Iterable[Statement] = ()) -> str:
    return "".join([*(line.text for line in before), text, *(line.text for line in after)])


def _rewritten(line: Statement, edit: Edit, whole: Any) -> Iterator[str]:
    """With only the edited part of its value replaced, or else all of it."""
    name, old = halves(line.text)
    inner: Key = ("value", *edit.key[len(line.key) :])
    is_replaced = edit.value is not None and value_at(source.parse_toml(f"value ={old}", ORIGIN), inner) is not None
    ways = [(inner, edit.value)] if is_replaced else []  # tomlkit spaces an addition or a removal badly
    for (*above, last), value in [*ways, (inner[:1], whole)]:
        with suppress(TOMLKitError):
            document = tomlkit.parse(f"value ={old}")
            table: Any = document
            for part in above:
                table = table[part]
            table[last] = tomlkit.value(value_text(value))
            yield name + document.as_string().removeprefix("value ")


def _without(statements: list[Statement], key: Key) -> list[Statement]:
    kept: list[Statement] = []
    for line in statements:
        if not begins_with(line.key, key):
            kept.append(line)
        elif line.is_header and kept and not kept[-1].text.strip():
            kept.pop()
    return kept


def _keeping_table(statements: list[Statement], edit: Edit) -> Iterator[str]:
    """For a table that was only ever named on the way to the key."""
    for at, line in enumerate(statements):
        if edit.keep and begins_with(line.key, edit.key):
            name = key_text(edit.keep[len(line.table) :])
            empty = f"[{key_text(edit.keep)}]\n" if line.is_header else f"{name} = {{}}\n"
            yield _joined(statements[:at], empty, _without(statements[at:], edit.key))
            return


def _added(statements: list[Statement], key: Key, value: Any) -> list[str]:
    table = max((line.key for line in statements if line.is_header and begins_with(key, line.key)), key=len, default=())
    members = [at for at, line in enumerate(statements) if line.key and line.table == table]
    kin = [at for at in members if begins_with(statements[at].key, key[: len(table) + 1])]
    opening = next((at for at, line in enumerate(statements) if not line.text.startswith("#")), len(statements))
    at = max(kin or members, default=opening - 1) + 1
    as_line = _joined(statements[:at], f"{key_text(key[len(table) :])} = {value_text(value)}\n", statements[at:])
    as_table = _with_table(statements, key, value)
    if isinstance(value, dict):
        return [as_table, as_line] if len(key) <= 2 else [as_line, as_table]
    return [as_line, as_table] if kin or table or len(key) == 1 else [as_table, as_line]


def _with_table(statements: list[Statement], key: Key, value: Any) -> str:
    """Under a new header, after the tables that it has most in common with."""
    table, values = (key, value) if isinstance(value, dict) else (key[:-1], {key[-1]: value})
    header = f"[[{key_text(table)}]]" if table and isinstance(table[-1], int) else f"[{key_text(table)}]"
    lines = [f"{key_text((name,))} = {value_text(item)}\n" for name, item in values.items()]
    at = len(statements)
    for depth in range(1, len(table) + 1):
        related = [at for at, line in enumerate(statements, 1) if line.key and begins_with(line.table, table[:depth])]
        at = max(related, default=at)
    return _joined(statements[:at], "".join([f"\n{header}\n", *lines]), statements[at:])
