"""From one condition and path to the settings that the tick reads."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from experiment.controller.beside import SMOOTH_BASIS
from experiment.controller.records import MAX_DURATION, MAX_TARGETS, PLAN, Adapter, Completion
from experiment.errors import Refusal
from experiment.learning.hsmm import Hsmm
from experiment.learning.recognition import recogniser
from experiment.learning.regression import regress
from experiment.references.frames import FRAME_NAMES, Frames
from experiment.references.polyline import distances_along
from experiment.references.reference import INPUTS, Reference, frame_basis, reference
from experiment.references.training import HSMM_STEPS, Trained
from hardware.device import Record, blank
from protocols.condition import POINTS, Condition
from protocols.fields import Table
from protocols.geometry import capsules, route
from protocols.schema import Safety

Columns = dict[str, tuple[str, str]]  # unit and meaning, by name


def adapter_of(condition: Condition) -> Adapter:
    return Adapter.__members__.get(condition.adaptation.method, Adapter.beside)


def parameter_columns(condition: Condition) -> Columns:
    """The names of the adapter's parameters, in their order."""
    states = range(1, condition.model.states + 1)
    match adapter_of(condition):
        case Adapter.igmm:
            shifts = {f"state{k}_d{x}_m": ("m", f"IGMM: shift of state {k}'s mean, {x}") for k in states for x in "xy"}
            return shifts | {
                f"state{k}_angle_rad": ("rad", f"IGMM: direction of state {k}'s main axis") for k in states
            }
        case Adapter.frames:
            return {
                f"{frame}_frame_{move}_{unit}": (
                    unit,
                    f"Frame estimate: correction of the {frame} frame, {move}",
                )
                for frame in FRAME_NAMES
                for move, unit in (("ahead", "m"), ("left", "m"), ("turn", "rad"))
            }
        case Adapter.beside:
            knots = range(1, SMOOTH_BASIS.shape[1] + 1)
            return {f"knot{k}_d{x}_m": ("m", f"Shift of the reference at knot {k}, {x}") for k in knots for x in "xy"}
    return {}


def _copy(table: Table, into: Record) -> None:
    """Settings go to the record's fields of the same name."""
    for name in set(into.dtype.names) & set(type(table).model_fields):
        into[name] = getattr(table, name)


def _place(values: np.ndarray, into: np.ndarray) -> None:
    into[tuple(slice(size) for size in values.shape)] = values


def _shifts(weights: np.ndarray) -> np.ndarray:
    """The basis in which parameters 2k and 2k + 1 shift the curve in x and y, by column k of `weights`."""
    return np.kron(weights.T[:, None, :], np.eye(2)[:, :, None]).transpose(0, 2, 1)


@dataclass
class Plan:
    condition: Condition
    path: int
    model: Trained | None  # None without guidance
    safety: Safety

    @cached_property
    def candidates(self) -> list[int]:
        """The paths that the controller holds a reference for."""
        task = self.condition.task
        if self.condition.guidance.recognition == "off":
            return [self.path] if self.model else []
        paths = [path for path in task.path_numbers if task.start(path) == task.start(self.path)]
        if len(paths) > MAX_TARGETS:
            raise Refusal(f"Recognition chooses between at most {MAX_TARGETS} paths from one start, not {len(paths)}.")
        return paths

    def frames(self, path: int) -> Frames:
        return Frames.of(route(self.condition.task, path)).mistaken(self.condition.guidance.error)

    @cached_property
    def references(self) -> dict[int, Reference]:
        regularisation_m2 = self.condition.model.regularisation_m2
        return {
            path: reference(self.model, self.frames(path), regularisation_m2) for path in self.candidates if self.model
        }

    @cached_property
    def basis(self) -> np.ndarray:
        """[parameters, POINTS, 2]"""
        match adapter_of(self.condition):
            case Adapter.igmm:  # time terms never change, so the regression's weights are constant
                return _shifts(regress(self.references[self.path].mixture, INPUTS).weights)
            case Adapter.frames if self.model:
                return frame_basis(self.model, self.frames(self.path), self.condition.model.regularisation_m2)
            case Adapter.beside:
                return _shifts(SMOOTH_BASIS)
        return np.zeros((0, POINTS, 2))

    def curve_m(self, parameters: np.ndarray) -> np.ndarray:
        """The path's whole reference for a sample's adapter parameters."""
        return self.references[self.path].curve_m + np.tensordot(parameters[: len(self.basis)], self.basis, 1)

    @cached_property
    def record(self) -> Record:
        plan, condition = blank(PLAN), self.condition
        _copy(self.safety, plan["limits"])
        _copy(condition.cues, plan["cues"])
        plan["blend_speed_m_s"] = condition.adaptation.beside.max_speed_m_s
        self._fill_course(plan["course"])
        self._fill_guide(plan["guide"])
        if adapter_of(condition) == Adapter.igmm:
            self._fill_igmm(plan["igmm"])
        if adapter_of(condition) == Adapter.frames:
            self._fill_frame_filter(plan["frames"])
        if condition.guidance.recognition != "off" and isinstance(self.model, Hsmm):
            self._fill_recogniser(plan["recogniser"], self.model)
        return plan

    def _fill_course(self, course: Record) -> None:
        task, detection = self.condition.task, self.condition.detection
        _copy(detection, course)
        course["time_limit_s"] = self.condition.block.time_limit_s or math.inf
        course["max_still_s"] = self.condition.block.max_still_s
        course["start"], course["target"] = task.start(self.path), task.target(self.path)
        pieces = capsules(task)
        course["capsule_count"] = len(pieces) if detection.walls else 0
        _place(pieces, course["capsules"])

    def _fill_guide(self, guide: Record) -> None:
        guidance = self.condition.guidance
        most, least = guidance.stiffness_n_m, guidance.least_stiffness_n_m
        guide["look_ahead_s"], guide["velocity_filter_hz"] = (
            guidance.look_ahead_s,
            guidance.velocity_filter_hz,
        )
        guide["curve_count"] = len(self.references)
        for curve, each in enumerate(self.references.values()):
            guide["curves_m"][curve] = each.curve_m.T
            guide["stiffness_n_m"][curve] = most if least is None else np.maximum(least, most * each.agreement)
        guide["adapter"], guide["parameter_count"] = adapter_of(self.condition), len(self.basis)
        _place(self.basis.mT, guide["basis"])

    def _fill_igmm(self, igmm: Record) -> None:
        settings, mixture = self.condition.adaptation.igmm, self.references[self.path].mixture
        _copy(settings, igmm)
        igmm["posterior"], igmm["count"] = settings.likelihood == "posterior", len(mixture.priors)
        _place(mixture.priors, igmm["priors"])
        _place(mixture.means[:, 1:], igmm["means_m"])
        _place(mixture.covariances[:, 1:, 1:], igmm["covariances_m2"])

    def _fill_frame_filter(self, frame_filter: Record) -> None:
        settings = self.condition.adaptation.frames
        _copy(settings, frame_filter)
        variances = np.square([settings.slide_sd_m, settings.shift_sd_m, math.radians(settings.turn_sd_deg)])
        frame_filter["prior"] = np.diag(np.tile(variances, len(FRAME_NAMES)))
        pieces_m = np.diff(self.references[self.path].curve_m, axis=0)
        along_m2 = (np.diff(self.basis, axis=1) * pieces_m).sum(axis=2)
        _place(-along_m2 / np.maximum(np.square(pieces_m).sum(axis=1), 1e-12), frame_filter["squeeze"])

    def _fill_recogniser(self, into: Record, model: Hsmm) -> None:
        curves = [each.curve_m for each in self.references.values()]
        filters = recogniser(model, [each.mixture for each in self.references.values()])
        length_m = np.mean([route(self.condition.task, path).length_m for path in self.candidates])
        _copy(self.condition.guidance, into)
        into["completion"] = Completion[self.condition.guidance.recognition]
        into["step_m"] = length_m / HSMM_STEPS
        into["point_spacing_m"] = np.mean([distances_along(curve)[-1] for curve in curves]) / POINTS
        hazard = filters.hazard[:, :MAX_DURATION]
        into["count"], into["longest"] = hazard.shape
        for number, (path, curve) in enumerate(zip(self.candidates, curves, strict=True)):
            into["paths"][number] = path
            into["ends"][number] = np.linalg.norm(curve - self.frames(path).poses[-1, :2], axis=1).argmin()
        _place(hazard, into["hazard"])
        _place(filters.means, into["means_m"])
        for name in ("whitening", "log_peaks", "initial", "transitions"):
            _place(getattr(filters, name), into[name])
