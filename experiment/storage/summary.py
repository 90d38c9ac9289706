"""Who is done, who is next, the balance and the data's quality, from the journals and the checksums."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from experiment.storage import checksums
from experiment.storage.journal import StorageError
from experiment.storage.progress import Progress
from experiment.storage.sample_bytes import fault_of, file_bytes
from experiment.storage.session import shared_codes, taken_slots
from experiment.storage.study import Session, Study
from protocols.errors import ProtocolError
from protocols.schedule import Orders, Slot, group_conditions, next_slot, williams_orders

MISSED_SHARE = 0.001
SATURATED_SHARE = 0.01
NOT_FROM_RESULT = {
    "held": "was held at",
    "experimenter": "was set by the experimenter to",
    "simulation_rule": "was set by the rule for simulations to",
}


def session_summary(session: Session) -> dict[str, Any]:
    progress = Progress() if session.problem else session.progress
    measured = {
        name: sum(recording.get(name, 0) for recording in progress.recordings.values())
        for name in ("ticks", "missed_ticks", "saturated_ticks", "lost_frames")
    }
    forms = [form for form in progress.forms if form.trial is None]
    before = progress.plans[1].protocol.get("forms", {}).get("before", [])
    after = progress.protocol.get("forms", {}).get("after", [])
    due = session.next_visit
    summary = {
        **{
            name: getattr(session, name) for name in ("subject", "kind", "status", "group", "row", "device", "operator")
        },
        "erased": session.erased,
        "order": session.order,
        **progress.person._asdict(),
        "next_visit": due
        and {
            "visit": due.number,
            "state": due.state,
            "from": due.opens.isoformat(timespec="seconds"),
            "until": due.closes and due.closes.isoformat(timespec="seconds"),
            "text": due.in_words(),
        },
        "trials_completed": len(progress.completed_trials),
        "trials_planned": progress.trials_planned,
        "may_need_fewer": progress.may_need_fewer_sets(),
        "trials_skipped": len(progress.skipped),
        "collisions": progress.count("collision"),
        "failed_attempts": progress.count("collision", "timeout"),
        "interrupted": progress.count("interrupted"),
        "voided": progress.count("voided"),
        "forms_answered": len(forms),
        "forms_planned": len(before)
        + sum(len(block.questionnaires) for block in progress.blocks.values())
        + len(after),
        "forms_declined": sum(all(answer is None for answer in form.answers) for form in forms),
        "questions_answered": len(progress.forms) - len(forms),
        "sittings": len(progress.sittings),
        **measured,
    }
    return summary | {"concerns": _concerns(session, summary)}


def _concerns(session: Session, summary: dict[str, Any]) -> list[str]:
    if session.problem:
        return [session.problem]
    if session.to_erase and not session.erased:
        return ["their folder was not found, so nothing was erased"]
    return [
        *session.losses(),
        *_recording_concerns(session, summary),
        *_conduct_concerns(session, summary),
        *_decision_concerns(session),
        *_file_concerns(session),
    ]


def _recording_concerns(session: Session, summary: dict[str, Any]) -> Iterator[str]:
    if session.device == "none":  # no movement was recorded or shown
        return
    if summary["missed_ticks"] > MISSED_SHARE * summary["ticks"]:
        yield f"{summary['missed_ticks'] / summary['ticks']:.2%} of ticks were missed while recording"
    yield from session.progress.screen_concerns
    if summary["saturated_ticks"] > SATURATED_SHARE * summary["ticks"]:
        yield f"the force was at its limit in {summary['saturated_ticks'] / summary['ticks']:.1%} of ticks"


def _conduct_concerns(session: Session, summary: dict[str, Any]) -> Iterator[str]:
    if session.progress.consent_in_doubt:
        yield "their consent form does not say which option agrees: such an answer never counts as a yes"
    for key in ("trials_skipped", "forms_declined"):
        if summary[key]:
            yield f"{key.replace('_', ' ')}: {summary[key]}"
    for start in session.progress.visit_starts.values():
        if start.state != "due" and session.kind == "participant":
            timing = "early" if start.state == "early" else "late"
            yield f"visit {start.visit} was {timing}, after {start.gap_h:.1f} hours"


def _decision_concerns(session: Session) -> Iterator[str]:
    progress = session.progress
    for phase, judged in progress.judged_sets.items():
        if judged[-1].ends_phase and not judged[-1].met:
            yield f"the criterion of {phase} was never met"
    for chosen in progress.chosen_settings.values():
        if chosen.origin != "result":
            yield f"{chosen.setting} in {chosen.phase} {NOT_FROM_RESULT[chosen.origin]} {chosen.value:g}"
    if progress.open_decision and session.status == "in_progress":
        yield f"{progress.open_decision.in_words()} Give it with `munin decide`"


def _file_concerns(session: Session) -> Iterator[str]:
    for name in session.progress.recordings:
        try:
            data = file_bytes(session.folder / name)
        except StorageError as error:
            yield str(error)
            continue
        if fault := fault_of(session.progress, name, len(data), checksums.check(data)):
            yield f"{name} is {fault}: restore it from a backup"


def study_summary(study: Study) -> dict[str, Any]:
    sessions = study.sessions()
    summaries = [session_summary(replace(session)) for session in sessions]
    problems = [*study.unlisted().values(), *study.journal.losses()]
    problems += dict.fromkeys(shared_codes({summary["subject"]: summary["code"] for summary in summaries}).values())
    try:
        title, orders = _outline(study)
    except ProtocolError as error:
        problems.append(str(error))
        title, orders = "", {}
    kinds = {session.kind for session in sessions}
    kind = "simulated" if "simulated" in kinds and "participant" not in kinds else "participant"
    done = [session for session, summary in zip(sessions, summaries, strict=True) if summary["status"] == "complete"]
    upcoming = next_slot(orders, taken_slots(sessions, "participant", orders)) if orders else None
    return {
        "study": str(study.folder),
        "title": title,
        "frozen": study.frozen() is not None,
        "amendments": len(study.entries("amended")),
        "subjects": summaries,
        "next": upcoming and {"subject": study.next_number(), **upcoming._asdict(), "order": orders[upcoming]},
        "problems": problems,
        "balance": {"kind": kind} | _balance(orders, taken_slots(done, kind, orders)),
    }


def _balance(orders: Orders, complete: list[Slot]) -> dict[str, Any]:
    """Balanced if the groups are equally large, and within each, so are its rows."""
    rows = [slot._asdict() | {"order": order, "complete": complete.count(slot)} for slot, order in orders.items()]
    by_group: dict[str, list[int]] = {}
    for slot in orders:
        by_group.setdefault(slot.group, []).append(complete.count(slot))
    are_rows_even = all(len(set(counts)) == 1 for counts in by_group.values())
    are_groups_even = len({sum(counts) for counts in by_group.values()}) == 1
    return {"balanced": bool(complete) and are_rows_even and are_groups_even, "rows": rows}


def _outline(study: Study) -> tuple[str, Orders]:
    """The title, and each row's order."""
    settings = study.settings()
    if settings.keys() & {"factors", "phases"}:
        return (protocol := study.protocol()).title, protocol.orders
    try:  # validating takes longer than all the rest, so it waits until something is amiss
        design = group_conditions(settings["conditions"], settings.get("groups", {}))
        return str(settings.get("title", "")), williams_orders(design)
    except (KeyError, TypeError, AttributeError, ValueError):
        study.protocol()
        raise ProtocolError(f"{study.protocol_file}: its conditions cannot be read.") from None


def order_in_words(order: list[str], joint: str = ", ") -> str:
    runs = ((name, len(list(run))) for name, run in groupby(order))
    return joint.join(f"{name} ({count} sets)" if count > 1 else name for name, count in runs)


def quality_text(summary: dict[str, Any]) -> str:
    """For the experimenter, before the participant leaves."""
    if summary["erased"]:
        return f"Subject {summary['subject']} has withdrawn, and no data are kept."
    if summary["status"] == "damaged":
        return f"Subject {summary['subject']} cannot be read.\n  Check: {summary['concerns'][0]}"
    due, state = summary["next_visit"], summary["status"].replace("_", " ")
    limited = ", of which {saturated_ticks} at the force limit" if summary["saturated_ticks"] else ""
    at_most = "at most " if summary["may_need_fewer"] else ""
    lines = [
        "Subject {subject} ({kind}) " + (f"is between visits: {due['text']}." if due else f"is {state}."),
        "  Trials: {trials_completed} of {at_most}{trials_planned}, with {failed_attempts} failed, "
        "{interrupted} interrupted and {voided} voided attempts",
        "  Forms: {forms_answered} of {at_most}{forms_planned}",
    ]
    if summary["device"] != "none":
        lines.append("  Ticks: {ticks}" + limited + "; {missed_ticks} missed")
    return "\n".join(
        [
            *(line.format(at_most=at_most, **summary) for line in lines),
            *(f"  Check: {concern}" for concern in summary["concerns"]),
        ]
    )
