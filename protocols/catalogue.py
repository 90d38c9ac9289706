"""Every setting that a table has, with its meaning and its unit, and how its value is typed."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from protocols.errors import ProtocolError
from protocols.statements import pairs_text, value_text
from protocols.units import unit_of, without_unit

Schema = dict[str, Any]
NUMBERS = {"number", "integer"}


class Setting(NamedTuple):
    name: str  # dotted
    meaning: str
    types: frozenset[str] = frozenset({"string"})  # as JSON Schema names them
    item_types: frozenset[str] = frozenset()  # if it may be a list
    choices: tuple[Any, ...] = ()  # if it has no other values
    default: Any = None
    required: bool = False
    suggestions: Mapping[str, str] = {}  # names that it may take, each with a word on what it is
    example: str = ""  # of what is typed
    borrowed_unit: str = ""  # where its name has none, as a procedure's levels have that of the varied setting

    @property
    def unit(self) -> str:
        return unit_of(self.name) or self.borrowed_unit

    @property
    def label(self) -> str:
        """Such as "Task: target width (m)"."""
        first, *rest = without_unit(self.name).replace("_", " ").split(".")
        words = f"{first}: {' '.join(rest)}" if rest else first
        return words[0].upper() + words[1:] + (f" ({self.unit})" if self.unit else "")

    def typed(self, value: Any) -> str:
        """As somebody would type it. `read` turns it back."""
        if value is None:
            return ""
        if isinstance(value, str) and "string" in self.types:
            return value
        if isinstance(value, list | tuple) and value:
            plain = ", ".join(item if isinstance(item, str) else value_text(item) for item in value)
            with suppress(ProtocolError):
                if self.read(plain) == list(value):
                    return plain
        if isinstance(value, dict) and value and "object" in self.types:
            return pairs_text(value)
        return value_text(value)

    def read(self, typed: str) -> Any:
        """None if nothing was typed. Whether the value is allowed is for the check to say. Raises ProtocolError."""
        if not typed.strip():
            return None
        if self.types - {"null"} == {"string"}:
            return typed
        if (self.types | self.item_types) & NUMBERS and re.fullmatch(r"-?\d+,\d+", typed.strip()):
            several = ", or a space after the comma for two numbers" if "array" in self.types else ""
            raise ProtocolError(f"Type {typed.strip().replace(',', '.')}, with a point{several}.")
        value = _literal(typed)
        if value is None and "object" in self.types:
            value = _literal(f"{{{typed}}}")
        if "array" in self.types and not isinstance(value, dict):
            return self._list(typed.strip(), value)
        if value is None and "string" not in self.types:
            unit = f" in {self.unit}" if self.unit else ""
            example = (
                f"a number{unit} without its unit, such as 0.5"
                if self.types & NUMBERS
                else "names and values: a = 1, b = 2"
            )
            raise ProtocolError(
                f"“{typed.strip()[:40]}” is not a value for {self.name}. Type {self.example or example}."
            )
        return typed.strip() if value is None else value

    def _list(self, typed: str, value: Any) -> Any:
        if isinstance(value, list):
            return value
        if "=" in typed and "object" in self.types:
            raise ProtocolError(f'In {self.name}, give every value a name, and put words in quotes: a = 0.5, b = "c".')
        if "," not in typed and (self.types & NUMBERS if value is not None else "string" in self.types):
            return typed if value is None else value  # it may be one value or several
        if self.item_types & NUMBERS and re.search(r"\d,\d", typed) and re.search(r",\s", typed):
            raise ProtocolError(f"In {self.name}, write numbers with a point, as in 0.5, and commas only between them.")
        if (items := _literal(f"[{typed}]")) is not None and self.item_types != {"string"}:
            return items
        words = [word.strip() for word in typed.split(",") if word.strip()]
        if self.item_types == {"string"}:
            return words
        return [word if _literal(word) is None else _literal(word) for word in words]


def settings_of(table: BaseModel | type[BaseModel], prefix: str = "", only: tuple[str, ...] = ()) -> Iterator[Setting]:
    """With those of the tables in it. Only an instance has those of named tables, such as its forces."""
    kind = table if isinstance(table, type) else type(table)
    for name in only or kind.model_fields:
        field, value = kind.model_fields[name], None if isinstance(table, type) else getattr(table, name)
        if isinstance(value, BaseModel):
            yield from settings_of(value, f"{prefix}{name}.")
        elif isinstance(value, dict) and value and all(isinstance(item, BaseModel) for item in value.values()):
            for key, item in value.items():
                yield from settings_of(item, f"{prefix}{name}.{key}.")
        elif inner := _table_in(field.annotation):
            for setting in settings_of(inner, f"{prefix}{name}."):
                yield setting._replace(required=setting.required and field.is_required())
        else:
            yield _described(kind, name)._replace(name=prefix + name)


def _table_in(annotation: Any) -> type[BaseModel] | None:
    """Of a field that is a table, or a table or nothing."""
    options = get_args(annotation) if type(None) in get_args(annotation) else (annotation,)
    return next((kind for kind in options if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


@cache
def _schema(kind: type[BaseModel]) -> Schema:
    return kind.model_json_schema()


@cache
def _described(kind: type[BaseModel], name: str) -> Setting:
    field, schema = kind.model_fields[name], _schema(kind)
    options = list(_options(schema["properties"].get(name, {}), schema))
    items = [item for option in options for item in (option.get("items", {}), *option.get("prefixItems", ()))]
    inherited = (getattr(parent, "model_fields", {}).get(name) for parent in kind.__mro__)
    docstring = next((found.description for found in inherited if found and found.description), "")
    return Setting(
        name,
        meaning=re.sub("`(.*?)`", r"“\1”", " ".join(docstring.split())),
        types=_types(options) or frozenset({"string", "number", "object"}),
        item_types=_types([option for item in items for option in _options(item, schema)]),
        choices=_choices(options),
        default=None if field.is_required() else to_jsonable_python(field.get_default(call_default_factory=True)),
        required=field.is_required(),
    )


def _options(field: Schema, whole: Schema) -> Iterator[Schema]:
    if "$ref" in field:
        yield from _options(whole["$defs"][field["$ref"].rpartition("/")[2]], whole)
    elif "anyOf" in field:
        for option in field["anyOf"]:
            yield from _options(option, whole)
    else:
        yield field


def _types(options: list[Schema]) -> frozenset[str]:
    return frozenset(option["type"] for option in options if "type" in option)


def _choices(options: list[Schema]) -> tuple[Any, ...]:
    choices: list[Any] = []
    for option in options:
        if option.get("type") == "boolean":
            choices += [True, False]
        elif "enum" in option or "const" in option:
            choices += option.get("enum") or [option["const"]]
        elif option.get("type") != "null":
            return ()
    return tuple(choices)


def _literal(typed: str) -> Any:
    """A number, a list or a table. None if it is not one."""
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        read = tomllib.loads(f"value = {typed.strip()}")
        if len(read) == 1 and isinstance(read["value"], int | float | list | dict):
            return read["value"]
    with suppress(ValueError):
        return float(typed.replace("\N{MINUS SIGN}", "-"))  # TOML refuses .5 and 5.
    return None
