"""What the console asks of its checking process. Each answer is plain data, so the window runs no plug-in for it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from experiment.analysis.as_run import designed_in_words
from experiment.engine.design import Design, conditions_run, read_questionnaires
from experiment.engine.provenance import changes_since_freeze
from experiment.engine.wording import needs_handle
from experiment.plugins import Trial
from experiment.preview.checking import checked_design
from experiment.preview.grid import Grid, grid_of
from experiment.preview.offers import Offers, offers_of
from experiment.preview.pages import Pages, pages_of
from experiment.preview.sketch import Sketch, sketch_of
from experiment.preview.words import describe, minutes_in_words, not_run
from experiment.storage.protocol_files import read_settings
from experiment.storage.study import Study
from hardware.drivers import declared_traits
from protocols import source
from protocols.blocks import schedule
from protocols.drafts import Texts
from protocols.schedule import Slot
from protocols.schema import Protocol, validate
from questionnaires.errors import QuestionnaireError
from questionnaires.library import load
from questionnaires.schema import Questionnaire

HAPTIC_DEVICE = "a haptic device"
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


class Verdict(NamedTuple):
    """Of a protocol that has passed the check."""

    duration: str
    sketches: dict[tuple[str, str], tuple[Sketch, str]]  # by group and condition, with the condition in words
    timelines: dict[str, list[Stretch]]  # by group
    description: str
    notes: list[str]
    is_frozen: bool
    changes: list[str]  # since the freeze


class Showcase(NamedTuple):
    """Of a bundled protocol."""

    sketch: Sketch
    duration: str
    needs: str


def review(folder: Path, texts: Texts) -> Iterator[Contents | Verdict]:
    """Of the study as it would be with these texts in its files. Nothing is written."""
    study = Study(folder)
    with source.as_if(texts):
        protocol, stated = study.protocol(), source.extended(study.protocol_file)
        questionnaires, grid = _readable_forms(protocol, folder), grid_of(protocol, stated)
        yield Contents(grid, offers_of(protocol, questionnaires, grid), pages_of(protocol, stated, questionnaires))
        if len(_learnt) > KEPT_MODELS:
            _learnt.clear()
        design = checked_design(protocol, folder, _learnt)
        run = {key: condition for key, condition in protocol.resolved.items() if condition.block.repetitions}
        yield Verdict(
            _duration(design),
            {
                key: (sketch_of(design, *key), designed_in_words(design.protocol, condition))
                for key, condition in run.items()
            },
            {group: _timeline(protocol, group, study.seed) for group in protocol.design},
            describe(design),
            not_run(design),
            study.frozen() is not None,
            changes_since_freeze(study),
        )


def showcase(name: str) -> Iterator[Showcase]:
    """No model is learnt, and nothing is checked."""
    file = source.locate(name)
    protocol = validate(read_settings(file), file)
    design = Design(protocol, read_questionnaires(protocol, file.parent))
    yield Showcase(sketch_of(design, *protocol.find(None), with_curves=False), _duration(design), needs_of(protocol))


def question_of(file: Path) -> str:
    """The first sentence of the file's opening comment."""
    lines = (line for line in source.read_text(file).splitlines() if not line.startswith("#:"))
    is_comment, opening = next(groupby(lines, key=lambda line: line.startswith("#")), (False, iter(())))
    words = " ".join(line.lstrip("# ") for line in opening) if is_comment else ""
    return re.split(r"(?<=[.?]) (?=[A-Z])", words)[0]


def needs_of(protocol: Protocol) -> str:
    if not needs_handle(protocol):
        return "no device"
    traits, conditions = declared_traits(protocol.setup.device), conditions_run(protocol)
    pushes = any(term.active for condition in conditions for term in Trial(condition).plan.terms[1:])
    is_felt = any(condition.asks_what_is_felt for condition in conditions)
    is_meant_for_a_mouse = traits is not None and not traits.renders_force
    return HAPTIC_DEVICE if is_felt or (pushes and not is_meant_for_a_mouse) else "only a mouse"


def _readable_forms(protocol: Protocol, folder: Path) -> dict[str, Questionnaire]:
    """The check names any other."""
    forms = {}
    for name in protocol.questionnaire_names():
        with suppress(QuestionnaireError):
            forms[name] = load(name, folder)
    return forms


def _duration(design: Design) -> str:
    protocol = design.protocol
    of_groups = (minutes_in_words(design, g, schedule(protocol, Slot(g, 1), 0, 1)) for g in protocol.design)
    return f"{' or '.join(dict.fromkeys(of_groups))} minutes"


def _timeline(protocol: Protocol, group: str, seed: int) -> list[Stretch]:
    blocks = schedule(protocol, Slot(group, 1), seed, 1)
    trials = ((block.visit, block.phase, trial.condition) for block in blocks for trial in block.trials)
    return [Stretch(*place, len(list(run))) for place, run in groupby(trials)]
