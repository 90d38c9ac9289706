"""Averaging what comes round again."""

from experiment.analysis.angles import TURN_DEG, mean_angle, near, unwrapped

__all__ = ["TURN_DEG", "mean_angle", "near", "unwrapped"]
