"""How well the loop, the screen and a mouse kept time, measured from what was recorded."""

from typing import Any

import numpy as np

from experiment.storage.samples import column_arrays, read_recording
from experiment.storage.study import Session
from experiment.storage.timing import read_timing

COLUMNS = ["t_us", "late_us", "saturated", "round_trip_us", "lost_frames", "frame_age_s"]
STILL_US = 100_000  # a mouse that reports nothing for this long has stopped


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
    """What the journal keeps of a closed recording. It is read back, so that one that a kill left is judged alike."""
    positions = ["master_x_m", "master_y_m"] if session.device == "mouse" else []
    if (table := read_recording(session, name, COLUMNS + positions)) is None:
        return {"ticks": 0, "last_t_s": None}
    samples = column_arrays(table)
    ages_s = samples["frame_age_s"][::10][np.isfinite(samples["frame_age_s"][::10])]
    protocol = session.during(session.progress.recordings[name]["block"]).progress.protocol
    return timing(samples, protocol["setup"]["rate_hz"]) | {
        "bytes": 0 if session.unwritten else (session.folder / name).stat().st_size,
        "last_t_s": int(samples["t_us"][-1]) / 1e6,
        "frame_age_ms": float(np.median(ages_s)) * 1000 if len(ages_s) else None,
        **({"mouse_rate_hz": _report_rate_hz(samples)} if positions else {}),
        **({} if session.device == "none" else _frames(session, session.progress.recordings[name].get("timing"))),
    }


def _report_rate_hz(samples: dict[str, np.ndarray]) -> float | None:
    moved = (np.diff(samples["master_x_m"]) != 0) | (np.diff(samples["master_y_m"]) != 0)
    gaps_us = np.diff(samples["t_us"][1:][moved])
    return 1e6 / float(np.median(moving_us)) if len(moving_us := gaps_us[gaps_us < STILL_US]) else None


def _frames(session: Session, name: str | None) -> dict[str, int]:
    """While attempts ran. Between them the disk is waited for, which may cost a frame."""
    if not (name and (file := session.folder / name).exists()):
        return {}
    rows = (row.split(b",") for row in read_timing(session, name))
    counts = [int(row[3]) for row in rows if row[1:3] == [b"flip", b"running"]]
    frames = {"frames": len(counts), "dropped_frames": sum(counts)} if counts else {}
    return frames | {"timing_bytes": file.stat().st_size}
