"""What holds across a study's people: the plan, their protocol versions, exclusions, and who cannot be read."""

from dataclasses import dataclass, field
from functools import cached_property

from experiment.analysis.exclusions import Exclusion, Place, exclusions
from experiment.analysis.output import one_at_a_time
from experiment.analysis.plan import AnalysisPlan, present_plan
from experiment.analysis.selection import Selection, cohort_of, select, why_unusable
from experiment.analysis.versions import Version, versions_of
from experiment.errors import Refusal
from experiment.storage.session import shared_codes, why_unreadable
from experiment.storage.study import Session, Study


@dataclass
class Dataset:
    study: Study
    everyone: list[Session]  # who can be read
    sessions: list[Session]  # of those, who was asked for
    damaged: list[tuple[Session, str]]  # who was asked for and cannot be read, and why
    plan: AnalysisPlan
    visit_versions: dict[int, dict[int, Version]]  # by subject and visit
    exclusions: dict[tuple[int, Place], Exclusion]
    problems: list[str]  # warnings; whatever reads the data adds to them
    unusable: dict[int, str] = field(default_factory=dict)  # by subject: why no report can have them, or nothing

    @cached_property
    def versions(self) -> dict[int, Version]:
        """By subject, that of their last visit."""
        return {subject: by_visit[max(by_visit)] for subject, by_visit in self.visit_versions.items()}

    def version_in(self, subject: int, visit: int | None) -> Version | None:
        """Without a visit, the last one's. None for somebody who is erased or cannot be read."""
        return self.visit_versions.get(subject, {}).get(visit or 0, self.versions.get(subject))

    def is_excluded(self, subject: int, place: Place = None) -> bool:
        return (subject, None) in self.exclusions or (subject, place) in self.exclusions

    def selection(self, kind: str | None = None) -> Selection:
        return select(self.sessions, self.unusable, kind)

    def cohorts(self, sessions: list[Session]) -> list[list[Session]]:
        """These complete sessions in sets that may be analysed together. Each has somebody who is not excluded."""
        cohorts: list[list[Session]] = []
        for session in sessions:
            alike = (members for members in cohorts if all(self._go_together(session, other) for other in members))
            if members := next(alike, None):
                members.append(session)
            else:
                cohorts.append([session])
        return [members for members in cohorts if not all(self.is_excluded(member.subject) for member in members)]

    def _go_together(self, one: Session, other: Session) -> bool:
        """An amendment may add a task. One that gives a condition another task has begun another study."""
        first, second = (self.versions[session.subject].protocol for session in (one, other))
        if cohort_of(one) != cohort_of(other):
            return False
        return first is second or (bool(first.tasks.keys() & second.tasks.keys()) and not first.retasked(second))


def read_dataset(study: Study, subject: str | int | None = None) -> Dataset:
    """Of everyone, or of one person. Each journal is read once, and let go."""
    wanted = study.sessions() if subject is None else [study.session(subject)]
    asked = {session.subject for session in wanted}
    known: list[Version] = []
    excluded: dict[tuple[int, Place], Exclusion] = {}
    unreadable, unusable, versions, codes = {}, {}, {}, {}
    losses = study.journal.losses()
    for session in one_at_a_time(study.sessions()):
        if problem := why_unreadable(session):
            unreadable[session.label] = problem
            continue
        unusable[session.subject] = why_unusable(session)
        if not session.to_erase:
            versions[session.subject], codes[session.subject] = versions_of(session, known), session.code
            if session.subject in asked:
                losses += session.losses()
                excluded |= exclusions(study, [session])

    damaged = [(session, unreadable[session.label]) for session in wanted if session.label in unreadable]
    if len(damaged) == len(wanted) > 0:
        raise Refusal(damaged[0][1])
    everyone = [session for session in study.sessions() if session.subject in unusable]
    sessions = [session for session in wanted if session.subject in unusable]
    problems = list((unreadable | study.unlisted()).values()) if subject is None else []
    problems += losses
    problems += dict.fromkeys(notice for number, notice in shared_codes(codes).items() if number in asked)
    plan = present_plan(study, [session for session in everyone if session.subject in versions], problems)
    return Dataset(study, everyone, sessions, damaged, plan, versions, excluded, problems, unusable)
