"""Settings and tables are in SI units. These are the units in which people read them."""

from typing import NamedTuple

ENDINGS = {"_ns_m": "Ns/m", "_n_m": "N/m", "_m_s": "m/s", "_m": "m", "_s": "s", "_n": "N", "_hz": "Hz", "_deg": "°"}
ENDINGS |= {"_m2": "m²", "_kg": "kg", "_h": "h"}


class Unit(NamedTuple):
    symbol: str
    scale: float = 1.0  # a value in the tables' unit, times this, is in this one

    def after(self, number: str) -> str:
        """Such as "3 mm" or "30°"."""
        if self.symbol in ("", "°", "%"):
            return number + self.symbol
        return f"{number} {self.symbol}"

    def quantity(self, value: float) -> str:
        """Of a setting, which is in the tables' unit."""
        return self.after(f"{value * self.scale:g}")

    def caption(self, label: str) -> str:
        return f"{label}, {self.symbol}" if self.symbol else label


MILLIMETRES = Unit("mm", 1000)
MILLISECONDS = Unit("ms", 1000)
FOR_PEOPLE = {"m": MILLIMETRES, "m/s": Unit("mm/s", 1000)}


def for_people(symbol: str) -> Unit:
    """A hand's movements are thought of in millimetres."""
    return FOR_PEOPLE.get(symbol, Unit(symbol))


def unit_of(setting: str) -> str:
    """The symbol that a setting's name ends in; "" if it has none."""
    for ending, symbol in ENDINGS.items():
        if setting.endswith(ending):
            return symbol
    return ""
