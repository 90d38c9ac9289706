"""Looking at what was recorded: exports, the report and replays."""

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices

from experiment.console.background import munin
from experiment.console.context import Context
from experiment.console.reading import attempts_to_replay
from experiment.console.sheets import DialogSheet
from experiment.console.study_actions import new_folder
from experiment.console.widgets import DropDown, label, named

FORMATS = {
    "Tables as CSV": ["--samples=none"],
    "Tables and every sample as CSV": [],
    "Tables as an Excel workbook": ["--format=excel"],
    "What may be shared in public (BIDS)": ["--format=bids"],
}


def ask_export(context: Context) -> None:
    folder, options = new_folder(context, "export"), named(DropDown(FORMATS.items()), "Format")
    context.sheets.ask(
        DialogSheet(
            "Export the study",
            options,
            folder,
            verb="Export",
            then=lambda: context.command("Exporting…", "Exported", "export", folder.path, *options.currentData()),
            ready=lambda: folder.text,
        )
    )


def ask_analysis(context: Context) -> None:
    folder = new_folder(context, "report")

    def analyse() -> None:
        page = QUrl.fromLocalFile(str(folder.path / "report.html"))
        context.command("Analysing…", "Analysed", "analyze", folder.path, then=lambda: QDesktopServices.openUrl(page))

    context.sheets.ask(
        DialogSheet(
            "Analyse the study",
            label("The report goes to a new folder, and opens in your browser."),
            folder,
            verb="Analyse",
            then=analyse,
            ready=lambda: folder.text,
        )
    )


def ask_replay(context: Context, subject: int) -> None:
    def refused(why: str) -> None:
        context.sheets.tell("That cannot be replayed", why)

    def play(number: int) -> None:
        arguments = context.study.folder, f"--subject={subject}", f"--attempt={number}"
        context.background.run(lambda: munin("replay", *arguments), lambda _: None, refused)

    def ask(attempts: list[tuple[str, int]]) -> None:
        choice = named(DropDown(attempts), "Attempt")
        context.sheets.ask(
            DialogSheet(
                f"Replay subject {subject}",
                label("The attempt opens in a window of its own."),
                choice,
                verb="Replay",
                then=lambda: play(choice.currentData()),
                ready=choice.count,
            )
        )

    context.background.run(lambda: attempts_to_replay(context.study.session(subject)), ask, refused)
