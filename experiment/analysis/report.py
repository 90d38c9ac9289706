"""report.html: one page that needs no other file."""

import base64
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from experiment.analysis import wording
from experiment.analysis.cohort import Cohort
from experiment.analysis.hypotheses import Verdict
from experiment.analysis.inference import Result
from experiment.analysis.methods import methods
from experiment.analysis.selection import Exclusion
from experiment.analysis.tables import cohort_of
from experiment.plugins.task_report import ReportTable
from experiment.storage.journal import Entry

OUTCOMES = ["completed", "timeout", "voided", "interrupted"]


class Section(NamedTuple):
    """All that was found in one cohort."""

    cohort: Cohort
    results: list[Result]
    verdicts: list[Verdict]
    own_tests: list[Result]  # the tasks'
    tables: list[ReportTable]
    figures: list[tuple[Path, str]]  # each SVG file with its caption


def write_report(
    file: Path,
    title: str,
    sections: list[Section],
    excluded: list[Exclusion],
    amendments: list[Entry],
    problems: list[str],
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (by_family, methods, cohort_of, summary, attempt_counts, person_quality, remarks, data_address)
    environment.globals |= {helper.__name__: helper for helper in helpers} | {"wording": wording}
    page = environment.get_template("report.html").stream(
        title=title,
        sections=sections,
        excluded=excluded,
        amendments=amendments,
        problems=problems,
        today=date.today(),
        versions=", ".join(f"{name} {version(name)}" for name in ("munin-experiment", "pingouin", "scipy")),
    )
    page.dump(str(file), encoding="utf-8")


def by_family(results: list[Result]) -> dict[tuple[str, str], list[Result]]:
    families: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        families.setdefault((result.family, result.metric), []).append(result)
    return families


def data_address(svg: Path) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.read_bytes()).decode()


def _mean_and_sd(values: pd.Series) -> str:
    spread = f" ({wording.number(values.std())})" if values.count() > 1 else ""
    return wording.number(values.mean()) + spread if values.count() else ""


def summary(cohort: Cohort, people: pd.Index) -> list[tuple[str, bool, list[str]]]:
    """Rows of mean (SD) by condition: each measure over all its cells, then (flagged) on each path."""
    cells, rows = cohort.cells.reset_index(), []
    cells = cells[cells.subject.isin(people)]

    def by_condition(part: pd.DataFrame, metric: str) -> list[str]:
        return [_mean_and_sd(part[metric][part.condition == name]) for name in cohort.conditions]

    for metric in cohort.metrics:
        rows.append((cohort.label(metric), False, by_condition(cells, metric)))
        if cells.path.nunique() > 1:
            rows += [(f"Path {path}", True, by_condition(part, metric)) for path, part in cells.groupby("path")]
    for name in cohort.measures[len(cohort.metrics) :]:
        rows.append(
            (cohort.label(name), False, [_mean_and_sd(values) for _, values in cohort.means[name].loc[people].items()])
        )
    return rows


def attempt_counts(cohort: Cohort) -> pd.DataFrame:
    attempts, trials, scores = cohort.attempts, cohort.trials, cohort.scores
    outcomes = dict.fromkeys([*OUTCOMES, *attempts.outcome])
    counted = {outcome.replace("_", " ").capitalize(): attempts[attempts.outcome == outcome] for outcome in outcomes}
    counted["Trials skipped"] = trials[trials.status == "skipped"]
    counted["Trials with a gap in the samples"] = trials[trials.has_gap.eq(True)]
    counted["Trials whose samples are lost"] = trials[(trials.status == "completed") & trials.longest_gap_s.isna()]
    counted["Questionnaires declined"] = scores[scores.declined]
    counts = pd.DataFrame({name: rows.condition.value_counts() for name, rows in counted.items()})
    return counts.reindex(cohort.conditions).fillna(0).astype(int).T


def person_quality(cohort: Cohort) -> pd.DataFrame:
    by_person = cohort.quality.groupby("subject")
    sums = by_person[["ticks", "missed_ticks", "saturated_ticks", "lost_frames"]].sum().astype(int)
    return sums.assign(longest_gap_ms=1000 * by_person.longest_gap_s.max())


def remarks(cohort: Cohort) -> list[dict[str, Any]]:
    """Each voided attempt and skipped trial, with the experimenter's reason."""
    voided = cohort.attempts[cohort.attempts.outcome == "voided"].assign(what="Attempt voided")
    skipped = cohort.all_trials[cohort.all_trials.status == "skipped"].assign(what="Trial skipped")
    rows = pd.concat([voided, skipped]).sort_values(["subject", "block", "trial"])
    return rows.fillna({"reason": ""}).to_dict("records")
