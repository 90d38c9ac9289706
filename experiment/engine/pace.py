"""How long a trial takes this person, for the time that is left."""

from collections import deque
from statistics import median

from experiment.storage.trial_progress import Attempt

RETURN_S = 5.0
USUAL_TRIAL_S = 15.0
GAPS_KEPT = 100


class Pace:
    def __init__(self) -> None:
        self.last_seen = 0  # the number of an attempt
        self._begun, self._moving_s = 0, 0.0
        self._last_end_s: float | None = None
        self._gaps_s: deque[float] = deque(maxlen=GAPS_KEPT)

    def add(self, attempt: Attempt) -> None:
        self.last_seen = attempt.number
        if not (start_s := attempt.started_t_s):
            return
        if self._last_end_s and start_s > self._last_end_s:
            self._gaps_s.append(start_s - self._last_end_s)
        self._begun += 1
        self._moving_s += (attempt.ended_t_s or start_s) - start_s
        self._last_end_s = attempt.ended_t_s

    def seconds_per_trial(self, completed_trials: int) -> float:
        """So far, failed attempts and the way back included."""
        between_s = median(self._gaps_s or [RETURN_S])  # not the mean, since some hold a form or a break
        return (self._moving_s + self._begun * between_s + USUAL_TRIAL_S) / (completed_trials + 1)
