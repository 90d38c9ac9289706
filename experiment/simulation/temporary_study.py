"""A study that exists only to be simulated and analysed: real sessions, read by the report's own code."""

import io
import tempfile
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from experiment.analysis.cohort import Cohort
from experiment.analysis.cohort_building import make_cohort
from experiment.analysis.dataset import read_dataset
from experiment.analysis.measuring import Measurements, Measurer
from experiment.analysis.own_results import own_result
from experiment.analysis.plan import AnalysisPlan
from experiment.analysis.tables import Tables
from experiment.engine.creation import create_study
from experiment.engine.design import Design, learners
from experiment.progress_bars import Track, untracked
from experiment.simulation.cohort import for_each_person, sit
from experiment.storage.progress import Progress
from experiment.storage.study import MODELS, PROTOCOL, Session, Study
from experiment.storage.unwritten import UnwrittenSamples

Files = dict[str, bytes]  # by their names in the study's folder


def study_files(settings: dict[str, Any], design: Design, folder: Path) -> Files:
    """All that `design`, made from `settings` and the files in `folder`, needs on any computer."""
    protocol, needed = design.protocol, learners(design.protocol)
    named = [*(name for learner in needed.values() for name in learner.files), *protocol.questionnaire_names()]
    named += [phase.trials for phase in protocol.phases if phase.trials]
    files = {name: (folder / name).read_bytes() for name in named if (folder / name).is_file()}
    files |= {name: text.encode() for name, text in protocol.plugins.items() if text}
    for name, write in design.model_writers().items():
        write(model := io.BytesIO())
        files[f"{MODELS}/{name}"] = model.getvalue()
    return files | {PROTOCOL: tomlkit.dumps(settings | {"plugins": list(protocol.plugins)}).encode()}


@contextmanager
def temporary_study(files: Files, seed: int, within: Path | None = None) -> Iterator[Study]:
    """With nobody in it yet."""
    with tempfile.TemporaryDirectory(prefix="study-", dir=within) as temporary:
        folder = Path(temporary)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        yield create_study(folder, folder / PROTOCOL, seed)


def rehearsed(study: Study, subjects: int, jobs: int = 1, track: Track = untracked) -> Cohort:
    """That many virtual participants in a temporary study. Their samples are measured, and never written."""
    people = for_each_person(_measured_as_they_sit, study, subjects, study.seed, jobs)
    return analysed(study, track, dict(track(people, "Simulating", subjects)))


def analysed(study: Study, track: Track = untracked, measured: Mapping[int, Measurements] | None = None) -> Cohort:
    dataset = read_dataset(study)
    tables = Tables(dataset, rehearsed=measured or {})
    return make_cohort(tables.add_all(track(dataset.sessions, "Analysing", len(dataset.sessions))), dataset.sessions)


def _measured_as_they_sit(study: Study, session: Session, design: Design, seed: int) -> tuple[int, Measurements]:
    progress, measurements = session.progress, Measurements()
    measurer = Measurer(session, AnalysisPlan.of(design.protocol), set(), measurements)

    def measure(apart_from: Container[str]) -> None:
        for file in [file for file in unwritten.recordings if file not in apart_from]:
            measurer.of_recording(file, list(progress.attempts.values()))
            del unwritten.recordings[file]

    session.journal.disposable = True
    session.unwritten = unwritten = UnwrittenSamples(lambda: measure(apart_from=_files_of_open_trial(progress)))
    sit(study, session, design, seed, partial(own_result, rehearsed=measurements))
    measure(apart_from=())
    return session.subject, measurements


def _files_of_open_trial(progress: Progress) -> set[str]:
    """A trial of several attempts may go on in a new recording."""
    last = next(reversed(progress.attempts.values()), None)
    if last is None or (last.block, last.trial) in progress.completed_trials:
        return set()
    return {attempt.file for attempt in progress.attempts_at(last.block, last.trial).values()}
