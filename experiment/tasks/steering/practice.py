"""The switches of the thesis's control panel, and the numbers that free practice can change."""

from typing import Any

from experiment.plugins.task import Knob
from protocols.source import merged
from protocols.steering import SteeringCondition

SWITCHED_OFF: dict[str, dict[str, Any]] = {
    "feedback": {
        "guidance": {"stiffness_n_m": 0.0, "least_stiffness_n_m": None},
        "cues": {"heartbeat_n": 0.0, "buzz_n": 0.0},
    },
    "guidance": {"guidance": {"enabled": False}, "adaptation": {"method": "none"}},
    "adaptation": {"adaptation": {"method": "none"}},
    "boundary": {"detection": {"walls": False}},
}


def switches(condition: SteeringCondition) -> dict[str, bool | None]:
    guidance, cues = condition.guidance, condition.cues
    return {
        "feedback": bool(guidance.stiffness_n_m or cues.heartbeat_n or cues.buzz_n),
        "guidance": guidance.enabled,
        "adaptation": condition.adaptation.method != "none" if guidance.enabled else None,
        "boundary": condition.detection.walls,
    }


def switched(condition: SteeringCondition, positions: dict[str, bool]) -> dict[str, Any]:
    """A switch that is not mentioned stays as the condition has it."""
    differences: dict[str, Any] = {}
    if guided := positions.get("guidance", condition.guidance.enabled):
        differences["guidance"] = {"enabled": True}
    if positions.get("adaptation") and guided and condition.adaptation.method == "none":
        differences["adaptation"] = {"method": "igmm"}
    if positions.get("boundary"):
        differences["detection"] = {"walls": True}
    for name, off in SWITCHED_OFF.items():
        if not positions.get(name, True):
            differences = merged(differences, off)
    return differences


def knobs(condition: SteeringCondition) -> dict[str, Knob]:
    guided, igmm = condition.guidance.enabled, condition.adaptation.method == "igmm"
    return {
        "Stiffness": Knob("guidance.stiffness_n_m", 0, 10_000, 25, 0, " N/m", enabled=guided),
        "Look-ahead": Knob("guidance.look_ahead_s", 0, 2, 0.02, 3, " s", enabled=guided),
        "IGMM α": Knob("adaptation.igmm.alpha", 0, 1, 0.05, 3, enabled=igmm),
        "Presaturation": Knob("adaptation.igmm.presaturation", 1, 1e6, 20, 0, enabled=igmm),
        "Max. saturation": Knob("adaptation.igmm.max_saturation", 1, 1e6, 200, 0, enabled=igmm),
        "Max. step": Knob("adaptation.igmm.max_step_m", 0.1, 1000, 2, 1, " µm", 1e6, enabled=igmm),
    }
