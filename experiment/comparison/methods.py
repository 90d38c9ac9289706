"""The adaptation methods side by side, on scripted movements through the controller's own tick."""

import itertools
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import shapely

from experiment.comparison.plain_igmm import PlainIgmm
from experiment.comparison.scenes import (
    PATHS,
    SCENES,
    USUAL_S,
    Believing,
    ScriptedScene,
    guidance_for,
    movement,
    pace,
)
from experiment.controller.codes import AttemptState
from experiment.controller.records import SAMPLE
from experiment.controller.replay import Player
from experiment.forces.guidance.slow_adapters import Maker
from experiment.progress_bars import Track
from protocols.steering import Adaptation, SlowAdapterSettings

RATE_HZ = 1000
UNADAPTED, TRUE_FRAMES = "No adaptation", "True frames"
IN_THE_TICK = "compiled, in the tick"
BESIDE = "NumPy, beside the tick"


class Method(NamedTuple):
    adaptation: Adaptation
    runs_as: str = IN_THE_TICK
    make: Maker | None = None
    movements_before: int = 0  # on the same path, that it remembers


def _by_the_clock(method: str, **options: Any) -> Adaptation:
    return Adaptation(method=method, beside=SlowAdapterSettings(options={"duration_s": USUAL_S, **options}))


ADAPTERS = {
    "Generative Update": Method(Adaptation(method="generative"), f"{BESIDE}, with compiled EM"),
    "Direct Update": Method(Adaptation(method="direct"), BESIDE),
    "IGMM": Method(Adaptation(method="igmm")),
    "Frame estimate": Method(Adaptation(method="frames")),
    "Carried estimate, second attempt": Method(
        Adaptation(method="carried"), f"{IN_THE_TICK}; NumPy between attempts", movements_before=1
    ),
    "Generative Update, by the clock": Method(_by_the_clock("generative", redraw=True), f"{BESIDE}, with compiled EM"),
    "Direct Update, by the clock": Method(_by_the_clock("direct"), BESIDE),
    "IGMM, as in appendix B": Method(_by_the_clock("plain igmm"), BESIDE, PlainIgmm),
}
METHODS = {UNADAPTED: Method(Adaptation()), TRUE_FRAMES: Method(Adaptation()), **ADAPTERS}
TIMED = [name for name, each in METHODS.items() if name != TRUE_FRAMES and not each.movements_before]


class Extent(NamedTuple):
    paths: int = len(PATHS)
    sizes: tuple[int, ...] = tuple(range(50, 501, 50))
    repeats: int = 10


QUICK = Extent(1, (50, 100), 2)


@dataclass
class MethodRuns:
    extent: Extent
    errors: pl.DataFrame  # a row per scene, path and method
    costs: pl.DataFrame  # a row per size, repeat and method
    movements_m: dict[str, np.ndarray]  # on the first path, by scene
    references_m: dict[tuple[str, str], np.ndarray]  # at the end of that movement, by scene and method


def compare(extent: Extent, seed: int, track: Track) -> MethodRuns:
    rows = []
    movements_m: dict[str, np.ndarray] = {}
    references_m: dict[tuple[str, str], np.ndarray] = {}
    for name, path in track(list(itertools.product(SCENES, range(extent.paths))), "Adapting"):
        scene = SCENES[name]
        samples = _script(scene, path, round(scene.duration_s * RATE_HZ), seed)
        movements_m.setdefault(name, _tool_m(samples)[::20])
        for method in METHODS:
            law = _law(scene, path, method)
            ticks, kept = round(law.condition.adaptation.beside.period_s * RATE_HZ), None
            for other in range(1, METHODS[method].movements_before + 1):  # with another wander
                earlier = follow(law, _script(scene, path, len(samples), seed + other), ticks, kept)
                kept = law.plan.memories["guidance"].after(kept, earlier)
            running = follow(law, samples, ticks, kept)
            references_m.setdefault((name, method), law.curve_m(running[-1]))
            rows.append({"scene": name, "path": path + 1, "method": method} | _errors(law, running))
    return MethodRuns(extent, pl.DataFrame(rows), _costs(extent, seed, track), movements_m, references_m)


def follow(law: Believing, script: np.ndarray, ticks_per_update: int, kept: Any = None) -> np.ndarray:
    """The running ticks of a scripted attempt."""
    samples = np.zeros(len(script), law.plan.sample_dtype)
    samples[list(script.dtype.names or ())] = script
    player, played = Player(law.plan.recalling({"guidance": kept}) if kept else law.plan, samples[0]), samples[1:]
    if make_updater := law.plan.forces["guidance"].updater:
        update = make_updater(True)
        for first in range(0, len(played), ticks_per_update):
            part = played[first : first + ticks_per_update]
            part[:] = player.play(part)
            if (message := update(part)) is not None:
                player.order["message"][: len(message)] = message
    else:
        played = player.play(played)
    return played[played["state"] == AttemptState.running]


def _script(scene: ScriptedScene, path: int, count: int, seed: int) -> np.ndarray:
    real, samples = PATHS[path].moved(scene.change), np.zeros(count, SAMPLE)
    x_m, y_m = movement(real, pace(count, scene.unevenness), np.random.default_rng([seed, path])).T
    samples["t_us"] = np.arange(count) * round(scene.duration_s * 1e6 / count)
    samples["master_x_m"], samples["master_y_m"] = samples["slave_x_m"], samples["slave_y_m"] = x_m, y_m
    return samples


def _law(scene: ScriptedScene, path: int, method: str, **beside: float) -> Believing:
    adaptation, real = METHODS[method].adaptation, PATHS[path].moved(scene.change)
    adaptation = adaptation.model_copy(update={"beside": adaptation.beside.model_copy(update=beside)})
    return guidance_for(real if method == TRUE_FRAMES else PATHS[path], real, adaptation, METHODS[method].make)


def _tool_m(samples: np.ndarray) -> np.ndarray:
    return np.column_stack([samples["slave_x_m"], samples["slave_y_m"]]).astype(float)


def _errors(law: Believing, running: np.ndarray) -> dict[str, float]:
    """Root mean squares over the distance travelled, so that they do not depend on the pace."""
    tool_m, curve_m = _tool_m(running), law.curve_m(running[-1])
    along_m = np.linalg.norm(np.diff(tool_m, axis=0), axis=1).cumsum()
    even = np.searchsorted(along_m, np.linspace(0, along_m[-1], 200))
    met_m = np.hypot(running["ref_x_m"][even] - tool_m[even, 0], running["ref_y_m"][even] - tool_m[even, 1])
    final_m = shapely.distance(shapely.linestrings(curve_m), shapely.points(tool_m[even]))
    moved_m = shapely.distance(shapely.linestrings(law.references[law.path].curve_m), shapely.points(curve_m[50:-50:5]))
    distances_m = {"final_error_mm": final_m, "met_error_mm": met_m, "moved_mm": moved_m}
    return {name: 1000 * np.sqrt(np.mean(each**2)) for name, each in distances_m.items()}


def _costs(extent: Extent, seed: int, track: Track) -> pl.DataFrame:
    """The time for a whole movement, with an update after every point."""
    scene, rows = SCENES["moved"], []
    laws = {method: _law(scene, 0, method, period_s=0.0) for method in TIMED}
    for law in laws.values():
        follow(law, _script(scene, 0, 50, seed), 1)  # so that nothing is loaded on the clock
    for repeat, points in track(list(itertools.product(range(1, extent.repeats + 1), extent.sizes)), "Timing"):
        samples = _script(scene, 0, points, seed)
        for method, law in laws.items():
            started_s = time.perf_counter()
            follow(law, samples, 1)
            rows.append(
                {"points": points, "repeat": repeat, "method": method, "time_s": time.perf_counter() - started_s}
                | {"runs_as": METHODS[method].runs_as}
            )
    return pl.DataFrame(rows)
