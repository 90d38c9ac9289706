import math
import re
import shlex

import pandas as pd
import pytest

from tests.test_tutorial import ROOT, blocks


def test_the_tutorial_leads_to_thresholds_and_to_the_trials_that_a_precision_needs(tmp_path, munin, monkeypatch):
    page = (ROOT / "docs" / "thresholds.md").read_text(encoding="utf-8")
    (tmp_path / "soft.toml").write_text(*blocks(page, "toml"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "sh")).splitlines():
        said = munin(*shlex.split(line)[1:]).stdout
    for file in re.findall(r"`(soft-\w+/[\w.]+)`", page):
        assert (tmp_path / file).is_file()

    report = tmp_path / "soft-report"
    found = pd.read_csv(report / "thresholds.csv")
    assert len(found) == 6 and found.simulated.all() and 0.07 < found.weber_fraction.median() < 0.3
    assert {"jnd", "weber_fraction", "pse"} <= set(pd.read_csv(report / "statistics.csv").metric)
    assert {"psychometric.svg", "tracks.svg"} <= {file.name for file in (report / "figures").iterdir()}
    means = pd.read_csv(report / "means.csv")
    assert means.log_jnd.map(math.exp).tolist() == pytest.approx(means.jnd.tolist(), nan_ok=True) and means.jnd.count()
    assert "reference was 100 N/m" in (report / "report.html").read_text(encoding="utf-8")

    for row in pd.read_csv(tmp_path / "soft-sweep" / "precision.csv").itertuples():
        assert row.reached_percent > 30 and 100 < row.trials_for_half < 480
        assert f"{row.condition}: {row.trials_for_half:.0f} for ±30%" in said
