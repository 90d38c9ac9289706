"""The columns of thresholds.csv."""

from experiment.plugins import Column
from experiment.reporting import DESIGN


def threshold_columns(unit: str) -> dict[str, Column]:
    return DESIGN | {
        "reference": Column(float, unit, "The value that the levels were compared with"),
        "intervals": Column(int, "", "In a trial. JNDs with different numbers of them are different measures"),
        "oddity": Column(
            int, "", "1 if the question was which interval was different. That JND is another measure again"
        ),
        "answers": Column(int, "", "That were fitted"),
        "force_limited": Column(int, "", "Trials that were left out because the force limit cut the force"),
        "pse": Column(float, unit, "Point of subjective equality: the level that feels like the reference"),
        "pse_low": Column(float, unit, "The lower end of its 95% interval"),
        "pse_high": Column(float, unit, "The upper end"),
        "jnd": Column(
            float, unit, "Just-noticeable difference: the change at which answers are halfway from chance to right"
        ),
        "jnd_low": Column(float, unit, "The lower end of its 95% interval"),
        "jnd_high": Column(float, unit, "The upper end"),
        "weber_fraction": Column(
            float, "", "The just-noticeable difference over the PSE; in a detection, over the reference"
        ),
        "order_bias": Column(
            float, "", "The preference for the second interval, in sigmas; below 0 it is for the first"
        ),
        "lapse": Column(float, "", "The estimated share of errors at the easiest levels"),
        "d_prime": Column(
            float, "", "Sensitivity, where there is one level: its distance from the reference, in sigmas"
        ),
        "criterion": Column(
            float, "", "Bias, where there is one level. Above 0 it is towards no, or the second interval"
        ),
        "flag": Column(str, "", "Why there are no numbers"),
    }
