"""What a task's or procedure's report is written against: ours and a lab's own alike. See docs/own-reports.md.

It is slow to import, so import it only where `report` is called.
"""

from experiment.analysis.attribution import of_conditions, paragraphs
from experiment.analysis.cohort import TRIAL, Cohort
from experiment.analysis.columns import DESIGN
from experiment.analysis.labels import Labels, Look
from experiment.analysis.layout import position
from experiment.analysis.wording import counted, level, listed, subjects
from experiment.storage.session import Session

__all__ = [
    "DESIGN",
    "TRIAL",
    "Cohort",
    "Labels",
    "Look",
    "Session",
    "counted",
    "level",
    "listed",
    "of_conditions",
    "paragraphs",
    "position",
    "subjects",
]
