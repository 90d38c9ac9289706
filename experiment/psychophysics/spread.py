"""A standard deviation (SD) that can be compared between people with different numbers of trials."""

import math


def unbiased_sd(sd: float, freedom: int) -> float:
    """From the usual SD of normal values, which is too low, the more so the fewer they are.

    `freedom` is the number of values less the number of means that were taken from them.
    """
    c4 = math.sqrt(2 / freedom) * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    return sd / c4
