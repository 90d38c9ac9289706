"""Commands that make a study, check it and amend it."""

import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, confirm

from experiment.cli.options import Seed, StudyFolder
from experiment.cli.progress import tracked
from experiment.errors import Refusal
from experiment.outputs import refuse_existing_file


def init(
    study: StudyFolder,
    protocol: Annotated[str, Option(metavar="NAME_OR_FILE", help="thesis, demo, extended, ... or a file.")] = "thesis",
    seed: Seed = None,
) -> None:
    """Start a study."""
    from experiment.storage.protocol_files import read_settings
    from experiment.storage.study import refuse_existing_study
    from protocols import source

    refuse_existing_study(study)
    file = source.locate(protocol)
    settings = read_settings(file)
    from experiment.engine.creation import create_study
    from experiment.engine.design import read_questionnaires
    from experiment.preview.checking import check_font
    from protocols.schema import validate

    validated = validate(settings, file)
    check_font(validated, read_questionnaires(validated, file.parent))
    created = create_study(study, file, seed, tracked)
    print(
        f"Started {study}. Its protocol is {created.protocol_file}.\n"
        f"Check it with `munin check {study}`, and try it with `munin run {study} --pilot`.\n"
        "Without --pilot, the first participant freezes the protocol and the device, "
        f"which is now '{validated.setup.device}'."
    )


def check(
    target: Annotated[str, Argument(metavar="STUDY_OR_FILE", help="A study, a protocol file or a bundled name.")],
    picture: Annotated[
        Path | None, Option(help="A new PNG, SVG or PDF for the drawing. Default for a study: check.png in it.")
    ] = None,
) -> None:
    """Check a protocol, print its schedule and duration, and draw its task and one person's timeline."""
    from experiment.storage.protocol_files import read_settings
    from experiment.storage.study import Study
    from protocols import source

    study = Study(target) if Path(target).is_dir() else None
    file = study.protocol_file if study else source.locate(target)
    settings = study.settings() if study else read_settings(file)
    if picture:
        refuse_existing_file(picture)
    from protocols.schema import validate

    protocol = validate(settings, file)
    from experiment.preview.checking import checked_design
    from experiment.preview.words import describe

    design = checked_design(protocol, file.parent, track=tracked)
    print(f"{file} is sound.\n\n{describe(design)}")
    if picture := picture or (study.folder / "check.png" if study and os.access(study.folder, os.W_OK) else None):
        from experiment.preview.picture import draw

        draw(design, picture, study.seed if study else 0)
        print(f"The task and the timeline are drawn in {picture}.")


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
    design = Design.prepare(opened.protocol(), study, keep_models=True, track=tracked)
    now = provenance.fingerprint(opened, design, driver, device or frozen["device"], operator or frozen["operator"])
    print("Amended:", *provenance.amend(opened, now, reason), sep="\n  ")
    if waiting := [str(session.subject) for session in opened.sessions() if session.next_visit]:
        print(f"Between visits: subject {', '.join(waiting)}. You choose which version each runs when they come back.")


def trust(
    study: StudyFolder, yes: Annotated[bool, Option("--yes", help="Do not ask about older versions.")] = False
) -> None:
    """Let munin run the Python files that came with somebody else's study. Read them first."""
    from experiment.storage.study import Study
    from protocols import plugins, source

    opened = Study(study)
    sessions = (session for session in opened.sessions() if not session.problem)
    stored = [plan.protocol for session in sessions for plan in session.progress.plans.values()]
    stored += [entry.detail["state"]["protocol"] for entry in opened.entries("frozen", "amended")]
    today = source.read(opened.protocol_file).get("plugins", {})
    texts = {
        text: name for each in (*(each.get("plugins", {}) for each in stored), today) for name, text in each.items()
    }
    texts.pop("", None)
    if unseen := {
        text: name for text, name in texts.items() if text not in today.values() and not plugins.is_approved(text)
    }:
        for text, name in unseen.items():
            print(f"Some sessions ran another version of {name}:\n\n{text}\n")
        if not (yes or confirm("Trust that too?")):
            raise Refusal("Nothing was trusted.")
    plugins.trust(study)
    for text in texts:
        plugins.approve(text)
    print(f"From now on munin runs the code of {study}: {', '.join(sorted(set(texts.values()))) or 'it has none yet'}.")


COMMANDS = [init, check, amend, trust]
