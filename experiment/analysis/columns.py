"""The columns of the tidy tables: each one's type, unit and meaning."""

from experiment.plugins.task_report import Column

Columns = dict[str, Column]


def count(meaning: str) -> Column:
    return Column(int, "", meaning)


def text(meaning: str) -> Column:
    return Column(str, "", meaning)


def flag(meaning: str) -> Column:
    return Column(bool, "", meaning)


def measure(unit: str, meaning: str) -> Column:
    return Column(float, unit, meaning)


SUBJECT = {"subject": count("The person's number")}
ORIGIN = {
    "protocol_version": count("Rows with the same number ran under the same settings; the report lists what differs"),
    "cohort": text("Kind of person, device and operator. Never pool different cohorts"),
    "simulated": flag("True where a virtual participant made the data"),
}
GROUP = {"group": text("The between-subject group, if the protocol has groups")}
DESIGN = GROUP | {
    "phase": text("The part of the study, if the protocol has phases"),
    "visit": count("The visit to the lab, from 1"),
    "condition": text("The condition; the level of each factor follows it, if the protocol has factors"),
}
BLOCK = {"block": count("The set of trials, in the order done; 0 is training")} | DESIGN
EXCLUDED = {"excluded": flag("True if `munin exclude` has left the person or the trial out of the analysis")}
NUMBERS = {
    "trial": count("Counts up within a block"),
    "set_number": count("The set as the participant, the console and a replay count it in this visit; 0 is training"),
    "trial_in_set": count("The trial as they count it. It differs from `trial` only after an unannounced phase began"),
}
TRIAL = BLOCK | NUMBERS | {"path": count("The trial's variant, as the protocol numbers them; 1 if the task has none")}
FORM = BLOCK | {
    "trial": count("The trial that the question followed; empty after a block"),
    "attempt": count("The attempt that completed that trial"),
    "response_time_s": measure("s", "From when the form was shown until it was sent"),
    "questionnaire": text("The questionnaire's name"),
}
SYNTHETIC = {"synthetic": flag("True where a program made up the answers")} | EXCLUDED

OWN_COLUMNS: dict[str, Columns] = {
    "participants": {
        "code": text("The lab's own code for the person, if one was given"),
        "language": text("Of the person's texts, if the protocol has several"),
        "mirrored": flag("True if the person did the task mirrored left to right"),
        "kind": text("participant, pilot or simulated"),
        "status": text("in_progress, complete, withdrawn, or damaged if the journal cannot be read"),
        "device": text("The device that the session ran on"),
        "operator": text("hand, mouse or virtual"),
        **GROUP,
        "order": text("The conditions in the order planned for this person; a mixed block goes by its phase"),
        "screen_concerns": text("A change of the task's scale on the screen, or many dropped frames"),
        "withdrawal_reason": text("Why the person withdrew"),
        "erased": flag("True if the person's data were erased"),
        **EXCLUDED,
        "exclusion_reason": text("Why the person was excluded"),
    },
    "attempts": {"attempt": count("Counts up within a subject")}
    | TRIAL
    | {
        "interval": count("Its place in the trial of a procedure, from 1"),
        "outcome": text(
            "completed, timeout, voided, interrupted, or a way to fail that the task names. In a procedure also "
            "reference; earlier, if a later attempt gave the trial its metrics; and unanswered"
        ),
        "started_t_s": measure("s", "When the attempt entered the running state, on the device's clock"),
        "ended_t_s": measure("s", "When it ended, not counting any feedback after the movement"),
        "end_x_m": measure("m", "Where the tool was at the end, x"),
        "end_y_m": measure("m", "Where the tool was at the end, y"),
        "reason": text("Why the attempt was voided or interrupted"),
    },
    "trials": {"attempt": count("The attempt that completed the trial; empty if it was skipped, or had none")}
    | TRIAL
    | {
        "task_name": text("What the hand did, as in task.kind"),
        "procedure_name": text("What the trial was made of: plain, or the name of the procedure's table"),
        "status": text("completed or skipped"),
        "longest_gap_s": measure("s", "The longest time between two of the trial's samples"),
        "has_gap": flag("True if that time is above the protocol's analysis.max_gap_s"),
        "reason": text("Why the trial was skipped"),
        **EXCLUDED,
    },
    "answers": FORM
    | {
        "item": count("The item's number, from 1"),
        "answer": measure("", "The box or option from the left or top, from 1; or the number given"),
        "score": measure("", "The item's score, mirrored where the questionnaire says so"),
        "text": text("The chosen option, or the text typed"),
    }
    | SYNTHETIC,
    "scores": FORM
    | {
        "usefulness": measure("", "Van der Laan: mean score of items 1, 3, 5, 7 and 9, from -2 to 2"),
        "satisfying": measure("", "Van der Laan: mean score of items 2, 4, 6 and 8, from -2 to 2"),
        "declined": flag("True if no item was answered"),
    }
    | SYNTHETIC,
    "events": {
        "t_s": measure("s", "Time on the session's clock; empty where that was not running"),
        "event": text("What happened"),
        "detail": text("The particulars, as JSON"),
        "time_utc": text("Date and time, ISO 8601"),
    },
    "quality": BLOCK
    | {
        "file": text("The recording; a long or resumed block has several"),
        "ticks": count("Samples written"),
        "missed_ticks": count("Ticks that the planned rate would have added"),
        "longest_gap_s": measure("s", "The longest time between two ticks"),
        "max_late_s": measure("s", "The most that a tick began late"),
        "saturated_ticks": count("Ticks at which the force limit cut the command"),
        "round_trip_s": measure("s", "The link's median round trip"),
        "lost_frames": count("Link frames lost or corrupt"),
        "frame_age_s": measure("s", "Median age of the camera picture on screen; empty without a camera"),
        "frames": count("Pictures that the screen showed while attempts ran"),
        "dropped_frames": count("Pictures that it should have shown then, and missed"),
        "pixels_per_m": measure("1/m", "Logical pixels for a metre of the task, when the recording ended"),
        "width_px": count("The window's width in those pixels"),
        "height_px": count("Its height"),
        "screen_width_px": count("The screen's width in those pixels"),
        "screen_height_px": count("Its height"),
        "screen_width_m": measure("m", "The screen's width, as it reports it"),
        "mouse_rate_hz": measure("Hz", "How often a mouse reported its position; empty for other devices"),
        "damaged": flag("True if the file holds less than was written"),
    },
}
TABLES = {name: SUBJECT | columns | ORIGIN for name, columns in OWN_COLUMNS.items()}
