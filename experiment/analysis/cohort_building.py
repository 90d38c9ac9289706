"""A cohort from the tables of its members."""

import pandas as pd

from experiment.analysis.cohort import PERSON_IN_CELL, Cohort
from experiment.analysis.columns import TABLES
from experiment.analysis.forms import Subscale, subscales
from experiment.analysis.selection import cohort_of
from experiment.analysis.tables import Tables
from experiment.analysis.versions import Version
from experiment.storage.study import Session


def make_cohort(tables: Tables, members: list[Session], with_excluded: bool = False) -> Cohort:
    """Of `members`, whom `tables` holds. `with_excluded` puts the excluded people and trials back."""
    dataset, reader = tables.dataset, tables.reader
    subjects = [session.subject for session in members if with_excluded or not dataset.is_excluded(session.subject)]
    frames = {name: tables[name].to_pandas() for name in tables.columns if name != "events"}
    frames["measures"] = tables.person_measures(with_excluded)
    frames["at_bounds"] = tables.person_measures(with_excluded, at_bounds=True)
    frames = {name: frame[frame.subject.isin(subjects)] for name, frame in frames.items()}
    if with_excluded:
        frames = {
            name: frame.assign(excluded=False) if "excluded" in frame else frame for name, frame in frames.items()
        }
    frames |= {name: _of_trials(frames[name], frames["trials"]) for name in ("answers", "scores")}
    phases = frames["trials"].groupby("condition").phase.nunique(dropna=False)
    for name in ("trials", "attempts", "answers", "scores", "measures", "at_bounds"):
        frames[name] = with_cells(frames[name], phases.index[phases > 1])
    versions = {subject: dataset.versions[subject] for subject in subjects}
    numbered = {version.number: version for subject in subjects for version in dataset.visit_versions[subject].values()}
    answers, scores = (frames[name][~frames[name].excluded] for name in ("answers", "scores"))
    scores, scales = _split_by_scale(scores, numbered, tables.taken)
    return Cohort(
        name=cohort_of(members[0]),
        plan=dataset.plan,
        people=frames["participants"].set_index("subject"),
        versions=versions,
        numbered_versions=numbered,
        recorded_trials=frames["trials"],
        attempts=frames["attempts"],
        answers=answers,
        scores=scores,
        quality=frames["quality"],
        person_measures=frames["measures"].set_index(PERSON_IN_CELL)[list(reader.measures)],
        exported={name: frames[name] for name in tables.columns if name not in TABLES},
        factors=tables.factors,
        between=tables.between,
        subscales=scales,
        records=reader.metrics | reader.measures,
        filtered_channels=reader.filtered_channels,
        report=reader.report,
        records_of_tasks=reader.of_tasks,
        differences={place: differing for place, differing in tables.differences.items() if place[0] in subjects},
        measures_at_bounds=frames["at_bounds"].set_index(PERSON_IN_CELL)[list(reader.measures)],
        devices={subject: tables.devices[subject] for subject in subjects},
    )


def _of_trials(forms: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Without the forms of voided attempts. One that followed a mixed block counts for each of its conditions."""
    completed = pd.MultiIndex.from_frame(trials[["subject", "attempt"]].astype(float))
    voided = forms.attempt.notna() & ~pd.MultiIndex.from_frame(forms[["subject", "attempt"]].astype(float)).isin(
        completed
    )
    conditions = trials[["subject", "block", "condition"]].drop_duplicates()
    mixed = forms[forms.condition.isna()].drop(columns="condition").merge(conditions, "left", ["subject", "block"])
    return pd.concat([forms[forms.condition.notna() & ~voided], mixed], ignore_index=True)


def with_cells(table: pd.DataFrame, in_several_phases: pd.Index) -> pd.DataFrame:
    phases = table.phase.fillna("")
    cells = [
        f"{condition} ({phase})" if phase and condition in in_several_phases else condition
        for condition, phase in zip(table.condition, phases, strict=True)
    ]
    return table.assign(phase=phases, cell=pd.Series(cells, table.index, table.condition.dtype))


def _split_by_scale(
    scores: pd.DataFrame, versions: dict[int, Version], taken: set[str]
) -> tuple[pd.DataFrame, dict[str, Subscale]]:
    """The subscales that were rated in a cell. Where an amendment changed a scale, its scores get a new column."""
    rated, found = scores[scores.cell.notna()], {}
    columns: dict[tuple[str, Subscale], str] = {}
    values: dict[str, list[pd.Series]] = {}
    for number, version in sorted(versions.items()):
        forms, of_version = version.questionnaires.values(), rated[rated.protocol_version == number]
        for form in (form for form in forms if form.name in set(of_version.questionnaire)):
            for name, scale in subscales(form, forms, taken).items():
                column = columns.setdefault((name, scale), f"{name}_v{number}" if name in found else name)
                found[column] = scale
                values.setdefault(column, []).append(of_version[name][of_version.questionnaire == form.name])
    split = {column: pd.concat(parts) for column, parts in values.items()}
    return scores.assign(**{column: rows[~rows.index.duplicated()] for column, rows in split.items()}), found
