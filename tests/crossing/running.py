"""Runs the people of a generated study on a virtual clock, and keeps what each was shown."""

import sys
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from experiment.cli import equipment, sessions, studies
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol
from experiment.engine.remote import Caller
from experiment.engine.screen import Notice, Response
from experiment.simulation.cohort import simulate
from experiment.storage.progress import Person
from experiment.storage.session import Session
from tests.crossing.written import SUBJECTS, Written
from tests.studies import rows_of

REASON = "The drag was too light"


@dataclass
class Outcome:
    """Of one person."""

    written: Written  # before any amendment
    versions: dict  # what was written, by visit
    session: Session
    views: list  # all that their window showed. Empty after `simulate`, which has none
    tables: Path
    report: str

    @property
    def blocks(self):
        return list(self.session.progress.blocks.values())

    def rows(self, table):
        return [row for row in rows_of(self.tables / table) if row["subject"] == str(self.session.subject)]


class Window:
    """Stands in for the participant's, behind any mirror."""

    def __init__(self, views, study, subject):
        self._views, self._study, self._subject = views, study, subject

    def frame(self, view):
        self._views.append(view)
        if isinstance(view, Notice):
            self._decide()
        return Response()

    def _decide(self):
        """As an experimenter at the console, for the least value."""
        session = self._study.session(self._subject)
        awaited = session.progress.open_decision
        with closing(Caller(self._study.live_folder / f"{session.label}.json")) as caller:
            caller.send("decide", setting=awaited.setting, value=awaited.least, reason="The gentlest")

    def record(self, file):
        pass

    def close(self):
        pass


def visits(written):
    return sorted({1, *(phase["visit"] for phase in written.phases)})


def versions(written, subject):
    """The first person goes on under the amendment, the second as before it, and the others begin after it."""
    later = written.amended() if written.amendment else written
    if subject == 1:
        return {visit: later if visit > 1 else written for visit in visits(written)}
    return dict.fromkeys(visits(written), written if subject == 2 else later)


def run_people(written, study):
    """Returns the views of each subject."""
    views = defaultdict(list)
    if not written.needs_an_experimenter:
        list(simulate(study, len(SUBJECTS), jobs=1))
        return views
    design = Design.prepare(study.protocol(), study.folder, keep_models=True)
    for subject in SUBJECTS:
        if subject == 3 and written.amendment:
            written.amended().save(study.folder, "protocol.toml")
            studies.amend(study.folder, REASON)
            design = Design.prepare(study.protocol(), study.folder, keep_models=True)
        # The command would call a virtual person simulated, and those freeze nothing.
        person = Person(language=written.languages.get(subject, ""), mirrored=subject in written.mirrored)
        enrol(study, design, subject, "participant", "mock", "mock", "virtual", person)
        _visit(study, subject, views[subject])
    for _ in visits(written)[1:]:
        for subject in SUBJECTS:
            choice = {1: True, 2: False}.get(subject) if written.amendment else None
            _visit(study, subject, views[subject], choice)
    return views


def _visit(study, subject, views, amended=None):
    window_module = SimpleNamespace(
        ParticipantWindow=lambda *_, **__: Window(views, study, subject), TaskArea=lambda *_, **__: None
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "experiment.display.window", window_module)
        patch.setattr(equipment, "require_screen", lambda screen: None)
        sessions.run(study.folder, str(subject), speed="max", resume=True, amended=amended)
