"""What the console asks of its checking process. Each answer is plain data, so the window runs no plug-in for it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from experiment.analysis.as_run import designed_in_words
from experiment.engine.design import Design
from experiment.engine.provenance import changes_since_freeze
from experiment.preview.checking import checked_design
from experiment.preview.grid import Grid, grid_of
from experiment.preview.offers import Offers, offers_of
from experiment.preview.pages import Pages, pages_of
from experiment.preview.sketch import Sketch, sketch_of
from experiment.preview.words import describe, duration_in_words, notes
from experiment.storage.study import Study
from protocols import source
from protocols.blocks import schedule
from protocols.drafts import Texts
from protocols.factors import level_name
from protocols.parts import Settings
from protocols.schedule import Slot
from protocols.schema import Protocol
from questionnaires.errors import QuestionnaireError
from questionnaires.library import load
from questionnaires.schema import Questionnaire

KEPT_MODELS = 16
_learnt: dict[str, Any] = {}  # so that an edit which leaves a model alone does not learn it again


class Contents(NamedTuple):
    """Of a protocol whose every value is allowed. It may yet fail the check."""

    grid: Grid
    offers: Offers
    pages: Pages


class Stretch(NamedTuple):
    """Trials of one condition in a row."""

    visit: int
    phase: str
    condition: str
    trials: int
    label: str  # the condition's name, or its levels if factors have made it


class Verdict(NamedTuple):
    """Of a protocol that has passed the check."""

    duration: str
    sketches: dict[tuple[str, str], tuple[Sketch, str]]  # by group and condition, with the condition in words
    timelines: dict[str, list[Stretch]]  # by group
    description: str
    notes: list[str]
    is_frozen: bool
    changes: list[str]  # since the freeze


def review(folder: Path, texts: Texts) -> Iterator[Contents | Verdict]:
    """Of the study as it would be with these texts in its files. Nothing is written."""
    study = Study(folder)
    with source.as_if(texts):
        protocol, stated = study.protocol(), source.extended(study.protocol_file)
        questionnaires, grid = _readable_forms(protocol, folder), grid_of(protocol, stated)
        offers = offers_of(protocol, questionnaires, grid, folder)
        yield Contents(grid, offers, pages_of(protocol, stated, questionnaires))
        if len(_learnt) > KEPT_MODELS:
            _learnt.clear()
        design = checked_design(protocol, folder, _learnt)
        run = [key for key, condition in protocol.resolved.items() if condition.block.repetitions]
        yield Verdict(
            duration_in_words(design),
            {key: (sketch_of(design, *key), _caption(protocol, *key)) for key in run},
            {group: _timeline(protocol, stated, group, study.seed) for group in protocol.design},
            describe(design),
            [*_frozen_device(study, protocol), *notes(design)],
            study.frozen() is not None,
            changes_since_freeze(study),
        )
    _load_compiled_code(design)


def _frozen_device(study: Study, protocol: Protocol) -> Iterator[str]:
    if (frozen := study.frozen()) and frozen["driver"] != protocol.setup.device:
        yield (
            f"Participants use the device {frozen['driver']}, as the first did, and not {protocol.setup.device}. "
            "To change that, choose the device under Run, and press Amend."
        )


def _caption(protocol: Protocol, group: str, name: str) -> str:
    words = designed_in_words(protocol, protocol.condition(name, group))
    phases = (phase for phase, names in protocol.phases_of(group) if name in names)
    if any(phase.rows or phase.settings or phase.gradual or phase.from_results for phase in phases):
        return f"{words}, before a phase changes it"
    return words


def _load_compiled_code(design: Design) -> None:
    """A protocol that has passed before is checked without it, but its first edit would have to wait for it."""
    from experiment.controller.free_handle.bench import Bench, Handle

    _, trial = next(design.trials(every_step=False))
    Bench(trial.plan, Handle(1, 0, 0, 1, 0, 1000), (0j, 1 + 1j))  # any handle will do, since nothing is run


def _readable_forms(protocol: Protocol, folder: Path) -> dict[str, Questionnaire]:
    """The check names any other."""
    forms = {}
    for name in protocol.questionnaire_names():
        with suppress(QuestionnaireError):
            forms[name] = load(name, folder)
    return forms


def _timeline(protocol: Protocol, stated: Settings, group: str, seed: int) -> list[Stretch]:
    blocks = schedule(protocol, Slot(group, 1), seed, 1)
    made = protocol.conditions.keys() - stated.get("conditions", {}).keys()
    names = {name: " ".join(map(level_name, protocol.levels(name).values())) for name in made}
    trials = ((block.visit, block.phase, trial.condition) for block in blocks for trial in block.trials)
    return [
        Stretch(visit, phase, name, len(list(run)), names.get(name) or name)
        for (visit, phase, name), run in groupby(trials)
    ]
