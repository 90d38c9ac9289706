"""The page between sessions: who is done, how good their data are, and who is next."""

from typing import Any

from PyQt6.QtWidgets import QWidget

from experiment.console import results, study_actions
from experiment.console.context import Context
from experiment.console.reading import ending, place
from experiment.console.setup import Preflight, SetupForm
from experiment.console.starter import Starter
from experiment.console.widgets import (
    SIDE_WIDTH,
    Card,
    TableWidget,
    button,
    column,
    label,
    panel,
    passage,
    restyle,
    row,
)
from experiment.storage.summary import order_in_words, quality_text

DUE = {"early": "not due yet", "due": "due", "overdue": "overdue"}


def subject_row(each: dict[str, Any]) -> list[object]:
    due = each["next_visit"]
    status = f"visit {due['visit']} {DUE[due['state']]}" if due else each["status"].replace("in_progress", "unfinished")
    subject = f"{each['subject']} ({each['code']})" if each["code"] else each["subject"]
    who = [subject, each["kind"], status, place(each["group"], each["row"])]
    if each["erased"]:
        return [*who, "", "", "", "erased"]
    of = "of ≤" if each["may_need_fewer"] else "of"
    counts = ("{trials_completed} {of} {trials_planned}", "{forms_answered} {of} {forms_planned}", "{failed_attempts}")
    return [*who, *(count.format(of=of, **each) for count in counts), "; ".join(each["concerns"])]


class Home(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._summaries: list[dict[str, Any]] = []
        self._wanted: int | None = None  # the subject to select once the study has been read again
        self._fault, self._standing = label(role="remark"), label("Subjects", "heading", wrap=False)
        self._subjects = TableWidget(
            "Subjects", "Subject", "Kind", "Status", "Row", "Trials", "Forms", "Failed", "Check"
        )
        self._balance, self._balanced = TableWidget("Balance", "Row", "Complete", "Order"), label("Balance", "heading")
        self._balance.setSelectionMode(TableWidget.SelectionMode.NoSelection)
        self._quality, self._verdict = passage("Quality"), label("Quality", "heading")
        self.setup = setup = SetupForm(context)
        self._starter, self._preflight = Starter(context, setup), Preflight(context, setup)
        self._withdraw = button("Withdraw…", self._ask_withdrawal)
        self._amend = button("Amend…", lambda: study_actions.ask_amendment(context, setup.device, setup.operator))
        self._backup = button("Back up…", lambda: study_actions.ask_backup(context))

        self._export = button("Export…", lambda: results.ask_export(context))
        self._analyse = button("Analyse…", lambda: results.ask_analysis(context))
        self._replay = button("Replay…", self._ask_replay)

        heading = row(self._standing, None, self._amend, self._backup, self._export, self._analyse)
        subjects = Card("", heading, self._subjects, row(None, self._replay, self._withdraw))
        below = panel(row(Card("", self._verdict, self._quality), Card("", self._balanced, self._balance)))
        below.setFixedHeight(200)
        side = panel(cards := column(self._starter, self._preflight))
        cards.setStretch(1, 1)
        side.setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(column(self._fault, subjects, below), side, margin=12))
        self._subjects.itemSelectionChanged.connect(self._review)
        context.read.connect(self._show)
        context.changed.connect(self._review)
        context.link.ended.connect(self._after_session)
        self._show()

    @property
    def _selected(self) -> dict[str, Any] | None:
        items = self._subjects.selectedItems()
        return self._summaries[items[0].row()] if items else None

    def _after_session(self, name: str, failure: str) -> None:
        context, title = self._context, "The session stopped" if name else "The session did not start"
        if failure:
            context.sheets.tell(title, failure)
        if name.startswith("sub-"):
            subject = self._wanted = int(name.removeprefix("sub-"))
            if not (failure or context.job):
                context.background.run(
                    lambda: ending(context.study, subject),
                    lambda cause: context.sheets.tell(f"Subject {subject} is unfinished", cause) if cause else None,
                    lambda fault: context.sheets.tell(title, fault),
                )
        context.overview = None  # nothing may start from the old one
        context.changed.emit()
        context.refresh()

    def _show(self) -> None:
        overview = self._context.overview
        fault = "\n".join(overview.problems) if overview else self._context.fault
        self._fault.setText(fault)
        self._fault.setVisible(bool(fault))
        if overview:
            kept = self._selected["subject"] if self._selected and not self._wanted else None
            wanted, self._wanted = kept or overview.to_select(self._wanted), None
            self._subjects.clearSelection()
            self._summaries = overview.summary["subjects"]
            self._subjects.fill([subject_row(each) for each in self._summaries])
            numbers = [each["subject"] for each in self._summaries]
            if wanted in numbers:
                self._subjects.selectRow(numbers.index(wanted))
            self._show_standing(overview.summary)
        self._review()

    def _show_standing(self, summary: dict[str, Any]) -> None:
        balance, amendments = summary["balance"], summary["amendments"]
        frozen = " · the study is frozen" * summary["frozen"] + f" · amendments: {amendments}" * bool(amendments)
        self._standing.setText(f"Subjects{frozen}")
        verdict = "balanced" if balance["balanced"] else "not balanced yet"
        if not any(each["complete"] for each in balance["rows"]):
            verdict = "none complete yet"
        self._balanced.setText(f"{balance['kind'].capitalize()} sessions: {verdict}")
        self._balance.fill(
            [
                [place(each["group"], each["row"]), each["complete"], order_in_words(each["order"])]
                for each in balance["rows"]
            ]
        )

    def _review(self) -> None:
        context, selected = self._context, self._selected
        concerns = bool(selected and selected["concerns"])
        nobody = "Select a subject." if self._summaries else "Nobody has taken part yet."
        self._quality.setPlainText(quality_text(selected).replace("\n  ", "\n") if selected else nobody)
        self._verdict.setText("Quality: check this before they leave" if concerns else "Quality")
        restyle(self._verdict, "tone", "warning" * concerns)
        self._starter.select(selected["subject"] if selected else None)
        settled = context.idle and not self._wanted  # after a session, the selection is about to move
        self._withdraw.setEnabled(settled and selected is not None and not selected["erased"])
        self._amend.setEnabled(context.idle and bool(context.overview and context.overview.summary["frozen"]))
        self._backup.setEnabled(context.idle)
        self._replay.setVisible(not (selected and selected["device"] == "none"))  # no movement is recorded
        self._replay.setEnabled(settled and bool(selected and selected["ticks"]))
        for each in (self._export, self._analyse):
            each.setEnabled(context.idle and bool(self._summaries))
        self._preflight.button.setEnabled(context.idle and context.overview is not None)

    def _ask_replay(self) -> None:
        if selected := self._selected:
            results.ask_replay(self._context, selected["subject"])

    def _ask_withdrawal(self) -> None:
        if selected := self._selected:
            study_actions.ask_withdrawal(self._context, selected["subject"], selected["status"] == "withdrawn")
