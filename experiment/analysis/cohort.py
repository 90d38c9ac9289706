"""The data of people who may be analysed together."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd

from experiment.analysis.output import one_at_a_time
from experiment.analysis.tables import Tables, cohort_of, questionnaires_of, subscale_column
from experiment.analysis.traces import Traces
from experiment.storage.study import Session
from protocols.schedule import TRAINING
from protocols.schema import Protocol
from questionnaires.scoring import score_range

LABELS = {
    "completion_time_s": "Completion time, s",
    "wall_hits": "Wall hits",
    "y_reversals": "Y-reversals",
    "max_conflict_force_n": "Max conflict force, N",
    "mean_conflict_force_n": "Mean conflict force, N",
    "y_reversals_literal": "Y-reversals, literal",
}
USUAL_METRICS = list(LABELS)[:4]


def label(metric: str) -> str:
    return LABELS.get(metric, metric.replace("_", " ").capitalize())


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
    traces: Traces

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
    def metrics(self) -> list[str]:
        named = [name for each in self.protocol.hypotheses for name in each.metrics if name in LABELS]
        return [name for name in dict.fromkeys(USUAL_METRICS + named) if self.trials[name].notna().any()]

    @property
    def measures(self) -> list[str]:
        return [*self.metrics, *self.subscales]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Each metric's mean by subject, condition and path. NaN if all the cell's trials were skipped."""
        return self.trials.groupby(["subject", "condition", "path"])[self.metrics].mean()

    @cached_property
    def means(self) -> dict[str, pd.DataFrame]:
        """Each measure by person and condition. An empty cell empties the mean, since paths differ."""
        by_condition = ["subject", "condition"]
        empty = self.cells.isna().groupby(by_condition).any()
        metrics = self.cells.groupby(by_condition).mean().mask(empty)
        subscales = self.scores.groupby(by_condition)[list(self.subscales)].mean()
        columns = [*metrics.items(), *subscales.items()]
        return {name: values.unstack().reindex_like(self.positions).astype(float) for name, values in columns}

    @property
    def measures_with_values(self) -> list[str]:
        return [name for name in self.measures if self.means[name].notna().any(axis=None)]

    def conditions_with(self, measure: str) -> list[str]:
        """Where the measure was taken at all: force needs guidance, a rating its questionnaire."""
        if measure in self.subscales:
            taken = self.scores[self.scores.questionnaire == self.subscales[measure].questionnaire]
        else:
            taken = self.trials[self.trials[measure].notna()]
        return [name for name in self.conditions if name in set(taken.condition)]


def read_cohort(sessions: Iterable[Session], problems: list[str]) -> Cohort:
    tables, traces = Tables(problems=problems), Traces()
    settings = {}
    subscales: dict[str, Subscale] = {}
    for session in one_at_a_time(sessions):
        tables.add(session, partial(traces.add, session), events=False)
        protocol = session.protocol
        version = hash(protocol.model_dump_json(exclude={"setup"}))
        settings[session.subject] = dict(protocol.analysis, rate_hz=protocol.setup.rate_hz, protocol=version)
        subscales |= _subscales(session)
    return Cohort(
        cohort_of(session),
        protocol,
        tables["participants"].to_pandas().set_index("subject"),
        pd.DataFrame.from_dict(settings, orient="index"),
        all_trials=tables["trials"].to_pandas(),
        **{name: tables[name].to_pandas() for name in ("attempts", "answers", "scores", "quality")},
        subscales=subscales,
        traces=traces,
    )


def _subscales(session: Session) -> dict[str, Subscale]:
    """Of the questionnaires that followed a condition."""
    forms, subscales = questionnaires_of(session), {}
    for form in (forms[filled.questionnaire] for filled in session.progress.forms if filled.block):
        for name, items in form.subscales.items():
            lows, highs = zip(*(score_range(form.items[number - 1]) for number in items), strict=True)
            subscales[subscale_column(form, name, forms.values())] = Subscale(form.name, items, min(lows), max(highs))
    return subscales
