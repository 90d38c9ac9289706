"""A study that format 2 froze, whose subject 1 left in mid-staircase and mid-QUEST+. Never make the archive anew.

Its levels.json has what that release went on to show, to subject 1 and to a new subject 2, given the answers below.
"""

import json
import shutil
from pathlib import Path

import pytest

from experiment.analysis.protocol_hash import hash_at_freeze
from experiment.cli.preregister import preregister
from experiment.engine.provenance import changes_since_freeze
from experiment.engine.screen import Response
from experiment.plugins import Choice
from experiment.storage.study import Study
from tests.engine.scripted import Scripted

CHOICES = (0, 1, 1, 0, 0, 0, 1)
ANSWERS = 18


def answering(run):
    while len(answers := run.session.progress.records) < ANSWERS:
        yield from run.until(lambda: isinstance(run.view, Choice))
        *_, attempt = run.session.progress.attempts.values()
        earlier = [answer for answer in answers.values() if answer.condition == attempt.condition]
        yield Response(given=CHOICES[len(earlier) % len(CHOICES)])


def shown(run):
    """By condition, since a new subject's mixed trials may be shuffled in another way."""
    answers = sorted(run.progress.records.values(), key=lambda answer: answer.condition)
    return [[answer.condition, answer["level"], answer["interval"]] for answer in answers]


@pytest.fixture
def study(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2.zip"), tmp_path)
    return Study(tmp_path)


@pytest.mark.parametrize("subject", [1, None])
def test_whoever_resumes_or_is_enrolled_gets_the_levels_that_the_release_would_show(study, subject):
    assert changes_since_freeze(study) == []
    run = Scripted(study, answering, subject=subject)
    assert shown(run) == json.loads((study.folder / "levels.json").read_text())[str(run.session.subject)]
    assert run.session.protocol.task.least_s == 0
    assert {comparison.fitted_scale for comparison in run.session.protocol.procedures["comparison"]} == {"log"}


def test_a_late_preregistration_has_the_hash_of_the_freeze(study, tmp_path):
    preregister(study.folder, tmp_path / "plan.md", subjects=0)
    plan = (tmp_path / "plan.md").read_text(encoding="utf-8")
    assert (
        f"began with the hash {hash_at_freeze(study)}" in plan and "is unchanged" in plan and "has changed" not in plan
    )


def test_a_frozen_study_can_be_amended_to_the_new_levels(study):
    text = study.protocol_file.read_text()
    study.protocol_file.write_text(text.replace("[comparison]", '[comparison]\nspacing = "log"'))
    assert changes_since_freeze(study) == ["protocol.comparison.spacing from linear to log"]
