"""What `munin init` writes must mean what its source meant."""

import json
import random
import tomllib

import pytest

from protocols import source
from tests.studies import bundled

DIFFERENCES = {
    "adaptation.igmm.alpha": 0.5,
    "adaptation.method": "igmm",
    "block.repetitions": 2,
    "block.questionnaires": [],
    "cues.buzz_n": 0.1,
    "guidance.enabled": True,
    "guidance.stiffness_n_m": 90,
    "guidance.error.end.left_m": 0.01,
    "guidance.error.middle.left_m": 0.002,
    "model.states": 4,
    "task.width_m": 0.012,
}
OTHERS = {
    "title": 'Élan "1"\n\\ #2',
    "setup.camera": 0,
    "texts.welcome": "One.\n\nTwo.",
    "groups.B.cues.buzz_n": 0.2,
    "groups.A.cues.buzz_n": 0.3,
    "task.segments.spare.points_m": [[0.0, 0.0], [0.1, 0.1]],
    "hypotheses": [],
}


def written_from(file, base, lines):
    file.write_text("\n".join([f'extends = "{base}"', *lines]), encoding="utf-8")
    text = source.standalone(file)
    meant, written = source.read(file), tomllib.loads(text)
    assert written == meant, lines
    assert all(list(written.get(key, ())) == list(meant.get(key, ())) for key in ("conditions", "groups")), lines
    return text


@pytest.mark.parametrize("seed", range(40))
def test_a_written_protocol_equals_its_source(tmp_path, seed):
    chance = random.Random(seed)
    base = chance.choice(["thesis", "thesis", "tunnel", "haply", "extended", "assist"])
    names = [*bundled(base)["conditions"], "Zebra", "A new one"]
    places = ["", "training.", *(f'conditions."{name}".' for name in names)]
    choices = [(place + key, value) for place in places for key, value in DIFFERENCES.items()]
    chosen = chance.sample(choices, chance.randint(1, 6)) + chance.sample(list(OTHERS.items()), 2)
    written_from(tmp_path / "mine.toml", base, [f"{key} = {json.dumps(value)}" for key, value in chosen])


@pytest.mark.parametrize(
    ("base", "line"),
    [
        ("thesis", "conditions.waHSC.adaptation.igmm.alpha = 0.5"),
        ("tunnel", "conditions.Stiff.guidance.error.end.left_m = 0.01"),
    ],
)
def test_an_addition_beside_dotted_keys_keeps_its_meaning_and_the_comments_elsewhere(tmp_path, base, line):
    text = written_from(tmp_path / "mine.toml", base, [line])
    comments = [line for line in source.locate(base).read_text().splitlines() if line.startswith("#")]
    assert comments and all(comment in text for comment in comments)
