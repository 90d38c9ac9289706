"""Reaching in words: for `munin check`, and for the report's methods."""

from collections.abc import Sequence

from experiment.plugins.task_report import millimetres
from experiment.tasks.reaching.settings import Settings

ENDINGS = {
    "crossing": "when the cursor crossed the target's distance",
    "stopping": "when the hand stopped",
    "click": "with a click",
}


def cursor(task: Settings) -> list[str]:
    """Each follows "the cursor was"."""
    turned = f"{abs(task.rotation_deg):g}° {'anti' * (task.rotation_deg > 0)}clockwise"
    parts = [
        (task.mirror_deg is not None, f"mirrored in a line at {task.mirror_deg or 0:g}°"),
        (task.rotation_deg and not task.clamped, f"rotated {turned}"),
        (task.clamped, f"clamped {f'{turned} of' if task.rotation_deg else 'to'} the target's direction"),
        (task.gain != 1, f"scaled by {task.gain:g}"),
        (task.pull, f"drawn to the middle of a near target by up to {task.pull:.0%}"),
        (task.cursor == "hidden", "hidden"),
        (task.cursor == "end", "shown only at the end"),
    ]
    return [words for applies, words in parts if applies]


def sizes(task: Settings) -> str:
    return f"{millimetres(task.target_width_m)} wide and {millimetres(task.distance_m)} away"


def described(task: Settings) -> list[str]:
    count = len(task.path_numbers)
    targets = f"one of {count} targets" if count > 1 else "a target"
    if task.is_ring:
        lines = [f"Participants pointed across a ring of {count} targets, each from the last (ISO 9241-411)."]
    else:
        lines = [
            f"Participants held the cursor in a circle of {millimetres(task.start_width_m)} for {task.hold_s:g} to "
            f"{task.hold_s + task.jitter_s:g} s, and then reached to {targets}."
        ]
    lines += [f"Targets were {sizes(task)}.", f"A reach ended {ENDINGS[task.ending]}."]
    if not task.is_ring and task.return_radius_m < task.distance_m:
        near = millimetres(task.return_radius_m)
        lines.append(f"On the way back, only the hand's distance was shown until it was within {near}.")
    if task.fastest_s:
        lines.append(f"A movement of under {task.fastest_s:g} s was called too fast.")
    if task.slowest_s:
        lines.append(f"A movement of over {task.slowest_s:g} s was called too slow.")
    return lines + [f"The cursor was {words}." for words in cursor(task)]


def measured(task: Settings, measures: Sequence[str], has_fits: bool, rotated: bool) -> list[str]:
    sentences = {
        "movement_time_s": (
            f"Positions were not filtered. A movement began when the hand had gone {millimetres(task.onset_m)}."
        ),
        "reaction_time_s": "Reaction time ran from the screen flip that showed the target until then.",
        "reach_angle_deg": (
            f"The reach angle was the hand's direction at {task.angle_at:.0%} of the distance, and the lateral error "
            "its largest distance from the straight line to the target. Both are positive anticlockwise."
        ),
        "adaptation_index": (
            "The adaptation index was the slope of the channel's force on the force that the curl field would have "
            "made, less the person's mean in channel trials before the first field, if there were any."
        ),
        "throughput_bit_s": (
            "For each sequence, the effective width was 4.133 standard deviations of the ends along the movements, and "
            "throughput was log2(mean distance / effective width + 1) over the mean time from selection to selection. "
            "Misses were kept. Throughput was averaged within each person, and then over people."
        ),
    }
    fits = ["The two-state model (Smith, Ghazizadeh and Shadmehr 2006) was fitted by least squares."]
    fits += ["Its angles were less the person's mean over the second half of the trials before any rotation."] * rotated
    return [*(text for name, text in sentences.items() if name in measures), *fits * has_fits]
