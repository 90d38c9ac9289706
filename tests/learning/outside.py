"""Reading the answers of other implementations."""

import json

import numpy as np

from experiment.learning.mixture import TaskMixture, to_frames


def answers(reference, name):
    def arrays(fields):
        return {key: np.array(value) if isinstance(value, list) else value for key, value in fields.items()}

    return json.loads((reference / f"{name}.json").read_text(encoding="utf-8"), object_hook=arrays)


def task_mixture(fields):
    means, covariances = fields["means"], fields["covariances"]
    if means.ndim == 2:
        means, covariances = means[:, None], covariances[:, None]
    return TaskMixture(fields["priors"], means, covariances)


def local_sequences(fields, chosen=slice(None)):
    demos = zip(fields["demos"][chosen], fields["A"][chosen], fields["b"][chosen], strict=True)
    return [to_frames(*demo) for demo in demos]


def assert_same_mixture(ours, theirs, tolerance):
    for name in ("priors", "means", "covariances"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=0, atol=tolerance)
