"""What reaching adds to the tables and the report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from experiment.plugins import Condition
from experiment.plugins.metric import TrialData
from experiment.plugins.task_report import Column, Plot, ReportTable, Row, TaskReport
from experiment.reporting import Cohort, Labels, Session, of_conditions, paragraphs
from experiment.tasks.reaching import adaptation, sequences, two_state_tables, wording
from experiment.tasks.reaching.measures import MEASURES, Summary
from experiment.tasks.reaching.metrics import reach_of
from experiment.tasks.reaching.settings import Settings
from experiment.tasks.reaching.two_state import TwoStateFit, assess_two_state, fit_two_state

MAX_PEOPLE, PATH_POINTS = 16, 60  # of the hand paths


class ReachingReport(TaskReport):
    exported: ClassVar = {  # type: ignore[misc]
        "sequences": {
            "block": Column(int, "", "As in trials.csv"),
            "condition": Column(str, "", "As in trials.csv"),
            "distance_m": Column(float, "m", "From one target to the next"),
            "target_width_m": Column(float, "m", "The targets' diameter"),
            "sequence": Column(int, "", "Which time round the ring this was, in its block"),
            "trials": Column(int, "", "That were completed and not excluded"),
            "misses": Column(int, "", "Trials that ended outside the target"),
            "effective_distance_m": Column(float, "m", "The mean length of the movements, towards their targets"),
            "effective_width_m": Column(float, "m", "4.133 standard deviations of their ends, in that direction"),
            "effective_difficulty_bit": Column(float, "bit", "log2(effective distance / effective width + 1)"),
            "mean_time_s": Column(float, "s", "The mean selection time"),
            "throughput_bit_s": Column(float, "bit/s", "Effective difficulty over mean time"),
        },
        "two_state": two_state_tables.COLUMNS,
    }
    measures = MEASURES
    main_measures = ("throughput_bit_s", "adaptation_index", "adaptation_deg", "lateral_error_m", "movement_time_s")

    def __init__(self) -> None:
        self._paths: dict[tuple[str, str, str], dict[int, list[np.ndarray]]] = defaultdict(dict)
        self._distances_m: dict[tuple[str, str, str], float] = {}
        self._courses: tuple[Cohort | None, list[adaptation.Course]] = None, []
        self._latest = pd.DataFrame()  # all the trials of the person who is being summarised

    def rows(self, session: Session, trials: pd.DataFrame) -> Mapping[str, list[Row]]:
        self._latest = trials
        evidence = adaptation.fitted(adaptation.modelled(trials), assess_two_state)
        return {
            "sequences": sequences.sequences(trials).to_dict("records"),
            "two_state": [two_state_tables.person_row(evidence)] if evidence else [],
        }

    def summarise(self, session: Session, trials: pd.DataFrame) -> Summary:
        return Summary(sequences.sequences(trials), self._fit_for(trials))

    def _fit_for(self, trials: pd.DataFrame) -> TwoStateFit | None:
        if not (trials.rotation_deg.any() or adaptation.has_field(trials)):
            return None
        whole = self._latest
        if whole.excluded[trials.index].any():  # they were put back, for the verdict without exclusions
            whole = whole.assign(excluded=False)
        course = adaptation.modelled(whole)
        first = course[course.perturbation.fillna(0).ne(0)].head(1).fillna({"phase": ""})
        began_here = first.phase.isin(trials.phase) & first.condition.isin(trials.condition)
        return adaptation.fitted(course, fit_two_state) if began_here.any() else None

    def observe(self, row: Row, trial: TrialData) -> None:
        people = self._paths[place := (row["group"] or "", row["phase"] or "", row["condition"])]
        if row["subject"] in people or len(people) < MAX_PEOPLE:
            path_m = np.array(trial.extract("path", _thinned_path)) @ [1, 1j]
            people.setdefault(row["subject"], [path_m, path_m])[1] = path_m
            self._distances_m[place] = row["distance_m"]

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        from experiment.tasks.reaching import figures  # an export needs no Matplotlib

        if courses := self._adapting(cohort):
            yield figures.learning_curves(cohort, courses)
        if fitted := [course for course in courses if course.fits]:
            yield figures.two_states(cohort, fitted)
        if lines := sequences.lines(cohort):
            yield figures.fitts_law(lines)
        else:
            yield from self._hand_paths(cohort)

    def further_figures(self, cohort: Cohort) -> Iterator[Plot]:
        """Round a ring, nobody asks how the hand went."""
        if sequences.lines(cohort):
            yield from self._hand_paths(cohort)

    def _hand_paths(self, cohort: Cohort) -> Iterator[Plot]:
        from experiment.tasks.reaching import figures

        labels, shown = Labels(cohort), []
        for group in sorted({place[0] for place in self._paths}):
            for cell, phase, condition in cohort.cells[["phase", "condition"]].itertuples():
                if people := self._paths.get((group, phase, condition)):
                    name = f"{labels.cell(cell)}, group {labels.group(group)}" if group else labels.cell(cell)
                    distance_m = self._distances_m[group, phase, condition]
                    shown.append(figures.Paths(name, labels.look(condition)["color"], distance_m, people))
        if shown:
            yield figures.hand_paths(shown)

    def tables(self, cohort: Cohort) -> Iterator[ReportTable]:
        yield from two_state_tables.tables(self._adapting(cohort), cohort.exported["two_state"])
        if lines := sequences.lines(cohort):
            yield sequences.table(lines)
        if (stray := sequences.stray_clicks(cohort.trials)).rows:
            yield stray

    def describe(self, condition: Condition) -> str:
        return "\n".join(wording.described(Settings.of(condition)))

    def methods(self, cohort: Cohort) -> str:
        said = of_conditions(cohort, lambda condition: wording.measured(Settings.of(condition), cohort.measures))
        if fitted := len(cohort.exported["two_state"]):
            sentences = wording.two_state(cohort.trials.rotation_deg.any(), fitted >= two_state_tables.LEAST_RESAMPLED)
            said |= dict.fromkeys(sentences, "")
        return "\n".join(filter(None, paragraphs(said)))

    def _adapting(self, cohort: Cohort) -> list[adaptation.Course]:
        if self._courses[0] is not cohort:
            trials = cohort.trials
            perturbed = trials.rotation_deg.any() or trials.curl_ns_m.any() or trials.mirror_deg.notna().any()
            self._courses = cohort, adaptation.courses(cohort) if perturbed and trials.reach_angle_deg.count() else []
        return self._courses[1]


def _thinned_path(trial: TrialData) -> list[list[float]]:
    reach = reach_of(trial)
    path_m = reach.path_m[np.linspace(max(reach.onset - 1, 0), reach.end, PATH_POINTS).astype(int)]
    return np.column_stack([path_m.real, path_m.imag]).tolist()
