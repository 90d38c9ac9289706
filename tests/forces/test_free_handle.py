"""The check runs the compiled forces on a handle that nobody holds, whatever they claim."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from experiment.controller.free_handle import passed, verdict
from experiment.engine import preflight
from experiment.engine.design import Design
from experiment.engine.frame_loop import Declined
from experiment.engine.practice import Practice
from experiment.storage.protocol_files import read_settings
from hardware.drivers import ratings
from protocols.errors import ProtocolError
from protocols.schema import validate
from tests.studies import write_protocol

BASE = {"plugins": ["lab_forces.py"], "training": {"block": {"repetitions": 0}}, "conditions": {"A": {}}}
WAITING, PROBING = {"kind": "waiting"}, {"kind": "probing"}
REACHING = {"kind": "reaching", "directions_deg": [90], "distance_m": 0.04}
LIGHT = {"setup": {"device": "haply"}, "safety": {"slave_kg": 0.0}}


def lab(shape, gain=0.0, **settings):
    return {"law": "lab", "shape": shape, "gain": gain} | settings


@pytest.fixture
def protocol_file(tmp_path):
    shutil.copy(Path(__file__).with_name("lab_forces.py"), tmp_path)

    def write(force=None, task=WAITING, **tables):
        forces = {"mine": force} if force else {}
        return write_protocol(tmp_path / "protocol.toml", BASE, task=task, forces=forces, **tables)

    return write


@pytest.fixture
def check(protocol_file):
    def prepare(*arguments, **tables):
        file = protocol_file(*arguments, **tables)
        return Design.prepare(validate(read_settings(file), file), file.parent)

    return prepare


@pytest.mark.parametrize(
    ("force", "task", "message"),
    [
        (lab("spring", 6000), WAITING, "'mine' is unstable at x = 0 mm, y = 0 mm.*less stiff"),
        (lab("spring", 6000, push_n=5.0), WAITING, "'mine' is unstable"),
        (lab("spring", -40), WAITING, "'mine' is unstable.*out of the task's area. Check the force's sign"),
        (lab("drag", -10), WAITING, "'mine' is unstable.*sign"),
        (lab("quadratic_drag", -12), WAITING, "'mine' is unstable at speed.*7.7 N. Check its sign"),
        (lab("drag", 400), WAITING, "'mine' is unstable"),
        (lab("drag_near_the_top", -30), WAITING, r"'mine' is unstable at x = \S+ mm, y = [2-6]\d mm"),
        (lab("late_floor", 700, late_s=0.04), PROBING, "'mine' is unstable at .* y = 0 mm.*energy.*less late"),
        (lab("late_floor", 3000), PROBING, "'mine' is unstable.*chatters"),
        (lab("late_floor", 50_000), PROBING, "'mine' is unstable"),
        (lab("spring_after_5_s", 6000), WAITING, "'mine' is unstable"),
        (lab("spring_on_a_button", 6000), WAITING, "'mine' is unstable"),
        (lab("spring_in_few_attempts", 6000), WAITING, "'mine' is unstable"),
        (lab("load", 4), WAITING, "'mine' pushes with 4 N.*start.*push_n"),
        (lab("load", 4, push_n=3.0), WAITING, "'mine' pushes with 4 N.*more than 3 N"),
        (lab("late_floor", 200), WAITING | {"start_y_m": -0.03}, r"pushes with 6(\.\d+)? N.*y = -3\d mm"),
        (lab("root"), WAITING, r"'mine' is not a number at x = 5\d mm"),
        (lab("table_of_3_s"), WAITING, "'mine' raises IndexError"),
        (None, WAITING | {"running_n_m": 6000.0}, "the task's own force is unstable"),
        (None, WAITING | {"returning_n_m": 6000.0}, "the task's own force is unstable"),
        ({"law": "wall", "stiffness_n_m": 20.0, "line_m": [[1, -0.01], [-1, -0.01]]}, REACHING, "start lies inside"),
        ({"law": "spring", "stiffness_n_m": 100.0, "anchor_m": [0.4, 0]}, REACHING, "'mine' pushes with 40 N"),
        ({"law": "spring", "stiffness_n_m": 200.0, "anchor": "target"}, REACHING, "'mine' pushes with 8 N"),
    ],
)
def test_a_dangerous_force_is_refused_with_its_name_its_place_and_the_mend(check, force, task, message):
    with pytest.raises(ProtocolError, match=f"condition 'A', .*{message}"):
        check(force, task)


@pytest.mark.parametrize(
    ("force", "task"),
    [
        (lab("spring", 800), WAITING),
        (lab("drag", -3), WAITING),
        (lab("quadratic_drag", 12), WAITING),
        (lab("late_floor", 150, late_s=0.1), PROBING),
        (lab("late_floor", 1500), PROBING),
        (lab("load", 2), WAITING),
        (lab("load", 4, push_n=4.0), WAITING),
        (lab("ramp", 1), WAITING | {"lasts_s": 2.0}),
        (lab("table_of_3_s"), WAITING | {"lasts_s": 3.0}),
        (lab("shake", 4), WAITING),
        (lab("friction", 1), WAITING),
        (lab("bumps", 2), WAITING),
        (lab("magnet", 300), WAITING),
        (lab("moving_anchor", 150, push_n=4.5), WAITING),
        (lab("divergent_strip", 200), WAITING),
        (None, WAITING | {"returning_n_m": 60.0, "start_y_m": 0.04}),
        ({"law": "spring", "stiffness_n_m": 100.0, "anchor": "target"}, REACHING),
        ({"law": "spring", "stiffness_n_m": 500.0, "anchor": "start", "repel": True, "dead_band_m": 0.002}, REACHING),
        ({"law": "wall", "stiffness_n_m": 3000.0, "damping_ns_m": 10.0, "line_m": [[-1, 0], [1, 0]]}, REACHING),
        ({"law": "vibration", "amplitude_n": 4.0, "frequency_hz": 2.0}, REACHING),
        ({"law": "curl", "viscosity_ns_m": 10.0}, REACHING),
    ],
)
def test_a_force_that_is_harmless_or_meant_is_accepted(check, force, task):
    check(force, task)


def test_it_is_the_devices_own_handle(check):
    check(lab("spring", 300))
    with pytest.raises(ProtocolError, match=r"unstable.* 0\.05 kg handle"):
        check(lab("spring", 300), **LIGHT)


def test_the_one_of_several_forces_that_does_it_is_named(check):
    others = {"soft": {"law": "spring", "stiffness_n_m": 100.0, "anchor_m": [0.01, 0]}, "shaking": lab("shake", 1)}
    with pytest.raises(ProtocolError, match="'mine' is unstable"):
        check(lab("spring", 6000), conditions={"A": {"forces": others}})


def test_every_step_of_a_gradual_change_is_run(check):
    """Stiff and prompt at first and soft and late at last, it throws only in between."""
    gradual = {"forces": {"mine": {"gain": [1400.0, 0.0], "late_s": [0.0, 0.08]}}}
    phase = {"name": "Fade", "gradual": gradual}
    check(lab("late_floor"), PROBING, phases=[phase | {"repetitions": 2}])
    with pytest.raises(ProtocolError, match=r"'Fade', trial \d.*'mine' is unstable"):
        check(lab("late_floor"), PROBING, phases=[phase | {"repetitions": 9}])


def test_every_row_of_a_table_is_run(check, tmp_path):
    gains = [*range(100, 130), 6000, *range(130, 140)]
    (tmp_path / "rows.csv").write_text("condition,forces.mine.gain\n" + "".join(f"A,{gain}\n" for gain in gains))
    with pytest.raises(ProtocolError, match=r"rows\.csv.*'mine' is unstable"):
        check(lab("spring"), phases=[{"name": "Table", "trials": "rows.csv"}])


def test_every_level_of_a_comparison_is_run(check):
    comparison = {"setting": "forces.mine.gain", "reference": 200, "levels": [100, 200, 900], "trials": 12}
    with pytest.raises(ProtocolError, match=r"level 900.*'mine' is unstable"):
        check(lab("late_floor", 200, late_s=0.03), PROBING, comparison=comparison)


def test_a_kernel_that_never_returns_is_refused(protocol_file, munin):
    assert "'mine' never returns" in munin("check", protocol_file(lab("endless")), ok=False).stderr


def test_a_plan_is_tested_again_only_when_it_or_its_code_or_its_handle_has_changed(check, monkeypatch, tmp_path):
    check(lab("spring", 12.3))
    passed._passed.cache_clear()  # as in a new process
    monkeypatch.setattr(verdict, "first_failure", lambda *_: "tested again")
    check(lab("spring", 12.3))
    with pytest.raises(ProtocolError, match="tested again"):
        check(lab("spring", 12.4))
    with pytest.raises(ProtocolError, match="tested again"):
        check(lab("spring", 12.3), safety={"delay_s": 0.003})
    with (tmp_path / "lab_forces.py").open("a", encoding="utf-8") as code:
        code.write("# changed")
    with pytest.raises(ProtocolError, match="tested again"):
        check(lab("spring", 12.3))


def test_the_preflight_tries_the_latency_that_it_measured(check):
    protocol, rig = check(lab("spring", 1200)).protocol, SimpleNamespace(ratings=ratings("mock", {}))
    assert preflight._round_trip(2.0, protocol, rig).result == "ok"
    slow = preflight._round_trip(5.5, protocol, rig)
    assert slow.result == "failed" and "'mine' is unstable" in slow.message


def test_live_tuning_is_tested_too(check, tmp_path):
    rig = SimpleNamespace(ratings=ratings("mock", {}), traits=SimpleNamespace(name="mock"))
    loop = SimpleNamespace(rig=rig, disarm=lambda: None, use_texts=lambda _: None)
    tune = Practice(check(lab("spring", 100)), tmp_path, "", "A", loop).commands()["tune"]
    tune(settings={"forces": {"mine": {"gain": 200.0}}})
    with pytest.raises(Declined, match="'mine' is unstable"):
        tune(settings={"forces": {"mine": {"gain": 6000.0}}})
