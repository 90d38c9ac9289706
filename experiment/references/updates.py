"""Generative Update and Direct Update (Calinon and Billard 2007, as in appendix B of Seuren 2018).

Both learn the world's mixture over (t, x, y) again from the movement so far, so every point needs a time.
A running attempt has no known duration. So a point takes the time of the nearest point of the reference,
and only the latest point of each stage counts: neither speed nor standing still carries any weight.
What would be learnt from a tool that obeyed the reference exactly is the method's own bias, and is taken off.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from experiment.learning.em import fit
from experiment.learning.mixture import Mixture, TaskMixture, log_densities, normalise
from experiment.learning.regression import regress
from experiment.references.reference import INPUTS, Reference
from experiment.references.synthetic import STEPS
from protocols.fields import Positive, Table
from protocols.steering import POINTS

STAGES = 100  # the points of a whole movement
REACH = 80  # points of the reference, each side of the last nearest one
STAGE_TIMES = np.linspace(0, STEPS, STAGES + 1)


class Options(Table):
    iterations: int = Field(3, ge=1, le=20, strict=True)
    """Of EM, in each update."""
    max_shift_m: Positive = Field(0.03, le=0.2)
    """No point of the reference moves farther than this."""
    duration_s: Positive | None = Field(None, ge=0.1)
    """Given: as in the thesis, every point counts and is timed by the clock, as if the movement took this long."""


class DirectOptions(Options):
    alpha: Positive = Field(0.2, ge=0.01, le=100)
    """The weight of the original model against one whole movement (equations B.7 and B.8)."""


class GenerativeOptions(Options):
    alpha: Positive = Field(0.85, ge=0.01, le=0.95)
    """The movement's share of the data, once it is whole."""
    samples: int = Field(300, ge=100, le=1000, strict=True)
    """Drawn from the original model."""
    redraw: bool = False
    """As in the thesis, draw other samples for every update. The reference then trembles."""
    seed: int = Field(0, ge=0, strict=True)


def _at(times: np.ndarray, known: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(times, known, column) for column in points.T])


class Update(ABC):
    def __init__(self, reference: Reference, options: Options) -> None:
        self._original, self._options = reference.mixture, options
        self._initial_m = self._curve_m = reference.curve_m
        self._weights = regress(reference.mixture, INPUTS).weights
        self._offsets_m = np.full((len(STAGE_TIMES), 2), np.nan)
        self._seen_s, self._nearest = -np.inf, -1

    @abstractmethod
    def learn(self, movement: np.ndarray) -> Mixture:
        """The mixture after these rows of (t, x, y), of which a whole movement has STAGES."""

    def update(self, trace: np.ndarray) -> np.ndarray:
        if duration_s := self._options.duration_s:
            self._shift(regress(self.learn(trace * [STEPS / duration_s, 1, 1]), INPUTS).means - self._initial_m)
        elif self._note_offsets(trace):
            known = np.flatnonzero(np.isfinite(self._offsets_m[:, 0]))
            times = STAGE_TIMES[known[0] : known[-1] + 1]  # with those that a fast hand skipped
            obedient_m = _at(times, INPUTS, self._initial_m)
            moved_m = obedient_m + _at(times, STAGE_TIMES[known], self._offsets_m[known])
            learnt_m, bias_m = (self._blend(self.learn(np.column_stack([times, x]))) for x in (moved_m, obedient_m))
            self._shift(learnt_m - bias_m)
        return self._curve_m

    def _shift(self, shift_m: np.ndarray) -> None:
        excess = np.linalg.norm(shift_m, axis=1, keepdims=True) / self._options.max_shift_m
        self._curve_m = self._initial_m + shift_m / np.maximum(1, excess)

    def _blend(self, mixture: Mixture) -> np.ndarray:
        """Regression in which each state keeps its original stretch of time.

        Half a movement would otherwise widen the states that it has passed, until they take over the end.
        """
        slopes = mixture.covariances[:, 0, 1:] / mixture.covariances[:, 0, :1]
        levels = mixture.means[:, 1:] - slopes * mixture.means[:, :1]
        return self._weights @ levels + INPUTS[:, None] * (self._weights @ slopes)

    def _note_offsets(self, trace: np.ndarray) -> bool:
        """How far the tool was from the reference on entering each stage. Returns whether there is news."""
        fresh, self._seen_s = trace[trace[:, 0] > self._seen_s, 1:], trace[-1, 0]
        news = False
        for point_m in fresh:
            before = self._stage()
            self._follow(point_m)
            if (stage := self._stage()) != before:
                self._offsets_m[stage], news = point_m - self._initial_m[self._nearest], True
        return news

    def _follow(self, point_m: np.ndarray) -> None:
        # At first the first half only: on a loop, the end of the reference may be nearer than its start.
        first, end = (0, POINTS // 2) if self._nearest < 0 else (max(0, self._nearest - REACH), self._nearest + REACH)
        self._nearest = first + int(np.square(self._initial_m[first:end] - point_m).sum(1).argmin())

    def _stage(self) -> int | None:
        return None if self._nearest < 0 else min(STAGES, max(0, round(INPUTS[self._nearest] / STEPS * STAGES)))


class DirectUpdate(Update):
    """EM in which the original states take part with fixed weights (equations B.1 to B.8)."""

    def __init__(self, reference: Reference, options: Mapping[str, Any]) -> None:
        self._direct = DirectOptions.model_validate(dict(options))
        super().__init__(reference, self._direct)

    def learn(self, movement: np.ndarray) -> Mixture:
        mixture = original = self._original
        held = self._direct.alpha * STAGES * original.priors
        for _ in range(self._direct.iterations):
            shares = log_densities(mixture, movement).T + np.log(mixture.priors)[:, None]
            normalise(shares)
            totals = shares.sum(1) + held
            means = (shares @ movement + held[:, None] * original.means) / totals[:, None]
            offsets, moves = movement - means[:, None], original.means - means
            scatter = (shares[..., None] * offsets).mT @ offsets
            scatter += held[:, None, None] * (original.covariances + moves[:, :, None] * moves[:, None, :])
            mixture = Mixture(totals / totals.sum(), means, scatter / totals[:, None, None])
        return mixture


class GenerativeUpdate(Update):
    """A new mixture, fitted to the movement and to samples of the original one."""

    def __init__(self, reference: Reference, options: Mapping[str, Any]) -> None:
        self._generative = GenerativeOptions.model_validate(dict(options))
        super().__init__(reference, self._generative)
        self._random = np.random.default_rng(self._generative.seed)
        self._samples = self._draw()

    def learn(self, movement: np.ndarray) -> Mixture:
        options, original = self._generative, self._original
        samples = self._draw() if options.redraw else self._samples
        count = max(1, round(len(movement) / STAGES * len(samples) * options.alpha / (1 - options.alpha)))
        points = np.vstack([samples, movement[np.arange(count) * len(movement) // count]])
        start = TaskMixture(original.priors, original.means[:, None], original.covariances[:, None])
        fitted = fit(points[:, None], len(start.priors), start=start, iterations=options.iterations)
        return Mixture(fitted.priors, fitted.means[:, 0], fitted.covariances[:, 0])

    def _draw(self) -> np.ndarray:
        """Each state's samples have exactly its mean and covariance, so that chance hardly moves the reference."""
        mixture, parts = self._original, []
        for prior, mean, covariance in zip(mixture.priors, mixture.means, mixture.covariances, strict=True):
            noise = self._random.standard_normal((max(8, round(prior * self._generative.samples)), len(mean)))
            white = np.linalg.qr(noise - noise.mean(0)).Q * np.sqrt(len(noise))
            parts.append(mean + white @ np.linalg.cholesky(covariance).T)
        return np.vstack(parts)
