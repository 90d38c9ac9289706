"""Confusion matrices, the share correct and the information transfer."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from experiment.plugins import Column, Condition, Metric, Plot, ReportTable, Row, TaskReport
from experiment.plugins.results import CELL_COLUMNS, by_cell, records_of, table_of, with_cell
from experiment.procedures.identification.confusions import Confusions
from experiment.procedures.identification.figure import confusion_plot
from experiment.procedures.identification.information import trials_needed
from experiment.procedures.identification.settings import IdentificationTable
from experiment.reporting import Cohort, Labels, Session

LABELS = {
    "share_correct": "Share correct",
    "information_bits": "Information transfer",
    "corrected_information_bits": "Corrected information transfer",
}
MEASURES = {
    "share_correct": Column(float, "", "The share of right answers to a stimulus, averaged over the stimuli"),
    "information_bits": Column(float, "bits", "What the answers say about the stimuli. With few trials it is too high"),
    "corrected_information_bits": Column(float, "bits", "The same, less Miller's estimate of that bias. It errs low"),
}
PLACE = CELL_COLUMNS | {"stimuli": Column(str, "", "The names that there were to choose from, with their values")}
CONFUSIONS = PLACE | {
    "level": Column(str, "", "The name of the stimulus"),
    "answer": Column(str, "", "The name that was chosen"),
    "count": Column(int, "", "Such trials, without those whose force was cut"),
}
IDENTIFICATIONS = PLACE | {
    "names": Column(int, "", "How many there were to choose from"),
    "answers": Column(int, "", "That were counted"),
    "force_limited": Column(int, "", "Trials that were left out because the force limit cut the force"),
    **MEASURES,
    "flag": Column(str, "", "Why there are no measures"),
}
HEADINGS = {
    "subject": "Subject",
    "phase": "Phase",
    "condition": "Condition",
    "answers": "Answers",
    "force_limited": "Cut by force limit",
    "share_correct": "Share correct",
    "information_bits": "Information, bits",
    "corrected_information_bits": "Corrected, bits",
    "flag": "Flag",
}


class IdentificationReport(TaskReport):
    main_measures = ("information_bits", "corrected_information_bits")  # the second where the first is biased unequally

    def __init__(self, tables: Sequence[IdentificationTable]) -> None:
        self.exported = {"confusions": CONFUSIONS, "identifications": IDENTIFICATIONS}
        most_bits = math.log2(max(len(table.levels) for table in tables))
        self.measures = [
            replace(_metric("share_correct"), is_share=True),
            replace(_metric("information_bits"), lowest=0, highest=most_bits),
            replace(_metric("corrected_information_bits"), highest=most_bits),
        ]

    def summarise(self, session: Session, trials: pd.DataFrame) -> Confusions:
        return Confusions(table_of(IdentificationTable, session, trials), records_of(session, trials))

    def rows(self, session: Session, trials: pd.DataFrame) -> Mapping[str, list[Row]]:
        pairs, people = [], []
        for cell, of_cell in by_cell(trials):
            confusions = self.summarise(session, of_cell)
            place = cell | {"stimuli": confusions.table.stimuli}
            pairs += [place | row for row in confusions.of_pairs()]
            people.append(place | confusions.of_person())
        return {"confusions": pairs, "identifications": people}

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        if matrices := _pooled(cohort):
            yield confusion_plot(matrices)

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        matrices = _pooled(cohort)
        for number, (title, counts) in enumerate(matrices, 1):
            headings = {f"answered_{name}": name for name in counts.columns}
            rows = counts.add_prefix("answered_").reset_index().to_dict("records")
            caption = f"Everybody's answers in {title}, with a row for each stimulus and a column for each answer"
            yield ReportTable(f"confusions_{number}", caption, rows, headings | {"level": "Stimulus"})
        if matrices:
            people = with_cell(cohort, "identifications").sort_values("subject", kind="stable")
            rows = people[list(HEADINGS)].fillna({"flag": ""}).to_dict("records")
            caption = "Each person's identifications. Information transfer errs high, and the corrected value low"
            yield ReportTable("identifications", caption, rows, HEADINGS, concern=_concern(people))

    def describe(self, condition: Condition) -> str:
        table = IdentificationTable.of(condition)
        lines = [
            f"People identified {len(table.levels)} levels of the {table.settings_in_words} by name, one in each trial "
            f"and in random order: {table.stimuli}.",
            f"The question was: “{table.question}”",
            f"People were {'' if table.feedback else 'not '}told the right name after each answer.",
        ]
        if table.introductions:
            times = {1: "once", 2: "twice"}.get(table.introductions, f"{table.introductions} times")
            lines.append(f"Before a set's first trial, each stimulus was presented {times} with its name.")
        return "\n".join(lines)

    def methods(self, cohort: Cohort) -> str:
        return (
            "Information transfer is the mutual information of stimuli and answers in each person's confusion matrix. "
            "It is too high unless there are about 5k² trials for k stimuli. The corrected value is less "
            "(k − 1)² / (2n ln 2) for n trials (Miller 1955), which is too much where most confusions never occur. "
            "Trials in which the force limit cut the force were left out, and every stimulus was then given the same "
            "weight, in these measures and in the share correct."
        )


def _metric(name: str) -> Metric:
    return Metric(name, LABELS[name], MEASURES[name].unit, partial(_measure, name), meaning=MEASURES[name].meaning)


def _measure(name: str, confusions: Confusions) -> float | None:
    return confusions.measures().get(name)


def _pooled(cohort: Cohort) -> list[tuple[str, pd.DataFrame]]:
    """Everybody's counts, with a title, for each condition and group. An amendment of the stimuli splits them too."""
    if "confusions" not in cohort.exported:
        return []
    labels, matrices = Labels(cohort), []
    for (cell, group), rows in with_cell(cohort, "confusions").groupby(["cell", "group"], sort=False):
        title = f"{labels.cell(cell)}, {labels.group(group)}" if group else labels.cell(cell)
        for stimuli, alike in rows.groupby("stimuli", sort=False):
            names = list(alike.level.unique())
            counts = alike.groupby(["level", "answer"])["count"].sum().unstack().loc[names, names]
            matrices.append((title if len(alike) == len(rows) else f"{title}: {stimuli}", counts))
    return matrices


def _concern(people: pd.DataFrame) -> str:
    words, needed = [], people.names.map(trials_needed)
    if (few := people.answers < 0.9 * needed).any():  # a few lost trials are no concern
        words.append(
            f"Information transfer is too high with few trials: {few.sum()} of {len(people)} confusion matrices have "
            f"fewer answers than the {' or '.join(map(str, sorted(set(needed[few]))))} that they need. "
            "Read it beside the corrected value."
        )
    if flagged := people.flag.count():
        words.append(f"{flagged} of {len(people)} confusion matrices lack a stimulus, and give no measures.")
    return " ".join(words)
