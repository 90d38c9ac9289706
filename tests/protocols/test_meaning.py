"""What runs must be what was written, and a stored protocol must keep its meaning."""

import pytest

from experiment.controller.kernel import filled, record
from experiment.errors import Refusal
from protocols.errors import ProtocolError
from protocols.schema import validate_stored
from tests.studies import BRIEF, design_of, protocol_of

BASE = BRIEF | {"training": {}, "adaptation": {"method": "igmm"}, "conditions": {"A": {}}}


@pytest.mark.parametrize(
    ("training", "guided", "forms"),
    [
        ({}, False, ()),
        ({"block": {"repetitions": 5}}, False, ()),
        ({"guidance": {"enabled": False}}, False, ()),
        ({"guidance": {"enabled": True}}, True, ()),
        ({"guidance": {"stiffness_n_m": 50.0}}, True, ()),
        ({"like": "A"}, True, ()),
        ({"block": {"questionnaires": ["nasa_tlx"]}}, False, ("nasa_tlx",)),
    ],
)
def test_training_is_plain_unless_it_asks(training, guided, forms):
    protocol = protocol_of(BASE, training=training)
    for each in (protocol, validate_stored(protocol.model_dump(mode="json"), "stored")):
        condition = each.condition("Training")
        assert (condition.guidance.enabled, condition.block.questionnaires) == (guided, forms)


def test_a_training_that_format_1_stored_stays_guided():
    stored = protocol_of(BASE).model_dump(mode="json") | {
        "format_version": 1,
        "training": {"block": {"repetitions": 5}},
    }
    condition = validate_stored(stored, "stored").condition("Training")
    assert (condition.guidance.enabled, condition.block.questionnaires) == (True, ("van_der_laan",))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"analysis": {"reversal_travel_m": 0.1}}, "reversal_travel_m is in metres, not millimetres.*write 0.0001"),
        ({"task": {"width_m": 1.0}}, "width_m is in metres"),
        ({"task": {"segments": {"line": {"width_m": 0.5}}}}, "Widths are in metres"),
        (
            {"conditions": {"waHSC": {"adaptation": {"method": "frames", "frames": {"last_band_m": 0.5}}}}},
            "'waHSC'.*last_band_m is in metres",
        ),
        (
            {"hypotheses": [{"name": "H", "metrics": ["max_conflict_force_n"], "lower": "waHSC", "higher": "Manual"}]},
            "not measured in the condition 'Manual'",
        ),
        (
            {"phases": [{"name": "P", "conditions": ["Manual"], "gradual": {"guidance.stiffness_n_m": [200, 0]}}]},
            "phase 'P' sets guidance.stiffness_n_m, which reaches no trial.*guidance.enabled is false",
        ),
        (
            {
                "forces": {"drag": {"law": "damper", "damping_ns_m": 1, "enabled": False}},
                "factors": {"drag": {"setting": "forces.drag.damping_ns_m", "levels": [1, 2]}},
                "hypotheses": [],
            },
            "factor 'drag' sets.*forces.drag.enabled is false",
        ),
        ({"analysis": {"extra_metrics": ["smooth"]}}, "extra_metrics names 'smooth'.*smoothness"),
        ({"conditions": {"Manual": {"task": {"kind": "other"}}}}, "condition 'Manual', there is no task 'other'"),
    ],
)
def test_a_slip_is_refused(changes, cause):
    with pytest.raises(ProtocolError, match=cause):
        design_of(BRIEF, **changes)


def test_a_renamed_setting_cannot_silently_be_zero():
    with pytest.raises(Refusal, match="buzz_hz, hum_hz"):
        filled(record(cues=record("buzz_n", "buzz_hz")), {"cues": {"buzz_n": 1.0, "hum_hz": 60.0}})
