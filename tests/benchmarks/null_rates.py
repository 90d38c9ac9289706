"""How often each test rejects at 0.05 over 1000 seeded studies: with no effect, and with one hidden by practice."""

import numpy as np

from experiment.analysis import inference
from tests.analysis import practice
from tests.analysis.null_tables import between_p_values, rejection_rates, within_p_values

STUDIES = range(1000)


def with_practice():
    for name, spreads_s in (("equal spreads", (0.4,) * 4), ("wHSC and waHSC twice as spread", (0.4, 0.4, 0.8, 0.8))):
        null = [practice.judged(practice.study(seed, 0, spreads_s)) for seed in STUDIES]
        supported = np.mean([any(each.p < 0.05 and each.statistic > 0 for each in tests) for tests in null])
        either = np.mean([any(each.p < 0.05 for each in tests) for tests in null])
        print(f"No effect, {name}: any hypothesis partly supported {supported:.1%}, either way {either:.1%}")
    real = [practice.study(seed, 0.4) for seed in STUDIES]
    times = (each["completion_time_s"] for each in real)
    paired = np.mean([6 * inference.paired(t.wHSC.to_numpy(), t.waHSC.to_numpy(), "", False).p < 0.05 for t in times])
    adjusted = np.mean([practice.judged(each)[0].p < 0.05 for each in real])
    print(f"An effect of 0.4 s: found in {adjusted:.1%} with block position, in {paired:.1%} by the paired test")


if __name__ == "__main__":
    with_practice()
    for p_values in (within_p_values, between_p_values):
        for name, rate in rejection_rates(p_values).items():
            print(f"{name:32} {rate:.1%}")
