"""An attempt is measured once, and again whenever anything that its numbers depend on has changed."""

import shutil

import pytest

from experiment.analysis import code_digest, measuring
from experiment.analysis.dataset import read_dataset
from experiment.analysis.tables import Tables
from experiment.engine.creation import create_study
from experiment.engine.design import Design
from experiment.engine.enrolment import withdraw
from experiment.export.backup import back_up
from experiment.simulation.cohort import simulate
from experiment.simulation.temporary_study import analysed, rehearsed, study_files, temporary_study
from experiment.storage import checksums
from experiment.storage.measured import MEASURED
from experiment.storage.study import Study
from experiment.storage.unwritten import UnwrittenRecording
from protocols.plugins import trust
from tests.psychophysics.studies import short
from tests.studies import BRIEF, write_protocol

MINE = """from experiment.plugins import Metric
HIGHEST = Metric("highest_m", "Highest", "m", lambda trial: trial.filtered("slave_y_m").max())
"""


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    (folder / "mine.py").write_text(MINE, encoding="utf-8")
    study = create_study(folder / "study", write_protocol(folder / "p.toml", {"plugins": ["mine.py"]} | BRIEF), seed=1)
    list(simulate(study, 2))
    return study


@pytest.fixture
def study(simulated, tmp_path):
    trust(shutil.copytree(simulated.folder, tmp_path / "study"))
    return Study(tmp_path / "study")


@pytest.fixture
def measured(study, monkeypatch):
    """Gives the trials, the warnings, and how many attempts had to be measured for them."""
    calls, measure_anew = [], measuring.Measurer._measure
    monkeypatch.setattr(measuring.Measurer, "_measure", lambda *arguments: calls.append(1) or measure_anew(*arguments))

    def measure():
        calls.clear()
        dataset = read_dataset(Study(study.folder))
        tables = Tables(dataset, observing=True).add_all(dataset.sessions)
        return tables["trials"], dataset.problems, len(calls)

    return measure


def test_the_second_time_nothing_is_measured_and_the_report_is_the_same(study, measured, tmp_path, munin):
    first, _, count = measured()
    second, problems, again = measured()
    assert (count, again, problems) == (4, 0, []) and second.equals(first)
    munin("analyze", study.folder, tmp_path / "with")
    for session in study.sessions():
        (session.folder / MEASURED).unlink()
    munin("analyze", study.folder, tmp_path / "without")
    files = [
        file.relative_to(tmp_path / "with")
        for file in (tmp_path / "with").rglob("*")
        if file.suffix in (".csv", ".svg")
    ]
    assert len(files) > 5
    assert all((tmp_path / "with" / file).read_bytes() == (tmp_path / "without" / file).read_bytes() for file in files)


def test_another_plan_measures_again(study, measured):
    before, _, _ = measured()
    with study.protocol_file.open("a", encoding="utf-8") as file:
        file.write("\n[analysis]\nfilter_hz = 1.0\n")
    after, _, count = measured()
    assert count == 4 and after["highest_m"] != before["highest_m"]


def test_a_labs_mended_metric_measures_again(study, measured):
    before, _, _ = measured()
    (study.folder / "mine.py").write_text(MINE.replace(".max()", ".max() + 1"), encoding="utf-8")
    after, _, count = measured()
    assert count == 4 and after["highest_m"].to_numpy() == pytest.approx(before["highest_m"].to_numpy() + 1)


def test_a_labs_metric_follows_a_file_that_it_reads(study, measured, tmp_path):
    reading = f"float(open({str(tmp_path / 'gain.txt')!r}).read())"
    (study.folder / "mine.py").write_text(MINE.replace('trial.filtered("slave_y_m").max()', reading), encoding="utf-8")
    for gain in (1, 7):
        (tmp_path / "gain.txt").write_text(str(gain), encoding="utf-8")
        assert set(measured()[0]["highest_m"].to_pylist()) == {gain}


def test_another_munin_measures_again(measured, tmp_path, monkeypatch):
    (source := tmp_path / "installed" / "experiment").mkdir(parents=True)
    monkeypatch.setattr(code_digest, "ROOT", source.parent)
    monkeypatch.setattr(code_digest, "_of_munin", code_digest._of_munin.__wrapped__)
    counts = []
    for text in ("old", "old", "new"):
        (source / "metrics.py").write_text(text, encoding="utf-8")
        counts.append(measured()[2])
    assert counts == [4, 0, 4]


def test_other_samples_are_measured_again_even_if_they_are_intact_and_as_long(study, measured):
    measured()
    file = study.session(1).folder / "samples-001.arrows"
    data = file.read_bytes()
    stamp = checksums.STAMP.search(data)
    head = data[: int(stamp[2], 16)].replace(stamp[0], checksums.BLANK).replace(b"meaning", b"Meaning", 1)
    file.write_bytes(checksums.stamped(head, 0) + data[len(head) :])
    assert measured()[1:] == ([], 1)


def test_damage_is_told_every_time_and_a_damaged_cache_is_passed_over(study, measured):
    first, _, _ = measured()
    cache = study.session(2).folder / MEASURED
    cache.write_bytes(cache.read_bytes().replace(b"0.", b"9.", 20))
    after, _, count = measured()
    assert count == 2 and after.equals(first)
    file = study.session(1).folder / "samples-001.arrows"
    data, middle = file.read_bytes(), file.stat().st_size // 2
    file.write_bytes(data[:middle] + bytes(len(data) - middle))
    for _ in range(2):
        trials, (problem,), count = measured()
        assert "samples-001.arrows is damaged" in problem and count == 1 and trials["highest_m"].null_count == 1


def test_it_is_in_no_backup_and_is_erased_with_the_person(study, measured, tmp_path):
    measured()
    back_up(study, tmp_path / "backup")
    assert len(list(study.folder.rglob(f"{MEASURED}*"))) == 2 and not list((tmp_path / "backup").rglob(f"{MEASURED}*"))
    (elsewhere := tmp_path / "disk").mkdir()
    study.session(1).folder.symlink_to(study.session(1).folder.rename(elsewhere / "one"))
    withdraw(study, study.session(1), erase=True)
    assert not list(elsewhere.iterdir())


def test_a_rehearsal_writes_no_samples_and_finds_what_a_stored_study_does(tmp_path, monkeypatch):
    monkeypatch.setattr(UnwrittenRecording, "most_ticks", 1000)  # so that trials span recordings
    stored = short(tmp_path, "stiffness", 4, block={"trial_questionnaires": ["confidence"]})
    files = study_files(stored.settings(), Design.prepare(stored.protocol(), stored.folder), stored.folder)
    list(simulate(stored, 1))
    with temporary_study(files, stored.seed) as study:
        cohort = rehearsed(study, 1)
        assert not list(study.folder.rglob("*.arrows"))
    expected = analysed(stored)
    assert cohort.trials.equals(expected.trials) and cohort.exported["responses"].equals(expected.exported["responses"])
    assert cohort.exported["responses"].reference_depth_m.count() == 4
