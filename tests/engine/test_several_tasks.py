"""A virtual person goes from task to task."""

from itertools import pairwise

import numpy as np
import pytest

from experiment.engine.screen import Page, TaskView
from experiment.storage.screens import ScreenScale, screen_concerns
from tests.engine.scripted import Scripted
from tests.studies import THREE_TASKS, study_of

TELLING = {"steering": "Two red arrows", "reaching": "green target", "probing": "press gently"}


def fixed(*names):
    return [{"name": f"P{number}", "conditions": [name]} for number, name in enumerate(names)]


def story(sitting):
    """The instructions that were read, and the tasks that were done."""
    steps = []
    for view, _ in sitting.views:
        if isinstance(view, TaskView) and steps[-1:] != [view.task]:
            steps.append(view.task)
        elif isinstance(view, Page):
            steps += [f"read {task}" for task, words in TELLING.items() if words in view.body]
    return steps


def test_each_task_comes_with_its_own_words_and_again_after_another(tmp_path):
    sitting = Scripted(study_of(tmp_path, THREE_TASKS, phases=fixed("Steer", "Reach", "Reach", "Probe", "Steer")))
    tasks = ("steering", "reaching", "probing", "steering")
    assert story(sitting) == [step for task in tasks for step in (f"read {task}", task)]
    running = {(view.task, view.prompt) for view, _ in sitting.views if getattr(view, "state", "") == "running"}
    assert {("steering", "Started!"), ("reaching", "Go"), ("probing", "First")} <= running
    assert ("reaching", "Started!") not in running
    assert sitting.progress.complete and not sitting.progress.count("false_start", "timeout", "interrupted")


def test_no_page_tells_of_a_task_that_comes_unannounced(tmp_path):
    phases = fixed("Steer", "Reach", "Steer")
    phases[1]["announced"] = False
    sitting = Scripted(study_of(tmp_path, THREE_TASKS, phases=phases))
    assert story(sitting) == ["read steering", "steering", "reaching", "read steering", "steering"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    phases = [{"name": "All", "order": "mixed", "sets": 2}]
    return Scripted(study_of(tmp_path_factory.mktemp("mixed"), THREE_TASKS, phases=phases))


def test_a_mixed_block_has_all_instructions_first_and_a_page_that_is_true_of_all(mixed):
    assert sorted(story(mixed)[:3]) == sorted(f"read {task}" for task in TELLING)
    [page] = {view for view, _ in mixed.views if isinstance(view, Page) and view.title == "Set 1 of 2"}
    assert page.body.endswith(" trials.")


def test_the_hand_goes_smoothly_from_task_to_task(mixed):
    views = [view for view, _ in mixed.views if isinstance(view, TaskView)][1:]
    t_s = np.array([view.sample["t_us"] for view in views]) / 1e6
    hand_m = np.array([complex(view.sample["master_x_m"], view.sample["master_y_m"]) for view in views])
    changes_s = t_s[1:][[one.task != other.task for one, other in pairwise(views)]]
    assert len(changes_s) > 5
    for change_s in changes_s:
        just_after = (t_s >= change_s) & (t_s < change_s + 0.11)
        assert abs(hand_m[just_after] - hand_m[just_after][0]).max() < 0.012


def test_a_scale_is_compared_only_with_that_of_the_same_task():
    steering, reaching = ScreenScale(3000, 800, 600, task="steering"), ScreenScale(2000, 800, 600, task="reaching")
    assert screen_concerns([steering, reaching, steering], 0, 0) == []
    assert "from 2000 to 3000" in screen_concerns([steering, reaching, reaching._replace(pixels_per_m=3000)], 0, 0)[0]
