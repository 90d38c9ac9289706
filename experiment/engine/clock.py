"""The session's clock: the device's, shifted so that it runs on through all sittings."""

from collections import deque

import numpy as np

PAIRS_KEPT = 120  # one for each frame. In those two seconds, two crystals drift apart by 0.2 ms at most.


class SessionClock:
    """It also places the computer's own times, those of `time.perf_counter()`, on that clock."""

    def __init__(self) -> None:
        self.offset_us = 0  # from the device's clock
        self._next_us: int | None = None
        self._leads_us: deque[int] = deque(maxlen=PAIRS_KEPT)

    @property
    def paired(self) -> bool:
        """Whether it has met the computer's clock, which a virtual clock never does."""
        return bool(self._leads_us)

    @property
    def host_lead_us(self) -> int:
        """The computer's time minus the session's. A reading can only be late, so the earliest tells the truth."""
        return min(self._leads_us) - self.offset_us

    def set(self, t_us: int) -> None:
        """The next sample is stamped with this time."""
        self._next_us = t_us

    def stamp(self, samples: np.ndarray) -> None:
        if samples["host_us"][0]:
            self._leads_us.append(int((samples["host_us"] - samples["t_us"]).min()))
        if self._next_us is not None:
            self.offset_us, self._next_us = self._next_us - int(samples["t_us"][0]), None
        samples["t_us"] += self.offset_us

    def of_host(self, time_s: float) -> int:
        """In microseconds."""
        return round(time_s * 1e6) - self.host_lead_us
