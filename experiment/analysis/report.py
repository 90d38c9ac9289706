"""report.html: one page that needs no other file."""

import base64
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from experiment.analysis import wording
from experiment.analysis.attribution import every_setting, in_visits
from experiment.analysis.cohort import Cohort
from experiment.analysis.dataset import Dataset
from experiment.analysis.findings import Findings
from experiment.analysis.hypothesis_wording import claim
from experiment.analysis.inference import Result
from experiment.analysis.methods import methods
from experiment.analysis.outliers import rule
from experiment.analysis.protocol_hash import hash_at_freeze, hash_of_session
from experiment.analysis.selection import LeftOut, cohort_of

LIBRARIES = ("munin-experiment", "numpy", "scipy")
MAX_PATHS = 8  # listed in the summary
OUTCOMES = ["completed", "timeout", "voided", "interrupted"]


class Section(NamedTuple):
    findings: Findings
    figures: list[tuple[Path, str]]  # each SVG file with its caption


def write_report(file: Path, dataset: Dataset, sections: list[Section], left_out: list[LeftOut]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (attempt_counts, by_family, cohort_of, data_address, every_setting, methods, person_quality, remarks)
    environment.globals |= {helper.__name__: helper for helper in (*helpers, claim, rule, summary, versions)}
    page = environment.get_template("report.html").stream(
        wording=wording,
        title=(sections and sections[-1].findings.cohort.protocol.title) or dataset.study.folder.resolve().name,
        sections=sections,
        left_out=sorted([*left_out, *dataset.damaged], key=lambda each: each[0].subject),
        exclusions=list(dataset.exclusions.values()),
        amendments=dataset.study.entries("amended"),
        is_frozen=bool(dataset.study.entries("frozen")),
        frozen_hash=hash_at_freeze(dataset.study),
        first_hash=lambda cohort: hash_of_session(dataset.study.session(int(cohort.people.index[0]))),
        problems=dataset.problems,
        today=date.today(),
        libraries=", ".join(f"{name} {version(name)}" for name in LIBRARIES),
    )
    page.dump(str(file), encoding="utf-8")


def by_family(results: list[Result]) -> dict[tuple[str, str], list[Result]]:
    families: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        families.setdefault((result.family, result.metric), []).append(result)
    return families


def data_address(svg: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode()


def versions(cohort: Cohort) -> list[tuple[int, str, list[str]]]:
    """Each protocol version's number, its people, and what differs from the one before."""
    rows: list[tuple[int, str, list[str]]] = []
    before = None
    for number, trials in cohort.recorded_trials.groupby("protocol_version"):
        own = cohort.numbered_versions[number]
        people = in_visits(cohort, set(zip(trials.subject, trials.visit, strict=True)))
        rows.append((number, people, before.changes_to(own.stored, own.models) if before else []))
        before = own
    return rows


def summary(cohort: Cohort, people: pd.Index) -> list[tuple[str, bool, list[str]]]:
    """Rows of mean (SD) over people, by cell: each measure, and then (flagged) that measure on each path."""
    paths, rows = cohort.path_means[cohort.path_means.index.isin(people, "subject")], []
    for name in dict.fromkeys([*cohort.measures, *cohort.means]):
        means = cohort.means[name].loc[people]
        if means.isna().all(axis=None):
            continue
        digits = _digits(means)
        rows.append((cohort.label(name), False, _described(means, digits)))
        if name in cohort.metrics and 1 < len(paths.index.unique("path")) <= MAX_PATHS:
            for path, values in paths[name].groupby("path"):
                by_cell = values.unstack("cell").reindex(columns=cohort.cells.index)
                rows.append((f"Path {path}", True, _described(by_cell, digits)))
    return rows


def _digits(means: pd.DataFrame) -> int:
    """Enough for the spread, and for the smallest cell beside one that is far larger."""
    sizes = means.abs().mean()
    return max(wording.digits_for(means.std().fillna(sizes).max()), wording.digits_for(sizes[sizes > 1e-9].min()))


def _described(by_person: pd.DataFrame, digits: int) -> list[str]:
    """Each column, with its own n if somebody's value is missing."""
    cells = []
    for mean, sd, count in zip(by_person.mean(), by_person.std(), by_person.count(), strict=True):
        text = wording.number(mean, digits) if count else ""
        if count > 1:
            text += f" ({wording.number(sd, digits)})"
        if 0 < count < len(by_person):
            text += f", n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{count}"
        cells.append(text)
    return cells


def attempt_counts(cohort: Cohort) -> pd.DataFrame:
    attempts, trials, scores = cohort.attempts, cohort.trials, cohort.scores
    outcomes = dict.fromkeys([*OUTCOMES, *attempts.outcome])
    counted = {outcome.replace("_", " ").capitalize(): attempts[attempts.outcome == outcome] for outcome in outcomes}
    counted["Trials skipped"] = trials[trials.status == "skipped"]
    counted["Trials with a gap in the samples"] = trials[trials.has_gap.eq(True)]
    counted["Trials whose samples are lost"] = trials[(trials.status == "completed") & trials.longest_gap_s.isna()]
    counted["Questionnaires declined"] = scores[scores.declined]
    counts = pd.DataFrame({name: rows.cell.value_counts() for name, rows in counted.items()})
    return counts.reindex(cohort.cells.index).fillna(0).astype(int).T


def person_quality(cohort: Cohort) -> pd.DataFrame:
    by_person = cohort.quality.groupby("subject")
    sums = by_person[["ticks", "missed_ticks", "saturated_ticks", "lost_frames", "dropped_frames"]].sum().astype(int)
    return sums.assign(longest_gap_ms=1000 * by_person.longest_gap_s.max())


def remarks(cohort: Cohort) -> list[dict[str, Any]]:
    """Each voided attempt and skipped trial, with the experimenter's reason."""
    voided = cohort.attempts[cohort.attempts.outcome == "voided"].assign(what="Attempt voided")
    skipped = cohort.all_trials[cohort.all_trials.status == "skipped"].assign(what="Trial skipped")
    rows = pd.concat([voided, skipped]).sort_values(["subject", "block", "trial"])
    return rows.fillna({"reason": ""}).to_dict("records")
