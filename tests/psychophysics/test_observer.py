"""The virtual observer, given sensations with no task."""

import numpy as np
import pytest

from experiment.plugins import Felt
from experiment.plugins.observer import drawn_observer
from experiment.procedures.comparison.answers import Answers
from experiment.procedures.comparison.levels import next_stimulus
from experiment.procedures.comparison.observer import ComparingObserver
from tests.psychophysics.observers import Answer, comparison_of


class Feeling:
    def __init__(self, seed):
        person = drawn_observer(np.random.default_rng([seed, 1]))
        self.observer = ComparingObserver(person, np.random.default_rng([seed, 2, 0]))

    def choice(self, *sensations):
        chosen = self.observer.answer(None, [Felt(sensation, "", None, None) for sensation in sensations])
        self.observer.response_time_s()
        return chosen


@pytest.mark.parametrize(("lower", "higher"), [(-3, -1), (-1, 1), (0, 2), (100, 300)])
def test_it_tells_sensations_of_either_sign_apart(lower, higher):
    person = Feeling(0)
    assert np.mean([person.choice(lower, higher) - person.choice(higher, lower) for _ in range(50)]) > 0.85


def test_with_one_interval_its_pse_is_the_reference_whatever_the_set_before_showed():
    comparison, pses = comparison_of(intervals=1, trials=50), []
    for seed in range(20):
        person, answers = Feeling(seed), []
        for _ in range(50):
            person.choice(100)
        person.observer.begin_set()
        for number in range(comparison.trials):
            stimulus = next_stimulus(comparison, number, answers, str(seed))
            answers.append(Answer(*stimulus, person.choice(stimulus.level) == 0))
        pses.append(Answers(comparison, answers, answers).threshold.pse)
    assert np.nanmean(pses) == pytest.approx(200, rel=0.025) and np.nanstd(pses) < 12
