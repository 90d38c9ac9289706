"""The published examples, read into this project's terms."""

import json

import numpy as np
import pandas as pd

DECIBELS = np.arange(-40, 1)


def watson_examples(reference):
    return json.loads((reference / "questplus_watson2017.json").read_text())


def watson_chances(example):
    x, threshold, slope, lapse = np.meshgrid(DECIBELS, DECIBELS, example["slope"], example["lapse"], indexing="ij")
    chances = 1 - lapse - (0.5 - lapse) * np.exp(-(10 ** (slope * (x - threshold) / 20)))
    return chances.reshape(len(DECIBELS), -1)


def tactile_curves(reference):
    """Each as its levels, yeses and trials, and then its row of expected values."""
    data = pd.read_csv(reference / "dallmann2015_tactile_speed.csv")
    for expected in pd.read_csv(reference / "dallmann2015_expected.csv").itertuples():
        own = data[(data.subject == expected.subject) & (data.vibration == expected.vibration_hz)]
        yield (own.speed, own.faster, own.faster + own.slower), expected
