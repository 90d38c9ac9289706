"""The link against the emulator, both on a virtual clock."""

import math

import pytest

from hardware.conformance import command_of
from hardware.device import READING, Status, Traits, blank
from hardware.drivers import link, packets
from hardware.emulator.munin import Emulator
from hardware.errors import DeviceError

PUSH = command_of(fx_n=1.0, fy_n=-0.5, armed=1)
REST = command_of()


class Rig:
    """A wire on which waiting for a frame is what makes time pass."""

    def __init__(self, monkeypatch):
        self.emulator, self.reading = Emulator(), blank(READING)
        self.now_ns, self.sent, self.arrived, self.tamper = 0, b"", b"", bytes
        self.forces_n = []
        monkeypatch.setattr(link, "perf_counter_ns", lambda: self.now_ns)
        monkeypatch.setattr(link, "open_wire", lambda *_: self)

    def wait(self, ticks):
        for _ in range(ticks):
            self.now_ns += 1_000_000
            self.arrived += self.tamper(self.emulator.tick(self.sent))
            self.sent = b""
            self.forces_n.append((self.emulator.machine["applied_fx_n"], self.emulator.machine["applied_fy_n"]))

    def receive(self):
        self.wait(0 if self.arrived else 1)
        data, self.arrived = self.arrived, b""
        return data

    def send(self, data):
        self.sent += data

    def discard(self):
        self.arrived = b""

    def close(self):
        pass

    def open(self, rate_hz=1000):
        self.link = link.MuninLink("PORT", rate_hz, {"handshake_s": 0.2})
        return self

    def run(self, ticks, command=REST):
        readings = []
        for _ in range(ticks):
            self.link.read(self.reading)
            self.link.write(command)
            readings.append(self.reading.copy())
        return {name: [reading[name] for reading in readings] for name in READING.names}

    def pushing(self):
        self.open().run(210)
        self.run(30, PUSH)
        assert self.is_pushing
        return self

    @property
    def is_pushing(self):
        return self.forces_n[-1] != (0, 0)


@pytest.fixture
def rig(monkeypatch):
    return Rig(monkeypatch)


def test_it_starts_up_and_then_pushes(rig):
    statuses = rig.open().run(210)["status"]
    assert list(dict.fromkeys(statuses)) == [Status.INITIALIZING, Status.LEVELING, Status.RUNNING]
    assert rig.link.traits == Traits("munin-emulator", 5.0, simulated=True, simulated_slave=False, watchdog=True)
    rig.run(100, PUSH)
    assert rig.forces_n[-1] == (1.0, -0.5)
    assert rig.reading["slave_x_m"] > 0.003 and rig.reading["slave_y_m"] < -0.001
    assert rig.reading[["age_us", "late_us", "round_trip_us", "lost_frames"]].item() == (0, 0, 1000, 0)
    assert rig.reading["t_us"] == rig.emulator.machine["t_us"]
    rig.link.close()
    rig.wait(1)
    assert not rig.is_pushing


def test_a_reply_without_the_emulated_bit_is_a_real_munin(rig):
    def real(data):
        flags, *rest = packets.REPLY_FRAME.fields.unpack_from(data, 3)
        return packets.REPLY_FRAME.pack(flags & ~packets.EMULATED_BIT, *rest)

    rig.tamper = real
    assert rig.open().link.traits == Traits("munin", 5.0, simulated=False, simulated_slave=False, watchdog=True)


@pytest.mark.parametrize("delay_ms", [1, 5, 16, 40])
def test_delay_adds_to_the_round_trip_and_trips_nothing(rig, delay_ms):
    rig.emulator.order(f"delay {delay_ms}")
    rig.open().run(260)
    seen = rig.run(100, PUSH)
    assert set(seen["round_trip_us"]) == {1000 + 1000 * delay_ms}
    assert set(seen["status"]) == {Status.RUNNING}


@pytest.mark.parametrize("damage", ["loss 0.1", "corrupt 0.1"])
def test_damaged_frames_are_counted_and_ridden_out(rig, damage):
    started_us = rig.pushing().reading["t_us"]
    rig.emulator.order(damage)
    seen = rig.run(1000, PUSH)
    ticks = (seen["t_us"][-1] - started_us) // 1000
    assert seen["lost_frames"][-1] == ticks - len(set(seen["t_us"]) - {started_us})
    assert 0.06 < seen["lost_frames"][-1] / ticks < 0.14
    assert set(seen["status"]) == {Status.RUNNING} and set(rig.forces_n[-1000:]) == {(1.0, -0.5)}


@pytest.mark.parametrize("fault", ["pull", "deaf", "button"])
def test_the_force_ends_within_20_ms_and_stays_off_until_rearmed(rig, fault):
    began = len(rig.pushing().forces_n)
    rig.emulator.order(fault)
    rig.run(30, PUSH)
    if fault == "pull":
        assert rig.reading["age_us"] > 20_000
    else:
        assert rig.reading["status"] == {"deaf": Status.TRIPPED, "button": Status.EMERGENCY}[fault]
    rig.emulator.order("clear")
    assert rig.run(50, PUSH)["status"][-1] == Status.TRIPPED
    assert set(rig.forces_n[began + 19 :]) == {(0, 0)}
    rig.run(2)
    assert rig.run(2, PUSH)["status"][-1] == Status.RUNNING and rig.is_pushing


def test_a_device_that_went_deaf_while_disarmed_does_not_look_ready(rig):
    rig.open().run(210)
    rig.emulator.order("deaf")
    assert rig.run(25)["status"][-1] == Status.TRIPPED
    assert rig.run(link.REMEMBERED_COMMANDS + 10)["status"].count(Status.RUNNING) == 0
    rig.emulator.order("clear")
    assert rig.run(30)["status"][-1] == Status.RUNNING


@pytest.mark.parametrize("fault", ["freeze", "mute"])
def test_with_no_news_read_returns_every_two_ticks_and_the_reading_ages(rig, fault):
    last_us = rig.pushing().reading["t_us"]
    rig.emulator.order(fault)
    seen = rig.run(10)
    assert set(seen["t_us"]) == {last_us}
    assert seen["age_us"] == list(range(2000, 22_000, 2000))


def test_bad_readings_and_a_reversed_force_reach_the_host_as_they_are(rig):
    rig.pushing().emulator.order("reverse")
    before_m = rig.run(2, PUSH)["master_x_m"][-1]
    assert rig.forces_n[-1] == (-1.0, 0.5)
    rig.emulator.order("jump")
    assert rig.run(1)["master_x_m"][0] - before_m == pytest.approx(0.05, abs=0.001)
    rig.emulator.order("nan")
    assert math.isnan(rig.run(1)["master_x_m"][0])


def test_ticks_and_sequence_numbers_wrap_around_unnoticed(rig, monkeypatch):
    rig.emulator = Emulator(first_tick=2**32 - 300)
    monkeypatch.setattr(link.secrets, "randbits", lambda _: 2**32 - 280)
    seen = rig.pushing().run(100, PUSH)
    assert seen["t_us"] == list(range(seen["t_us"][0], seen["t_us"][0] + 100_000, 1000))
    assert seen["t_us"][0] < 2**32 * 1000 < seen["t_us"][-1]
    assert set(seen["round_trip_us"]) == {1000} and seen["lost_frames"][-1] == 0 and rig.is_pushing


def test_old_and_repeated_datagrams_change_nothing_at_either_end(rig):
    replies = []
    rig.tamper = lambda data: replies.append(data) or data + replies[-min(5, len(replies))] + data
    old_command = rig.pushing().sent
    seen = rig.run(100, PUSH)
    assert seen["t_us"] == list(range(seen["t_us"][0], seen["t_us"][0] + 100_000, 1000))
    assert seen["lost_frames"][-1] == 0
    rig.run(1)
    rig.send(old_command)
    rig.wait(1)
    assert not rig.is_pushing


def test_a_restart_keeps_time_going_forward_and_needs_rearming(rig):
    rig.pushing().emulator.order("restart")
    seen = rig.run(300, PUSH)
    assert seen["t_us"] == sorted(seen["t_us"]) and seen["t_us"][-1] == rig.now_ns // 1000
    assert Status.INITIALIZING in seen["status"] and seen["status"][-1] == Status.TRIPPED
    assert set(rig.forces_n[-300:]) == {(0, 0)}


def test_after_a_long_pause_the_backlog_is_neither_news_nor_loss(rig):
    rig.open().run(210)
    rig.wait(500)
    rig.arrived = rig.arrived[:4000]  # a full buffer keeps the oldest
    seen = rig.run(3)
    assert seen["t_us"][0] == rig.now_ns // 1000 - 2000
    assert (max(seen["lost_frames"]), max(seen["round_trip_us"]), set(seen["status"])) == (0, 1000, {Status.RUNNING})


def test_the_grip_outlives_the_watchdog_and_a_bad_one_does_no_harm(rig):
    rig.pushing().run(5, command_of(grip=(0, 0, 100, math.nan, -0.25)))
    rig.run(1, command_of(armed=1, fx_n=math.nan, grip=(-0.02, 0.01, 300, 10, 0.1)))
    rig.wait(800)
    assert rig.run(1)["status"] == [Status.TRIPPED]
    assert rig.reading[["master_x_m", "master_y_m"]].item() == pytest.approx((-0.02, 0.01), abs=2e-4)


def test_a_second_program_cannot_cut_in(rig):
    rig.pushing()
    for sequence in range(50):
        rig.run(1, PUSH)
        rig.send(packets.COMMAND_FRAME.pack(*packets.Command(sequence=sequence)))
    assert set(rig.forces_n[-50:]) == {(1.0, -0.5)}


def test_the_next_host_takes_over_from_one_that_died(rig):
    rig.pushing().open()
    assert not rig.is_pushing and rig.run(1)["status"] == [Status.RUNNING]


@pytest.mark.parametrize(
    ("fault", "tamper", "rate_hz", "cause"),
    [
        ("pull", bytes, 1000, "Nothing answers"),
        ("deaf", bytes, 1000, "does not hear us"),
        ("freeze", bytes, 1000, "frozen"),
        ("clear", lambda data: data[:2] + b"\x02" + data[3:] + b"more", 1000, "speaks version 2"),
        ("clear", lambda data: b"setup ready\r\n", 1000, "not a Munin link"),
        ("clear", bytes, 500, "runs at 1000 Hz and the protocol at 500 Hz"),
    ],
)
def test_a_failed_handshake_names_its_cause(rig, fault, tamper, rate_hz, cause):
    rig.emulator.order(fault)
    rig.tamper = tamper
    with pytest.raises(DeviceError, match=cause):
        rig.open(rate_hz)
