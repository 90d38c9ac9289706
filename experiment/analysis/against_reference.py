"""Whether, over people, a point of subjective equality differs from its reference."""

from dataclasses import replace

import numpy as np

from experiment.analysis import inference
from experiment.analysis.inference import Result

AGAINST_REFERENCE = "against the reference"
VS_REFERENCE = " vs reference"


def pses_against_reference(pses: np.ndarray, references: np.ndarray, cell: str, *, is_log: bool) -> Result:
    """On a log scale the means are geometric, and the difference is given in their unit."""
    effect = cell + VS_REFERENCE
    if is_log and len(pses):
        result = _in_units(inference.paired(np.log(pses), np.log(references), effect, False))
    else:
        result = inference.paired(pses, references, effect, False)
    return replace(result, test="one_sample_t", effect_size_name="cohens_d", metric="pse", family=AGAINST_REFERENCE)


def cell_tested(result: Result) -> str:
    return result.effect.removesuffix(VS_REFERENCE)


def _in_units(of_logs: Result) -> Result:
    reference = np.exp(of_logs.mean_b)
    return replace(
        of_logs,
        of_logs=True,
        mean_a=np.exp(of_logs.mean_a),
        mean_b=reference,
        difference=reference * np.expm1(of_logs.difference),
        difference_low=reference * np.expm1(of_logs.difference_low),
        difference_high=reference * np.expm1(of_logs.difference_high),
    )
