import shutil

import pytest

from experiment.storage.study import Study
from tests.engine.scripted import Scripted
from tests.studies import guided, study_of


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    study = study_of(tmp_path_factory.mktemp("recorded"), guided(repetitions=1))
    for _ in range(2):
        Scripted(study, kind="participant")
    return study


@pytest.fixture
def study(recorded, tmp_path):
    """Two complete participants."""
    return Study(shutil.copytree(recorded.folder, tmp_path / "study"))
