"""What holds across a study's people: the plan, their protocol versions, exclusions, and who cannot be read."""

from dataclasses import dataclass

from experiment.analysis.exclusions import Exclusion, Place, exclusions
from experiment.analysis.output import one_at_a_time
from experiment.analysis.plan import AnalysisPlan, present_plan
from experiment.analysis.selection import cohort_of
from experiment.analysis.versions import Version, version_of
from experiment.errors import Refusal
from experiment.storage.study import Session, Study


@dataclass
class Dataset:
    study: Study
    everyone: list[Session]  # who can be read
    sessions: list[Session]  # of those, who was asked for
    damaged: list[tuple[Session, str]]  # who was asked for and cannot be read, and why
    plan: AnalysisPlan
    versions: dict[int, Version]  # by subject
    exclusions: dict[tuple[int, Place], Exclusion]
    problems: list[str]  # warnings; whatever reads the data adds to them

    def is_excluded(self, subject: int, place: Place = None) -> bool:
        return (subject, None) in self.exclusions or (subject, place) in self.exclusions

    def cohorts(self, sessions: list[Session]) -> list[list[Session]]:
        """These complete sessions in sets that may be analysed together. Each has somebody who is not excluded."""
        alike: dict[tuple[str, str], list[Session]] = {}
        for session in sessions:
            alike.setdefault((cohort_of(session), self.versions[session.subject].protocol.task.name), []).append(
                session
            )
        return [members for members in alike.values() if not all(self.is_excluded(each.subject) for each in members)]


def read_dataset(study: Study, subject: str | int | None = None) -> Dataset:
    """Of everyone, or of one person."""
    wanted = study.sessions() if subject is None else [study.session(subject)]
    everyone, unreadable = study.readable_sessions()
    damaged = [(each, unreadable[each.label]) for each in wanted if each.label in unreadable]
    if len(damaged) == len(wanted) > 0:
        raise Refusal(damaged[0][1])
    sessions = [each for each in wanted if each.label not in unreadable]
    stored = [each for each in everyone if not each.to_erase]
    problems = list(unreadable.values()) if subject is None else []
    known: list[Version] = []
    versions = {each.subject: version_of(each, known) for each in one_at_a_time(stored)}
    plan = present_plan(study, stored, problems)
    return Dataset(study, everyone, sessions, damaged, plan, versions, exclusions(study, sessions), problems)
