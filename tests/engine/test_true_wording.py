"""What participants agree to and are told, and what the methods say, is true of the task and the device."""

import json
import re

import pytest

from experiment.analysis.analyze import analyze_study
from experiment.engine.design import Design
from experiment.engine.enrolment import enrol
from experiment.engine.provenance import changes_since_freeze, fingerprint, hold_to_frozen
from experiment.engine.screen import Form, Page
from experiment.engine.wording import Wording
from experiment.storage.screens import ScreenScale
from protocols.source import bundled_names
from protocols.upgrades import FORMER_INSTRUCTIONS, as_frozen
from questionnaires.library import BUNDLED
from tests.engine.scripted import Scripted
from tests.studies import bundled, protocol_of, study_of

REACHES = {
    "safety": {"ramp_s": 0.2},
    "task": {"kind": "reaching", "directions_deg": [90]},
    "training": {"block": {"repetitions": 0}},
    "block": {"repetitions": 2, "break_every": 1, "break_s": 1},
    "conditions": {"Straight": {}},
}
OF_A_HANDLE = re.compile(r"handle|newton|\bforces?\b|teleoperation|steer|corridor|guidance|\b5 N\b", re.IGNORECASE)


def sitting(study, device, operator):
    """A virtual participant plays the person."""
    session = enrol(study, Design.prepare(study.protocol(), study.folder), None, "pilot", device, device, operator)
    session.record("screen_measured", 0.0, **ScreenScale(3000, 1280, 720, 1920, 1080, 0.48)._asdict())
    return Scripted(study, subject=session.subject)


def read_in(run):
    pages = {view.body for view, _ in run.views if isinstance(view, Page)}
    forms = [view.questionnaire for view, _ in run.views if isinstance(view, Form)]
    return "\n".join([*pages, *(item.text for form in forms for item in form.items)])


def test_a_study_on_the_mouse_speaks_of_no_handle_and_no_force(tmp_path):
    study = study_of(tmp_path, REACHES)
    run = sitting(study, "mouse", "mouse")
    assert "you move the mouse" in read_in(run) and "free will" in read_in(run)
    assert not OF_A_HANDLE.findall(read_in(run))
    assert run.progress.complete and not run.progress.refused_consent and run.progress.agreed_to("public_sharing")

    analyze_study(study, tmp_path / "report", kind="pilot")
    report = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    methods = report.partition(">Methods</h2>")[2]
    assert "1280 × 720 logical pixels, on a screen of 1920 × 1080 that reported a width of 480 mm" in methods
    assert "10 mm of the task were 30.0 pixels, or 7.5 mm on the screen" in methods
    assert "Participants moved a mouse" in methods
    assert "joined across conditions" in report and "Bars are" not in report and "Brackets" not in report  # n = 1
    assert not OF_A_HANDLE.findall(methods.replace("felt no force", "").replace("Please use less force", ""))


def test_somebody_with_a_handle_is_still_asked_and_told_about_its_force(tmp_path):
    read = read_in(sitting(study_of(tmp_path, REACHES), "mock", "hand"))
    assert "the handle can push against my hand" in read and "never exceeds 5 newton" in read
    assert "steer" not in read


@pytest.mark.parametrize("name", bundled_names())
def test_no_bundled_welcome_promises_a_mouse_any_force(name):
    texts = Wording(protocol_of(name), {}, mouse=True).texts
    assert not re.search("handle|newton|forces", texts.welcome + texts.training + texts.timed_break + texts.paused)


def test_a_translation_loses_the_same_item_and_a_labs_own_form_none(tmp_path):
    consent = (BUNDLED / "consent.toml").read_text(encoding="utf-8")
    (tmp_path / "own.toml").write_text(consent.replace("I know", "Ik weet"), encoding="utf-8")
    forms, languages = {"before": ["consent", "own.toml"]}, {"nl": {"questionnaires": {"consent": "own.toml"}}}
    study = study_of(tmp_path, REACHES, forms=forms, languages=languages)
    design = Design.prepare(study.protocol(), study.folder)
    wording = Wording(design.protocol, design.questionnaires, "nl", mouse=True)
    translated, asked = wording.form("consent")
    assert asked == [0, 1, 2, 4, 5, 6] and translated.items[2].text.startswith("Ik weet")
    assert "forces" in [item.key for item in wording.form("own.toml")[0].items]


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("I know that I will steer a tool with a handle, and answer a few questions between sets of trials.", []),
        ("Anything else.", ["questionnaires.consent.items.3.text"]),
    ],
)
def test_a_study_that_was_frozen_with_the_earlier_consent_needs_no_amendment(tmp_path, words, changed):
    study = study_of(tmp_path, REACHES)
    design = Design.prepare(study.protocol(), study.folder)
    state = json.dumps(fingerprint(study, design, "mouse", "mouse", "mouse"))
    hold_to_frozen(study, json.loads(state.replace(design.questionnaires["consent"].items[2].text, words)))
    assert changes_since_freeze(study) == changed


def pages_of(run):
    return list(dict.fromkeys(view for view, _ in run.views if isinstance(view, Page)))


def test_the_task_is_not_explained_again_when_a_procedure_falls_away_and_no_set_begins_with_done(tmp_path):
    conditions = {"Asked": {"aiming": {}}, "Plain": {}}
    phases = [{"name": "A", "conditions": ["Asked"]}, {"name": "B", "conditions": ["Plain"], "sets": 2}]
    run = Scripted(study_of(tmp_path, REACHES | {"block": {"repetitions": 1}}, conditions=conditions, phases=phases))
    assert [page.title for page in pages_of(run)][1:-1] == ["Your task", "Set 1 of 3", "Set 2 of 3", "Set 3 of 3"]
    assert pages_of(run)[-2].body.endswith("has 1 trial.")
    assert "Done!" not in {getattr(view, "prompt", "") for view, _ in run.views}  # a virtual clock does not linger


@pytest.mark.parametrize("ending", ["crossing", "stopping"])
def test_a_reach_goes_through_its_target_only_if_that_ends_it(ending):
    protocol = protocol_of(REACHES, task={"ending": ending})
    assert ("through it" in Wording(protocol, {}).texts.instructions) == (ending == "crossing")


@pytest.mark.parametrize("texts", [{}, {"instructions": "Pick the stiffer of two."}])
def test_a_comparison_explains_itself_unless_the_protocol_does(texts):
    protocol = protocol_of(bundled("stiffness") | {"texts": texts})
    words = Wording(protocol, {}).of("Soft", "").introduction(protocol.condition("Soft"))
    assert bool(re.search("two turns.*stiffer.*guess", words)) == (not texts)


@pytest.mark.parametrize("kind", FORMER_INSTRUCTIONS)
def test_a_frozen_study_keeps_the_default_instructions_that_it_began_with(kind):
    settings = REACHES if kind == "reaching" else bundled("stiffness") | {"texts": {}}
    frozen = protocol_of(settings, texts={"instructions": FORMER_INSTRUCTIONS[kind]})
    assert protocol_of(settings).texts != frozen.texts
    assert protocol_of(as_frozen(settings, frozen.model_dump(mode="json"))).texts == frozen.texts
