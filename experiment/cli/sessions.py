"""Commands that start the controller."""

import json
import math
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, prompt

from experiment.cli.options import Device, Json, Port, StudyFolder
from experiment.cli.progress import tracked, warn
from experiment.cli.request import Request
from experiment.errors import Refusal

if TYPE_CHECKING:
    from experiment.storage.progress import Person
    from experiment.storage.session import Session
    from experiment.storage.study import Study

Operator = Annotated[Literal["hand", "mouse", "virtual"] | None, Option(help="Default: the study's.")]
Headless = Annotated[bool, Option("--headless", help="No window. For the virtual operator only.")]
Speed = Annotated[str, Option(metavar="N|max", help="Times real time. For the virtual operator only.")]
Screen = Annotated[int | None, Option(min=0, help="The participant's screen, counted from 0.")]
Windowed = Annotated[bool, Option("--windowed", help="Do not fill the screen.")]


def _times_real_time(speed: str) -> float:
    try:
        if (factor := math.inf if speed.lower() == "max" else float(speed)) >= 0.1:
            return factor
    except ValueError:
        pass
    raise Refusal(f"--speed takes a number from 0.1, or max; not '{speed}'.")


def _sum_up(session: "Session") -> None:
    from experiment.storage.summary import quality_text, session_summary

    print(quality_text(session_summary(session)))
    if session.next_visit:
        print(f"Start it with: munin run {session.study_folder} --subject {session.subject}")
    elif session.status == "in_progress":
        print(f"Carry on with: munin run {session.study_folder} --resume --subject {session.subject}")


def _choose_version(study: "Study", session: "Session", amended: bool | None) -> None:
    """Before a later visit, if the study has changed since the last one."""
    if not session.progress.may_change_version:
        if amended is not None:
            warn(f"Subject {session.subject} is in the middle of a visit, which ends under the version it began with.")
        return
    from experiment.engine.enrolment import session_lock
    from experiment.engine.later_visits import changes_since_last_visit, choose_version

    changes = changes_since_last_visit(study, session)
    if changes and amended is None:
        amended = _ask_for_version(session, changes)
    if changes or session.progress.visit in session.progress.plans:  # or the change was chosen, and then undone
        with session_lock(study, session):
            latest = study.session(session.subject)
            if latest.progress.may_change_version:
                choose_version(study, latest, bool(amended and changes), changes)


def _ask_for_version(session: "Session", changes: list[str]) -> bool:
    notice = f"The study has changed since the last visit of subject {session.subject}: {'; '.join(changes[:5])}."
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal(f"{notice} Add --amended to run the new version, or --as-before to run that of their last visit.")
    print(notice)
    question = f"Type 'amended' to run visit {session.progress.visit} under the new version, or 'before' for the old"
    answer = ""
    while answer not in ("amended", "before"):
        answer = prompt(question).strip().lower()
    return answer == "amended"


def _check_return(session: "Session", asked: "Person", early: bool) -> None:
    for option, now, before in zip(("--code", "--language", "--mirror"), asked, session.progress.person, strict=True):
        if now and now != before:
            began = f"with {option} {before}" if before else f"without {option}"
            raise Refusal(f"Subject {session.subject} began {began}, and must finish that way. Leave out {option}.")
    if (due := session.next_visit) and due.state != "due":
        notice = f"For subject {session.subject}, {due.in_words()}."
        if due.state == "early" and session.kind == "participant" and not early:
            raise Refusal(f"{notice} To start it now all the same, add --early.")
        warn(f"{notice} The true gap is recorded.")


def demo(
    study: Annotated[Path | None, Argument(metavar="[STUDY]", help="Default: a new folder in data/.")] = None,
    windowed: Windowed = False,
) -> None:
    """Do a short session with the mouse, then get its CSVs and report."""
    from experiment.cli.running import start_session
    from experiment.display.screens import screen_is_available
    from experiment.engine.creation import create_study

    folder = study or Path("data") / f"demo-{datetime.now():%Y%m%d-%H%M%S}"
    opened = create_study(folder, "demo")
    if screen_is_available():
        request = Request(windowed=windowed)
    else:
        print("There is no screen, so a virtual participant does the demo. Its data are simulated.")
        request = Request(operator="virtual", headless=True, speed=math.inf)
    _sum_up(start_session(opened, request, None, pilot=False, ask=False))
    if opened.session(1).progress.attempts:
        from experiment.analysis.analyze import analyze_study
        from experiment.export.formats import export_study

        export_study(opened, folder / "csv", track=tracked)
        analyze_study(opened, folder / "report", track=tracked)
        print(f"CSVs: {folder / 'csv'}\nReport: {folder / 'report' / 'report.html'}")


def run(
    study: StudyFolder,
    subject: Annotated[
        str | None,
        Option(metavar="ID", help="Default: the next number. For somebody with a visit to come, that visit."),
    ] = None,
    device: Device = None,
    port: Port = None,
    operator: Operator = None,
    headless: Headless = False,
    speed: Speed = "1",
    pilot: Annotated[bool, Option("--pilot", help="Takes no row, and stays out of the analysis.")] = False,
    resume: Annotated[bool, Option("--resume", help="Carry on with an unfinished session.")] = False,
    code: Annotated[str, Option(metavar="TEXT", help="The lab's own code, kept beside the number. No name.")] = "",
    language: Annotated[str, Option(metavar="NAME", help="One of the protocol's languages.")] = "",
    mirror: Annotated[bool, Option("--mirror", help="Swap left and right, for a left-hander.")] = False,
    early: Annotated[bool, Option("--early", help="Start a visit before it is due. This is recorded.")] = False,
    amended: Annotated[
        bool | None,
        Option("--amended/--as-before", help="Which version a later visit runs, if the study has changed."),
    ] = None,
    screen: Screen = None,
    windowed: Windowed = False,
) -> None:
    """Run one participant's session. F12 stops the forces; Escape asks to leave."""
    from experiment.engine.enrolment import refuse_used, resumable
    from experiment.storage.progress import Person
    from experiment.storage.study import Study, subject_number

    opened, number = Study(study), None if subject is None else subject_number(subject)
    request = Request(device, port, operator, headless, _times_real_time(speed), screen, windowed)
    person, sessions = Person(code.strip(), language, mirror), opened.sessions()
    if resume := resume or any(each.subject == number and each.next_visit for each in sessions):
        unfinished = resumable(opened, number)
        number = unfinished.subject
        if pilot and unfinished.kind == "participant":
            raise Refusal(f"Subject {number} is a participant, and cannot become a pilot. Leave out --pilot.")
        warn(*opened.journal.losses(), *unfinished.losses())
        _choose_version(opened, unfinished, amended)
        _check_return(opened.session(number), person, early)
    else:
        refuse_used(sessions, number)
        warn(*opened.journal.losses(), *opened.readable_sessions()[1].values())
        for each in sessions:
            if each.kind == "participant" and each.status == "in_progress" and not each.next_visit:
                warn(f"Subject {each.subject} is unfinished. This starts somebody else; --resume would carry on.")
    from experiment.cli.running import resume_session, start_session

    _sum_up(
        resume_session(opened, request, number)
        if resume
        else start_session(opened, request, number, pilot, person=person)
    )


def practice(
    study: StudyFolder,
    condition: Annotated[str | None, Option(help="Default: the protocol's last.")] = None,
    device: Device = None,
    port: Port = None,
    operator: Operator = None,
    screen: Screen = None,
    windowed: Windowed = False,
) -> None:
    """Try a condition until Escape. Nothing is recorded; the console has the switches."""
    from experiment.storage.study import Study

    opened = Study(study)
    from experiment.cli.practice import practise

    practise(opened, Request(device, port, operator, screen=screen, windowed=windowed), condition)


def tryout(
    study: StudyFolder,
    phase: Annotated[str, Option(metavar="NAME", help="Start at this phase.")] = "",
    condition: Annotated[str, Option(metavar="NAME", help="Start at this condition.")] = "",
    group: Annotated[str, Option(metavar="NAME", help="Default: the first that has them.")] = "",
    device: Device = None,
    port: Port = None,
    operator: Operator = None,
    headless: Headless = False,
    speed: Speed = "1",
    screen: Screen = None,
    windowed: Windowed = False,
) -> None:
    """Do the study as a participant would, from any phase or condition. Nothing is recorded."""
    from experiment.storage.study import Study

    opened = Study(study)
    request = Request(device, port, operator, headless, _times_real_time(speed), screen, windowed)
    from experiment.cli.tryout import try_out
    from experiment.engine.tryout import Start

    try_out(opened, request, Start(group, phase, condition))
    print("Nothing was recorded.")


def teach(
    study: StudyFolder,
    out: Annotated[Path | None, Option(help="A new CSV file. Default: demonstrations.csv in the study.")] = None,
    repetitions: Annotated[int, Option(min=1, max=100, help="Per path.")] = 3,
    device: Device = None,
    port: Port = None,
    operator: Operator = None,
    headless: Headless = False,
    speed: Speed = "1",
    screen: Screen = None,
    windowed: Windowed = False,
) -> None:
    """Record demonstrations on the device, without guidance."""
    from experiment.storage.study import Study

    opened, file = Study(study), out or study / "demonstrations.csv"
    request = Request(device, port, operator, headless, _times_real_time(speed), screen, windowed)
    from experiment.cli.practice import record_demonstrations

    if count := record_demonstrations(opened, request, file, repetitions):
        print(f'{file} has {count} demonstrations. To guide by them, set demonstrations = "{file.name}" under [model].')
    else:
        print("No demonstration was completed.")


def doctor(
    study: Annotated[Path | None, Argument(metavar="[STUDY]", help="Default: the thesis's settings.")] = None,
    device: Device = None,
    port: Port = None,
    screen: Screen = None,
    as_json: Json = False,
) -> None:
    """Check that a session may start. Let go of the handle: it gets a faint push."""
    from experiment.storage.study import Study

    opened = Study(study) if study else None
    from experiment.cli.equipment import run_preflight

    findings = run_preflight(opened, Request(device, port, screen=screen))
    ready = all(each.result != "failed" for each in findings)
    if as_json:
        print(json.dumps({"ok": ready, "checks": [each._asdict() for each in findings]}, indent=2))
    else:
        print(*(f"{each.result:<8} {each.check:<19} {each.message}" for each in findings), sep="\n")
    sys.exit(0 if ready else 1)


COMMANDS = [demo, run, practice, tryout, teach, doctor]
