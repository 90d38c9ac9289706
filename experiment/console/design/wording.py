"""Instructions and forms, edited beside a picture of the participant's screen."""

from collections.abc import Callable
from typing import NamedTuple

from PyQt6.QtWidgets import QPlainTextEdit, QWidget

from experiment.console.design.dialogs import FormSheet, SearchSheet, Values
from experiment.console.design.editor import SCREENSHOT, Editor
from experiment.console.design.pictures import ScreenView
from experiment.console.widgets import TableWidget, button, column, label, named, panel, row
from experiment.preview.pages import FormReading, Reading
from experiment.preview.screenshots import Screenshot, screenshot
from experiment.preview.server import Fault
from protocols.catalogue import Setting
from protocols.drafts import Texts
from protocols.editing import Edit, value_at
from questionnaires import editing
from questionnaires.schema import KINDS


class Entry(NamedTuple):
    name: str
    reading: Reading | FormReading
    item: int | None = None  # of the whole form


class WordingTab(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._sheets = editor, editor.context.sheets
        self._entries: list[Entry] = []
        self._pictured: object = None
        self._number, self._count = 0, 1  # of the screens that a page takes
        self._list = TableWidget("Pages", "Page")
        self._list.setFixedWidth(250)
        self._words = named(QPlainTextEdit(), "Words")
        self._words.setProperty("role", "field")
        self._words.setPlaceholderText("There is no such page. Type its words here to have one.")
        self._words.setFixedHeight(130)
        self._screen, self._caption = ScreenView(), named(label(role="muted", wrap=False), "Screen number")
        self._next = button("Next screen", self._turn)
        self._remove = button("Remove the question", self._remove_item)
        changing = button("Change…", self._ask_change), button("Add a question…", self._ask_kind), self._remove
        self._of_form = panel(row(*changing, None))
        self._braces = label("Words in {braces} are filled in for each person.", "hint", wrap=False)
        right = column(self._words, self._of_form, self._screen, row(self._caption, None, self._braces, self._next))
        right.setStretch(2, 1)
        self.setLayout(row(self._list, right, margin=10))
        self._list.itemSelectionChanged.connect(self._select)
        self._words.textChanged.connect(self._type)
        editor.changed.connect(self._show)

    def showEvent(self, event: object) -> None:
        self._show()

    @property
    def _entry(self) -> Entry | None:
        number = self._list.currentRow()
        return self._entries[number] if 0 <= number < len(self._entries) else None

    def _show(self) -> None:
        editor = self._editor
        self.setEnabled(editor.contents_fit)
        if not (editor.contents and self.isVisible()):
            return
        entries = [Entry(page.name, page) for page in editor.contents.pages.pages]
        for form in editor.contents.pages.forms:
            entries.append(Entry(f"Form: {form.whole.title}", form))
            for number, item in ((number, form.whole.items[number]) for number in form.asked):
                entries.append(Entry(f"    {item.text[:60] or f'{item.left} – {item.right}'}", form, number))
        before, self._entries = self._entries, entries
        if [entry.name for entry in before] != [entry.name for entry in entries]:
            chosen = self._list.currentRow()
            self._list.fill([[entry.name] for entry in entries])
            self._list.selectRow(max(0, min(chosen, len(entries) - 1)))
        self._review()

    def _select(self) -> None:
        self._number = 0
        self._review()

    def _review(self) -> None:
        if not (entry := self._entry):
            return
        reading = entry.reading
        self._words.setVisible(isinstance(reading, Reading))
        self._braces.setVisible(isinstance(reading, Reading) and "{" in reading.words)
        self._of_form.setVisible(isinstance(reading, FormReading))
        self._of_form.setEnabled(bool(self._editor.verdict or self._editor.fault))  # so that its items are today's
        self._remove.setEnabled(entry.item is not None)
        if isinstance(reading, Reading):
            stated = value_at(self._editor.settings, reading.key)
            if (words := stated if isinstance(stated, str) else reading.words) != self._words.toPlainText():
                self._words.blockSignals(True)
                self._words.setPlainText(words)
                self._words.blockSignals(False)
        self._picture(entry)

    def _picture(self, entry: Entry) -> None:
        assert self._editor.contents
        reading = entry.reading
        item = reading.asked.index(entry.item) if isinstance(reading, FormReading) and entry.item is not None else None
        wanted = reading.shown, self._editor.contents.pages.wording, self._number, item
        if wanted != self._pictured:
            self._pictured = wanted
            self._editor.checker.ask(SCREENSHOT, self._take, screenshot, *wanted)

    def _take(self, answer: Screenshot | Fault) -> None:
        if isinstance(answer, Fault):
            self._caption.setText(answer.message[:80])
            return
        self._screen.show_image(answer.image())
        self._number = answer.number
        several = f": screen {answer.number + 1} of {answer.of}" if answer.of > 1 else ""
        self._caption.setText(f"As the participant sees it{several}")
        self._next.setVisible(answer.of > 1 and self._entry is not None and self._entry.item is None)
        self._count = answer.of

    def _turn(self) -> None:
        self._number = (self._number + 1) % self._count
        self._review()

    def _type(self) -> None:
        if self._entry and isinstance(reading := self._entry.reading, Reading):
            edit = Edit(reading.key, self._words.toPlainText())
            self._editor.attempt(lambda: self._editor.with_edits([edit]), typing_in=reading.key)

    def _form(self) -> tuple[FormReading, int | None]:
        assert self._entry and isinstance(self._entry.reading, FormReading)
        return self._entry.reading, self._entry.item

    def _with_edits(self, form: FormReading, edits: list[Edit]) -> Texts:
        return editing.with_form_edited(self._editor.draft, self._editor.file, form.name, form.asked, edits)

    def _ask(self, title: str, settings: list[Setting], values: Values, edits: Callable[[Values], list[Edit]]) -> None:
        form, _ = self._form()

        def texts_with(given: Values) -> Texts:
            return self._with_edits(form, edits(given)) if given else {}

        self._sheets.ask(FormSheet(self._editor, title, "Change" if values else "Add", settings, values, texts_with))

    def _ask_change(self) -> None:
        form, number = self._form()
        table = form.whole if number is None else form.whole.items[number]
        settings = editing.form_settings() if number is None else editing.item_settings(form.whole.items[number].kind)
        values = table.model_dump(mode="json", exclude_unset=True)
        place = () if number is None else ("items", number)
        title = "Change the form" if number is None else "Change the question"
        self._ask(title, settings, values, lambda given: [Edit((*place, key), value) for key, value in given.items()])

    def _ask_kind(self) -> None:
        key = "items", len(self._form()[0].whole.items)

        def chosen(number: int) -> None:
            kind = list(KINDS)[number]
            self._ask("Add a question", editing.item_settings(kind), {}, lambda g: [Edit(key, {"kind": kind} | g)])

        self._sheets.ask(SearchSheet("Add a question", list(KINDS.items()), chosen))

    def _remove_item(self) -> None:
        form, number = self._form()
        if number is not None:
            self._editor.attempt(lambda: self._with_edits(form, editing.item_removal(form.whole, number)))
