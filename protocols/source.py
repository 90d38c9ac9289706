"""Protocol files: finding one, reading it, and writing it out whole."""

import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from pathlib import Path
from typing import Any

from protocols import plugins
from protocols.errors import ProtocolError

BUNDLED = Path(__file__).with_name("bundled")
MAX_BYTES = 1_000_000

_unsaved: ContextVar[Mapping[Path, str]] = ContextVar("unsaved")


def bundled_names() -> list[str]:
    return sorted(file.stem for file in BUNDLED.glob("*.toml"))


def locate(name_or_file: str | Path) -> Path:
    if Path(name_or_file).is_file():
        return Path(name_or_file)
    if str(name_or_file).lower() in bundled_names():
        return BUNDLED / f"{str(name_or_file).lower()}.toml"
    raise ProtocolError(f"There is no protocol '{name_or_file}'. Name a file, or one of {', '.join(bundled_names())}.")


def merged(base: dict[str, Any], differences: Mapping) -> dict[str, Any]:
    """Tables merge key by key. Anything else, a list too, is replaced."""

    def merge(into: MutableMapping, changes: Mapping) -> None:
        for key, value in changes.items():
            if isinstance(value, Mapping) and isinstance(into.get(key), Mapping):
                merge(into[key], value)
            else:
                into[key] = _copied(value)

    result = _copied(base)
    merge(result, differences)
    return result


def _copied(value: Any) -> Any:
    """As `deepcopy`, which is too slow for plain tables that are copied for every trial."""
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    return value if value is None or type(value) in (str, int, float, bool) else deepcopy(value)


def nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """{"a.b": 1} as {"a": {"b": 1}}."""
    tables: dict[str, Any] = {}
    for name, value in settings.items():
        first, dot, rest = name.partition(".")
        tables = merged(tables, {first: nested({rest: value}) if dot else value})
    return tables


def dotted(tables: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} as {"a.b": 1}."""
    settings: dict[str, Any] = {}
    for key, value in tables.items():
        settings |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return settings


def written(value: object) -> str:
    """A setting's value, much as a protocol has it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    return "none" if value is None else str(value)


def read(file: Path) -> dict[str, Any]:
    """The file's settings, on top of those of the bundled protocol that it `extends`, with its plug-ins' text."""
    settings = extended(file)
    if "plugins" in settings:
        settings["plugins"] = _plugin_texts(settings["plugins"], file)
    return settings


def extended(file: Path) -> dict[str, Any]:
    settings = read_toml(file)
    if "extends" not in settings:
        return settings
    base = extended(_base(settings.pop("extends"), file))
    if _has_within_factors(settings) and "conditions" not in settings and not _has_within_factors(base):
        # The factors take the place of the base's conditions, so what names those goes too.
        base |= {"conditions": {}} | ({"hypotheses": []} if "hypotheses" in base else {})
        base.get("analysis", {}).pop("order_pair", None)
    if "phases" in settings and base.get("analysis", {}).pop("windows", None):
        base["hypotheses"] = []  # they were about parts of the base's phases
    return merged(base, settings)


def _has_within_factors(settings: dict[str, Any]) -> bool:
    factors = settings.get("factors")
    return isinstance(factors, dict) and any(isinstance(f, dict) and not f.get("between") for f in factors.values())


def _plugin_texts(names: object, file: Path) -> dict[str, str]:
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ProtocolError(f'{file}: plugins: give a list of names, as in plugins = ["pursuit.py"].')
    texts = dict.fromkeys(names, "")
    for name in (name for name in names if name.lower().endswith(".py")):
        if Path(name).name != name or not (file.parent / name).is_file():
            raise ProtocolError(f"{file}: plugins: there is no file {name} beside the protocol.")
        texts[name] = read_text(file.parent / name) or "\n"
        if plugins.is_trusted(file.parent):
            plugins.approve(texts[name])
    return texts


def read_toml(file: Path) -> dict[str, Any]:
    return parse_toml(read_text(file), file)


def parse_toml(text: str, origin: object) -> dict[str, Any]:
    """`origin` names the text in a refusal."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ProtocolError(
            f'{origin} is not valid TOML: {error}. Numbers take a decimal point, and text "straight quotes".'
        ) from None
    except RecursionError:
        raise ProtocolError(f"{origin} is nested too deeply.") from None


def standalone(file: Path) -> str:
    """The protocol as one text that extends nothing, with as many of its base's comments as can be kept."""
    settings = read_toml(file)
    if "extends" not in settings:
        return read_text(file)
    from protocols.writing import edited  # reading a protocol need not wait for tomlkit

    base = standalone(_base(settings["extends"], file))
    if (text := edited(base, extended(file))) is None:
        raise ProtocolError(f"{file} cannot be written out faithfully. Remove any control characters from its texts.")
    return text


def _base(name: object, file: Path) -> Path:
    if name not in bundled_names():
        raise ProtocolError(f"{file}: extends: {name!r} is not one of {', '.join(bundled_names())}.")
    return BUNDLED / f"{name}.toml"


@contextmanager
def as_if(texts: Mapping[Path, str]) -> Iterator[None]:
    """Within it these files read as these texts, so that an edit can be checked before it is saved."""
    token = _unsaved.set(texts)
    try:
        yield
    finally:
        _unsaved.reset(token)


def exists(file: Path) -> bool:
    return bool(_unsaved.get({}).get(file)) or file.is_file()


def read_text(file: Path) -> str:
    unsaved = _unsaved.get({}).get(file)
    if (file.stat().st_size if unsaved is None else len(unsaved.encode())) > MAX_BYTES:
        raise ProtocolError(f"{file} is too large: the limit is 1 MB.")
    if unsaved is not None:
        return unsaved
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ProtocolError(f"{file} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
