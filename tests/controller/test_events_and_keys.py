"""Named moments, keys and shown channels, from a kernel or a procedure to the exported tables."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from experiment.analysis.playback import Playback
from experiment.controller.codes import Key
from experiment.controller.plan import Plan, Term, Timing
from experiment.controller.replay import replay
from experiment.engine.design import Design
from experiment.engine.markers import Markers
from experiment.errors import Refusal
from experiment.forces.damper import drag
from experiment.simulation.cohort import simulate
from protocols.errors import ProtocolError
from protocols.safety import Safety
from tests.controller.ticking import PROBING, QUICK, REACHING, Ticking, running
from tests.studies import design_of, study_of

KEYED = QUICK | {
    "plugins": ["keyed.py"],
    "task": {"kind": "filling"},
    "cueing": {},
    "block": {"repetitions": 2},
    "forms": {"before": ["consent"]},
    "conditions": {"Only": {}},
}


def keyed_study(folder, **changes):
    shutil.copy(Path(__file__).with_name("keyed.py"), folder)
    return study_of(folder, KEYED, **changes)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = keyed_study(tmp_path_factory.mktemp("keyed"))
    list(simulate(study, 1, seed=1))
    return study


def test_events_are_found_by_name_in_every_export_and_by_a_metric(study, munin, tmp_path):
    munin("export", study.folder, tmp_path / "csv")
    munin("export", study.folder, tmp_path / "bids", "--format", "bids")
    samples = pl.read_csv(next((tmp_path / "csv" / "samples").rglob("*.csv")))
    timing, trials = (pl.read_csv(tmp_path / "csv" / name) for name in ("timing/sub-01.csv", "trials.csv"))
    assert timing["name"].to_list() == ["begins", "cue", "full"] * 2 and set(timing["event"]) == {"event"}
    for name in ("begins", "cue", "full"):
        assert samples.filter(pl.col(f"event_{name}") == 1)["t_s"].equals(timing.filter(name=name)["t_s"])
    began_s = samples.filter(state="running").group_by("attempt", maintain_order=True).first()["t_s"]
    for name in ("cue", "full"):
        assert trials[f"{name}_s"].to_list() == pytest.approx((timing.filter(name=name)["t_s"] - began_s).to_list())
    assert trials["full_s"].to_list() == [0.05, 0.05]
    attempts = pl.read_csv(next((tmp_path / "bids").rglob("*_events.tsv")), separator="\t")
    assert (attempts["event_full"] - attempts["onset"]).to_list() == pytest.approx([0.05, 0.05])


def test_keys_the_wheel_events_and_a_changed_setting_replay_from_the_disk(study):
    playback = Playback.of(study.session(1), 2)
    logged, again = playback.logged, replay(playback.plan, playback.logged)
    assert logged["keys"].sum() == 50 * Key.up and logged["wheel"].sum() == 1
    assert logged["command_fy_n"][-2] == pytest.approx(0.3) and np.count_nonzero(logged["events"]) == 2
    for name in ("command_fx_n", "command_fy_n", "events", "live_value"):
        np.testing.assert_array_equal(again[name], logged[name])


def test_a_virtual_hand_sees_the_shown_channels_and_no_other(study):
    ticking = Ticking(Design.of(study.session(1)).trial("", "Only", 1))
    ticking.attempt()
    seen = ticking.arm.memory(ticking.trial.condition.task.name)["all_seen"]
    assert seen[:2] == pytest.approx([50, 0.01 + 0.05j]) and np.isnan(seen[2:]).all()


def test_the_windows_keys_and_each_turn_of_its_wheel_reach_the_ticks_once():
    def press(response):
        return replace(response, keys=Key.left | Key.space, wheel=-1.0)

    ticking = Ticking(design_of(PROBING).trial("", "Only", 1), script=press)
    samples = ticking.attempt(each_frame=lambda _: None)
    assert (samples["keys"] == Key.left | Key.space).all() and samples["wheel"].sum() == -len(ticking.views)


def test_probing_emits_a_probe_at_each_press_and_markers_name_it():
    ticking = Ticking(design_of(PROBING, task={"probes": 3}).trial("", "Only", 1))
    samples = ticking.attempt()
    pressed = np.flatnonzero(np.diff(samples["probes"])) + 1
    assert [row for row, name in Markers(["probe"]).of(samples) if name == "probe"] == pressed.tolist()
    assert len(pressed) == 3
    ticking.assert_replays()
    with pytest.raises(Refusal, match="'prob' is not declared"):
        ticking.loop.mark("prob")


@pytest.mark.parametrize(("rotation_deg", "hits"), [(0.0, 1), (60.0, 0)])
def test_reaching_emits_a_hit_and_none_for_a_miss(rotation_deg, hits):
    task = {"rotation_deg": rotation_deg, "target_width_m": 0.03}
    ticking = Ticking(design_of(REACHING, task=task).trial("", "Only", 1))
    samples = running(ticking.attempt())
    assert ticking.times_of("hit").tolist() == (samples["t_us"][samples["movement_end"] != 0][:hits] / 1e6).tolist()
    assert len(ticking.times_of("hit")) == hits


def test_check_refuses_a_trigger_code_for_what_nothing_emits():
    design_of(PROBING, recorders={"trigger_codes": {"probe": 128, "onset": 0}})
    with pytest.raises(ProtocolError, match=r"'hit', which nothing in this study emits\. There are probe, ready"):
        design_of(PROBING, recorders={"trigger_codes": {"hit": 128}})


def test_check_refuses_a_live_range_that_it_has_not_tested(tmp_path):
    with pytest.raises(ProtocolError, match=r"from 0\.1 to 0\.4, which is not within its levels_shown"):
        keyed_study(tmp_path, cueing={"most_n": 0.4})


@pytest.mark.parametrize(
    ("events", "cause"), [(["a,b"], "small letters"), (["onset"], "own markers"), ("hit", "a list")]
)
def test_an_event_needs_a_name_of_its_own(events, cause):
    with pytest.raises(ValueError, match=cause):
        _ = Plan(Term(drag, {}, events=events), {}, Safety(), Timing()).events
