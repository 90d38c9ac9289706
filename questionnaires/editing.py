"""Edits of a questionnaire that a protocol asks. A bundled one is first copied into the study."""

import re
from pathlib import Path
from typing import Any

from protocols.catalogue import Setting, settings_of
from protocols.drafts import Draft, Texts
from protocols.editing import Edit, edited, settings_in
from protocols.parts import with_form_renamed
from protocols.source import read_text
from protocols.statements import value_text
from questionnaires.library import BUNDLED, bundled_names
from questionnaires.schema import SETTINGS, Item, Questionnaire


def form_settings() -> list[Setting]:
    return list(settings_of(Questionnaire, only=("title", "instructions", "one_per_page", "source")))


def item_settings(kind: str) -> list[Setting]:
    of_kind = (name for name in Item.model_fields if name in SETTINGS[kind])
    needed = {"bipolar": ("left", "right"), "choice": ("text", "options")}.get(kind, ("text",))
    settings = settings_of(Item, only=("text", *of_kind, "key", "optional"))
    return [setting._replace(required=setting.name in needed) for setting in settings]


def new_form(draft: Draft, folder: Path, title: str, item: dict[str, Any]) -> tuple[Path, str]:
    """Its file and its text. It is named after its title."""
    name = "_".join(re.findall("[a-z][a-z0-9]*", title.lower()))[:24] or "questions"
    file = draft.new_file(folder / f"{name}.toml")
    heading = f"name = {value_text(file.stem.replace('-', '_'))}\ntitle = {value_text(title)}\n"
    return file, edited(heading, [Edit(("items", 0), item)])


def item_removal(form: Questionnaire, index: int) -> list[Edit]:
    """Subscales name items by number, so they are numbered anew. One that had no other item goes too."""
    edits = []
    for name, numbers in form.subscales.items():
        kept = [number - 1 if number > index + 1 else number for number in numbers if number != index + 1]
        edits += [Edit(("subscales", name), kept)] if kept else [Edit(("subscales", name)), Edit(("scoring", name))]
    return [*edits, Edit(("items", index))]


def with_form_edited(draft: Draft, protocol: Path, name: str, asked: list[int], edits: list[Edit]) -> Texts:
    """`asked` are the items that the study shows. Raises ProtocolError or OSError."""
    if name not in bundled_names():
        return {protocol.parent / name: edited(draft.text_of(protocol.parent / name), edits)}
    original = read_text(BUNDLED / f"{name}.toml")
    copy = draft.new_file(protocol.parent / f"{name}.toml")
    # Only a bundled form drops its questions about a handle by itself. That about video is dropped from any.
    items = enumerate(settings_in(original)["items"])
    unasked = [Edit(("items", index)) for index, item in items if index not in asked and item.get("key") != "video"]
    removals = [edit for edit in (*edits, *unasked) if edit.value is None and edit.key[:-1] == ("items",)]
    in_order = [*(edit for edit in edits if edit not in removals), *sorted(removals, reverse=True)]
    text = draft.text_of(protocol)
    return {
        copy: edited(original, in_order),
        protocol: edited(text, with_form_renamed(settings_in(text), name, copy.name)),
    }
