"""The report's own tests, for a report that adds more."""

from experiment.analysis.against_reference import pses_against_reference
from experiment.analysis.cell_sets import cell_sets
from experiment.analysis.hypotheses import contrast
from experiment.analysis.inference import Result, holm, paired
from experiment.analysis.intervals import half_interval, mean_interval
from experiment.analysis.statistics import overall_tests

__all__ = [
    "Result",
    "cell_sets",
    "contrast",
    "half_interval",
    "holm",
    "mean_interval",
    "overall_tests",
    "paired",
    "pses_against_reference",
]
