import pytest

from experiment.engine.design import Design
from experiment.engine.provenance import amend, changes_since_freeze, fingerprint, hold_to_frozen
from experiment.errors import Refusal
from tests.studies import study_of, write_protocol

HYPOTHESIS = {"name": "H1", "text": "Faster", "metrics": ["completion_time_s"], "lower": "waHSC", "higher": "Manual"}


def today(study):
    return fingerprint(study, Design.prepare(study.protocol(), study.folder, keep_models=True), "mock", "mock", "mouse")


@pytest.fixture
def frozen(tmp_path):
    study = study_of(tmp_path)
    assert changes_since_freeze(study) == []
    hold_to_frozen(study, today(study))
    return study


def test_a_change_since_the_freeze_is_named_and_nothing_is_written(frozen):
    assert changes_since_freeze(frozen) == []
    write_protocol(frozen.protocol_file, task={"width_m": 0.04})
    before = {file: file.read_bytes() for file in frozen.folder.rglob("*") if file.is_file()}
    assert changes_since_freeze(frozen) == ["protocol.task.width_m from 0.03 to 0.04", "model"]
    assert before == {file: file.read_bytes() for file in frozen.folder.rglob("*") if file.is_file()}
    amend(frozen, today(frozen), "wider")
    assert changes_since_freeze(frozen) == []


@pytest.mark.parametrize("name", ["protocol.toml", "calibration.json"])
def test_a_broken_file_is_reported_and_not_raised(frozen, name):
    (frozen.folder / name).write_text("= oops")
    (change,) = changes_since_freeze(frozen)
    assert "cannot be read" in change and name in change


def test_the_analysis_plan_is_free_to_change_and_stays_as_it_was_frozen(frozen):
    planned = frozen.frozen()["protocol"]
    later = {"analysis": {"filter_hz": 8.0}, "hypotheses": [HYPOTHESIS]}
    write_protocol(frozen.protocol_file, **later)
    assert changes_since_freeze(frozen) == []
    hold_to_frozen(frozen, today(frozen))
    with pytest.raises(Refusal, match="nothing to amend"):
        amend(frozen, today(frozen), "filter")
    write_protocol(frozen.protocol_file, title="New", **later)
    assert amend(frozen, today(frozen), "title") == ["protocol.title from  to New"]
    assert frozen.frozen()["protocol"] == planned | {"title": "New"}
