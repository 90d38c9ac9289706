"""A moment of an attempt as pixels. What never moves is drawn once."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from experiment.analysis.playback import Playback
from experiment.analysis.style import GREY, OKABE_ITO, styled

SIZE_PX = (1280, 720)
DPI = 120
LINE_POINTS = 1500  # more cannot be seen
CHART_S = 0.02  # the chart shows means over this long, which hides the encoders' steps
ARROW_SHARE_PER_N = 0.025  # of the view's width
TOOL, FORCE = OKABE_ITO[0], OKABE_ITO[2]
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
        self._pushed = bool(acting)
        self._curves = {name: curve for term in acting.values() for name, curve in term.curves.items()}
        self._tool_m = np.column_stack([samples["slave_x_m"], samples["slave_y_m"]])
        self._force_n = np.zeros_like(self._tool_m)
        for name in acting:
            self._force_n += np.column_stack([samples[f"{name}_fx_n"], samples[f"{name}_fy_n"]])
        self._stride = 1 + len(samples) // LINE_POINTS
        self._lines: dict[str, Line2D] = {}
        with styled(playback.font, []):
            self._figure = figure = Figure((SIZE_PX[0] / DPI, SIZE_PX[1] / DPI), DPI)
            self._canvas = FigureCanvasAgg(figure)
            self._draw_headings()
            self._draw_task(task := figure.add_axes((0.06, 0.285, 0.92, 0.635)))
            self._draw_chart(figure.add_axes((0.06, 0.075, 0.92, 0.105)))
            figure.legend(*task.get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.52, 0.213), ncols=7)
            self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(figure.bbox)

    def at(self, t_s: float) -> np.ndarray:
        """RGBA rows, valid until the next call."""
        playback, index = self._playback, self._playback.index(t_s)
        tool_m, ended = self._tool_m[index], index == len(self._tool_m) - 1
        points: dict[str, Any] = {
            "trail": np.vstack([self._tool_m[: index : self._stride], tool_m]),
            "tool": [tool_m],
            "cursor": [(playback.times_s[index], 0), (playback.times_s[index], 1)],
        }
        points |= self._forces(index) if self._pushed else {}
        marks = playback.trial.condition.task.marks(playback.trial, playback.ticks[index])
        points |= {"marks": [mark.at_m for mark in marks]} if marks else {}
        points |= {"hit": [tool_m]} if ended else {}
        self._canvas.restore_region(self._background)
        for name, line in self._lines.items():
            if name in points:
                line.set_data(*np.transpose(points[name]))
                self._figure.draw_artist(line)
        force = f"   {np.hypot(*self._force_n[index]):.1f} N" if self._pushed else ""
        self._clock.set_text(f"{playback.times_s[index]:5.2f} s{force}")
        self._figure.draw_artist(self._clock)
        return np.asarray(self._canvas.buffer_rgba())

    def _forces(self, index: int) -> dict[str, np.ndarray]:
        arrow = complex(*self._force_n[index]) * self._arrow_m_n
        barb = arrow * min(0.3, 0.4 * self._arrow_m_n / max(abs(arrow), 1e-9))
        shape = np.array([0, arrow, arrow - barb * (1 + 0.5j), arrow, arrow - barb * (1 - 0.5j)])
        curves = {name: curve(self._playback.samples[index]) for name, curve in self._curves.items()}
        return curves | {"force": self._tool_m[index] + np.column_stack([shape.real, shape.imag])}

    def _moving(self, name: str, axes: Axes, **look: Any) -> None:
        self._lines[name] = axes.plot([], [], animated=True, scalex=False, scaley=False, **look)[0]

    def _draw_headings(self) -> None:
        playback, attempt, figure = self._playback, self._playback.attempt, self._figure
        title = f"{playback.label}, attempt {attempt.number}: {attempt.condition[:30]}, path {attempt.path}"
        figure.text(0.06, 0.95, f"{title}, {attempt.outcome.replace('_', ' ')}", size=12)
        if playback.simulated:
            figure.text(0.83, 0.95, "SIMULATED DATA", color="#a33b00", weight="bold", size=11, ha="right")
        self._clock = figure.text(0.85, 0.95, "", family="monospace", size=11, animated=True)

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
        self._frame_view(axes, np.vstack([*scene.outline, self._tool_m, *main_curves]))
        for name, look in zip(self._curves, cycle(CURVE_LOOKS)):
            self._moving(name, axes, label=name, **look)
        self._moving("marks", axes, color=OKABE_ITO[1], marker="o", markersize=10, linestyle="")
        self._moving("trail", axes, color=TOOL, label="Tool")
        if self._pushed:
            self._moving("force", axes, color=FORCE, linewidth=2, label="Force")
        self._moving("tool", axes, color=TOOL, marker="o", markersize=7)
        if self._playback.attempt.outcome == "collision":
            label = self._playback.trial.condition.task.collision_label
            self._moving("hit", axes, color="black", marker="x", markersize=11, mew=2, linestyle="", label=label)

    def _frame_view(self, axes: Axes, shown_m: np.ndarray) -> None:
        """True to scale, with all of `shown_m` in view."""
        low, high = np.nanmin(shown_m, axis=0), np.nanmax(shown_m, axis=0)
        size_px = np.array(axes.bbox.size)
        half_m = 0.6 * size_px * max((high - low) / size_px)
        xlim, ylim = np.transpose([(low + high) / 2 - half_m, (low + high) / 2 + half_m])
        axes.set(xlim=xlim, ylim=ylim, ylabel="Position, cm")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda metres, _: f"{round(100 * metres, 3) + 0:g}")
        self._arrow_m_n = ARROW_SHARE_PER_N * 2 * half_m[0]

    def _draw_chart(self, axes: Axes) -> None:
        samples, times_s = self._playback.samples, self._playback.times_s
        speed_cm_s = 100 * np.hypot(samples["master_vx_m_s"], samples["master_vy_m_s"])
        values, bins = np.hypot(*self._force_n.T) if self._pushed else speed_cm_s, (times_s / CHART_S).astype(int)
        filled = np.unique(bins)
        means = (np.bincount(bins, each)[filled] / np.bincount(bins)[filled] for each in (times_s, values))
        axes.plot(*means, color=FORCE if self._pushed else TOOL)
        axes.set(xlim=(0, max(times_s[-1], 0.01)), ylim=(0, None), ylabel="Force, N" if self._pushed else "Speed, cm/s")
        axes.set_xlabel("Time, s", labelpad=1)
        self._moving("cursor", axes, color="black", linewidth=1, transform=axes.get_xaxis_transform())
