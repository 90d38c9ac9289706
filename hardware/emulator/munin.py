"""The device's end of the Munin link around the simulated physics. It has no clock: one call is one tick."""

import math
import random
from collections import deque

from hardware import physics
from hardware.device import COMMAND, READING, WATCHDOG_US, Status, blank
from hardware.drivers import packets
from hardware.drivers.packets import COMMAND_FRAME, COUNTER_RANGE, REPLY_FRAME, Command, Parser, ahead
from hardware.emulator.faults import LEVELS, parse_order

SEQUENCE_WINDOW = 1000
JUMP_M = 0.05
POSITIONS = ("master_x_m", "master_y_m", "slave_x_m", "slave_y_m")


class Emulator:
    def __init__(self, rate_hz: float = 1000.0, seed: int = 0, first_tick: int = 0) -> None:
        self.rate_hz = rate_hz
        self.faults: set[str] = set()
        self.levels = dict.fromkeys(LEVELS, 0.0)
        self.heard = False  # whether the last tick took a command
        self._random = random.Random(seed)
        self._parser = Parser(COMMAND_FRAME)
        self._inbound: deque[bytes] = deque()
        self._outbound: deque[bytes] = deque()
        self._command, self._reading = blank(COMMAND), blank(READING)
        self._start(first_tick)

    def _start(self, tick: int) -> None:
        self.machine = physics.new_machine(self.rate_hz)
        self.machine["tripped"] = 1  # until a host has shown that it is disarmed
        self.machine["commanded_us"] = -WATCHDOG_US
        self._tick, self._sequence = tick, 0

    def order(self, line: str) -> None:
        """Obey a fault's name, `restart`, `clear`, `delay MS`, `loss P` or `corrupt P`."""
        word, level = parse_order(line)
        if word in LEVELS:
            self.levels[word] = level
        elif word == "clear":
            self.faults.clear()
        elif word == "restart":
            self._start(0)
        else:
            self.faults.add(word)

    def tick(self, received: bytes) -> bytes:
        """Take what the host sent since the last tick, advance one tick, and give what reaches the host."""
        delay_ticks = round(self.levels["delay"] * self.rate_hz / 1000)
        received = delayed(self._inbound, received, delay_ticks // 2)
        self.heard = False
        if self.faults.isdisjoint(("pull", "deaf")):
            for fields in self._parser.feed(self._damaged(received, COMMAND_FRAME.size)):
                self._consider(Command._make(fields))
        if "freeze" not in self.faults:
            self._step()
        reply = delayed(self._outbound, self._reply(), delay_ticks - delay_ticks // 2)
        return self._damaged(reply, REPLY_FRAME.size) if self.faults.isdisjoint(("pull", "mute")) else b""

    def _consider(self, command: Command) -> None:
        step = ahead(command.sequence, self._sequence)
        idle = self.machine["t_us"] - self.machine["commanded_us"] >= WATCHDOG_US
        if step == 0 or (step > SEQUENCE_WINDOW and not idle):
            return
        self._sequence, self.heard = command.sequence, True
        sign = -1 if "reverse" in self.faults else 1
        grip = command[5:]
        sound = math.isfinite(sum(grip)) and min(grip[2:]) >= 0
        self._command["fx_n"], self._command["fy_n"] = sign * command.fx_n, sign * command.fy_n
        self._command["armed"] = command.flags & packets.ARMED_BIT
        self._command["grip"] = grip if sound else 0
        physics.accept(self.machine, self._command)

    def _step(self) -> None:
        machine = self.machine
        ready = machine["t_us"] + machine["step_us"] >= physics.RUNNING_FROM_US and "button" not in self.faults
        if not ready and machine["command"]["armed"]:
            machine["tripped"] = 1
        physics.step(machine)
        self._tick = (self._tick + 1) % COUNTER_RANGE

    def _reply(self) -> bytes:
        physics.sense(self.machine, self._reading)
        master_x_m, master_y_m, slave_x_m, slave_y_m = (float(self._reading[name]) for name in POSITIONS)
        flags = packets.EMULATED_BIT | min(int(self._reading["status"]), Status.RUNNING)
        if self.machine["tripped"]:
            flags |= packets.TRIPPED_BIT
        if "button" in self.faults:
            flags |= packets.EMERGENCY_BIT
        if "jump" in self.faults:
            master_x_m += JUMP_M
        if "nan" in self.faults:
            master_x_m = slave_y_m = math.nan
        head = flags, self._tick, self._sequence, self.rate_hz, physics.MAX_FORCE_N
        return REPLY_FRAME.pack(*head, master_x_m, master_y_m, slave_x_m, slave_y_m)

    def _damaged(self, data: bytes, frame_size: int) -> bytes:
        loss, corruption = self.levels["loss"], self.levels["corrupt"]
        if not (loss or corruption):
            return data
        kept = bytearray()
        for start in range(0, len(data), frame_size):
            frame = bytearray(data[start : start + frame_size])
            if self._random.random() < corruption:
                at = self._random.randrange(len(frame))
                frame[at : at + 1] = self._random.choice([b"", bytes([frame[at] ^ 0x10])])
            if self._random.random() >= loss:
                kept += frame
        return bytes(kept)


def delayed(line: deque[bytes], data: bytes, ticks: int) -> bytes:
    line.append(data)
    return b"".join([line.popleft() for _ in range(len(line) - ticks)])
