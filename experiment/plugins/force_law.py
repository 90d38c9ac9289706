"""A force law is one term of the force. Its class is its table under [forces], and knows its kernel."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from experiment.controller.plan import Term
from experiment.controller.records import MAX_LAG_S
from experiment.plugins.trial import Trial
from protocols.fields import NonNegative, Table
from protocols.plugins import FORCES


class ForceLaw(Table):
    group: ClassVar[str] = FORCES
    name: ClassVar[str]  # as in law = "NAME"
    is_channel: ClassVar[bool] = False  # holds the hand on the line to the target, so that its force measures a push

    law: str
    """Which kind of force it is."""
    enabled: bool = True
    """Whether this force acts."""
    lag_s: NonNegative = Field(0.0, le=MAX_LAG_S)
    """The force comes this much later than the movement that it answers."""

    @abstractmethod
    def term(self, trial: Trial) -> Term:
        """Its kernel adds `io.force_n` while an attempt runs. Raise ValueError for a trial that it cannot serve."""

    def as_set(self, trial: Trial) -> Term:
        """Its term, with the settings that every force law has."""
        return replace(self.term(trial), active=self.enabled, lag_s=0.0 if self._makes_its_own_lag() else self.lag_s)

    @classmethod
    def _makes_its_own_lag(cls) -> bool:
        """A law that declares a `lag_s` of its own would otherwise lag twice."""
        return any("lag_s" in vars(law).get("__annotations__", ()) for law in cls.__mro__ if law is not ForceLaw)

    def with_lag_in_words(self) -> str:
        return f"{self.in_words()} with a lag of {1000 * self.lag_s:g} ms" if self.lag_s else self.in_words()

    def stated_curl_ns_m(self) -> float | None:
        """Of a field that pushes to the right of the movement. With it, `check` sees where two groups' fields cancel.

        None says nothing. The analysis measures every field from the recorded force in any case.
        """
        return None

    def in_words(self) -> str:
        settings = self.model_dump(exclude={"law", "enabled", "lag_s"}, exclude_none=True)
        return f"the force {self.law} ({', '.join(f'{name} = {value}' for name, value in settings.items())})"
