"""`python -m tests.crossing` does the same for many more protocols."""

import pytest

from experiment.storage.protocol_files import read_settings
from protocols.errors import ProtocolError
from protocols.meaning import check_meaning
from protocols.schema import validate
from tests.crossing import reading
from tests.crossing.generate import FEATURES, generated
from tests.crossing.trying import accepted, try_schedules, try_study
from tests.crossing.written import KINDS


def test_what_is_accepted_is_scheduled_as_written(tmp_path):
    passed = 0
    for seed in range(200):
        written = generated(seed)
        try:
            check_meaning(protocol := validate(read_settings(written.save(tmp_path)), seed))
        except (ProtocolError, ValueError):
            continue
        try_schedules(written, protocol)
        passed += 1
    assert 80 < passed < 160


def traits(written):
    return {*written.features, "run one by one" if written.needs_an_experimenter else "simulated at once"}


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    """By kind, accepted studies with phases and factors. They are few, and together have every feature."""
    protocols = {seed: generated(seed) for seed in range(1000)}
    rich = {seed: written for seed, written in protocols.items() if len(written.phases) > 1 and written.factors}
    sizes = {seed: reading.trials_in_all(written) for seed, written in rich.items()}
    kinds = {seed: list(KINDS)[seed % len(KINDS)] for seed in rich}
    chosen = {kind: [] for kind in KINDS}
    lacking = {"run one by one", "simulated at once", *(feature.__name__ for feature in FEATURES)}

    def gain(seed):
        return not chosen[kinds[seed]], len(lacking & traits(rich[seed]))

    while lacking or not all(chosen.values()):
        seed = max(rich, key=lambda seed: (gain(seed), -sizes[seed]))
        assert any(gain(seed)), f"no accepted protocol has {lacking or 'every kind of task'}"
        written = rich.pop(seed)
        if found := accepted(seed, tmp_path_factory.mktemp(f"seed-{seed}-", numbered=False) / "protocol"):
            chosen[kinds[seed]].append(found)
            lacking -= traits(written)
    return chosen


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_accepted_is_simulated_exported_and_analysed(chosen, kind):
    for written, study in chosen[kind]:
        try_study(written, study, study.folder.parent)
