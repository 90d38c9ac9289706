"""The slave of a device that has only a master."""

from hardware.device import Record


class DrawnSlave:
    """It has no mass and no coupling: it stands at the master, plus the last command's offset."""

    def __init__(self) -> None:
        self._offset_m = 0j

    def obey(self, command: Record) -> None:
        self._offset_m = complex(command["slave_offset_x_m"], command["slave_offset_y_m"])

    def follow(self, master_m: complex, reading: Record) -> None:
        """Fill in the positions of both."""
        slave_m = master_m + self._offset_m
        reading["master_x_m"], reading["master_y_m"] = master_m.real, master_m.imag
        reading["slave_x_m"], reading["slave_y_m"] = slave_m.real, slave_m.imag
