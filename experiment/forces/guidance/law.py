"""Guidance as a term of the force: from one trial to its references, and to what the kernel reads."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from experiment.forces.guidance.carried import CarriedEstimate
from experiment.forces.guidance.kernel import guide_hand
from experiment.forces.guidance.records import FRAME_PARAMETERS, MAX_DURATION, MAX_TARGETS, Adapter, Completion
from experiment.forces.guidance.slow_adapters import SMOOTH_BASIS, Proposer
from experiment.learning.hsmm import Hsmm
from experiment.learning.mixture import Mixture, product
from experiment.learning.model_file import ModelFile
from experiment.learning.recognition import recogniser
from experiment.learning.regression import regress
from experiment.plugins import Channel, Impedance, Memory, Record, Refusal, Term, Trial
from experiment.references.frames import FRAME_NAMES, Frames
from experiment.references.polyline import distances_along
from experiment.references.reference import INPUTS, Reference, frame_basis, reference
from experiment.references.training import HSMM_STEPS, Trained
from protocols.geometry import route
from protocols.steering import CARRIED, POINTS, SteeringCondition

Columns = dict[str, tuple[str, str]]  # unit and meaning, by name
CHANNELS = {
    "ref_x_m": Channel("m", "The reference point that guidance pulled towards, x"),
    "ref_y_m": Channel("m", "The reference point that guidance pulled towards, y"),
    "stiffness_n_m": Channel("N/m", "Guidance stiffness at that point"),
    "recognised_path": Channel("", "The path whose target the controller has recognised; 0 for none"),
}
MOST_ERROR_M = 0.1  # between the start and its reference
TWO_SDS = 2 * np.array([np.cos(angles := np.linspace(0, 2 * np.pi, 49)), np.sin(angles)])

_laws: "WeakKeyDictionary[Trial, GuidanceLaw]" = WeakKeyDictionary()


def adapter_of(condition: SteeringCondition) -> Adapter:
    method = condition.adaptation.method
    return Adapter.frames if method == CARRIED else Adapter.__members__.get(method, Adapter.slow)


def parameter_columns(condition: SteeringCondition) -> Columns:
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
        case Adapter.slow:
            knots = range(1, SMOOTH_BASIS.shape[1] + 1)
            return {f"knot{k}_d{x}_m": ("m", f"Shift of the reference at knot {k}, {x}") for k in knots for x in "xy"}
    return {}


def _shifts(weights: np.ndarray) -> np.ndarray:
    """The basis in which parameters 2k and 2k + 1 shift the curve in x and y, by column k of `weights`."""
    return np.kron(weights.T[:, None, :], np.eye(2)[:, :, None]).transpose(0, 2, 1)


@dataclass
class GuidanceLaw:
    condition: SteeringCondition
    path: int
    model: Trained | None  # None without guidance

    @classmethod
    def of(cls, trial: Trial) -> "GuidanceLaw":
        """One for each trial, so that its references are worked out once."""
        if trial not in _laws:
            _laws[trial] = cls(SteeringCondition.of(trial.condition), trial.path, trial.model)
        return _laws[trial]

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
            case Adapter.slow:
                return _shifts(SMOOTH_BASIS)
        return np.zeros((0, POINTS, 2))

    def term(self) -> Term:
        guidance, adapter = self.condition.guidance, adapter_of(self.condition)
        named = enumerate(parameter_columns(self.condition).items())
        return Term(
            guide_hand,
            self._parameters,
            Impedance(0, guidance.stiffness_n_m * guidance.look_ahead_s, guidance.stiffness_n_m),
            CHANNELS | {name: Channel(*column, "parameters", item) for item, (name, column) in named},
            dict.fromkeys(("ref_x_m", "ref_y_m", "stiffness_n_m"), math.nan)
            | {"first_band_m": self.condition.adaptation.frames.first_band_m},
            active=guidance.enabled,
            updater=self._updater if adapter == Adapter.slow else None,
            memory=self._memory() if self.condition.adaptation.method == CARRIED and self.model else None,
            curves=self._curves() if self.model else {},
            moves_slave=guidance.recognition == "slave",
            push_n=guidance.stiffness_n_m * MOST_ERROR_M + guidance.completion_force_n,
        )

    def curve_m(self, sample: Record) -> np.ndarray:
        """The path's whole reference at that tick."""
        return self.references[self.path].curve_m + np.tensordot(self.adapted(sample)[: len(self.basis)], self.basis, 1)

    def adapted(self, sample: Record) -> np.ndarray:
        return np.nan_to_num([sample[name] for name in parameter_columns(self.condition)]).astype(float)

    def gaussians(self, sample: Record) -> Mixture:
        """Over (x, y). A slow adapter logs only its curve, so its Gaussians are the initial ones."""
        model, frames, adapter, parameters = (
            self.model,
            self.frames(self.path),
            adapter_of(self.condition),
            self.adapted(sample),
        )
        assert model, "an unguided attempt has no Gaussians"
        if adapter == Adapter.frames:
            frames = frames.moved(parameters[:FRAME_PARAMETERS].reshape(3, 3))
        regularisation_m2 = self.condition.model.regularisation_m2
        if isinstance(model, ModelFile):
            return self.references[self.path].mixture
        if isinstance(model, Hsmm):
            return product(model.emissions, *frames.planar(), regularisation_m2)
        timed = product(model, *frames.timed(), regularisation_m2)
        planar, count = Mixture(timed.priors, timed.means[:, 1:], timed.covariances[:, 1:, 1:]), len(timed.priors)
        if adapter != Adapter.igmm:
            return planar
        cos, sin = np.cos(parameters[2 * count :]), np.sin(parameters[2 * count :])
        axes = np.array([[-sin, cos], [cos, sin]]).transpose(2, 0, 1)  # the minor one, then the main one
        return replace(
            planar,
            means=planar.means + parameters[: 2 * count].reshape(count, 2),
            covariances=axes * np.linalg.eigvalsh(planar.covariances)[:, None] @ axes.mT,
        )

    def _curves(self) -> dict[str, Any]:
        def ellipses_m(sample: Record) -> np.ndarray:
            mixture = self.gaussians(sample)
            return _apart(mixture.means[:, None] + (np.linalg.cholesky(mixture.covariances) @ TWO_SDS).mT)

        adapter = adapter_of(self.condition)
        curves: dict[str, Any] = {
            "Reference": self.curve_m,
            "Pulled towards": lambda sample: np.array([[sample["ref_x_m"], sample["ref_y_m"]]]),
            f"{'Initial ' * (adapter == Adapter.slow)}Gaussians, 2 SD": ellipses_m,
        }
        if adapter != Adapter.none or self.condition.guidance.recognition != "off":
            curves["Initial reference"] = lambda _: _apart([found.curve_m for found in self.references.values()])
        return curves

    def _updater(self, wait: bool) -> Any:
        return Proposer(self.condition.adaptation, self.references[self.path], wait).feed

    def _memory(self) -> Memory:
        filtering, curve_m = self._frame_filter(), self.references[self.path].curve_m
        settings = self.condition.adaptation.carried
        carried = CarriedEstimate(settings, curve_m, self.basis, filtering["prior"], filtering["squeeze"])
        return Memory(carried.after, carried.initial)

    def _parameters(self) -> dict[str, Any]:
        guidance, adapter, references = self.condition.guidance, adapter_of(self.condition), self.references.values()
        most, least = guidance.stiffness_n_m, guidance.least_stiffness_n_m
        return {
            "look_ahead_s": guidance.look_ahead_s,
            "blend_speed_m_s": self.condition.adaptation.beside.max_speed_m_s,
            "curve_count": len(references),
            "curves_m": [found.curve_m.T for found in references],
            "stiffness_n_m": [
                np.maximum(most if least is None else least, most * found.agreement) for found in references
            ],
            "adapter": adapter,
            "parameter_count": len(self.basis),
            "basis": self.basis.mT,
            "igmm": self._igmm() if adapter == Adapter.igmm else None,
            "frames": self._frame_filter() if adapter == Adapter.frames else None,
            "recogniser": self._recogniser(self.model) if guidance.recognition != "off" else None,
        }

    def _igmm(self) -> dict[str, Any]:
        settings, mixture = self.condition.adaptation.igmm, self.references[self.path].mixture
        return settings.model_dump(exclude={"likelihood"}) | {
            "posterior": settings.likelihood == "posterior",
            "count": len(mixture.priors),
            "priors": mixture.priors,
            "means_m": mixture.means[:, 1:],
            "covariances_m2": mixture.covariances[:, 1:, 1:],
        }

    def _frame_filter(self) -> dict[str, Any]:
        settings = self.condition.adaptation.frames.model_dump(exclude={"first_band_m"})
        sds = [settings.pop("slide_sd_m"), settings.pop("shift_sd_m"), math.radians(settings.pop("turn_sd_deg"))]
        pieces_m = np.diff(self.references[self.path].curve_m, axis=0)
        along_m2 = (np.diff(self.basis, axis=1) * pieces_m).sum(axis=2)
        return settings | {
            "prior": np.diag(np.tile(np.square(sds), len(FRAME_NAMES))),
            "squeeze": -along_m2 / np.maximum(np.square(pieces_m).sum(axis=1), 1e-12),
        }

    def _recogniser(self, model: Any) -> dict[str, Any]:
        guidance, curves = self.condition.guidance, {path: found.curve_m for path, found in self.references.items()}
        filters = recogniser(model, [found.mixture for found in self.references.values()])
        hazard = filters.hazard[:, :MAX_DURATION]
        return {
            "confidence": guidance.confidence,
            "completion_force_n": guidance.completion_force_n,
            "completion_speed_m_s": guidance.completion_speed_m_s,
            "step_m": np.mean([route(self.condition.task, path).length_m for path in curves]) / HSMM_STEPS,
            "point_spacing_m": np.mean([distances_along(curve)[-1] for curve in curves.values()]) / POINTS,
            "completion": Completion[guidance.recognition],
            "count": hazard.shape[0],
            "longest": hazard.shape[1],
            "paths": list(curves),
            "ends": [
                np.linalg.norm(found - self.frames(path).poses[-1, :2], axis=1).argmin()
                for path, found in curves.items()
            ],
            "means_m": filters.means,
            "whitening": filters.whitening,
            "log_peaks": filters.log_peaks,
            "initial": filters.initial,
            "transitions": filters.transitions,
            "hazard": hazard,
        }


def _apart(lines: Any) -> np.ndarray:
    """Several lines as one, with a gap after each."""
    return np.pad(lines, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
