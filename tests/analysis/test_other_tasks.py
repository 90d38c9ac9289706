"""A task that is not steering gets its tables and report from its records alone."""

import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.export.formats import export_study
from experiment.plugins.metric import Metric
from experiment.plugins.task_report import Column, TaskReport
from experiment.tasks.steering.task import Steering
from tests.analysis.scripted import LINE, add_session, new_study

SPAN = Metric("span_s", "Span", "s", lambda trial: trial["t_s"][trial["ref_x_m"] > 0][0])


class Slowest(TaskReport):
    exported = {"slowest": {"span_s": Column(float, "s", "The longest span")}}  # noqa: RUF012
    measures = (Metric("longest_s", "Longest span", "s", lambda own: own.span_s.max()),)

    def rows(self, session, trials):
        return {"slowest": [{"span_s": trials.span_s.max()}]}


def test_a_tasks_metrics_measures_and_tables_reach_export_and_report(tmp_path, monkeypatch):
    monkeypatch.setattr(Steering, "metrics", (SPAN,))
    monkeypatch.setattr(Steering, "report", lambda _: Slowest())
    study = new_study(tmp_path / "study", LINE + "conditions = {Manual = {}, B = {}}")
    for _ in range(4):
        add_session(study)
    assert export_study(study, tmp_path / "csv") == analyze_study(study, tmp_path / "report") == []
    spans = pd.read_csv(tmp_path / "csv" / "trials.csv").groupby("subject").span_s.max()
    assert pd.read_csv(tmp_path / "csv" / "slowest.csv").span_s.tolist() == spans.tolist()
    tests = pd.read_csv(tmp_path / "report" / "statistics.csv").query("test == 'paired_t'").set_index("metric")
    assert tests.difference.to_dict() == pytest.approx({"span_s": -0.2, "longest_s": -0.2}, abs=0.03)
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert "Longest span, s" in page
    assert not any(word in page for word in ("Wall hits", "onflict force", "reversal", "Steering"))
