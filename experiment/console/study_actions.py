"""Looking after a study: withdrawals, amendments and backups."""

from datetime import datetime

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QRadioButton

from experiment.console.context import Context
from experiment.console.sheets import DialogSheet
from experiment.console.widgets import PathField, label, line


def ask_withdrawal(context: Context, subject: int, withdrawn: bool = False) -> None:
    """Somebody who has `withdrawn` and let their data be kept may still ask for erasure."""
    keep, erase = QRadioButton("Keep their data"), QRadioButton("Erase their data, video included")
    reason = line("Reason", "A reason, only if they offer one. No names.")
    keep.setEnabled(not withdrawn)
    reason.setEnabled(False)
    keep.toggled.connect(reason.setEnabled)

    def confirm() -> None:
        if keep.isChecked():
            _withdraw(context, subject, "--data=keep", f"--reason={reason.text().strip()}")
            return
        context.sheets.ask(
            DialogSheet(
                f"Erase all data of subject {subject}?",
                label("Their samples, answers, notes and video are deleted. This cannot be undone."),
                verb="Erase for good",
                role="danger",
                then=lambda: _withdraw(context, subject, "--data=erase"),
            )
        )

    running = " Their session ends first." if context.link.subject == subject else ""
    context.sheets.ask(
        DialogSheet(
            f"Withdraw subject {subject}",
            label(f"Ask them what should happen to their data. Their row goes to the next person.{running}"),
            keep,
            erase,
            reason,
            verb="Withdraw",
            then=confirm,
            ready=lambda: keep.isChecked() or erase.isChecked(),
        )
    )


def _withdraw(context: Context, subject: int, *options: str) -> None:
    def carry_out() -> None:
        context.command("Withdrawing…", "Withdrawn", "withdraw", f"--subject={subject}", *options)

    if context.link.subject != subject:
        carry_out()
        return
    context.set_job("Withdrawing…")
    context.link.ended.connect(carry_out, Qt.ConnectionType.SingleShotConnection)
    context.link.leave()


def ask_amendment(context: Context, device: str, operator: str) -> None:
    assert context.overview
    reason = line("Reason", "Why? This appears in the report.")
    changes = {"device": device} if device != context.overview.driver else {}
    changes |= {"operator": operator} if operator not in (context.overview.operator, "virtual") else {}
    options = [f"--{name}={value}" for name, value in changes.items()]
    text = "The protocol, model and calibration, as they are now, hold for every later participant."
    context.sheets.ask(
        DialogSheet(
            "Record an amendment",
            label(" ".join([text, *(f"The {name} becomes {value}." for name, value in changes.items())])),
            reason,
            verb="Amend",
            then=lambda: context.command("Amending…", "Amended", "amend", f"--reason={reason.text()}", *options),
            ready=lambda: reason.text().strip(),
        )
    )


def new_folder(context: Context, what: str) -> PathField:
    name = f"{context.study.folder.name}-{what}-{datetime.now():%Y%m%d-%H%M%S}"
    return PathField(f"{what.capitalize()} folder", context.study.folder.parent / name, name)


def ask_backup(context: Context) -> None:
    folder = new_folder(context, "backup")
    context.sheets.ask(
        DialogSheet(
            "Back up the study",
            label("The copy goes to a new folder, with checksums. Another disk is the best place."),
            folder,
            verb="Back up",
            then=lambda: context.command("Backing up…", "Backed up", "backup", folder.path),
            ready=lambda: folder.text,
        )
    )
