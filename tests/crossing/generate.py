"""Protocols that cross every feature at random, as a careless user would. Many are rightly refused.

A new feature is one function under `@feature`, which sometimes adds it to what is `Written`. They run from top to
bottom. What the manual promises of it goes under `@check` in checks.py. CI then takes it to a report at least once.
"""

import random
from itertools import pairwise

from tests.crossing.written import DRAG, KINDS, OTHER, OTHER_TASKS, PROCEDURES, SUBJECTS, WITH_A_PLACE, Written

FEATURES = []
EFFORT = 'name = "effort"\ntitle = "Effort"\n[[items]]\nkind = "likert"\ntext = "{}"\nboxes = 5\n'
LAB_CODE = """
import numpy as np

from experiment.plugins import ForceLaw, Metric, Term, kernel, record

SIDE = 1
LEAN = Metric("lean_n", "Sideways force", "N", lambda trial: np.median(trial["lean_fx_n"]))


@kernel(record("force_n"))
def push(io, lean, state):
    io.force_n = SIDE * lean.force_n


class Lean(ForceLaw):
    name = "lean"

    force_n: float

    def term(self, trial):
        return Term(push, {"force_n": self.force_n})
"""


def feature(add):
    FEATURES.append(add)
    return add


def generated(seed):
    kind = list(KINDS.values())[seed % len(KINDS)]
    base = kind.base | DRAG | {"forms.before": [], "safety.ramp_s": 0.2, "block.max_attempts": 3}
    written = Written(kind, base | {"block.repetitions": random.Random(seed).randint(1, 2)})
    for add in FEATURES:
        before = repr(written)
        add(written, random.Random(f"{seed} {add.__name__}"))  # so a new feature leaves the others' draws as they are
        if repr(written) != before:
            written.features.append(add.__name__)
    return written


def differences(written, rng, most=2):
    settings = written.settings
    return {name: rng.choice(settings[name]) for name in rng.sample(list(settings), rng.randint(0, most))}


@feature
def own_plugins(written, rng):
    if rng.random() < 0.3:
        written.files["lab.py"] = LAB_CODE
        written.base |= {"plugins": ["lab.py"], "forces.lean.law": "lean", "forces.lean.force_n": 0.05}
        written.further_numbers["forces.lean.force_n"] = [0.02, 0.04, 0.08]
        written.further_metrics.append("lean_n")


@feature
def lag(written, rng):
    if rng.random() < 0.25:
        written.base["forces.drag.lag_s"] = 0.01
        written.further_numbers["forces.drag.lag_s"] = [0.005, 0.01, 0.02]


@feature
def visual_gain(written, rng):
    if rng.random() < 0.25:
        written.base["block.visual_gain"] = 0.97
        written.further_numbers["block.visual_gain"] = [0.97, 1.0, 1.03]
        if written.base.get("task.kind") == "probing":
            written.base["task.cursor"] = "shown"


@feature
def carrying_back(written, rng):
    if rng.random() < 0.2:
        written.base |= {"block.carry_back": True, "block.carry_speed_m_s": 0.2}


@feature
def trigger_codes(written, rng):
    event = {"probing": "probe", "reaching": "hit"}.get(written.base.get("task.kind"))
    if event and rng.random() < 0.3:
        written.base[f"recorders.trigger_codes.{event}"] = 128


@feature
def training(written, rng):
    written.training = {"block.repetitions": rng.choice([0, 0, 1])} | differences(written, rng, 1)


@feature
def conditions(written, rng):
    for name in "ABC"[: rng.randint(1, 3)]:
        written.conditions[name] = differences(written, rng)
        if name != "A" and rng.random() < 0.3:
            written.conditions[name]["like"] = "A"


@feature
def groups(written, rng):
    if rng.random() < 0.3:
        written.groups = {name: differences(written, rng, 1) for name in ("x", "y")}


@feature
def factors(written, rng):
    for name in rng.sample(["size", "amount"], rng.choice([0, 0, 1, 1, 2])):
        setting, values = rng.choice(list(written.numbers.items()))
        written.factors[name] = {"setting": setting, "levels": rng.sample(values, 2), "between": rng.random() < 0.4}


@feature
def breaks(written, rng):
    if rng.random() < 0.5:
        written.base |= {"block.break_s": 1.0} | rng.choice([{}, {"block.break_every": rng.randint(2, 5)}])


@feature
def form_after_a_block(written, rng):
    if rng.random() < 0.2:
        written.base["block.questionnaires"] = ["confidence"]


@feature
def form_after_a_trial(written, rng):
    if rng.random() < 0.2:
        written.base["block.trial_questionnaires"] = ["confidence"]


@feature
def feedback(written, rng):
    if rng.random() < 0.3:
        written.base |= {"block.feedback": rng.choice(["time", "score"]), "block.time_limit_s": 20.0}


def condition_names(written):
    names = list(written.conditions)
    for factor, table in written.factors.items():
        if not table["between"]:
            names = [f"{name}_{factor}_{level:g}" for name in names for level in table["levels"]]
    return names


@feature
def phases(written, rng):
    visit = 1
    for number in range(rng.choice([0, 1, 2, 2, 3])):
        names = rng.sample(condition_names(written), rng.randint(1, min(3, len(condition_names(written)))))
        visit += number > 0 and rng.random() < 0.2
        phase = {"name": f"P{number}", "conditions": names, "visit": visit, "announced": rng.random() < 0.5}
        phase |= {"order": rng.choice(["balanced", "fixed", "mixed", "mixed"]), "sets": rng.randint(1, 3)}
        if phase["order"] == "mixed" and len(names) > 1 and rng.random() < 0.7:
            phase["max_run"] = rng.choice([2, 3, {names[0]: 1}])
        if rng.random() < 0.3:
            phase["settings"] = differences(written, rng, 1)
        if rng.random() < 0.3:
            setting, values = rng.choice(list(written.numbers.items()))
            phase |= {"gradual": {setting: rng.sample(values, 2)}} | rng.choice([{}, {"gradual_in": names[:1]}])
        if rng.random() < 0.25:
            phase["trials"] = table(written, rng, f"table{number}.csv", names)
        elif rng.random() < 0.5:
            phase |= {"repetitions": {name: rng.randint(1, 2) for name in names}, "cycles": rng.random() < 0.5}
        written.phases.append(phase)


def table(written, rng, file, names):
    setting, values = rng.choice(list((written.numbers | written.kind.choices).items()))
    written.tables[file] = [
        {"condition": name, "path": path, "count": rng.choice([1, 1, 1, 2]), setting: rng.choice(["", *values])}
        | {"label": f"{name}{path}"}
        for name in names
        for path in range(1, written.kind.paths + 1)
    ]
    return file


@feature
def comparison(written, rng):
    if rng.random() > {1: 0.7, 2: 0.15, 3: 0}[written.kind.paths]:
        return
    setting, values = rng.choice([(name, values) for name, values in written.numbers.items() if min(values) > 0])
    written.base |= {"comparison.setting": setting, "comparison.reference": values[1], "comparison.trials": 6}
    written.base |= {"comparison.range": [values[0], values[-1]], "comparison.intervals": rng.choice([1, 2, 2])}
    written.base["comparison.procedure"] = rng.choice(["quest+", "staircase", "constant"])
    if rng.random() < 0.3:
        written.base["comparison.reference_settings"] = differences(written, rng, 1)


@feature
def more_intervals(written, rng):
    if written.base.get("comparison.intervals") == 2 and rng.random() < 0.4:
        written.base |= {"comparison.intervals": rng.choice([3, 4]), "comparison.oddity": rng.random() < 0.5}
        if not written.base["comparison.oddity"]:
            written.base["comparison.range"][0] = written.base["comparison.reference"]


@feature
def magnitude(written, rng):
    if written.procedure or rng.random() > 0.12:
        return
    setting, values = rng.choice([(name, values) for name, values in written.numbers.items() if min(values) > 0])
    written.base |= {"magnitude.setting": setting, "magnitude.levels": [values[0], values[-1]]}
    written.base |= rng.choice([{}, {"magnitude.standard": values[1]}])


@feature
def identification(written, rng):
    if written.procedure or rng.random() > 0.12:
        return
    setting, values = rng.choice(list(written.numbers.items()))
    levels = {"This": values[1], "That": values[0]}
    written.base |= {"identification.setting": setting, "identification.levels": levels}
    written.base["identification.feedback"] = rng.random() < 0.5


@feature
def adjustment(written, rng):
    if written.procedure or rng.random() > 0.15:
        return
    setting, values = rng.choice([(name, values) for name, values in written.numbers.items() if min(values) > 0])
    written.base |= {"adjustment.setting": setting, "adjustment.reference": values[1], "adjustment.trials": 2}
    written.base |= {"adjustment.range": [values[0], values[-1]], "adjustment.steps": 10}


@feature
def criterion(written, rng):
    """Its bound is met at once, never, or by some."""
    for phase, following in zip(written.phases, [*written.phases[1:], {"announced": True}], strict=False):
        if phase["announced"] and following["announced"] and "gradual" not in phase and rng.random() < 0.5:
            until = {"metric": written.kind.metrics[-1], rng.choice(["below", "above"]): rng.choice([0.5, 2.0, 99.0])}
            until |= {"max_sets": phase["sets"] + rng.randint(0, 2)}
            phase["until"] = until | rng.choice([{}, {"last": 2, "condition": phase["conditions"][0]}])


@feature
def from_results(written, rng):
    for source, phase in pairwise(written.phases):
        if phase["announced"] and rng.random() < 0.4:
            setting, values = rng.choice(list(written.numbers.items()))
            measure = "jnd" if "comparison.setting" in written.base else written.kind.metrics[-1]
            rule = {"phase": source["name"], "condition": source["conditions"][0], "measure": measure}
            rule |= {"times": rng.choice([0.01, 1.0]) * (values[-1] - values[0]), "plus": values[0]}
            rule |= {"range": [values[0], values[-1]]} | rng.choice([{}, {"applies_to": phase["conditions"][:1]}])
            phase["from_results"] = {setting: rule}


@feature
def aiming(written, rng):
    if not written.procedure and rng.random() < 0.2:
        written.base |= {"aiming.question": "Where to?", "block.feedback": "points"}
        written.further_metrics.append(WITH_A_PLACE["aiming"])


@feature
def locating(written, rng):
    if not (written.procedure or written.place_procedure) and rng.random() < 0.2:
        written.base["locating.question"] = "Where?"
        written.further_metrics.append(WITH_A_PLACE["locating"])


@feature
def hypotheses(written, rng):
    names = condition_names(written)
    if written.phases:
        names = rng.choice([written.phases[0]["conditions"], [phase["name"] for phase in written.phases]])
    metric = PROCEDURES.get(written.procedure) or rng.choice(written.kind.metrics + written.further_metrics)
    claims = [{"higher": names[0], "than": 0.0}]
    if len(names) > 1:
        claims += [{"lower": names[0], "higher": names[1]}, {"same": names[:2], "within": 1.0}]
    if len(written.factors) == 2:
        claims.append({"interaction": list(written.factors)})
    if written.phases and not written.procedure:
        written.base["analysis.windows.Late"] = {"phase": written.phases[-1]["name"], "last": 2}
        claims += [{"higher": "Late", "than": 0.0}, {"lower": "Late", "than": 9.0, "baseline": "P0"}]
    if metric == "information_bits":
        metric = "corrected_information_bits"
    if rng.random() < 0.5:
        hypothesis = {"name": "H", "metrics": [metric]} | rng.choice(claims)
        if written.procedure or not any("until" in phase for phase in written.phases):  # else it may be refused
            written.hypotheses.append(hypothesis)


@feature
def instructions(written, rng):
    for phase in written.phases:
        if phase["announced"] and rng.random() < 0.5:
            phase["instructions"] = f"Now comes {phase['name']}."


@feature
def languages(written, rng):
    if rng.random() > 0.3:
        return
    written.languages = dict.fromkeys(rng.sample(SUBJECTS, 2), "nl")
    written.files |= {"effort.toml": EFFORT.format("Was it hard?"), "moeite.toml": EFFORT.format("Was het zwaar?")}
    written.base["forms.after"] = ["effort.toml"]
    phrases = [phase["instructions"] for phase in written.phases if "instructions" in phase]
    written.base["languages.nl"] = {
        "texts": {"welcome_title": "Welkom", "welcome_back_title": "Welkom terug", "returning": "Naar het begin"},
        "phrases": {phrase: phrase.replace("Now comes", "Nu komt") for phrase in phrases if rng.random() < 0.8},
        "questionnaires": {"effort.toml": "moeite.toml"},
    }


@feature
def mirroring(written, rng):
    if rng.random() < 0.3:
        written.mirrored = set(rng.sample(SUBJECTS, 2))


@feature
def amendment(written, rng):
    """It comes after two people's first visit."""
    if rng.random() > 0.3:
        return
    written.amendment["base"] = {"forces.drag.damping_ns_m": 1.5, "block.repetitions": rng.randint(1, 2)}
    if "lab.py" in written.files:
        written.amendment["files"] = {"lab.py": LAB_CODE.replace("SIDE = 1", "SIDE = -1")}


@feature
def amendment_between_visits(written, rng):
    if written.amendment and len(written.phases) > 1 and written.phases[-1]["visit"] == 1 and rng.random() < 0.7:
        written.phases[-1]["visit"] = 2


@feature
def another_task(written, rng):
    """In a last phase. It has one path."""
    if not written.phases or rng.random() > 0.3:
        return
    table = dict(OTHER_TASKS["probing" if written.base.get("task.kind") == "reaching" else "reaching"])
    table |= {
        written.procedure or written.place_procedure or "comparison": False,
        "texts.instructions": "Something else now.",
    }
    if "forces.surface.law" in written.base:
        table["forces.surface.enabled"] = False
    written.conditions[OTHER] = table | rng.choice([{}, {"like": "A"}])
    names = [name for name in condition_names(written) if name.startswith(OTHER)]
    phase = {"name": "Other", "conditions": names, "visit": written.phases[-1]["visit"], "order": "fixed"}
    written.phases.append(phase | {"repetitions": dict.fromkeys(names, 2), "announced": rng.random() < 0.7})


@feature
def presented_things(written, rng):
    """As that other task."""
    if OTHER not in written.conditions or rng.random() > 0.4:
        return
    table = {name: value for name, value in written.conditions[OTHER].items() if not name.startswith("task.")}
    off = {name.replace(".law", ".enabled"): False for name in written.base if name.endswith(".law")}
    written.conditions[OTHER] = table | off | OTHER_TASKS["presented"]


@feature
def localisation(written, rng):
    """In place of that other task."""
    if written.conditions.get(OTHER, {}).get("task.kind") in ("reaching", "probing") and rng.random() < 0.4:
        table = {key: value for key, value in written.conditions[OTHER].items() if not key.startswith("task.")}
        table.pop("locating", None)
        written.conditions[OTHER] = table | OTHER_TASKS["localisation"]
