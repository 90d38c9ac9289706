"""Where a study stands."""

import json

from experiment.cli.options import Json, StudyFolder

COUNTED = (("trials", "completed"), ("forms", "answered"))
HEADINGS = ["subject", "code", "kind", "status", "row", "trials", "forms", "failed", "missed ticks", "check"]
WORDS = ("code", "kind", "status", "check")


def status(study: StudyFolder, as_json: Json = False) -> None:
    """Show who is done, who is next or due, the balance and the data's quality."""
    from experiment.storage.study import Study
    from experiment.storage.summary import study_summary

    summary = study_summary(opened := Study(study))
    summary["changes_since_freeze"] = []
    notices = list(summary["problems"])
    if summary["frozen"]:  # only then, since it is slow to import
        from experiment.engine.provenance import changes_since_freeze, describe_changes

        if changed := changes_since_freeze(opened):
            summary["changes_since_freeze"] = changed
            notices.append(describe_changes(changed))
    if as_json:
        print(json.dumps(summary, indent=2))
        return
    print(f"{summary['title'] or study}{' (frozen)' if summary['frozen'] else ''}\n")
    _print_subjects(summary["subjects"])
    if summary["next"]:
        _print_outlook(summary["balance"], summary["next"])
    for notice in notices:
        print(f"\nCheck: {notice}")


def _print_subjects(subjects: list[dict]) -> None:
    lines = [HEADINGS]
    for each in subjects:
        who = each["subject"], each["code"], each["kind"], "waiting" if each["next_visit"] else each["status"]
        out_of = "/≤" if each["may_need_fewer"] else "/"
        counts = [f"{each[f'{what}_{done}']}{out_of}{each[f'{what}_planned']}" for what, done in COUNTED]
        notes, row = "; ".join(["erased"] * each["erased"] + each["concerns"]), f"{each['group']} {each['row']}".strip()
        lines.append(list(map(str, (*who, row, *counts, each["failed_attempts"], each["missed_ticks"], notes))))
    columns = [column for column in zip(*lines, strict=True) if column[0] != "code" or any(column[1:])]
    widths = [f"{'<' if column[0] in WORDS else '>'}{max(map(len, column))}" for column in columns]
    for line in zip(*columns, strict=True) if subjects else ():
        print("  ".join(map(format, line, widths)).rstrip())
    if waiting := sorted(
        (each for each in subjects if each["next_visit"]), key=lambda each: each["next_visit"]["from"]
    ):
        print(
            "\nVisits to come:", *(f"{each['subject']:>7}  {each['next_visit']['text']}" for each in waiting), sep="\n"
        )


def _print_outlook(balance: dict, upcoming: dict) -> None:
    print(f"\nComplete {balance['kind']} sessions by row ({'balanced' if balance['balanced'] else 'not balanced'}):")
    for each in balance["rows"]:
        print(f"{each['complete']:>7}  {_place(each)}")
    place = "whose group is shown once they are enrolled" if upcoming["group"] else _place(upcoming)
    print(f"\nNext: subject {upcoming['subject']}, {place}")


def _place(slot: dict) -> str:
    from experiment.storage.summary import order_in_words

    return f"{slot['group']} row {slot['row']}: {order_in_words(slot['order'])}".lstrip()


COMMANDS = [status]
