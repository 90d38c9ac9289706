"""What a protocol means when its conditions have different tasks."""

import pickle

import jsonschema
import pytest

from protocols.editor_schema import json_schema
from protocols.errors import ProtocolError
from protocols.meaning import check_meaning, unreached_in_base
from protocols.schedule import TRAINING
from protocols.schema import validate_stored
from protocols.texts import Texts
from protocols.upgrades import as_frozen
from tests.studies import BRIEF, THREE_TASKS, protocol_of

DRAG = {"drag": {"law": "damper", "damping_ns_m": 2.0}}
REACHING, PROBING = {"task": {"kind": "reaching"}}, {"task": {"kind": "probing"}}
TRAINS = {"block": {"repetitions": 1}}


def with_conditions(conditions, **changes):
    return protocol_of(BRIEF | {"conditions": conditions}, **changes)


def test_another_task_starts_from_its_defaults_and_keeps_the_block_and_the_forces():
    protocol = protocol_of(THREE_TASKS, forces=DRAG)
    alone = protocol_of({"task": THREE_TASKS["conditions"]["Reach"]["task"], "conditions": {"Reach": {}}})
    for read in (protocol, validate_stored(protocol.model_dump(mode="json"), ""), pickle.loads(pickle.dumps(protocol))):
        reach = read.condition("Reach")
        assert reach.task == alone.task and not hasattr(reach, "detection")
        assert reach.block.repetitions == 2 and reach.forces["drag"].damping_ns_m == 2
        assert list(read.tasks) == ["steering", "reaching", "probing"]


@pytest.mark.parametrize("factors", [{}, {"delay": {"setting": "block.visual_delay_s", "levels": [0.1]}}])
def test_a_likeness_passes_on_only_what_suits_the_task(factors):
    conditions = {
        "Stiff": {"guidance": {"stiffness_n_m": 99.0}, "block": {"max_attempts": 7}},
        "Far": {"like": "Stiff", "task": {"kind": "reaching", "distance_m": 0.07}, "texts": {"running": "Now"}},
        "Turned": {"like": "Far", "task": {"rotation_deg": 30}},
        "Feel": {"like": "Far", **PROBING},
        "Back": {"like": "Far", "task": {"kind": "steering"}},
    }
    protocol = with_conditions(conditions, factors=factors)
    check_meaning(protocol)
    names = dict(zip(conditions, protocol.conditions, strict=True))
    turned, feel, back = (protocol.condition(names[name]) for name in ("Turned", "Feel", "Back"))
    assert (turned.task.distance_m, turned.task.rotation_deg) == (0.07, 30)
    assert (feel.task.name, feel.block.max_attempts) == ("probing", 7)
    assert (back.task, back.guidance.stiffness_n_m) == (protocol.task, 99)
    assert [protocol.texts_of(names[name]).running for name in ("Turned", "Feel", "Back")] == [
        "Now",
        "Feel",
        "Started!",
    ]


def test_a_factor_may_choose_the_task_and_training_may_be_like_one_of_its_conditions():
    factors = {"movement": {"setting": "task.kind", "levels": ["steering", "reaching"]}}
    protocol = with_conditions({}, factors=factors, training=TRAINS | {"like": "movement_reaching"})
    check_meaning(protocol)
    assert [protocol.task_of(name).name for name in (TRAINING, *protocol.conditions)] == [
        "reaching",
        "steering",
        "reaching",
    ]


def test_training_has_the_defaults_of_its_own_task():
    assert protocol_of(BRIEF, training=TRAINS | PROBING).condition(TRAINING).task.name == "probing"
    steering = {"task": BRIEF["task"] | {"kind": "steering"}}
    protocol = protocol_of(REACHING | {"conditions": {"Steer": steering}, "training": steering})
    assert protocol.condition("Steer").guidance.enabled and not protocol.condition(TRAINING).guidance.enabled


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"groups": {"A": REACHING, "B": {}}}, "group 'A', task.kind changes from steering to reaching"),
        ({"factors": {"job": {"setting": "task.kind", "levels": ["probing"], "between": True}}}, "only a condition"),
        ({"phases": [{"name": "P", "conditions": ["Reach"], "settings": PROBING}]}, "from reaching to probing"),
        ({"conditions": {"Reach": {"guidance": {"enabled": False}}}}, "condition 'Reach', unknown key 'guidance'"),
        ({"conditions": {"Reach": {"texts": {"welcome": "Hi"}}}}, "same throughout a study"),
        ({"conditions": {"Reach": {"texts": {"instruction": "Go"}}}}, "did you mean 'instructions'"),
        ({"conditions": {"Reach": {"texts": "Go"}}}, "texts is a table"),
        ({"languages": {"nl": {"phrases": {"Go": "Ga {nu}"}}}}, "languages.nl.phrases"),
    ],
)
def test_a_slip_is_refused(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        protocol_of(THREE_TASKS, **changes)


def test_a_setting_of_a_task_that_is_replaced_everywhere_reaches_no_trial():
    groups = {"Narrow": {"task": {"width_m": 0.02}}, "Wide": {}}
    check_meaning(protocol_of(THREE_TASKS, groups=groups))
    protocol = with_conditions({"Reach": REACHING}, groups=groups)
    with pytest.raises(ValueError, match=r"group 'Narrow' sets task\.width_m = 0\.02, which reaches no trial"):
        check_meaning(protocol)
    assert any("has been replaced" in note for note in unreached_in_base(protocol))


def test_the_welcome_is_true_of_every_task():
    assert "corridor" in protocol_of(BRIEF).texts_in("").welcome
    assert protocol_of(THREE_TASKS).texts_in("").welcome == Texts().welcome
    assert protocol_of(THREE_TASKS, texts={"welcome": "Hello"}).texts_in("").welcome == "Hello"


def test_another_task_has_its_own_words_which_phrases_translate():
    dutch = {"texts": {"running": "Begonnen", "done": "Klaar"}, "phrases": {"Go": "Ga"}}
    protocol = protocol_of(THREE_TASKS, texts={"instructions": "Steer well"}, languages={"nl": dutch})
    steer, reach = (protocol.texts_of(name, language="nl") for name in ("Steer", "Reach"))
    assert (steer.instructions, steer.running, steer.done) == ("Steer well", "Begonnen", "Klaar")
    assert (reach.running, reach.done) == ("Ga", "Klaar")
    assert "green target" in reach.instructions and "wall" not in reach.set
    assert reach.instructions in protocol.phrases()


def test_a_frozen_task_that_had_steerings_words_for_want_of_its_own_keeps_them():
    settings, words = PROBING | {"conditions": {"Main": {}}}, protocol_of(BRIEF).texts
    frozen = protocol_of(settings, texts={"welcome": words.welcome, "set": words.set})
    assert protocol_of(as_frozen(settings, frozen.model_dump(mode="json"))).texts == frozen.texts


def test_an_editor_accepts_another_task():
    written = THREE_TASKS | {"training": {"like": "Reach", "task": {"gain": 2.0}, "texts": {"running": "Now"}}}
    jsonschema.validate(written, json_schema(protocol_of(written)))


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({"setup": {"device": ["haply", "haply"]}}, "two devices"),
        ({"setup": {"second": {"device": "mock"}}}, "two devices"),
        ({"task": {"segments": {"line": {"points_m": [[0.0, 0.0, 0.0], [0.1, 0.0, 0.0]]}}}}, "three dimensions"),
        ({"sounds": {"hit": {"tone_hz": 880}}}, "cannot play sound"),
    ],
)
def test_what_munin_cannot_do_is_refused_in_those_words(changes, limit):
    with pytest.raises(ProtocolError, match=limit):
        protocol_of(BRIEF, **changes)
