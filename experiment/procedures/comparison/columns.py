"""What a comparison records of each trial."""

from experiment.plugins import Column


def recorded_columns(unit: str) -> dict[str, Column]:
    return {
        "track": Column(int, "", "The staircase, from 1; 0 is a catch trial"),
        "reference": Column(float, unit, "The value that the level was compared with"),
        "level": Column(float, unit, "The value that the procedure chose"),
        "interval": Column(int, "", "The one that had the level, from 1"),
        "chose_level": Column(int, "", "1 if the interval with the level was chosen, or the answer was yes; else 0"),
        "correct": Column(int, "", "1 or 0; empty where no answer was right"),
        "response_time_s": Column(float, "s", "From when the question was shown until it was answered"),
        "force_limited": Column(bool, "", "True if the force limit cut an interval's force. The fit leaves it out"),
    }
