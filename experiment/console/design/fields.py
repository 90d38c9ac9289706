"""A field in which a setting's value is typed or chosen."""

from typing import Any

from PyQt6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from experiment.console.widgets import DropDown, line, named
from protocols.catalogue import Setting
from protocols.source import written

PROSE_LETTERS = 60
LISTED_NAMES, LIST_WIDTH = 16, 640


class NameField(DropDown):
    """A name is typed, or picked from the suggestions. Where there may be several, picking one adds it."""

    def __init__(self, setting: Setting, typed: str) -> None:
        super().__init__(
            (f"{name}  ·  {words}" if words else name, name) for name, words in setting.suggestions.items()
        )
        self._typed, self._takes_several = (
            typed,
            "array" in setting.types and setting.name.rpartition(".")[2] != "setting",
        )
        self.setEditable(True)
        self.setCompleter(None)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setMaxVisibleItems(LISTED_NAMES)
        self.setCurrentIndex(-1)
        self.setEditText(typed)
        field = self.lineEdit()
        assert field
        field.setPlaceholderText("Pick one or more from the list" if self._takes_several else "Pick from the list")
        field.textEdited.connect(self._keep)
        self.activated.connect(self._pick)

    def showPopup(self) -> None:
        if view := self.view():
            view.setMinimumWidth(min(view.sizeHintForColumn(0) + 30, LIST_WIDTH))
        super().showPopup()

    def _keep(self, typed: str) -> None:
        self._typed = typed

    def _pick(self, number: int) -> None:
        earlier = self._typed.split(",") if self._takes_several else []
        names = (name.strip(" []") for name in (*earlier, self.itemData(number)))
        self._typed = ", ".join(dict.fromkeys(filter(None, names)))
        self.setEditText(self._typed)


def is_prose(setting: Setting, value: Any) -> bool:
    is_long = isinstance(value, str) and ("\n" in value or len(value) > PROSE_LETTERS)
    return is_long or setting.name.endswith("instructions")


def field_for(setting: Setting, value: Any) -> QWidget:
    """Left empty, the setting is not stated."""
    typed = setting.typed(value)
    if setting.choices:
        unstated = "not set" if setting.default is None else f"{written(setting.default)} (the default)"
        options = [(written(choice), choice) for choice in setting.choices]
        choice = DropDown(options if value is not None or setting.required else [(unstated, None), *options])
        choice.pick(value)
        return named(choice, setting.label)
    if setting.suggestions:
        return named(NameField(setting, typed), setting.label)
    if is_prose(setting, value):
        prose = named(QPlainTextEdit(typed), setting.label)
        prose.setProperty("role", "field")
        prose.setTabChangesFocus(True)
        prose.setFixedHeight(90)
        return prose
    default = "" if setting.default in ([], {}) else setting.typed(setting.default)
    several = "several, with commas between them" if "array" in setting.types else ""
    field = line(setting.label, default or setting.example or several)
    field.setMaxLength(max(field.maxLength(), 2 * len(typed)))
    field.setText(typed)
    return field


def value_in(field: QWidget | None, setting: Setting) -> Any:
    """Raises ProtocolError."""
    if isinstance(field, QComboBox):
        return setting.read(field.currentText()) if field.isEditable() else field.currentData()
    assert isinstance(field, QLineEdit | QPlainTextEdit)
    return setting.read(field.text() if isinstance(field, QLineEdit) else field.toPlainText())
