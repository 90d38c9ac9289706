"""The bundled force laws, from a protocol alone, through the tick."""

import numpy as np
import pytest

from experiment import api
from experiment.controller.codes import AttemptState
from experiment.engine.design import Design
from experiment.errors import Refusal
from protocols.errors import ProtocolError
from tests.controller.bench import Bench
from tests.studies import BRIEF, design_of, protocol_of

PLAIN = BRIEF | {"conditions": {"A": {}}, "guidance": {"enabled": False}}  # 30 mm wide, from x = -40 to 40 mm
DAMPER = {"law": "damper", "damping_ns_m": 8.0}


def bench_of(**forces):
    bench = Bench(design_of(PLAIN, forces=forces).trial("", "A", 1)).get_ready()
    bench.move((0, 0), speed_m_s=0.1)
    return bench


def force_at(bench, point_m, name="it"):
    bench.move(point_m, speed_m_s=0.1)
    sample = bench.wait(0.5)[-1]
    assert bench.phase == "running"
    return [sample[f"{name}_fx_n"], sample[f"{name}_fy_n"]]


@pytest.mark.parametrize(
    ("settings", "point_m", "expected_n"),
    [
        ({"anchor": "target", "stiffness_n_m": 50.0}, (0.01, 0.004), (1.5, -0.2)),
        ({"anchor": "start"}, (-0.03, 0.004), (-1, -0.4)),
        ({"anchor_m": [0.0, 0.01]}, (0, 0.004), (0, 0.6)),
        ({"anchor": "path", "dead_band_m": 0.003}, (0.01, 0.002), (0, 0)),
        ({"anchor": "path", "dead_band_m": 0.003}, (0.01, -0.008), (0, 0.5)),
        ({"anchor": "path", "repel": True, "reach_m": 0.01}, (0.01, 0.004), (0, 0.4)),
        ({"anchor": "path", "repel": True, "reach_m": 0.01}, (0.01, 0.008), (0, 0.2)),
        ({"anchor": "path", "repel": True, "reach_m": 0.01}, (0.01, 0.012), (0, 0)),
    ],
)
def test_a_spring(settings, point_m, expected_n):
    bench = bench_of(it={"law": "spring", "stiffness_n_m": 100.0} | settings)
    assert force_at(bench, point_m) == pytest.approx(expected_n, abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "point_m", "expected_n"),
    [
        ({}, (0, 0.012), (0, 0)),
        ({}, (0, 0.014), (0, -0.5)),
        ({"inset_m": 0.005}, (0.01, -0.014), (0, 2)),
        ({"line_m": [[0.0, -0.002], [1.0, -0.002]]}, (0.01, 0.01), (0, 0)),
        ({"line_m": [[0.0, -0.002], [1.0, -0.002]]}, (-0.02, -0.006), (0, 2)),
        ({"line_m": [[0.01, 0.0], [0.02, 0.01]]}, (0.014, 0), (-1, 1)),
    ],
)
def test_a_wall(settings, point_m, expected_n):
    bench = bench_of(it={"law": "wall", "stiffness_n_m": 500.0} | settings)
    assert force_at(bench, point_m) == pytest.approx(expected_n, abs=1e-4)


def test_a_damped_wall_never_pulls():
    bench = bench_of(it={"law": "wall", "stiffness_n_m": 500.0, "damping_ns_m": 20.0})
    entering, leaving = bench.move((0, 0.0145), speed_m_s=0.05), bench.move((0, 0), speed_m_s=0.2)
    assert entering["it_fy_n"][-1] == pytest.approx(-0.75 - 1, abs=0.01) and leaving["it_fy_n"].max() == 0


def test_the_laws_add_up_to_the_command_while_running_and_not_otherwise():
    hum = {"law": "vibration", "amplitude_n": 0.3, "frequency_hz": 50.0}
    bench = bench_of(drag=DAMPER, hum=hum, off=DAMPER | {"enabled": False})
    samples = bench.move((0.045, 0), speed_m_s=0.05)
    running, steady = samples["state"] == AttemptState.running, samples[100:600]
    assert steady["drag_fx_n"] == pytest.approx(-0.4, abs=1e-3)
    spectrum_n = np.abs(np.fft.rfft(steady["hum_fy_n"])) / 250
    assert (spectrum_n.argmax() * 2, spectrum_n.max()) == pytest.approx((50, 0.3), abs=1e-4)
    for axis in "xy":
        assert steady[f"command_f{axis}_n"] == pytest.approx(
            steady[f"drag_f{axis}_n"] + steady[f"hum_f{axis}_n"], abs=1e-6
        )
    assert (~running).any() and not samples["hum_fy_n"][~running].any() and not samples["off_fx_n"].any()


def test_every_condition_records_the_same_columns():
    design = design_of("extended", conditions={"Dragged": {"forces": {"drag": DAMPER}}})
    names = {trial.plan.sample_dtype.names for _, trial in design.trials()}
    assert len(names) == 1 and {"drag_fx_n", "state1_dx_m", "end_frame_left_m"} < set(*names)
    sample = Bench(design.trial("", "Manual", 1)).get_ready().sample
    assert sample["drag_fx_n"] == 0 and np.isnan(sample["state1_dx_m"])


WALL = {"law": "wall", "stiffness_n_m": 1200.0}
TOUCH = {"setup": {"device": "openhaptics"}}


@pytest.mark.parametrize(
    ("forces", "more", "cause"),
    [
        ({"a": WALL | {"stiffness_n_m": 5000.0}}, {}, "a, with a stiffness of 5000 N/m .* is unstable"),
        ({"a": WALL, "b": WALL, "c": WALL}, {}, "a plus b, with a stiffness of 2400 N/m"),
        ({"a": DAMPER | {"damping_ns_m": 400.0}}, {}, "damping of 400 Ns/m, is unstable"),
        ({"a": WALL}, TOUCH, "stiffness of 1200 N/m, and 'openhaptics' renders at most 400"),
        ({"a": {"law": "vibration", "amplitude_n": 4.0}}, TOUCH, "force of 4 N"),
        ({"a": {"law": "vibration", "amplitude_n": 1.0, "frequency_hz": 400.0}}, {}, "at most 250 Hz"),
        ({"a": WALL | {"inset_m": 0.02}}, {}, "closes the corridor"),
        ({"a": {"law": "sprung"}}, {}, "forces.a: there is no force law 'sprung'. Choose from .*spring"),
        ({"a": DAMPER | {"damping": 1}}, {}, "forces.a: unknown key 'damping'"),
        ({"a": {"law": "spring", "stiffness_n_m": 1.0}}, {}, "give either anchor"),
        ({"guidance": DAMPER}, {}, "has a force named 'guidance' already"),
        ({"command": DAMPER}, {}, "Two channels are named 'command_fx_n'"),
    ],
)
def test_forces_that_cannot_work_are_refused(forces, more, cause):
    Design(protocol_of(PLAIN, forces={"a": WALL})).check()
    with pytest.raises((ProtocolError, Refusal), match=cause):
        Design(protocol_of(PLAIN, forces=forces, **more)).check()


def test_walls_that_can_be_felt_prevent_hits(tmp_path, munin):
    munin("simulate", tmp_path / "study", "--protocol", "fixture", "--subjects", 2, "--seed", 1)
    hits = api.load_tables(tmp_path / "study").trials.groupby("condition").wall_hits.sum()
    assert hits["Walls"] < hits["Manual"] / 4
