"""Two streams over Lab Streaming Layer. Nothing touches the network before `serve` is called."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from experiment.controller.records import SAMPLE_COLUMNS
from experiment.engine.outlets.process import Engine
from experiment.errors import Refusal

CHANNELS = (
    *("attempt", "state", "shown_state", "buttons", "master_x_m", "master_y_m", "master_vx_m_s", "master_vy_m_s"),
    *("slave_x_m", "slave_y_m", "command_fx_n", "command_fy_n"),
)
DRAIN_S = 0.5  # an outlet that is closed drops what it has not yet sent


def serve(engine: Engine, source: str, rate_hz: float, about: Mapping[str, str]) -> None:
    """A recorder finds streams of the same `source` again after a resume."""
    try:
        import pylsl  # optional, and only ever loaded in this process
    except ImportError:
        raise Refusal("It needs the package pylsl: install munin with the extra 'lsl'.") from None

    marker_info = pylsl.StreamInfo("munin markers", "Markers", 1, pylsl.IRREGULAR_RATE, "string", f"{source} markers")
    sample_info = pylsl.StreamInfo(
        "munin samples", "MoCap", 1 + len(CHANNELS), rate_hz, "double64", f"{source} samples"
    )
    sample_info.set_channel_labels(["t_s", *CHANNELS])
    sample_info.set_channel_units(["s", *(SAMPLE_COLUMNS[name][0] or "none" for name in CHANNELS)])
    for info in (marker_info, sample_info):
        for key, value in about.items():
            info.desc().append_child_value(key, value)
    markers, samples = pylsl.StreamOutlet(marker_info), pylsl.StreamOutlet(sample_info)
    lsl_lead_s = _lead_s(pylsl.local_clock)
    engine.ready()
    while news := engine.news():
        lead_s, t_s = lsl_lead_s + news.host_lead_us / 1e6, news.samples["t_us"] / 1e6
        samples.push_chunk(np.column_stack([t_s, *(news.samples[name] for name in CHANNELS)]), (t_s + lead_s).tolist())
        for t_us, name in news.markers:
            markers.push_sample([name], t_us / 1e6 + lead_s)
    time.sleep(DRAIN_S)


def _lead_s(clock: Callable[[], float]) -> float:
    """Of a clock that runs at the pace of `time.perf_counter()`, from the quickest of a few comparisons."""
    readings = [(time.perf_counter(), clock(), time.perf_counter()) for _ in range(20)]
    before_s, its_s, after_s = min(readings, key=lambda reading: reading[2] - reading[0])
    return its_s - (before_s + after_s) / 2
