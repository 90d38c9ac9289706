"""The steering metrics of a trace that was recorded elsewhere."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError

from experiment.plugins import Analysis, Attempt, Condition, Refusal
from experiment.plugins.metric import TrialData, metric_row
from experiment.tasks.steering.metrics import METRICS
from protocols.corridor import Corridor
from protocols.fields import explain

CHANNELS = {"x_m": "slave_x_m", "y_m": "slave_y_m", "fx_n": "guidance_fx_n", "fy_n": "guidance_fy_n"}
OF_CORRIDOR = ("difficulty", "lateral_rms_m", "least_clearance_m")
MAX_TICKS = 10_000_000


def measure(
    samples: pd.DataFrame | Mapping[str, ArrayLike],
    *,
    centre_line_m: ArrayLike | None = None,
    width_m: float | None = None,
    **settings: Any,
) -> pd.Series:
    """The steering metrics of one movement, from a frame with t_s, x_m and y_m.

    Columns fx_n and fy_n add the forces; `centre_line_m` (N x 2) with `width_m` adds the corridor's metrics.
    `settings` are those of [analysis], such as filter_hz.
    """
    if (centre_line_m is None) != (width_m is None):
        raise Refusal("Give both centre_line_m and width_m, or neither.")
    try:
        analysis, task = Analysis(**settings), None
        if centre_line_m is not None:
            line = {"points_m": np.asarray(centre_line_m, float).tolist()}
            task = Corridor.model_validate({"width_m": width_m, "segments": {"line": line}, "paths": [["line"]]})
    except ValidationError as error:
        raise Refusal(f"{explain(error)}.") from None
    trace = _trace(pd.DataFrame(samples))
    rate_hz, duration_s = 1 / trace.t_s.diff().median(), trace.t_s.iloc[-1] - trace.t_s.iloc[0]
    if rate_hz <= 2 * analysis.filter_hz:
        raise Refusal(
            f"The trace has {rate_hz:.3g} samples a second, too few for a filter at {analysis.filter_hz:g} Hz. "
            "Check that t_s is in seconds, or give a lower filter_hz."
        )
    if rate_hz * duration_s > MAX_TICKS:
        raise Refusal(f"The trace spans more than {MAX_TICKS:,} sampling periods. Measure one movement at a time.")
    ticks = {CHANNELS[name]: trace[name].to_numpy() for name in trace if name in CHANNELS}
    ticks["t_us"] = (trace.t_s - trace.t_s.iloc[0]).to_numpy() * 1e6
    # The trace has no protocol, so this stands in with the two settings that the metrics read.
    condition = cast(Condition, SimpleNamespace(task=task, guidance=SimpleNamespace(enabled="fx_n" in trace)))
    attempt = Attempt(1, 1, "", 1, 1, "", outcome="completed", started_t_s=0.0, ended_t_s=duration_s)
    metrics = [metric for metric in METRICS if metric.name != "wall_hits" and (task or metric.name not in OF_CORRIDOR)]
    row = metric_row(TrialData(ticks, [attempt], condition, 1, analysis, rate_hz), metrics)
    return pd.Series(
        {name: value for name, value in row.items() if value is not None or "force" not in name}, dtype=float
    )


def _trace(samples: pd.DataFrame) -> pd.DataFrame:
    """Without rows that lack a value, and with one row for each time."""
    names = ["t_s", "x_m", "y_m", *(("fx_n", "fy_n") if {"fx_n", "fy_n"} & set(samples) else ())]
    if missing := [name for name in names if name not in samples]:
        raise Refusal(f"The samples have no column {missing[0]}. They have: {', '.join(map(str, samples))}.")
    try:
        trace = samples[names].astype(float)
    except (ValueError, TypeError) as error:
        raise Refusal(f"The columns {', '.join(names)} must hold numbers: {error}.") from None
    trace = trace[np.isfinite(trace).all(axis=1)]
    if (trace.t_s.diff() < 0).any():
        raise Refusal("t_s goes backwards. Sort the samples, and measure one movement at a time.")
    if len(trace := trace.drop_duplicates("t_s", keep="last")) < 2:
        raise Refusal("A trace needs two or more samples with values.")
    return trace
