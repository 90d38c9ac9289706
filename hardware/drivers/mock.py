"""A Munin that exists only in the computer, running in real time."""

from collections.abc import Mapping

from hardware import physics
from hardware.device import COMMAND, READING, Record, Traits, blank
from hardware.drivers import Ratings
from hardware.errors import DeviceError
from hardware.pacing import Pacer


class Mock:
    is_only_a_model = True
    traits = Traits("mock", physics.MAX_FORCE_N, simulated=True, simulated_slave=True, watchdog=True)

    def __init__(self, port: str | None, rate_hz: float, options: Mapping[str, object]) -> None:
        if port:
            raise DeviceError("The mock device has no port. Leave out --port, or name a device with --device.")
        self.machine = physics.new_machine(rate_hz)
        self.write(blank(COMMAND))  # compiles before the clock starts
        physics.step(self.machine)
        physics.sense(self.machine, blank(READING))
        self._pacer = Pacer(rate_hz)

    @staticmethod
    def ratings(options: Mapping[str, object]) -> Ratings:
        return Ratings(
            physics.MAX_FORCE_N,
            handle_kg=physics.MASTER_KG,
            handle_damping_ns_m=physics.DAMPING_NS_M,
            slave_kg=physics.SLAVE_KG,
        )

    def read(self, reading: Record) -> None:
        for _ in range(self._pacer.wait()):
            physics.step(self.machine)
        physics.sense(self.machine, reading)
        reading["late_us"] = self._pacer.late_us

    def write(self, command: Record) -> None:
        physics.accept(self.machine, command)

    def close(self) -> None:
        self.write(blank(COMMAND))
        physics.step(self.machine)
