"""All that `munin check` asks of a protocol."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from experiment.display.fonts import check_covers
from experiment.engine.design import Design
from experiment.engine.wording import Wording
from experiment.progress_bars import Track, untracked
from hardware.drivers import load_driver
from protocols.schema import Protocol
from questionnaires.schema import Questionnaire


def checked_design(
    protocol: Protocol, folder: Path, learnt: dict[str, Any] | None = None, track: Track = untracked
) -> Design:
    design = Design.prepare(protocol, folder, learnt=learnt, track=track)
    check_font(protocol, design.questionnaires)
    load_driver(protocol.setup.device)
    return design


def check_font(protocol: Protocol, questionnaires: Mapping[str, Questionnaire]) -> None:
    """The window checks the protocol's own texts, but meets a questionnaire only when it is due."""
    phrases = protocol.phrases()
    for language in ("", *protocol.languages):
        wording = Wording(protocol, questionnaires, language)
        forms = (wording.form(name)[0].model_dump_json(exclude={"source"}) for name in protocol.asked_questionnaires())
        check_covers(
            wording.texts.font, "".join([*forms, *map(wording.phrase, phrases), wording.texts.model_dump_json()])
        )
