"""Scoring answers that were collected on paper or in a web form. The interface is the names below."""

from experiment.answers.coding import Coding
from experiment.answers.sheet import ScoredSheet, score_sheet

__all__ = ["Coding", "ScoredSheet", "score_sheet"]
