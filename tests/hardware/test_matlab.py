"""The Simulink bridge under Octave, against our own frames and the emulator."""

import math
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hardware
from hardware import physics
from hardware.drivers import packets
from hardware.drivers.packets import COMMAND_FRAME, REPLY_FRAME, Command, Parser, Reply
from hardware.emulator.munin import Emulator

PLAY = """
ticks = load('ticks.txt'); out = [];
for k = 1:rows(ticks)
  [motor, reply] = munin_bridge(uint8(ticks(k, 4:end)), [0.25; -0.5], [0.125; 1], [0; ticks(k, 1)], ...
                                ticks(k, 2), ticks(k, 3) ~= 0);
  out(k, :) = [motor', double(reply')];
end
save('-ascii', '-double', 'out.txt', 'out');
"""


def bridge(folder, ticks):
    """Each tick is (received, coupling_y_n, state, button). Gives the motor forces and the replies."""
    np.savetxt(folder / "ticks.txt", [[*rest, *received] for received, *rest in ticks])
    functions = Path(hardware.__file__).with_name("matlab")
    command = ["octave-cli", "--norc", "--no-history", "--path", functions, "--eval", PLAY]
    subprocess.run(command, cwd=folder, check=True)
    out = np.loadtxt(folder / "out.txt")
    replies = [Reply(*fields) for fields in Parser(REPLY_FRAME).feed(out[:, 2:].astype(np.uint8).tobytes())]
    assert len(replies) == len(ticks)
    return out[:, :2], replies


def command(sequence, armed, fx_n=1.0, fy_n=0.0):
    return COMMAND_FRAME.pack(*Command(armed, sequence % 2**32, 0, fx_n, fy_n))


def test_the_bridge_and_the_emulator_agree_tick_by_tick(tmp_path):
    first = 2**32 - 4
    script = [
        *[bytes(44), command(first, 1), command(first + 1, 0)],  # nothing yet; armed from the start
        *[command(first + step, 1, step, -2.0) for step in range(2, 8)],  # wraps, and passes the limit
        *[command(first + 3, 0), command(5000, 0), command(4, 0)[:-1] + b"?"],  # old, foreign, corrupt
        *[command(5, 1, math.nan), command(6, 1, math.inf)],
        *[command(7, 1)] * 22,  # the UDP block holds its last value
        *[command(9000, 1), command(9001, 0), command(9002, 1)],  # a new host
        *[command(sequence, sequence != 9006) for sequence in range(9003, 9008)],
    ]
    button_at = len(script) - 4
    motor_n, replies = bridge(tmp_path, [(frame, 0, 2, at == button_at) for at, frame in enumerate(script)])

    emulator = Emulator()
    emulator.machine["t_us"] = physics.RUNNING_FROM_US
    for at, frame in enumerate(script):
        emulator.order("button" if at == button_at else "clear")
        expected = Reply(*Parser(REPLY_FRAME).feed(emulator.tick(frame))[0])
        assert replies[at] == (expected.flags & ~packets.EMULATED_BIT, *expected[1:5], 0.25, -0.5, 0.125, 1)
        assert motor_n[at] == pytest.approx(emulator.machine[["applied_fx_n", "applied_fy_n"]].item(), abs=1e-6)
    pushing = "".join(str(int(force.any())) for force in motor_n)
    assert pushing == "000" + "1" * 9 + "00" + "1" * 19 + "000" + "001" + "10001"


def test_a_serial_window_the_start_up_states_and_the_limit_on_the_sum(tmp_path):
    armed = [0, 1, 1, 0, 1, 1]
    stream = b"".join(command(sequence, on, 4.0) for sequence, on in enumerate(armed, 1))
    stream = bytes(87) + stream + bytes(44)
    windows = [stream[44 * at + at * 7 :][:87] for at in range(1, 7)]  # out of step with the frames
    couplings_n, states = [0, 0, 1, 0, 12, math.nan], [0, 1, 2, 2, 2, 2]
    motor_n, replies = bridge(tmp_path, list(zip(windows, couplings_n, states, [0] * 6, strict=True)))
    assert [packets.status_of(reply.flags) for reply in replies] == [0, 1, 3, 2, 2, 2]
    limited_n = np.array([4, 12]) * 5 / math.hypot(4, 12)
    assert motor_n == pytest.approx(np.array([[0, 0], [0, 0], [0, 1], [0, 0], limited_n, [0, 0]]))
