"""What a user wrote: a protocol, the files beside it, and how its people are run.

Settings are written with dotted names, as in the manual.
"""

import csv
from dataclasses import dataclass, field, replace

import tomlkit

from protocols.source import nested

SUBJECTS = (1, 2, 3, 4)
LINES = {
    "right": {"points_m": [[-0.03, 0.0], [0.03, 0.0]]},
    "up": {"points_m": [[0.0, -0.03], [0.0, 0.03]]},
}
DRAG = {"forces.drag.law": "damper", "forces.drag.damping_ns_m": 1.0}
COMMON = {"forces.drag.damping_ns_m": [0.5, 2.0, 4.0], "block.visual_delay_s": [0.0, 0.02, 0.05]}
# Each with a measure
PROCEDURES = {"comparison": "jnd", "magnitude": "exponent", "identification": "information_bits", "adjustment": "pse"}
WITH_A_PLACE = {"aiming": "implicit_deg", "locating": "error_x_m"}  # these vary no setting
SWITCHES = {"forces.drag.enabled": [True, False]}


@dataclass
class Kind:
    base: dict
    numbers: dict  # by setting, the values to choose from
    choices: dict
    metrics: list
    paths: int = 2


KINDS = {
    "steering": Kind(
        {"task.width_m": 0.024, "task.paths": [["right"], ["up"]], "task.segments": LINES, "detection.dwell_s": 0.05}
        | {"detection.start_radius_m": 0.005, "detection.target_radius_m": 0.005},
        {"guidance.stiffness_n_m": [50.0, 100.0, 150.0], "guidance.error.middle.left_m": [0.0, 0.002, 0.004]},
        {"guidance.enabled": [True, False], "adaptation.method": ["none", "igmm", "carried"]},
        ["completion_time_s", "y_reversals"],
    ),
    "reaching": Kind(
        {"task.kind": "reaching", "task.targets": 2, "task.hold_s": 0.1, "task.feedback_s": 0.1},
        {"task.rotation_deg": [-30.0, 0.0, 20.0, 180.0], "task.gain": [0.8, 1.0, 1.2]},
        {"task.cursor": ["shown", "hidden", "end"], "task.clamped": [True, False]},
        ["reach_angle_deg", "adaptation_deg", "movement_time_s"],
    ),
    "ring": Kind(
        {"task.kind": "reaching", "task.layout": "ring", "task.targets": 3, "task.ending": "click"},
        {"task.distance_m": [0.05, 0.07, 0.09], "task.pull": [0.0, 0.3, 0.6]},
        {},
        ["selection_time_s"],
        paths=3,
    ),
    "probing": Kind(
        {"task.kind": "probing", "task.probes": 1, "task.pause_s": 0.1, "forces.surface.law": "wall"}
        | {"forces.surface.stiffness_n_m": 200.0, "forces.surface.line_m": [[-1.0, 0.0], [1.0, 0.0]]},
        {"forces.surface.stiffness_n_m": [100.0, 200.0, 400.0]},
        {},
        ["peak_force_n"],
        paths=1,
    ),
}
OTHER = "Z"  # the condition that has another task than the base
OTHER_TASKS = {
    "presented": {"task.kind": "presented", "task.things": [100, 200], "task.duration_s": 0.2},
    "reaching": {"task.kind": "reaching", "task.targets": 1, "task.hold_s": 0.1, "task.feedback_s": 0.1},
    "probing": {"task.kind": "probing", "task.action": "hold", "task.duration_s": 0.3},
    "localisation": {"task.kind": "localisation", "task.places_m": [[0.0, 0.02]], "task.hold_s": 0.1}
    | {"locating.question": "Where?"},
}


@dataclass
class Written:
    kind: Kind
    base: dict
    training: dict = field(default_factory=dict)
    conditions: dict = field(default_factory=dict)
    groups: dict = field(default_factory=dict)
    factors: dict = field(default_factory=dict)
    phases: list = field(default_factory=list)
    tables: dict = field(default_factory=dict)  # the rows, by file
    hypotheses: list = field(default_factory=list)
    files: dict = field(default_factory=dict)  # the text of any other file, by name
    further_numbers: dict = field(default_factory=dict)  # as in a Kind, for settings that a feature brings
    further_metrics: list = field(default_factory=list)
    languages: dict = field(default_factory=dict)  # by subject
    mirrored: set = field(default_factory=set)  # subjects
    amendment: dict = field(default_factory=dict)  # what changes in `base` and `files`, by those names
    features: list = field(default_factory=list)  # the names of those that wrote something

    @property
    def numbers(self):
        return self.kind.numbers | COMMON | self.further_numbers

    @property
    def settings(self):
        """All that may be varied, each with the values to choose from."""
        return self.numbers | self.kind.choices | SWITCHES

    @property
    def procedure(self):
        """Its name, or "" for plain trials."""
        return next((name for name in PROCEDURES if f"{name}.setting" in self.base), "")

    @property
    def place_procedure(self):
        return next((name for name in WITH_A_PLACE if f"{name}.question" in self.base), "")

    @property
    def varied(self):
        """The setting that the procedure varies."""
        return self.base.get(f"{self.procedure}.setting", "")

    @property
    def needs_an_experimenter(self):
        """`munin simulate` cannot do these."""
        return bool(self.languages or self.mirrored or self.amendment)

    def amended(self):
        return replace(self, **{name: getattr(self, name) | changes for name, changes in self.amendment.items()})

    def save(self, folder, name="written.toml"):
        settings = nested(self.base) | {"training": nested(self.training), "factors": self.factors}
        settings["conditions"] = {name: nested(table) for name, table in self.conditions.items()}
        settings["groups"] = {name: nested(table) for name, table in self.groups.items()}
        settings |= {"phases": self.phases, "hypotheses": self.hypotheses}
        for file_name, text in self.files.items():
            (folder / file_name).write_text(text, encoding="utf-8")
        for file_name, rows in self.tables.items():
            with (folder / file_name).open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
                writer.writeheader()
                writer.writerows(rows)
        (folder / name).write_text(tomlkit.dumps(settings), encoding="utf-8")
        return folder / name
