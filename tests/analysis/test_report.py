import re
import subprocess

import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.engine.enrolment import withdraw
from experiment.errors import Refusal
from experiment.export.formats import export_study
from experiment.storage.copies import copies_holding
from experiment.storage.study import Study
from tests.analysis.scripted import LINE, Move, add_session, new_study

SCRIPT = "<script>document.title = 'ran'</script>"


def words(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page).split())


def test_a_simulated_study_is_marked_everywhere(munin, tmp_path):
    munin("simulate", tmp_path / "study", "--subjects", 4, "--protocol", "demo", "--seed", 1)
    assert munin("analyze", tmp_path / "study", tmp_path / "report", "--all-figures").stderr == ""
    figures = {file.stem: file for file in (tmp_path / "report" / "figures").glob("*.svg")}
    assert figures.keys() == {
        "hypothesis_1",
        "hypothesis_2",
        "hypothesis_3",
        "trajectories",
        "profiles",
        "conditions",
        "paths",
        "subjects",
        "learning",
        "order",
        "order_pair",
        "acceptance",
        "speeds",
        "residuals",
    }
    for svg in figures.values():
        assert "SIMULATED DATA" in svg.read_text(encoding="utf-8")
        assert "SIMULATED DATA" in subprocess.check_output(["pdftotext", svg.with_suffix(".pdf"), "-"], text=True)
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert all("Simulated data" in caption for caption in re.findall(r"<caption>.*?</caption>", page))
    assert "of the mean over people. Brackets mark" in page
    assert "no timing was measured" in page and "The protocol limited the force to 5 N." in page

    export_study(Study(tmp_path / "study"), tmp_path / "csv")
    for file in tmp_path.rglob("*.csv"):
        assert file.stem == "columns" or pd.read_csv(file, nrows=1000).simulated.all(), file
    assert pd.read_csv(tmp_path / "csv" / "answers.csv").synthetic.all()
    trials = pd.read_csv(tmp_path / "csv" / "trials.csv").query("condition == 'wHSC'")
    cells = trials.groupby(["subject", "path"]).max_conflict_force_n.mean()
    people = cells.groupby("subject").mean()
    assert f"{people.mean():.2f} ({people.std():.2f})" in page
    pooled = pd.read_csv(tmp_path / "report" / "people_and_paths.csv").set_index(["measure", "statistic"])
    assert pooled.wHSC["Max conflict force, N", "SD"] == pytest.approx(cells.std())


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two groups of widths on the real device, one person with a mouse, and four who are left out."""
    protocol = f"""title = "{SCRIPT}"
    guidance.enabled = false
    conditions = {{wide = {{task.width_m = 0.02}}, narrow = {{}}}}
    groups = {{young = {{}}, old = {{}}}}
    """
    study = new_study(tmp_path_factory.mktemp("mixed") / "study", protocol + LINE)
    for _ in range(6):
        add_session(study)
    add_session(study, lambda *_: Move(before=("voided",)), device="mock", operator="mouse")
    add_session(study, kind="pilot")
    add_session(study, kind="simulated", operator="virtual")
    add_session(study, die_in_block=2)
    withdraw(study, add_session(study), erase=False, reason=f"Felt unwell {SCRIPT}")
    study.journal.append("amended", {"reason": f"Wider {SCRIPT}", "changes": ["task.width_m"]})
    assert analyze_study(study, study.folder.with_name("out")) == []
    return study, study.folder.with_name("out")


def test_cohorts_are_kept_apart_and_exclusions_explained(mixed):
    study, out = mixed
    tests = pd.read_csv(out / "statistics.csv")
    assert tests.groupby("cohort").n.max().to_dict() == {"participant-munin-hand": 6, "participant-mock-mouse": 1}
    assert tests[tests.cohort == "participant-mock-mouse"].p.isna().all()
    page = words((out / "report.html").read_text(encoding="utf-8"))
    for sentence in (
        "Could not be tested. Needs at least 3 people with values; found 1.",
        "Could not be tested. Every value is 0.",
        "felt no force",
        "8 pilot-munin-hand A pilot session, kept apart",
        "9 simulated-munin-virtual A simulated session, kept apart",
        "10 participant-munin-hand Unfinished session: 1 of 2 trials completed.",
        "11 participant-munin-hand Withdrawn: Felt unwell",
        "The controller ran at 1000 Hz. It missed 0 of",  # no force was asked for, so no limit is named
        "Steering law",
    ):
        assert sentence in page
    assert "Simulated data" not in page
    assert "report" in copies_holding(study, 1)[0]


def test_a_browser_shows_every_figure_and_runs_no_note(mixed, tmp_path):
    """The page is taken away from its folder, and its own ban on scripts is lifted."""
    page = re.sub("<meta http-equiv.*>", "", (mixed[1] / "report.html").read_text(encoding="utf-8"))
    probe = "<script>onload = () => document.body.id = [...document.images].filter(i => i.naturalWidth).length</script>"
    (tmp_path / "alone.html").write_text(page + probe, encoding="utf-8")
    command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "alone.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert f'<body id="{len(list(mixed[1].rglob("*.svg")))}">' in shown
    assert shown.count("<script>") == 1
    assert shown.count("&lt;script&gt;document.title") == 8  # title, heading, 2 settings, 2 voidings, amendment, reason


def test_with_no_complete_session_the_report_says_so(tmp_path):
    study = new_study(tmp_path / "study")
    with pytest.raises(Refusal, match="no sessions yet"):
        analyze_study(study, tmp_path / "out")
    add_session(study, die_in_block=1)
    assert "no complete session" in analyze_study(study, tmp_path / "out")[0]
    assert "Nothing could be tested" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "out" / "statistics.csv").empty
