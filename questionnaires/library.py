"""Finds and reads questionnaire files."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from questionnaires.errors import QuestionnaireError
from questionnaires.schema import Item, Questionnaire

BUNDLED = Path(__file__).with_name("bundled")
MAX_BYTES = 256_000


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def load(name_or_file: str, folder: Path) -> Questionnaire:
    """A bundled questionnaire by its name, or a TOML file relative to `folder`."""
    path = BUNDLED / f"{name_or_file}.toml" if name_or_file in bundled_names() else folder / name_or_file
    if not path.is_file():
        raise QuestionnaireError(
            f"There is no questionnaire {path}. Name a TOML file, or one of: {', '.join(bundled_names())}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise QuestionnaireError(f"{path} is larger than {MAX_BYTES // 1000} kB, the limit for a questionnaire.")
    try:
        form = Questionnaire.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise QuestionnaireError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except RecursionError:
        raise QuestionnaireError(f"{path} nests its brackets too deeply to be a questionnaire.") from None
    except tomllib.TOMLDecodeError as error:
        raise QuestionnaireError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also makes the right one go missing; the spelling is the cause.
        misspelt = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        first = problems[0] if problems[0]["loc"] == ("format_version",) else (misspelt or problems)[0]
        raise QuestionnaireError(f"{path}{_explain(first)}.") from None
    for number, item in enumerate(form.items, 1):
        if item.asks_consent and not item.agreeing_option:
            raise QuestionnaireError(f"{path}, item {number}: {_how_to_agree(item)}.")
    return form


def _how_to_agree(item: Item) -> str:
    if item.kind != "choice":
        return f"the key '{item.key}' is kept for consent. Make the item a choice, or give it another key"
    lines = " or ".join(f"agree = {json.dumps(option, ensure_ascii=False)}" for option in item.options)
    return f"say which option gives consent, by adding one line to the item: {lines}"


def _explain(problem: Mapping[str, Any]) -> str:
    place = [part for part in problem["loc"] if part != "[key]"]
    if place == ["format_version"] and isinstance(problem["input"], int):
        return f" has format version {problem['input']!r}; this munin reads version 1. Update munin"
    if place[:1] == ["items"] and len(place) > 1:
        place[:2] = [f"item {place[1] + 1}"]
    cause = {
        "extra_forbidden": "there is no such setting; check its spelling",
        "missing": "this setting is missing",
        "string_pattern_mismatch": "use lower-case letters, digits and _, starting with a letter",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return "".join(f", {part}" for part in place if isinstance(part, str)) + f": {cause}"
