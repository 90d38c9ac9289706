"""Finds and reads questionnaire files."""

import json
from pathlib import Path

from pydantic import ValidationError

from protocols.errors import ProtocolError
from protocols.fields import explain
from protocols.source import exists, read_toml
from questionnaires.errors import QuestionnaireError
from questionnaires.schema import Item, Questionnaire

BUNDLED = Path(__file__).with_name("bundled")


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def load(name_or_file: str, folder: Path) -> Questionnaire:
    """A bundled questionnaire by its name, or a TOML file relative to `folder`."""
    path = BUNDLED / f"{name_or_file}.toml" if name_or_file in bundled_names() else folder / name_or_file
    if not exists(path):
        raise QuestionnaireError(
            f"There is no questionnaire {path}. Name a TOML file, or one of: {', '.join(bundled_names())}."
        )
    try:
        settings = read_toml(path)
        if isinstance(version := settings.get("format_version"), int) and version > 1:
            raise QuestionnaireError(f"{path} has format version {version}; this munin reads version 1. Update munin.")
        form = Questionnaire.model_validate(settings)
    except ProtocolError as error:
        raise QuestionnaireError(str(error)) from None
    except ValidationError as error:
        raise QuestionnaireError(f"{path}: {explain(error)}.") from None
    for number, item in enumerate(form.items, 1):
        if item.asks_consent and not item.agreeing_option:
            raise QuestionnaireError(f"{path}, item {number}: {_how_to_agree(item)}.")
    return form


def _how_to_agree(item: Item) -> str:
    if item.kind != "choice":
        return f"the key '{item.key}' is kept for consent. Make the item a choice, or give it another key"
    lines = " or ".join(f"agree = {json.dumps(option, ensure_ascii=False)}" for option in item.options)
    return f"say which option gives consent, by adding one line to the item: {lines}"
