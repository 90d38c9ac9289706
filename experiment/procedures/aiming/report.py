"""Explicit and implicit learning over the trials, and how they were measured."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from experiment.plugins import Condition, Plot, TaskReport
from experiment.reporting import Cohort, Labels, Look
from experiment.reporting.angles import TURN_DEG, unwrapped
from experiment.reporting.figures import GREY, INK, WIDTH_IN, add_legend, panels
from experiment.reporting.statistics import half_interval

CURVES: dict[str, tuple[str, Look]] = {  # without colour, which would say that they are conditions
    "explicit_deg": ("Explicit: the reported aim", {"color": INK}),
    "implicit_deg": ("Implicit: the reach less the aim", {"color": GREY, "linestyle": "--"}),
    "adaptation_deg": ("Adaptation in all, also without a report", {"color": INK}),
}
MAX_PANELS = 8


class AimingReport(TaskReport):
    main_measures = ("implicit_deg", "explicit_deg")

    def figures(self, cohort: Cohort) -> Iterator[Plot]:
        groups = list(_numbered(cohort.part_of or cohort).groupby("group"))[:MAX_PANELS]
        if not groups:
            return
        labels = Labels(cohort)
        figure, axes = panels(len(groups), columns=1, height_in=3.2 if len(groups) == 1 else 2.4, sharey=True)
        figure.set_figwidth(WIDTH_IN)
        for panel, (group, trials) in zip(axes, groups, strict=True):
            for metric in CURVES:
                if metric in trials:
                    _draw_curve(panel, trials, metric)
            _name_phases(panel, trials, labels)
            name = labels.group(group) if group else "Everyone"
            panel.set_title(f"{name} (n = {trials.subject.nunique()})", loc="left", pad=16)
        add_legend(figure)
        caption = "Explicit and implicit learning: the mean over people of each trial after training."
        if any(trials.subject.nunique() > 2 for _, trials in groups):
            caption += " A band is its 95% confidence interval."
        caption += " Angles are positive against a person's perturbation, and anticlockwise if they met none."
        yield Plot("explicit_implicit", caption, figure, ("explicit_deg", "implicit_deg"))

    def describe(self, condition: Condition) -> str:
        return (
            "Before each movement, participants marked where they would aim, on a ring through the target, by a click "
            "or with keys (after Taylor, Krakauer and Ivry 2014). The cursor was hidden meanwhile."
        )

    def methods(self, cohort: Cohort) -> str:
        return (
            "Explicit learning was the angle of the reported aim from the target, and implicit learning the reach "
            "angle less that, with no baseline taken off. Both are positive against the first perturbation that the "
            "person met, and anticlockwise for somebody who met none."
        )


def _numbered(cohort: Cohort) -> pd.DataFrame:
    """The analysed trials of everyone who gave a report, with or without one. One that is left out keeps its number."""
    recorded = cohort.recorded_trials.sort_values(["subject", "block", "trial"])
    numbers = recorded[recorded.block > 0].groupby("subject").cumcount() + 1
    trials = cohort.trials.assign(number=numbers).fillna({"group": "", "phase": ""})
    return trials[trials.subject.isin(trials.subject[trials.explicit_deg.notna()])]


def _draw_curve(panel: Axes, trials: pd.DataFrame, metric: str) -> None:
    angles_deg = unwrapped(trials[metric], TURN_DEG, [trials.number])
    if not angles_deg.notna().any():
        return
    values = trials.assign(angle_deg=angles_deg).pivot(index="subject", columns="number", values="angle_deg")
    label, look = CURVES[metric]
    mean = values.mean()
    if metric == "adaptation_deg":
        panel.plot(mean, "o", markerfacecolor="white", markersize=3.5, label=label, **look)
        return
    half = half_interval(values).where(values.count() > 2)
    panel.fill_between(mean.index, mean - half, mean + half, color=look["color"], alpha=0.2, lw=0)
    panel.plot(mean, marker=".", markersize=2, label=label, **look)


def _name_phases(panel: Axes, trials: pd.DataFrame, labels: Labels) -> None:
    spans = trials.groupby("phase").number.agg(["min", "max"]).sort_values("min")
    for place, (phase, first, last) in enumerate(spans.itertuples()):
        if place % 2:
            panel.axvspan(first - 0.5, last + 0.5, color=GREY, alpha=0.1, lw=0)
        panel.text((first + last) / 2, 1.01, labels.name(phase), transform=panel.get_xaxis_transform(), ha="center")
    panel.axhline(0, color=GREY, lw=0.6, zorder=0)
    panel.set(xlim=(0.5, trials.number.max() + 0.5), xlabel="Trial", ylabel="Angle, °")
