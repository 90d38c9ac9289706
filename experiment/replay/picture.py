"""A moment of an attempt as pixels. What never moves is drawn once."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path

from experiment.analysis.playback import Playback
from experiment.analysis.style import GREY, OKABE_ITO, styled

SIZE_PX = (1280, 720)
DPI = 120
LINE_POINTS = 1500  # more cannot be seen
CHART_S = 0.02  # the chart shows means over this long, which hides the encoders' steps
ARROW_SHARE_PER_N = 0.025  # of the view's width
CURSOR, HAND, FORCE, ANSWER = OKABE_ITO[0], OKABE_ITO[3], OKABE_ITO[2], "#e8710a"
OUTCOMES = {"collision": "failed", "timeout": "out of time", "earlier": "completed", "reference": "the reference"}
CURVE_LOOKS = [  # a force's first curve is its main one
    {"color": OKABE_ITO[4], "linewidth": 2},
    {"color": OKABE_ITO[4], "marker": "o", "markersize": 6, "linestyle": ""},
    {"color": OKABE_ITO[1], "linewidth": 1},
    {"color": GREY, "linewidth": 0.9, "linestyle": "--"},
]


class Picture:
    def __init__(self, playback: Playback) -> None:
        self._playback, samples = playback, playback.samples
        acting = {name: term for name, term in playback.plan.forces.items() if term.active}
        self._curves = {name: curve for term in acting.values() for name, curve in term.curves.items()}
        self._hand_m = np.column_stack([samples["master_x_m"], samples["master_y_m"]])
        self._force_n = np.column_stack([samples["command_fx_n"], samples["command_fy_n"]])
        self._pushed = playback.renders_force and bool(acting or self._force_n.any())
        self._stride = 1 + len(samples) // LINE_POINTS
        self._lines: dict[str, Line2D] = {}
        with styled(playback.font, []):
            self._figure = figure = Figure((SIZE_PX[0] / DPI, SIZE_PX[1] / DPI), DPI)
            self._canvas = FigureCanvasAgg(figure)
            self._draw_headings()
            task = figure.add_axes((0.06, 0.285, 0.92, 0.61))
            self._mark = task.add_patch(Circle((0, 0), animated=True, linewidth=1.2))  # is drawn once for each
            self._draw_task(task)
            self._draw_chart(figure.add_axes((0.06, 0.075, 0.92, 0.105)))
            figure.legend(*task.get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.52, 0.213), ncols=9)
            self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(figure.bbox)

    def at(self, t_s: float) -> np.ndarray:
        """RGBA rows, valid until the next call."""
        playback, index = self._playback, self._playback.index(t_s)
        sample, hand_m, cursor_m = playback.samples[index], self._hand_m, playback.cursor_m
        points: dict[str, Any] = {name: curve(sample) for name, curve in self._curves.items()}
        points |= {
            "hand trail": np.vstack([hand_m[: index : self._stride], hand_m[index]]),
            "cursor trail": np.vstack([cursor_m[: index : self._stride], cursor_m[index]]),
            "hand": [hand_m[index]],
            "cursor": [cursor_m[index]],
            "now": [(playback.times_s[index], 0), (playback.times_s[index], 1)],
        }
        if self._pushed:
            points["force"] = self._arrow(index)
        if index == len(hand_m) - 1:
            points["hit"] = [(sample["slave_x_m"], sample["slave_y_m"])]
        self._canvas.restore_region(self._background)
        self._draw_marks(index)
        for name, line in self._lines.items():
            if name in points:
                line.set_data(*np.transpose(points[name]))
                self._figure.draw_artist(line)
        force = f"   {np.hypot(*self._force_n[index]):.1f} N" if self._pushed else ""
        self._clock.set_text(f"{playback.times_s[index]:5.2f} s{force}")
        self._figure.draw_artist(self._clock)
        return np.asarray(self._canvas.buffer_rgba())

    def _draw_marks(self, index: int) -> None:
        trial = self._playback.trial
        for at_m, radius_m, colour, is_filled in trial.condition.task.marks(trial, self._playback.ticks[index]):
            self._mark.set(center=at_m, radius=radius_m, color=colour, fill=is_filled)
            self._figure.draw_artist(self._mark)

    def _arrow(self, index: int) -> np.ndarray:
        arrow = complex(*self._force_n[index]) * self._arrow_m_n
        barb = arrow * min(0.3, 0.4 * self._arrow_m_n / max(abs(arrow), 1e-9))
        shape = np.array([0, arrow, arrow - barb * (1 + 0.5j), arrow, arrow - barb * (1 - 0.5j)])
        return self._hand_m[index] + np.column_stack([shape.real, shape.imag])

    def _moving(self, name: str, axes: Axes, **look: Any) -> None:
        self._lines[name] = axes.plot([], [], animated=True, scalex=False, scaley=False, **look)[0]

    def _draw_headings(self) -> None:
        playback, attempt, figure = self._playback, self._playback.attempt, self._figure
        title = f"{playback.label} · {playback.number.in_words()}"
        if playback.number.set:
            title += f" · {attempt.condition[:30]}"
        figure.text(0.06, 0.955, title, size=12, parse_math=False)
        details = [f"Attempt {attempt.number}: {OUTCOMES.get(attempt.outcome, attempt.outcome).replace('_', ' ')}"]
        if len(playback.trial.condition.task.path_numbers) > 1:
            details.append(f"path {attempt.path}")
        if playback.level != playback.words.level:
            details.append(playback.level)
        summary = "     ".join([", ".join(filter(None, details)), playback.words.in_words()])
        figure.text(0.06, 0.915, summary, size=10, parse_math=False)
        if playback.simulated:
            figure.text(0.83, 0.955, "SIMULATED DATA", color="#a33b00", weight="bold", size=11, ha="right")
        self._clock = figure.text(0.85, 0.955, "", family="monospace", size=11, animated=True)

    def _draw_task(self, axes: Axes) -> None:
        scene, first = self._playback.trial.scene, self._playback.samples[0]
        walls = Path.make_compound_path(*(Path(ring, closed=True) for ring in scene.outline))
        axes.add_patch(PathPatch(walls, facecolor="#f0f0f0", edgecolor="#555555", linewidth=0.9))
        for sign in scene.signs:
            axes.plot(*sign.at_m, "o", color="#555555", fillstyle="none", markersize=8)
            outwards = (0, 18 if sign.at_m[1] >= np.vstack(scene.outline)[:, 1].mean() else -19)
            axes.annotate(
                sign.text.capitalize(), sign.at_m, outwards, textcoords="offset points", ha="center", va="center"
            )
        main_curves = [curve(first) for curve in list(self._curves.values())[:1]]
        self._frame_view(axes, np.vstack([*scene.outline, self._hand_m, self._playback.cursor_m, *main_curves]))
        for name, look in zip(self._curves, cycle(CURVE_LOOKS)):
            self._moving(name, axes, label=name, **look)
        if places_m := self._playback.places_m:
            axes.plot(*np.transpose(places_m), "D", color=ANSWER, markersize=6, label="Answer")
        self._moving("hand trail", axes, color=HAND, linewidth=2.5)
        self._moving("cursor trail", axes, color=CURSOR)
        if self._pushed:
            self._moving("force", axes, color=FORCE, linewidth=2, label="Force")
        self._moving("hand", axes, color=HAND, marker="+", markersize=14, mew=2.5, linestyle="", label="Hand")
        seen = "Cursor" if np.isfinite(self._playback.cursor_m).any() else "Cursor (hidden)"
        self._moving("cursor", axes, color=CURSOR, marker="o", markersize=7, linestyle="", label=seen)
        if self._playback.attempt.outcome == "collision":
            label = self._playback.trial.condition.task.collision_label
            self._moving("hit", axes, color="black", marker="x", markersize=11, mew=2, linestyle="", label=label)

    def _frame_view(self, axes: Axes, shown_m: np.ndarray) -> None:
        """True to scale, with all of `shown_m` in view."""
        low, high = np.nanmin(shown_m, axis=0), np.nanmax(shown_m, axis=0)
        size_px = np.array(axes.bbox.size)
        half_m = 0.6 * size_px * max((high - low) / size_px)
        xlim, ylim = np.transpose([(low + high) / 2 - half_m, (low + high) / 2 + half_m])
        axes.set(xlim=xlim[::-1] if self._playback.is_mirrored else xlim, ylim=ylim, ylabel="Position, cm")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda metres, _: f"{round(100 * metres, 3) + 0:g}")
        self._arrow_m_n = ARROW_SHARE_PER_N * 2 * half_m[0]

    def _draw_chart(self, axes: Axes) -> None:
        samples, times_s = self._playback.samples, self._playback.times_s
        speed_cm_s = 100 * np.hypot(samples["master_vx_m_s"], samples["master_vy_m_s"])
        values, bins = np.hypot(*self._force_n.T) if self._pushed else speed_cm_s, (times_s / CHART_S).astype(int)
        filled = np.unique(bins)
        means = (np.bincount(bins, each)[filled] / np.bincount(bins)[filled] for each in (times_s, values))
        axes.plot(*means, color=FORCE if self._pushed else HAND)
        axes.set(xlim=(0, max(times_s[-1], 0.01)), ylim=(0, None), ylabel="Force, N" if self._pushed else "Speed, cm/s")
        axes.set_xlabel("Time, s", labelpad=1)
        self._moving("now", axes, color="black", linewidth=1, transform=axes.get_xaxis_transform())
