"""Where a study stands."""

import json

from experiment.cli.options import Json, StudyFolder

COUNTED = (("trials", "completed"), ("forms", "answered"))


def status(study: StudyFolder, as_json: Json = False) -> None:
    """Show who is done, who is next, the balance and the data's quality."""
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
    row = "{:>7}  {:<11}  {:<11}  {:>3}  {:>7}  {:>5}  {:>4}  {:>12}  {}"
    if summary["subjects"]:
        print(row.format("subject", "kind", "status", "row", "trials", "forms", "hits", "missed ticks", "check"))
    for each in summary["subjects"]:
        counts = [f"{each[f'{what}_{done}']}/{each[f'{what}_planned']}" for what, done in COUNTED]
        notes = "; ".join(["erased"] * each["erased"] + each["concerns"])
        who = (each[key] for key in ("subject", "kind", "status", "row"))
        print(row.format(*who, *counts, each["wall_hits"], each["missed_ticks"], notes).rstrip())
    if summary["next"]:
        _print_outlook(summary["balance"], summary["next"])
    for notice in notices:
        print(f"\nCheck: {notice}")


def _print_outlook(balance: dict, upcoming: dict) -> None:
    print(f"\nComplete {balance['kind']} sessions by row ({'balanced' if balance['balanced'] else 'not balanced'}):")
    for each in balance["rows"]:
        print(f"{each['complete']:>7}  {_place(each)}")
    print(f"\nNext: subject {upcoming['subject']}, {_place(upcoming)}")


def _place(slot: dict) -> str:
    return f"{slot['group']} row {slot['row']}: {', '.join(slot['order'])}".lstrip()


COMMANDS = [status]
