"""The data of people who may be analysed together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from experiment.analysis.averages import condition_means, path_means
from experiment.analysis.columns import TABLES
from experiment.analysis.output import one_at_a_time
from experiment.analysis.tables import Tables, cohort_of, questionnaires_of, subscale_column
from experiment.analysis.trials import TrialReader
from experiment.plugins.metric import Metric
from experiment.plugins.task_report import TaskReport
from experiment.storage.study import Session
from protocols.analysis import Analysis
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from questionnaires.scoring import score_range


@dataclass
class Subscale:
    questionnaire: str
    items: tuple[int, ...]
    lowest: float
    highest: float


@dataclass
class Cohort:
    """Complete sessions of one kind of person, on one device, with one kind of operator."""

    name: str
    protocol: Protocol  # the latest person's; it gives the hypotheses and the significance level
    people: pd.DataFrame  # participants.csv, indexed by subject
    settings: pd.DataFrame  # by subject: the rate, the [analysis] table and a hash of the protocol
    all_trials: pd.DataFrame
    attempts: pd.DataFrame
    answers: pd.DataFrame
    scores: pd.DataFrame
    quality: pd.DataFrame
    subscales: dict[str, Subscale]  # by column of scores
    records: dict[str, Metric]  # of the tasks' metrics and per-person measures
    person_measures: pd.DataFrame  # by subject and condition
    exported: dict[str, pd.DataFrame]  # the tasks' own tables
    reports: list[tuple[TaskReport, set[str]]]  # each with its task's conditions

    @cached_property
    def tasks(self) -> list[tuple[TaskReport, "Cohort"]]:
        """Each task's report, with the cohort cut down to that task's conditions."""
        return [(report, self._only(names)) for report, names in self.reports]

    def _only(self, conditions: set[str]) -> "Cohort":
        trials, attempts = (table[table.condition.isin(conditions)] for table in (self.all_trials, self.attempts))
        return replace(self, all_trials=trials, attempts=attempts)

    def label(self, measure: str) -> str:
        return self.records[measure].caption if measure in self.records else measure.replace("_", " ").capitalize()

    def by_rank(self, measure: str) -> bool:
        return measure in self.records and self.records[measure].test == "ranks"

    @property
    def analysis(self) -> Analysis:
        return self.protocol.analysis

    @property
    def simulated(self) -> bool:
        return bool(self.people.simulated.any())

    @property
    def alpha(self) -> float:
        return self.protocol.analysis.alpha

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self.all_trials[self.all_trials.condition != TRAINING]

    @cached_property
    def conditions(self) -> list[str]:
        done = list(self.trials.condition.unique())
        return [name for name in dict.fromkeys([*self.protocol.conditions, *done]) if name in done]

    @cached_property
    def groups(self) -> dict[str, pd.Index]:
        """Each group's people. Empty unless there are two groups or more."""
        names = dict.fromkeys([*self.protocol.groups, *self.people.group.dropna()])
        return {name: self.people.index[self.people.group == name] for name in names} if len(names) > 1 else {}

    @cached_property
    def positions(self) -> pd.DataFrame:
        """By person and condition, the block in which they did it; NaN if they did not."""
        blocks = self.trials.groupby(["subject", "condition"]).block.first().unstack()
        return blocks.reindex(index=self.people.index, columns=self.conditions)

    @cached_property
    def reported(self) -> list[str]:
        """What the tasks report by default, and what the hypotheses name."""
        named = {name for each in self.protocol.hypotheses for name in each.metrics}
        return [name for name, each in self.records.items() if each.test != "none" and (each.reported or name in named)]

    @cached_property
    def metrics(self) -> list[str]:
        """Those that are taken of each trial, and have values."""
        return [name for name in self.reported if name in self.trials and self.trials[name].notna().any()]

    @property
    def measures(self) -> list[str]:
        return [*self.metrics, *(name for name in self.reported if name in self.person_measures), *self.subscales]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Each metric's mean by subject, condition and path. NaN if all the cell's trials were skipped."""
        return path_means(self.trials, self.metrics)

    @cached_property
    def means(self) -> dict[str, pd.DataFrame]:
        """Each measure by person and condition. An empty cell empties the mean, since paths differ."""
        subscales = self.scores.groupby(["subject", "condition"])[list(self.subscales)].mean()
        metrics = condition_means(self.trials, self.metrics)
        columns = [*metrics.items(), *self.person_measures.items(), *subscales.items()]
        return {name: values.unstack().reindex_like(self.positions).astype(float) for name, values in columns}

    @property
    def measures_with_values(self) -> list[str]:
        return [name for name in self.measures if self.means[name].notna().any(axis=None)]

    def conditions_with(self, measure: str) -> list[str]:
        """Where the measure was taken at all: a rating needs its questionnaire, and a metric may need a setting."""
        if measure in self.subscales:
            taken = self.scores[self.scores.questionnaire == self.subscales[measure].questionnaire]
        elif measure in self.person_measures:
            taken = self.person_measures[measure].dropna().reset_index()
        else:
            taken = self.trials[self.trials[measure].notna()]
        return [name for name in self.conditions if name in set(taken.condition)]


def read_cohort(sessions: Iterable[Session], problems: list[str]) -> Cohort:
    reader = TrialReader(observing=True)
    tables = Tables(problems=problems, reader=reader)
    settings = {}
    subscales: dict[str, Subscale] = {}
    for session in one_at_a_time(sessions):
        tables.add(session, events=False)
        protocol = session.protocol
        version = hash(protocol.model_dump_json(exclude={"setup"}))
        settings[session.subject] = dict(protocol.analysis, rate_hz=protocol.setup.rate_hz, protocol=version)
        subscales |= _subscales(session, reader.metrics)
    measures = {each.name: each for report in reader.reports.values() for each in report.measures}
    keys = ["subject", "condition"]
    return Cohort(
        cohort_of(session),
        protocol,
        tables["participants"].to_pandas().set_index("subject"),
        pd.DataFrame.from_dict(settings, orient="index"),
        all_trials=tables["trials"].to_pandas(),
        **{name: tables[name].to_pandas() for name in ("attempts", "answers", "scores", "quality")},
        subscales=subscales,
        records=reader.metrics | measures,
        person_measures=pd.DataFrame(tables.measures, columns=[*keys, *measures]).set_index(keys),
        exported={name: tables[name].to_pandas() for name in tables.columns if name not in TABLES},
        reports=[(report, reader.conditions[task]) for task, report in reader.reports.items()],
    )


def _subscales(session: Session, metrics: Iterable[str]) -> dict[str, Subscale]:
    """Of the questionnaires that followed a condition."""
    forms, subscales = questionnaires_of(session), {}
    for form in (forms[filled.questionnaire] for filled in session.progress.forms if filled.block):
        for name, items in form.subscales.items():
            lows, highs = zip(*(score_range(form.items[number - 1]) for number in items), strict=True)
            subscales[subscale_column(form, name, forms.values(), metrics)] = Subscale(
                form.name, items, min(lows), max(highs)
            )
    return subscales
