"""The part of a procedure's table that says which setting it varies."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, field_validator

from experiment.plugins.basis import Basis
from experiment.plugins.procedure import Procedure
from protocols.procedure import Settings
from protocols.units import Unit, for_people, unit_of


class VariesSetting(Procedure):
    setting: str | Annotated[tuple[str, ...], Field(min_length=1, max_length=8)]
    """What is varied, such as "forces.surface.stiffness_n_m". A list of them get the same value."""

    @field_validator("setting")
    @classmethod
    def _lies_elsewhere(cls, setting: str | tuple[str, ...]) -> str | tuple[str, ...]:
        names = (setting,) if isinstance(setting, str) else setting
        if any(name.partition(".")[0] in ("", cls.name) for name in names):
            raise ValueError('name a setting of the task or a force, such as "forces.surface.stiffness_n_m"')
        return setting

    @property
    def settings(self) -> tuple[str, ...]:
        return (self.setting,) if isinstance(self.setting, str) else self.setting

    @property
    def settings_in_words(self) -> str:
        """By their dotted names, for which a report's methods put their labels."""
        return " and ".join(self.settings)

    @property
    def unit(self) -> Unit:
        return Unit(self._stated_units.get(self.settings[0]) or unit_of(self.settings[0]))

    @property
    def shown_unit(self) -> Unit:
        """For sentences and axes."""
        return for_people(self.unit.symbol)

    @property
    def quantity(self) -> str:
        """What is varied, whichever force it belongs to, such as "stiffness_n_m"."""
        return self.settings[0].rpartition(".")[2]

    def threshold_basis(self, measure: str, reference: float) -> Basis:
        """For `basis`, of a procedure that gives a PSE and a JND. Their names may have an ending."""
        if measure.startswith("pse"):
            return Basis(self.quantity, self.unit.symbol, f"a reference of {self.shown_unit.quantity(reference)}")
        if measure.startswith("jnd"):
            return Basis(self.quantity, self.unit.symbol)
        return Basis(self.quantity) if measure.startswith("log_jnd") else Basis()

    def at(self, level: float | str) -> Settings:
        """For `trial.attempt`."""
        if isinstance(level, float) and level.is_integer():  # some settings take only whole numbers
            return dict.fromkeys(self.settings, int(level))
        return dict.fromkeys(self.settings, level)


def shared_unit(tables: Iterable[VariesSetting]) -> str:
    """The symbol for a column that these tables all fill; "" if their units differ."""
    symbols = {table.unit.symbol for table in tables}
    return symbols.pop() if len(symbols) == 1 else ""
