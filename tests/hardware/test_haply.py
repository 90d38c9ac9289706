import contextlib
import json
import math
import os
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiment.engine import preflight
from experiment.storage.quality import timing
from hardware.conformance import Bench, assert_conforms, command_of
from hardware.device import READING
from hardware.drivers import DeviceChoice, haply, polling
from hardware.drivers.pantograph import pose_at
from hardware.errors import DeviceError
from tests.hardware.fake_board import soon
from tests.hardware.fake_haply import SPACING_M, FakeHaply, angles_at

REST, PUSH = command_of(), command_of(fx_n=0.6, fy_n=-0.3, armed=1)
STEP_M = 4e-4  # one step of each encoder, and the part of a count that set-up cuts off


@contextlib.contextmanager
def bench_on(board, **options):
    choice = DeviceChoice("haply", board.port, options=options)
    with contextlib.closing(choice.open()) as device:
        yield Bench(device, choice)


def arrives(bench, x_m, y_m, within_m=STEP_M):
    return bench.hold(REST, 5, lambda: abs(bench.master_m - complex(x_m, y_m)) < within_m)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.real_time
def test_the_outside_vectors(reference, version):
    known = json.loads((reference / "haply_vectors.json").read_text())["versions"][str(version)]
    # Unturned, and with the centre added back, task coordinates are the makers'.
    centre_m = complex(known["motor_spacing_m"] / 2, 0.1)
    with FakeHaply(version) as board, bench_on(board, version=version, rotation_deg=0) as bench:
        opening = ["0205" + "00" * 8, known["reset_hex"], known["setup_hex"]]
        assert [message.hex() for message in board.messages[:3]] == opening
        first_deg = struct.unpack("<2f", bytes.fromhex(known["firmware_m3_v1_5_on_pc_first_reply_hex"])[1:])
        assert struct.unpack("<2f", board.answer(board.messages[0])[1:]) == pytest.approx(first_deg, abs=1e-4)
        for vector in known["vectors"]:
            board.tamper = lambda _, vector=vector: bytes.fromhex(vector["reply_hex"])
            position_m = complex(*vector["position_m"]) - centre_m
            assert arrives(bench, position_m.real, position_m.imag, within_m=1e-6)
            pose, exact_nm = pose_at(*vector["angles_deg"], SPACING_M[version]), vector["exact_torque_nm"]
            assert pose.torques_nm(*vector["force_n"]) == pytest.approx(exact_nm, abs=1e-12)
            scale = 1.4 / max(math.hypot(*vector["force_n"]), 1.4)
            sent = pytest.approx((2, 5, scale * exact_nm[1], scale * exact_nm[0]), abs=1e-7)
            command = command_of(fx_n=vector["force_n"][0], fy_n=vector["force_n"][1], armed=1)
            assert bench.hold(command, 5, lambda sent=sent: struct.unpack("<BB2f", board.messages[-1]) == sent)


@settings(derandomize=True, deadline=None, database=None)
@given(*[st.floats(width=32)] * 2, *[st.floats(width=32) | st.floats(-360, 360)] * 2)
def test_no_torque_is_too_high_not_finite_or_turned(fx_n, fy_n, angle1_deg, angle2_deg):
    wanted_nm = pose_at(angle1_deg, angle2_deg, 0.038).torques_nm(fx_n, fy_n)
    sent_nm = struct.unpack("<2f", haply.torque_message(5, *wanted_nm)[2:])[::-1]
    assert all(abs(torque_nm) <= np.float32(0.123) for torque_nm in sent_nm)
    if math.hypot(*sent_nm) > 1e-9:
        assert np.divide(sent_nm, math.hypot(*sent_nm)) == pytest.approx(
            np.divide(wanted_nm, math.hypot(*wanted_nm)), abs=1e-6
        )


@pytest.mark.parametrize("version", [2, 3])
def test_the_recommended_area_gives_the_declared_force_in_every_direction(version):
    for x_m in np.linspace(-0.055, 0.055, 12):
        for y_m in np.linspace(-0.03, 0.03, 7):
            pose = pose_at(*angles_at(x_m, y_m, SPACING_M[version]), SPACING_M[version])
            jacobian = np.reshape(pose[2:], (2, 2))
            assert haply.MAX_TORQUE_NM / np.linalg.norm(jacobian, axis=1).max() > 1.58
            assert np.linalg.cond(jacobian) < 2.25
    assert haply.Haply.traits.max_force_n < 1.58


def longest_stable_delay_ms(mass_kg, stiffness_n_m, look_ahead_s):
    """A free mass at 1 kHz under a held force, with its velocity through a first-order 50 Hz filter."""
    z, dt_s = np.polynomial.Polynomial([0, 1]), 1e-3
    gain = 1 - math.exp(-2 * math.pi * 50 * dt_s)
    feedback = dt_s**2 * (z + 1) / 2 * stiffness_n_m * (z - 1 + gain + look_ahead_s * gain * (z - 1) / dt_s)
    plant = mass_kg * (z - 1) ** 2 * (z - 1 + gain)
    return next(delay for delay in range(99) if abs((plant * z**delay + feedback).roots()).max() >= 1) - 1


def test_the_manuals_stability_table():
    manual = (Path(__file__).parents[2] / "docs" / "results.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| (\d+) N/m \| ([\d.]+) s \| (\d+) ms \| (\d+) ms \| (\d+) ms \|", manual)
    assert len(rows) == 4
    for stiffness_n_m, look_ahead_s, *delays_ms in np.array(rows, float):
        assert [longest_stable_delay_ms(kg, stiffness_n_m, look_ahead_s) for kg in (0.03, 0.05, 0.1)] == delays_ms


@pytest.mark.parametrize("version", [2, 3, "3-extended"])
@pytest.mark.real_time
def test_opening_again_loses_no_count_and_the_hand_feels_the_force_in_task_coordinates(version):
    with FakeHaply(version) as board:
        read_m = set()
        for _ in range(8):
            with bench_on(board, version=version) as bench:
                board.move_to(0.04, -0.02)
                assert arrives(bench, 0.04, -0.02)
                read_m.add(bench.master_m)
                assert bench.hold(PUSH, 5, lambda: board.force_n() == pytest.approx([0.6, -0.3], abs=5e-3))
            assert soon(lambda: board.torques[-1].is_zero)
        assert len(read_m) == 1


@pytest.mark.real_time
def test_reading_alone_follows_the_handle():
    with FakeHaply() as board, bench_on(board) as bench:
        board.move_to(0.01, 0.0)
        assert soon(lambda: bench.device.read(bench.reading) or abs(bench.master_m - 0.01) < STEP_M)


@pytest.mark.real_time
def test_the_pre_flight_names_the_rate_that_a_slow_board_can_hold():
    with FakeHaply() as board:
        board.start_at(0.0, 0.0)
        board.tamper = lambda reply: time.sleep(0.0013) or reply
        with bench_on(board) as bench:
            readings = []
            bench.hold(REST, 0.3, lambda: readings.append(bench.reading.copy()))
    samples = {name: np.array([each[name] for each in readings[5:]]) for name in READING.names} | {"saturated": []}
    samples["t_us"] = np.unique(samples["t_us"])
    measured = timing(samples, 1000) | {"lost_frames": 0}  # a busy computer loses some
    measured |= {name: measured[name] / 0.3 for name in ("ticks", "missed_ticks")}
    named_hz = int(re.search(r"can hold (\d+) Hz", preflight._loop(measured, 1000, True).message)[1])
    assert 1.3 < measured["round_trip_ms"] < 1000 / named_hz < 2 * measured["round_trip_ms"]
    busy = {"ticks": 850, "missed_ticks": 150, "lost_frames": 0}
    for trip_ms in (1.0, 3.0):  # a link with a long way to go misses no ticks for that
        assert "Close other" in preflight._loop(busy | {"round_trip_ms": trip_ms}, 1000, True).message


@pytest.mark.real_time
def test_a_lost_byte_never_becomes_a_position():
    with FakeHaply() as board:
        board.start_at(0.01, 0.02)
        with bench_on(board) as bench:
            board.tamper = lambda reply: reply[:4] + reply[5:] if len(board.torques) % 10 == 0 else reply
            while bench.reading["lost_frames"] < 3:
                bench.device.read(bench.reading)
                bench.device.write(REST)
                assert abs(bench.master_m - (0.01 + 0.02j)) < STEP_M
            board.move_to(0.0, 0.0)
            assert arrives(bench, 0.0, 0.0)


@pytest.mark.real_time
def test_a_board_that_stops_answering_gets_zero_and_a_pulled_cable_raises():
    with FakeHaply() as board:
        board.start_at(0.0, 0.0)
        with bench_on(board) as bench:
            assert bench.hold(PUSH, 5, lambda: not board.torques[-1].is_zero)
            board.tamper = lambda _: b""
            assert bench.hold(PUSH, 5, lambda: bench.reading["age_us"] > 20_000 and board.torques[-1].is_zero)
            board.unplug()
            with pytest.raises(DeviceError, match="was lost"):
                bench.hold(PUSH, 5)
        with pytest.raises(DeviceError, match="may still be pushing"):
            bench.choice.zero()


def test_the_survivor_zeroes_the_motors_with_no_set_up_and_no_slow_import():
    opening = "import sys; from hardware.drivers import DeviceChoice; choice = DeviceChoice('haply', sys.argv[1])\n"
    push = "from hardware.conformance import *; Bench(choice.open(), choice).hold(command_of(fx_n=1, armed=1), 60)"
    zero = "choice.zero(); assert not {'numba', 'pydantic'} & set(sys.modules)"
    with FakeHaply() as board:
        board.start_at(0.0, 0.0)
        with subprocess.Popen([sys.executable, "-c", opening + push, board.port]) as controller:
            while controller.poll() is None and not (board.torques and not board.torques[-1].is_zero):
                time.sleep(0.005)
            controller.kill()
        assert controller.returncode < 0
        before = len(board.messages)
        subprocess.run([sys.executable, "-c", opening + zero, board.port], check=True)
        assert soon(lambda: board.torques[-1].is_zero)
        assert {message[0] for message in board.messages[before:]} == {2}


@pytest.mark.real_time
def test_it_conforms_unless_its_motors_are_reversed():
    with FakeHaply(free=True) as board:
        board.start_at(0.0, 0.0)
        assert_conforms("haply", board.port)
        board.motor_sign = -1
        with pytest.raises(AssertionError, match="direction of force"):
            assert_conforms("haply", board.port)
        assert np.abs(board.position_m).max() < 0.003
        assert np.abs(np.array(board.torques)[:, 1:]).max() < 0.2 * 0.08


def test_settings_reach_the_set_up_message():
    options = {"device_id": 9, "offsets_deg": [170, 10], "motor_directions": [0, 1], "counts_per_turn": 5000}
    message = haply.set_up_message(haply.checked(haply.HaplySettings, options))
    assert message == bytes([1, 9, 3, 1, 0, 3, 1, 1, 0, 0]) + struct.pack("<4f", 10, 5000, 170, 5000)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs --port"),
        ({"verison": 2}, "no option 'verison'"),
        ({"version": 4}, "version = 4 .*3-extended"),
        ({"centre_y_m": 100}, "metres"),
        ({"rotation_deg": math.nan}, "rotation_deg"),
        ({"counts_per_turn": 0}, "counts_per_turn"),
        ({"motor_directions": [1, -1]}, "0 or 1"),
        ({"offsets_deg": [12, 168]}, "joints 1 and 2"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(DeviceError, match=cause):
        DeviceChoice("haply", options=options).open()


def test_a_silent_port_is_refused(monkeypatch):
    monkeypatch.setattr(polling, "ANSWER_S", 0.01)
    near, far = os.openpty()
    with pytest.raises(DeviceError, match="No Haply 2DIY answers"):
        DeviceChoice("haply", os.ttyname(far)).open()
    os.close(near)
    os.close(far)
