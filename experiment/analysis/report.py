"""report.html: one page that needs no other file. The answers come first, and what few will read is folded away."""

import base64
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2

from experiment.analysis import report_tables, results_paragraph, wording
from experiment.analysis.apa import unbroken
from experiment.analysis.attribution import every_setting, in_visits
from experiment.analysis.cohort import Cohort
from experiment.analysis.concerns import concerns
from experiment.analysis.condition_wording import first_mentions
from experiment.analysis.dataset import Dataset
from experiment.analysis.figures import Figures
from experiment.analysis.findings import Findings
from experiment.analysis.hypothesis_sentences import of_estimate, of_factors
from experiment.analysis.measure_sentences import of_measure
from experiment.analysis.methods import methods
from experiment.analysis.protocol_hash import hash_at_freeze, hash_of_session
from experiment.analysis.selection import LeftOut, cohort_of

LIBRARIES = ("munin-experiment", "numpy", "scipy")


class Section(NamedTuple):
    findings: Findings
    figures: Figures


def write_report(file: Path, dataset: Dataset, sections: list[Section], left_out: list[LeftOut]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    of_sentences = (first_mentions, of_estimate, of_factors, of_measure, shared_notes, unbroken)
    helpers = (cohort_of, concerns, data_address, every_setting, methods, versions, *of_sentences)
    environment.globals |= {helper.__name__: helper for helper in helpers}
    environment.globals |= {"wording": wording, "results_paragraph": results_paragraph, "tables": report_tables}
    study, cohorts = dataset.study, [section.findings.cohort for section in sections]
    page = environment.get_template("report.html").stream(
        title=(cohorts and cohorts[-1].protocol.title) or study.folder.resolve().name,
        sections=sections,
        cohorts_differ_in=_differences(cohorts),
        cohort_title=partial(_title, cohorts),
        left_out=sorted([*left_out, *dataset.damaged], key=lambda left: left[0].subject),
        exclusions=list(dataset.exclusions.values()),
        amendments=study.entries("amended"),
        is_frozen=bool(study.entries("frozen")),
        frozen_hash=hash_at_freeze(study),
        first_hash=lambda cohort: hash_of_session(study.session(int(cohort.people.index[0]))),
        problems=dataset.problems,
        today=date.today(),
        libraries=", ".join(f"{name} {version(name)}" for name in LIBRARIES),
    )
    page.dump(str(file), encoding="utf-8")


def _differences(cohorts: list[Cohort]) -> str:
    differ = [name for name in ("device", "operator") if len({cohort.people[name].iloc[0] for cohort in cohorts}) > 1]
    if len({cohort.name for cohort in cohorts}) < len(cohorts):
        differ.append("their tasks")
    return wording.listed(differ)


def _title(cohorts: list[Cohort], cohort: Cohort) -> str:
    """Those with the same device and operator have one name."""
    if sum(other.name == cohort.name for other in cohorts) == 1:
        return cohort.name
    tasks = wording.listed(dict.fromkeys(cohort.tasks.values()))
    return f"{cohort.name} ({tasks}; {wording.subjects(cohort.people.index)})"


def shared_notes(findings: Findings) -> list[str]:
    """A note that all of several estimates have is said once, below them."""
    notes = [estimate.evidence.result.note for estimates in findings.estimates for estimate in estimates]
    return notes[:1] if len(notes) > 1 and len(set(notes)) == 1 and notes[0] else []


def data_address(svg: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode()


def versions(cohort: Cohort) -> list[tuple[int, str, list[str]]]:
    """Each protocol version's number, its people, and what differs from the one before."""
    rows: list[tuple[int, str, list[str]]] = []
    before = None
    for number, trials in cohort.recorded_trials.groupby("protocol_version"):
        after = cohort.numbered_versions[number]
        people = in_visits(cohort, set(zip(trials.subject, trials.visit, strict=True)))
        rows.append((number, people, before.changes_to(after.stored, after.models) if before else []))
        before = after
    return rows
