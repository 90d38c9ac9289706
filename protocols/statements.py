"""A TOML text as a list of statements, so that one can be changed while every other stays as it was written."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

Key = tuple[str | int, ...]  # the way to a value, through tables and lists


class Statement(NamedTuple):
    """A table's header, a key with its value, or a line with nothing but perhaps a comment."""

    text: str
    table: Key  # of the last header, which may be this one
    key: Key = ()  # in full; empty on a line with no statement

    @property
    def is_header(self) -> bool:
        return bool(self.key) and self.key == self.table

    @property
    def is_value(self) -> bool:
        return bool(self.key) and self.key != self.table


def statements_of(text: str) -> list[Statement]:
    """Of valid TOML."""
    statements: list[Statement] = []
    table: Key = ()
    lengths: Counter[Key] = Counter()  # of the arrays of tables so far
    for chunk in _chunks(text):
        if chunk.lstrip().startswith("["):
            table = _header_key(chunk, lengths)
            statements.append(Statement(chunk, table, table))
        elif chunk.strip() and not chunk.lstrip().startswith("#"):
            statements.append(Statement(chunk, table, table + _names(tomllib.loads(f"{halves(chunk)[0]}= 0"))))
        else:
            statements.append(Statement(chunk, table))
    return statements


def halves(statement: str) -> tuple[str, str]:
    """What stands before and after its equals sign. A key in quotes may hold one too."""
    signs = (at for at, letter in enumerate(statement) if letter == "=")
    at = next(at for at in signs if is_toml(f"{statement[:at]}= 0"))
    return statement[:at], statement[at + 1 :]


def is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return False
    return True


def begins_with(key: Key, start: Key) -> bool:
    return key[: len(start)] == start


def key_text(key: Key) -> str:
    """Without the numbers of list items, which TOML does not write."""
    return ".".join(tomlkit.key(part).as_string() for part in key if isinstance(part, str))


def value_text(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{key_text((key,))} = {value_text(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(value_text, value))}]"
    if isinstance(value, str):
        return _string_text(value)
    return tomlkit.item(value).as_string()


def pairs_text(table: dict[str, Any], above: Key = ()) -> str:
    """Such as "task.gain = 2, block.repetitions = 1"."""
    pairs = []
    for name, value in table.items():
        if isinstance(value, dict) and value:
            pairs.append(pairs_text(value, (*above, name)))
        else:
            pairs.append(f"{key_text((*above, name))} = {value_text(value)}")
    return ", ".join(pairs)


def _string_text(value: str) -> str:
    """Paragraphs stay readable. The escapes are those of TOML 1.0, which is what munin reads."""
    escapes = {code: f"\\u{code:04x}" for code in (*range(32), 127) if chr(code) != "\n"}
    escaped = value.translate(escapes | {ord("\\"): "\\\\", ord('"'): '\\"'})
    return f'"""\n{escaped}"""' if "\n" in value else f'"{escaped}"'


def _chunks(text: str) -> Iterator[str]:
    chunk = ""
    for line in text.removesuffix("\n").split("\n"):
        chunk += f"{line}\n"
        goes_on = line.rstrip().endswith(",") and "#" not in line  # spares reading a long list again at every line
        if not goes_on and is_toml(chunk):
            yield chunk
            chunk = ""


def _names(tables: Any) -> Key:
    """Of tables that each hold one key."""
    if not isinstance(tables, dict) or not tables:
        return ()
    ((name, inner),) = tables.items()
    return (name, *_names(inner))


def _header_key(header: str, lengths: Counter[Key]) -> Key:
    names = _names(tomllib.loads(header))
    key: Key = ()
    for depth, name in enumerate(names, 1):
        key += (name,)
        if depth == len(names) and header.lstrip().startswith("[["):
            lengths[key] += 1
        if lengths[key]:
            key += (lengths[key] - 1,)
    return key
