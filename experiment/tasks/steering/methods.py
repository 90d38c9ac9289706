"""Steering's sentences in the report's methods, a line each."""

from collections.abc import Iterator

from experiment.plugins import Analysis
from experiment.plugins.task_report import millimetres
from experiment.reporting import counted, listed
from protocols.fields import Table
from protocols.geometry import route
from protocols.steering import SteeringCondition

COMPLETIONS = {
    "guidance": "guidance pulled the hand towards it with up to {0.completion_force_n:g} N",
    "slave": "the tool completed the move by itself at {0.completion_speed_m_s:g} m/s",
}
MODELS = {
    "tpgmm": "Gaussian mixture regression on a task-parameterised mixture",
    "hsmm": "optimal tracking of a hidden semi-Markov model",
}
ADAPTER_TABLES = {"igmm": "igmm", "frames": "frames", "carried": "frames"}  # of the settings within an attempt


def _values(settings: Table) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings if value != {})


def _span_mm(values_m: list[float]) -> str:
    low, high = (f"{round(1000 * end_m, 1):g}" for end_m in (min(values_m), max(values_m)))
    return f"{low} mm" if low == high else f"{low} to {high} mm"


def described(condition: SteeringCondition) -> Iterator[str]:
    task, detection, cues, block = condition.task, condition.detection, condition.cues, condition.block
    routes = [route(task, path) for path in task.path_numbers]
    yield (
        f"People steered a tool from a start to a target along {counted(len(routes), 'path')} through a corridor, "
        f"{_span_mm([path.length_m for path in routes])} long and "
        f"{_span_mm([width for path in routes for width in path.widths_m])} wide."
    )
    yield (
        f"After {detection.dwell_s:g} s within {millimetres(detection.start_radius_m)} of the start, a trial ran from "
        f"leaving that circle until the tool came within {millimetres(detection.target_radius_m)} of the target."
    )
    if detection.walls:
        yield (
            f"Touching a wall ended the attempt and the trial was done again, up to {block.max_attempts} times; "
            f"within {millimetres(detection.false_start_radius_m)} of the start that was a false start."
        )
    if cues.heartbeat_n:
        yield f"The handle pulsed at the start ({cues.heartbeat_n:g} N, {cues.heartbeat_hz:g} Hz)."
    if cues.buzz_n and detection.walls:
        yield f"Outside the corridor the handle buzzed ({cues.buzz_n:g} N, {cues.buzz_hz:g} Hz)."
    if condition.guidance.enabled:
        yield from _guidance(condition)


def _guidance(condition: SteeringCondition) -> Iterator[str]:
    guidance, model, adapter = condition.guidance, condition.model, condition.adaptation.method
    least = guidance.least_stiffness_n_m
    falling = "" if least is None else f", falling towards {least:g} N/m where the demonstrations varied,"
    yield (
        f"Guidance pulled with {guidance.stiffness_n_m:g} N/m{falling} from where the tool would be "
        f"{guidance.look_ahead_s:g} s ahead to the nearest point of a reference."
    )
    source = "synthetic demonstrations" if model.demonstrations == "synthetic" else model.demonstrations
    learnt = f"{MODELS[model.method]} with {counted(model.states, 'state')}, learnt from {source}"
    yield f"The reference came from {f'the model in {model.file}' if model.file else learnt}."
    moves = [
        f"its {frame} frame was {listed(shifts)}"
        for frame, error in guidance.error
        if (shifts := _shifts(error.left_m, error.ahead_m, error.turn_deg))
    ]
    if moves:
        yield f"The reference was wrong: {listed(moves)}."
    if adapter != "none":
        settings = getattr(condition.adaptation, ADAPTER_TABLES.get(adapter, "beside"))
        yield f"During each attempt the adapter “{adapter}” moved the reference ({_values(settings)})."
    if adapter == "carried":
        yield f"It began each attempt from its estimate after the one before ({_values(condition.adaptation.carried)})."
    if guidance.recognition != "off":
        yield (
            f"The controller was not told the target. Once it was {100 * guidance.confidence:g}% sure of it, "
            f"{COMPLETIONS[guidance.recognition].format(guidance)}."
        )


def _shifts(left_m: float, ahead_m: float, turn_deg: float) -> list[str]:
    shifts = [
        (left_m, f"{millimetres(abs(left_m))} to the {'left' if left_m > 0 else 'right'} of travel"),
        (ahead_m, f"{millimetres(abs(ahead_m))} {'ahead' if ahead_m > 0 else 'behind'}"),
        (turn_deg, f"turned by {turn_deg:g}°"),
    ]
    return [words for size, words in shifts if size]


def measured(settings: Analysis, guided: bool, has_law: bool) -> str:
    """`guided`: whether any trial had guidance. `has_law`: whether the steering law was fitted."""
    metrics = [
        "Completion time runs from leaving the start to reaching the target. Wall hits are the collisions before a "
        "trial was completed or skipped, without false starts and voided attempts. The other metrics are of filtered "
        "signals. A y-reversal is a change of the tool's direction in y followed by at least "
        f"{millimetres(settings.reversal_travel_m)} of travel. Lateral error is the root mean square (RMS) of the "
        "tool's distance from the path's centre line, and least clearance its smallest distance from the path's edge. "
        "Smoothness is the spectral arc length of the speed (Balasubramanian et al. 2015)."
    ]
    thesis = [
        "The task and its first metrics follow the thesis of Seuren (2018), and depart from it as follows. "
        "The thesis counted every zero crossing of the y velocity as a reversal. Its tests were a condition × path "
        "ANOVA, Friedman's test and Bonferroni-corrected pairs, with no term for block position."
    ]
    if guided:
        metrics.append("Conflict force is the magnitude of the guidance force before any limit.")
        thesis.append(
            "It gives no coordinates of its corridor, no size of its reference's error and no demonstrations, so "
            "forces here are not strictly comparable with its own."
        )
    if has_law:
        metrics.append(
            "The steering law (Accot and Zhai 1997) is a straight line of mean completion time on the corridor's index "
            "of difficulty. The people's own slopes were tested against zero."
        )
    return f"{' '.join(metrics)}\n{' '.join(thesis)}"
