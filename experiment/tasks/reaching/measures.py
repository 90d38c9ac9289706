"""What reaching measures of a person, and not of one trial. `munin check` needs their names, so this loads quickly."""

from typing import TYPE_CHECKING, NamedTuple

from experiment.plugins import Metric

if TYPE_CHECKING:
    import pandas as pd

    from experiment.tasks.reaching.two_state import TwoStateFit

RATES = {
    "slow_retention": "The share of the slow state that is kept from trial to trial",
    "slow_learning": "The share of each error that the slow state learns",
    "fast_retention": "The share of the fast state that is kept",
    "fast_learning": "The share of each error that the fast state learns",
}
# With this procedure the hand is adaptation plus an aim, which can be dropped at will. The model has no such state.
AIMING = "aiming"


class Summary(NamedTuple):
    """Of one person in one phase and condition."""

    sequences: "pd.DataFrame"
    fit: "TwoStateFit | None"  # to all their trials. It stands where they first met the perturbation


def _mean_of(name: str, label: str, unit: str, meaning: str) -> Metric:
    def mean(summary: Summary) -> float:
        return summary.sequences[name].astype(float).mean()

    return Metric(name, label, unit, mean, meaning=f"{meaning}, averaged over the sequences", lowest=0)


def _rate(name: str, meaning: str) -> Metric:
    def rate(summary: Summary) -> float | None:
        return getattr(summary.fit, name) if summary.fit else None

    meaning += ", by the two-state fit to all the person's trials"
    return Metric(
        name, name.replace("_", " ").capitalize(), "", rate, meaning=meaning, reported=False, lowest=0, highest=1
    )


MEASURES = (
    _mean_of("throughput_bit_s", "Throughput", "bit/s", "The effective index of difficulty over the selection time"),
    _mean_of("effective_width_m", "Effective width", "m", "4.133 standard deviations of the movements' ends"),
    *(_rate(name, meaning) for name, meaning in RATES.items()),
)
