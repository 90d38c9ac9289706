"""The methods' sentences on the device, the screen and their timing. They say what was really used."""

from collections.abc import Iterator

import pandas as pd

from experiment.analysis.attribution import Visit, of_people, paragraphs, whom, whom_and_when
from experiment.analysis.cohort import Cohort
from experiment.analysis.wording import listed
from experiment.engine.wording import needs_handle
from experiment.storage.screens import ScreenScale

EXAMPLE_MM = 10


def apparatus(cohort: Cohort) -> list[str]:
    if not needs_handle(cohort.protocol):
        return ["No haptic device was used. Instructions and questions were shown on a screen."]
    sentences = [*_device(cohort), *_timing(cohort), *_force_limit(cohort)]
    return [
        " ".join(sentences),
        *paragraphs(_added_forces(cohort)),
        *paragraphs(_screens(cohort)),
        _screen_concerns(cohort),
    ]


def _device(cohort: Cohort) -> Iterator[str]:
    if cohort.people.operator.iloc[0] == "mouse":
        pulling = "" if cohort.people.device.iloc[0] == "mouse" else ", which pulled a simulated handle"
        yield (
            f"Participants moved a mouse{pulling}, and felt no force. Lengths are those of the task: how far the hand "
            "went on the desk depends on the mouse and on the pointer's speed, which were not recorded."
        )
    if (rate_hz := cohort.quality.mouse_rate_hz.dropna().median()) > 0:
        yield f"While the mouse moved, its position changed at a median of {rate_hz:.0f} Hz."
    rates = of_people(cohort, lambda version, _: [version.protocol.setup.rate_hz])
    yield f"The controller ran at {listed([f'{rate} Hz {who}'.strip() for rate, who in rates.items()])}."


def _force_limit(cohort: Cohort) -> Iterator[str]:
    if cohort.had_forces:
        limits = of_people(cohort, lambda version, _: [version.protocol.safety.max_force_n])
        limit = listed([f"{force_n:g} N {who}".strip() for force_n, who in limits.items()])
        yield f"The protocol limited the force to {limit}."


def _added_forces(cohort: Cohort) -> dict[str, str]:
    """What acted on the handle beside the protocol's forces, with whom it held for."""
    holders: dict[str, set[int]] = {}
    for subject, sittings in cohort.devices.items():
        for traits in sittings:
            for sentence in _additions_in_words(traits):
                holders.setdefault(sentence, set()).add(subject)
    return {sentence: whom(cohort, people) for sentence, people in holders.items()}


def _additions_in_words(traits: dict) -> Iterator[str]:
    if stiffness_n_m := traits.get("hold_n_m"):
        yield f"A damped spring of {stiffness_n_m:g} N/m held the handle in the task's plane."
    if own_settings := traits.get("own_settings"):
        settings = "; ".join(f"{name}: {value}" for name, value in own_settings.items())
        yield f"The recorded forces leave out whatever the device added of its own ({settings})."


def _timing(cohort: Cohort) -> Iterator[str]:
    quality = cohort.quality
    ticks, missed = int(quality.ticks.sum()), int(quality.missed_ticks.sum())
    if cohort.people.kind.iloc[0] == "simulated" and not quality.max_late_s.any():
        yield f"Its {ticks:,} ticks ran on a simulated clock, so no timing was measured."
        return
    yield (
        f"It missed {missed:,} of {ticks + missed:,} ticks ({100 * missed / max(ticks + missed, 1):.3f}%); "
        f"the longest gap was {1000 * quality.longest_gap_s.fillna(0).max():g} ms."
    )
    if frames := int(quality.frames.sum()):
        dropped = int(quality.dropped_frames.sum())
        yield f"While attempts ran, the screen dropped {dropped:,} of {frames + dropped:,} frames."
    for column, what in (("round_trip_s", "round trip to the device"), ("frame_age_s", "age of the camera picture")):
        if (median_s := quality[column].dropna().median()) > 0:
            yield f"The median {what} was {1000 * median_s:.2f} ms."


def _screens(cohort: Cohort) -> dict[str, str]:
    """Each scale in words, with whom it held for."""
    holders: dict[str, set[Visit]] = {}
    for _, recording in cohort.quality.dropna(subset="pixels_per_m").iterrows():
        values = [None if pd.isna(recording.get(name)) else recording[name] for name in ScreenScale._fields]
        task = cohort.tasks.get(recording.condition, "") if len(set(cohort.tasks.values())) > 1 else ""
        holders.setdefault(_scale_in_words(ScreenScale._make(values)._replace(task=task)), set()).add(
            (recording.subject, recording.visit)
        )
    return {words: whom_and_when(cohort, visits) for words, visits in holders.items()}


def _scale_in_words(scale: ScreenScale) -> str:
    place = f"The task's window had {scale.width_px:.0f} × {scale.height_px:.0f} logical pixels"
    if scale.screen_width_px:
        place += f", on a screen of {scale.screen_width_px:.0f} × {scale.screen_height_px:.0f}"
    if scale.screen_width_m:
        place += f" that reported a width of {1000 * scale.screen_width_m:.0f} mm"
    example = f"{EXAMPLE_MM} mm of the task were {scale.pixels_per_m * EXAMPLE_MM / 1000:.1f} pixels"
    if scale.magnification:
        example += f", or {scale.magnification * EXAMPLE_MM:.1f} mm on the screen"
    return f"{place}. A metre of {scale.task or 'the task'} was {scale.pixels_per_m:.0f} pixels, so {example}."


def _screen_concerns(cohort: Cohort) -> str:
    concerns = cohort.people.screen_concerns.dropna()
    return " ".join(f"For subject {subject}, {concern}." for subject, concern in concerns.items())
