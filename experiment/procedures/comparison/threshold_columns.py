"""The columns of thresholds.csv."""

from experiment.analysis.columns import DESIGN, Columns, count, measure, text


def threshold_columns(unit: str) -> Columns:
    return DESIGN | {
        "reference": measure(unit, "The value that the levels were compared with"),
        "intervals": count("In a trial. JNDs with different numbers of them are different measures"),
        "oddity": count("1 if the question was which interval was different. That JND is another measure again"),
        "answers": count("That were fitted"),
        "force_limited": count("Trials that were left out because the force limit cut the force"),
        "pse": measure(unit, "Point of subjective equality: the level that feels like the reference"),
        "pse_low": measure(unit, "The lower end of its 95% interval"),
        "pse_high": measure(unit, "The upper end"),
        "jnd": measure(
            unit, "Just-noticeable difference: the change at which answers are halfway from chance to right"
        ),
        "jnd_low": measure(unit, "The lower end of its 95% interval"),
        "jnd_high": measure(unit, "The upper end"),
        "weber_fraction": measure(
            "", "The just-noticeable difference over the PSE; in a detection, over the reference"
        ),
        "order_bias": measure("", "The preference for the second interval, in sigmas; below 0 it is for the first"),
        "lapse": measure("", "The estimated share of errors at the easiest levels"),
        "d_prime": measure("", "Sensitivity, where there is one level: its distance from the reference, in sigmas"),
        "criterion": measure("", "Bias, where there is one level. Above 0 it is towards no, or the second interval"),
        "flag": text("Why there are no numbers"),
    }
