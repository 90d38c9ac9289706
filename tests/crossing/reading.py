"""What the manual says that a protocol means. It shares no code with the product."""

from collections import Counter
from itertools import groupby, pairwise, product
from statistics import mean

from tests.crossing.written import OTHER

DEFAULTS = {
    "block.visual_delay_s": 0,
    "forces.drag.enabled": True,
    "guidance.enabled": True,
    "guidance.stiffness_n_m": 200,
    "guidance.error.middle.left_m": 0,
    "adaptation.method": "none",
    "task.rotation_deg": 0,
    "task.gain": 1,
    "task.cursor": "shown",
    "task.clamped": False,
    "task.distance_m": 0.06,
    "task.pull": 0,
}
OF_A_TASK = ("task.", "guidance.", "adaptation.", "detection.")
TEXTS = {"welcome_title": "Welcome", "welcome_back_title": "Welcome back", "returning": "Return to Start"}


def crossed(written, tables, between):
    """By the name that crossing gives: the table's name, and each factor's setting with its level."""
    factors = {name: factor for name, factor in written.factors.items() if factor["between"] == between}
    found = {}
    for stem, *levels in product(tables or [""], *(factor["levels"] for factor in factors.values())):
        words = [stem] + [f"{name}_{level:g}" for name, level in zip(factors, levels, strict=True)]
        found["_".join(filter(None, words))] = (
            stem,
            {factor["setting"]: level for factor, level in zip(factors.values(), levels, strict=True)},
        )
    return found


def of_condition(written, group, name):
    stem, levels = crossed(written, written.groups, between=True)[group]
    settings = DEFAULTS | written.base | written.groups.get(stem, {}) | levels
    if name == "Training":
        return settings | of_training(written)
    stem, levels = crossed(written, written.conditions, between=False)[name]
    table = written.conditions[stem]
    settings |= written.conditions.get(table.get("like"), {})
    if "task.kind" in table:
        settings = {key: value for key, value in settings.items() if not key.startswith(OF_A_TASK)}
    return settings | table | levels


def of_training(written):
    named = [setting for setting in written.training if written.training[setting] is not False]
    named.append(written.varied)
    if any(setting.startswith(("guidance", "adaptation")) for setting in named):
        return written.training
    return {"guidance.enabled": False, "adaptation.method": "none"} | written.training


def phase_named(written, name):
    return next((phase for phase in written.phases if phase["name"] == name), {})


def of_trial(written, group, phase, name, share, label):
    """`share` of the way through its phase. `label` tells its row in the phase's table."""
    settings = of_condition(written, group, name) | phase.get("settings", {})
    if name in phase.get("gradual_in", [name]):
        settings |= {key: first + share * (last - first) for key, (first, last) in phase.get("gradual", {}).items()}
    for row in written.tables.get(phase.get("trials"), ()):
        if row["label"] == label:
            settings |= {key: value for key, value in row.items() if "." in key and value != ""}
    return settings


def of_interval(written, trial, level):
    """With this level, or with the reference if there is none."""
    base = written.base
    if level is None:
        others = base.get("comparison.reference_settings", {})
        return trial | others | {base["comparison.setting"]: base["comparison.reference"]}
    return trial | {base["comparison.setting"]: level}


def levels_of_trial(written, record):
    """The value in each attempt of a magnitude estimation or an identification."""
    levels = written.base[f"{written.procedure}.levels"]
    if written.procedure == "identification":
        return [*(levels.values() if record["introduced"] else ()), levels[record["level"]]]
    assert record["level"] in levels
    standard = written.base.get("magnitude.standard")
    return [standard, record["level"]] if standard else [record["level"]]


def trial_counts(written, phase, sets=None):
    """By condition. With a criterion, by default of the most sets."""
    sets = sets or phase.get("until", {}).get("max_sets", phase.get("sets", 1))
    counts, per_repetition = Counter(), len(written.base.get(f"{written.procedure}.levels", ())) or written.kind.paths
    for row in written.tables.get(phase.get("trials"), ()):
        counts[row["condition"]] += row["count"]
    for name in () if counts else phase.get("conditions") or crossed(written, written.conditions, between=False):
        if "repetitions" in phase:
            counts[name] = phase["repetitions"][name] * (1 if name.startswith(OTHER) else per_repetition)
        else:
            usual = written.base["block.repetitions"] * per_repetition
            counts[name] = written.base.get(f"{written.procedure}.trials", usual)
    return {name: count * sets for name, count in counts.items()}


def meets_criterion(until, rows, rows_of_last_set):
    """None while there are too few of these rows of trials.csv."""
    if "last" in until:
        judged = [row for row in rows if row["condition"] == until["condition"]][-until["last"] :]
        if len(judged) < until["last"]:
            return None
    else:
        judged = rows_of_last_set
    values = [float(row[until["metric"]]) for row in judged if row[until["metric"]]]
    if not values or any(row["status"] == "skipped" for row in judged):
        return False
    return mean(values) < until["below"] if "below" in until else mean(values) > until["above"]


def from_results(phase, name, values):
    """The settings that this condition takes. `values` are the person's, by phase and setting."""
    rules = phase.get("from_results", {}) if values else {}
    return {key: values[phase["name"], key] for key, rule in rules.items() if name in rule.get("applies_to", [name])}


def trials_in_all(written):
    return sum(sum(trial_counts(written, phase).values()) for phase in written.phases or [{}])


def runs_on(written, before, block):
    """Whether the participant cannot tell that another block begins."""
    return (
        bool(before.number)
        and before.visit == block.visit
        and not phase_named(written, block.phase).get("announced", True)
    )


def overlong_runs(written, blocks):
    trials, stream = [], 0
    for before, block in pairwise(blocks):
        stream += not (before.phase == block.phase or runs_on(written, before, block))
        limit = phase_named(written, block.phase).get("max_run", {})
        for trial in block.trials:
            trials.append((stream, trial.condition, limit.get(trial.condition) if isinstance(limit, dict) else limit))
    runs = ([limit for *_, limit in run] for _, run in groupby(trials, key=lambda trial: trial[:2]))
    return [run for run in runs if len(run) > min(filter(None, run), default=len(run))]


def breaks(written, blocks):
    """The block and trial that each comes before."""
    due, done, every = set(), 0, written.base.get("block.break_every")
    blocks = [block for block in blocks if block.trials]
    for before, block in zip([None, *blocks], blocks, strict=False):
        if not before or not runs_on(written, before, block):
            done = 0
            if before and before.visit == block.visit:
                due.add((block.number, 1))
        for number in range(1, len(block.trials) + 1):
            if every and done and done % every == 0:
                due.add((block.number, number))
            done += 1
    return due if "block.break_s" in written.base else set()
