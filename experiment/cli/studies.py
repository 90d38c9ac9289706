"""Commands that make a study and look after it."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from experiment.cli.options import Json, Seed, StudyFolder, Subject
from experiment.cli.progress import warn
from experiment.errors import Refusal
from experiment.outputs import refuse_existing_file


def init(
    study: StudyFolder,
    protocol: Annotated[str, Option(metavar="NAME_OR_FILE", help="thesis, demo, extended, ... or a file.")] = "thesis",
    seed: Seed = None,
) -> None:
    """Start a study."""
    from experiment.storage.study import refuse_existing_study
    from protocols.source import locate

    refuse_existing_study(study)
    file = locate(protocol)
    from experiment.engine.founding import create_study

    created = create_study(study, file, seed)
    print(f"Started {study}. Its protocol is {created.protocol_file}. Next: munin check, then munin run.")


def check(
    target: Annotated[str, Argument(metavar="STUDY_OR_FILE", help="A study, a protocol file or a bundled name.")],
    picture: Annotated[
        Path | None, Option(help="A new PNG, SVG or PDF for the drawing. Default for a study: check.png in it.")
    ] = None,
) -> None:
    """Check a protocol, print its schedule and duration, and draw its task and references."""
    from experiment.storage.study import Study
    from protocols import source

    study = Study(target) if Path(target).is_dir() else None
    file = study.protocol_file if study else source.locate(target)
    settings = source.read(file)
    if picture:
        refuse_existing_file(picture)
    from protocols.schema import validate

    protocol = validate(settings, file)
    from experiment.engine.design import Design
    from experiment.lab import preview
    from experiment.lab.equipment import check_font
    from hardware.drivers import load_driver

    design = Design.prepare(protocol, file.parent)
    check_font(design)
    load_driver(protocol.setup.device)
    print(f"{file} is sound.\n\n{preview.describe(design)}")
    if picture := picture or (study.folder / "check.png" if study and os.access(study.folder, os.W_OK) else None):
        preview.draw(design, picture)
        print(f"The task, references and schedule are drawn in {picture}.")


def status(study: StudyFolder, as_json: Json = False) -> None:
    """Show who is done, who is next, the balance and the data's quality."""
    from experiment.storage.study import Study
    from experiment.storage.summary import study_summary

    summary = study_summary(Study(study))
    if as_json:
        print(json.dumps(summary, indent=2))
        return
    print(f"{summary['title'] or study}{' (frozen)' if summary['frozen'] else ''}\n")
    row = "{:>7}  {:<11}  {:<11}  {:>3}  {:>7}  {:>5}  {:>4}  {:>12}  {}"
    if summary["subjects"]:
        print(row.format("subject", "kind", "status", "row", "trials", "forms", "hits", "missed ticks", "check"))
    for each in summary["subjects"]:
        counts = [f"{each[f'{what}_{done}']}/{each[f'{what}_planned']}" for what, done in COUNTED]
        notes = "; ".join(["erased"] * each["erased"] + each["concerns"])
        who = (each[key] for key in ("subject", "kind", "status", "row"))
        print(row.format(*who, *counts, each["wall_hits"], each["missed_ticks"], notes).rstrip())
    balance, upcoming = summary["balance"], summary["next"]
    print(f"\nComplete {balance['kind']} sessions by row ({'balanced' if balance['balanced'] else 'not balanced'}):")
    for each in balance["rows"]:
        print(f"{each['complete']:>7}  {_place(each)}")
    print(f"\nNext: subject {upcoming['subject']}, {_place(upcoming)}")


def _place(slot: dict) -> str:
    return f"{slot['group']} row {slot['row']}: {', '.join(slot['order'])}".lstrip()


def withdraw(
    study: StudyFolder,
    subject: Subject,
    data: Annotated[Literal["keep", "erase"], Option(help="As the person chooses. Erasing cannot be undone.")],
    reason: Annotated[str, Option(help="Only if they offer one.")] = "",
) -> None:
    """Withdraw a person. Their row of the square goes to the next one."""
    from experiment.engine import enrolment
    from experiment.storage.study import Study

    opened = Study(study)
    session = opened.session(subject)
    with enrolment.session_lock(opened, session):
        enrolment.withdraw(opened, session, data == "erase", reason)
    print(f"Subject {session.subject} has withdrawn. Their data are {'erased' if session.erased else 'kept'}.")
    if copies := enrolment.copies_holding(opened, session.subject):
        print("These copies were made with their data, and have not been touched:", *copies, sep="\n  ")


def amend(
    study: StudyFolder,
    reason: Annotated[str, Option(help="Why. It appears in the report.")],
    device: Annotated[str | None, Option(help="The new device.")] = None,
    operator: Annotated[Literal["hand", "mouse"] | None, Option(help="The new operator.")] = None,
) -> None:
    """Record a change to a study that has been frozen."""
    from experiment.storage.study import Study

    opened = Study(study)
    if not (frozen := opened.frozen()):
        raise Refusal(f"{study} has had no participant yet, so it can be changed freely.")
    from experiment.engine import provenance
    from experiment.engine.design import Design
    from hardware.drivers import load_driver

    driver = device.removesuffix("-emulator") if device else frozen["driver"]
    load_driver(driver)
    design = Design.prepare(opened.protocol(), study, keep_models=True)
    now = provenance.fingerprint(opened, design, driver, device or frozen["device"], operator or frozen["operator"])
    print("Amended:", *provenance.amend(opened, now, reason), sep="\n  ")


def backup(study: StudyFolder, out: Annotated[Path, Argument(metavar="OUT", help="A new folder.")]) -> None:
    """Copy a study, with checksums. Safe during a session."""
    from experiment.storage.study import Study

    opened = Study(study)
    from experiment.export.backup import back_up

    warn(*back_up(opened, out))
    print(f"Backed up to {out}. Check it at any time with: munin verify {out}")


def verify(backup: Annotated[Path, Argument(metavar="BACKUP")]) -> None:
    """Check a backup against its checksums."""
    from experiment.export import backup as backups

    print(f"All {backups.verify(backup)} files of {backup} are intact.")


COUNTED = (("trials", "completed"), ("forms", "answered"))
COMMANDS = [init, check, status, withdraw, amend, backup, verify]
