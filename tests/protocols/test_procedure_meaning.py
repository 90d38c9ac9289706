"""A procedure that would not run as it is written is refused."""

import pytest

from experiment.engine.design import Design
from protocols.errors import ProtocolError
from tests.studies import bundled, design_of, study_of


@pytest.mark.parametrize(
    ("base", "changes", "cause"),
    [
        ("magnitude", {"magnitude": {"setting": "block.break_s"}}, "holds for a whole trial"),
        ("identification", {"identification": {"levels": {"On": True, "Off": False}}}, r"levels\.1\.2: Input"),
        ("localisation", {"block": {"time_limit_s": 1.0}}, "Raise block.time_limit_s"),
    ],
)
def test_it_is_refused_in_plain_words(base, changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of(base, hypotheses=[], **changes)


def test_a_table_must_have_a_row_for_each_level(tmp_path):
    (tmp_path / "rows.csv").write_text("task.pause_s\n0.1\n0.2\n", encoding="utf-8")
    base = bundled("magnitude") | {"conditions": {"Only": {}}, "hypotheses": []}
    with pytest.raises(ProtocolError, match=r"gives 'Only' 2 trials, but \[magnitude\] needs"):
        study = study_of(tmp_path, base, phases=[{"name": "Listed", "trials": "rows.csv"}])
        Design.prepare(study.protocol(), study.folder)
