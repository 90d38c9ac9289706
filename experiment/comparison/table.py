"""Table B.1 of Seuren (2018) from measurements, beside the thesis's own verdicts."""

import polars as pl

from experiment.comparison.methods import ADAPTERS, TRUE_FRAMES, UNADAPTED

LEAST_CUT = 0.5
SPEED_ALLOWANCE = 0.1

ENVIRONMENTS = {"Copes with a moved obstacle and end": ["moved"], "Copes with a turned obstacle": ["turned"]}
SPEEDS = {"Handles varying speed": ["varying"], "Handles different speeds": ["fast", "slow"]}
THESIS = {  # in the order of the questions above
    "generative": ("yes", "yes", "no", "no"),
    "direct": ("yes", "no", "yes", "no (only at the training's rate)"),
    "igmm": ("yes", "no", "yes", "yes (with tuning)"),
}
THESIS["plain igmm"] = THESIS["igmm"]


def verdicts(errors: pl.DataFrame) -> pl.DataFrame:
    """A row per question and method.

    Even the true frames leave an error, since three states cannot follow a movement exactly. So the cut is what a
    method has taken off the error after the movement, as a share of what they take off.
    """
    means = errors.group_by("scene", "method").agg(pl.col("final_error_mm").mean())
    error_mm = {(scene, method): value for scene, method, value in means.iter_rows()}

    def cut(scene: str, method: str) -> float:
        unadapted_mm = error_mm[scene, UNADAPTED]
        return (unadapted_mm - error_mm[scene, method]) / (unadapted_mm - error_mm[scene, TRUE_FRAMES])

    rows = []
    for number, (question, scenes) in enumerate((ENVIRONMENTS | SPEEDS).items()):
        for method in ADAPTERS:
            worst = min((cut(scene, method), scene) for scene in scenes)[1]
            steady = cut("moved", method)
            needed = LEAST_CUT if question in ENVIRONMENTS else max(SPEED_ALLOWANCE, steady - SPEED_ALLOWANCE)
            measured = "yes" if cut(worst, method) >= needed else "no"
            thesis = THESIS[kind][number] if (kind := ADAPTERS[method].adaptation.method) in THESIS else None
            rows.append(
                {
                    "question": question,
                    "method": method,
                    "scene": worst,
                    "unadapted_error_mm": error_mm[worst, UNADAPTED],
                    "true_frames_error_mm": error_mm[worst, TRUE_FRAMES],
                    "final_error_mm": error_mm[worst, method],
                    "cut": cut(worst, method),
                    "needed_cut": needed,
                    "measured": measured,
                    "thesis": thesis,
                    "agrees": thesis.startswith(measured) if thesis else None,
                }
            )
    return pl.DataFrame(rows)
