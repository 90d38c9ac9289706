"""A laptop: the participant has the whole screen, and the console has it while the experimenter is needed."""

import pytest

from tests.console.test_console import open_console  # noqa: F401
from tests.display.driver import Driver
from tests.studies import study_of

WEIGHTS = {
    "setup": {"device": "none"},
    "forms": {"before": []},
    "task": {"kind": "presented", "things": [70, 100], "unit": "g", "duration_s": 0.2},
    "comparison": {"setting": "task.thing", "reference": 100, "levels": [70], "procedure": "constant", "trials": 2},
    "training": {"block": {"repetitions": 0}},
    "conditions": {"Light": {}},
}


@pytest.mark.real_time
def test_the_window_makes_way_for_each_thing_to_present_and_comes_back(open_console, screen, tmp_path):  # noqa: F811
    def their_window():
        """Its caption, while it is on the screen."""
        return Driver(screen).xdotool("search", "--onlyvisible", "--name", "^Munin", "getwindowname", check=False)

    study = study_of(tmp_path, WEIGHTS)
    console = open_console(study.folder)
    console.click("Start…")
    console.sees("turn this one away from the participant")
    assert not console.find("Port")
    console.click("Start")
    console.until(lambda: "Welcome" in their_window())
    console.focus("^Munin")
    console.until(lambda: "Comes next" in console.text() or console.key("Return", "sleep", 0.6))
    for turn in ("First", "Second"):
        console.sees(f"Comes next · {turn}")
        console.until(lambda: not their_window())
        console.click("It is in place")
    console.until(lambda: "Which felt stronger?" in their_window())
    console.key("1")
    is_right = study.session(1).progress.attempts[1].settings["task"]["thing"] == 100
    console.sees("Set 1, trial 1 is done.\nLevel: 70 g · Answer: The first (")
    assert console.find("Last trial")["text"].endswith("right" if is_right else "wrong")
    assert not {"force", "link", "simulated"} & set(console.text().lower().replace("forces", "force").split())

    console.until(lambda: not their_window())
    console.click("End the sitting…", "End the sitting")
    console.sees("Subject 1 is unfinished", "The session was left.")
