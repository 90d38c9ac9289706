"""What a hand met in one interval of probing."""

import numpy as np

from experiment.plugins import Metric, TrialData
from experiment.tasks.probing.settings import ProbingTable

SURFACE = ("depth_m", "probes", "rendered_stiffness_n_m")  # the metrics that need one


def peak_force(trial: TrialData) -> float:
    return float(np.hypot(trial["command_fx_n"], trial["command_fy_n"]).max())


def deepest(trial: TrialData) -> float | None:
    return trial["depth_m"].max() if ProbingTable.of(trial.condition).presses else None


def probes(trial: TrialData) -> int | None:
    return trial["probes"].max() if ProbingTable.of(trial.condition).presses else None


def rendered_stiffness(trial: TrialData) -> float | None:
    depth_m = trial["depth_m"]
    return trial["command_fy_n"] @ depth_m / (depth_m @ depth_m) if depth_m.any() else None


METRICS = (
    Metric(
        "peak_force_n", "Peak force", "N", peak_force, meaning="The largest force that was sent to the device", lowest=0
    ),
    Metric("depth_m", "Depth", "m", deepest, meaning="The furthest that the handle went into the surface"),
    Metric("duration_s", "Time taken", "s", lambda trial: trial.duration_s, meaning="Of the interval", lowest=0),
    Metric("probes", "Probes", "", probes, "none", "Presses into the surface", reported=False, dtype=int),
    Metric(
        "rendered_stiffness_n_m",
        "Stiffness as rendered",
        "N/m",
        rendered_stiffness,
        "none",
        "The force that was sent over the depth, by least squares",
        reported=False,
    ),
)
