"""Settings and tables are in SI units. These are the units in which people read them."""

from collections.abc import Iterable
from typing import NamedTuple

from protocols.source import written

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

    def quantities(self, values: Iterable[float], joint: str = ", ") -> str:
        """Such as "7 to 12 mm"."""
        return self.after(joint.join(f"{value * self.scale:g}" for value in values))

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


def shown_unit_of(setting: str) -> Unit:
    return for_people(unit_of(setting))


def without_unit(setting: str) -> str:
    ending = next((ending for ending in ENDINGS if setting.endswith(ending)), "")
    return setting.removesuffix(ending)


def value_in_words(setting: str, value: object) -> str:
    """A number has its unit."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return shown_unit_of(setting).quantity(value)
    if isinstance(value, list | tuple):
        return f"{written(value)} {unit_of(setting)}".strip()
    return written(value)
