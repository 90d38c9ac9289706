"""How well the loop kept time, measured from the samples."""

from typing import Any

import numpy as np

from experiment.storage.samples import column_arrays, read_recording
from experiment.storage.study import Session

COLUMNS = ["t_us", "late_us", "saturated", "round_trip_us", "lost_frames", "frame_age_s"]


def timing(samples: Any, rate_hz: float) -> dict[str, Any]:
    """Of a run of consecutive samples, given as anything that has their columns by name."""
    periods = np.rint(np.diff(samples["t_us"]) * (rate_hz / 1e6))
    return {
        "ticks": len(samples["t_us"]),
        "missed_ticks": int(np.maximum(periods - 1, 0).sum()),
        "longest_gap_ms": float(periods.max(initial=1) * 1000 / rate_hz),
        "max_late_us": int(samples["late_us"].max()),
        "saturated_ticks": int(np.count_nonzero(samples["saturated"])),
        "round_trip_ms": float(np.median(samples["round_trip_us"][::10])) / 1000,
        "lost_frames": int(np.ptp(samples["lost_frames"])),
    }


def measure_quality(session: Session, name: str) -> dict[str, Any]:
    """What the journal keeps of a closed recording."""
    if (table := read_recording(session, name, COLUMNS)) is None:
        return {"ticks": 0, "last_t_s": None}
    samples = column_arrays(table)
    ages_s = samples["frame_age_s"][::10][np.isfinite(samples["frame_age_s"][::10])]
    return timing(samples, session.progress.protocol["setup"]["rate_hz"]) | {
        "bytes": (session.folder / name).stat().st_size,
        "last_t_s": int(samples["t_us"][-1]) / 1e6,
        "frame_age_ms": float(np.median(ages_s)) * 1000 if len(ages_s) else None,
    }
