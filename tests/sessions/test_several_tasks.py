"""Three tasks in the real window, with the virtual hand in the controller's own process."""

import pytest

from experiment.display.scene import fitted
from tests.sessions.running import Running
from tests.studies import THREE_TASKS, study_of

BRIEFLY = {"Reach": {"task": {"directions_deg": [45]}}, "Probe": {"comparison": False, "task": {"min_duration_s": 0.0}}}


@pytest.mark.real_time
def test_each_task_has_its_own_scale_and_hand_and_nothing_is_warned_of(tmp_path, screen):
    study = study_of(tmp_path, THREE_TASKS, conditions=BRIEFLY, block={"repetitions": 1, "questionnaires": []})
    with Running(study, "--operator", "virtual", env=screen) as running:
        assert "scale changed" not in running.output()
    session = study.session(1)
    assert session.progress.complete and not session.progress.skipped
    alone = {name: fitted([task.outline()], task.hand_way())[0, 0] for name, task in session.protocol.tasks.items()}
    assert {scale.task: scale.pixels_per_m for scale in session.progress.screens} == pytest.approx(alone, abs=0.01)
