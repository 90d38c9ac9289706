import json

import pytest

from experiment.engine.design import Design
from experiment.engine.enrolment import resumable
from experiment.engine.provenance import changes_since_freeze, fingerprint, hold_to_frozen
from experiment.engine.screen import Form, Response
from experiment.errors import Refusal
from experiment.storage.summary import session_summary
from questionnaires.errors import QuestionnaireError
from questionnaires.library import load
from tests.engine.scripted import Scripted
from tests.storage.old_format import as_format_1
from tests.studies import study_of


def write_form(folder, options, agree=None):
    item = f'[[items]]\nkind = "choice"\ntext = "?"\noptions = {json.dumps(options)}\n'
    item += f'agree = "{agree}"\n' if agree else ""
    own = ("must_agree = true\n", 'key = "public_sharing"\n', 'key = "video"\n')
    (folder / "own.toml").write_text('name = "own"\ntitle = "?"\n' + "".join(item + each for each in own))


def asking(folder, options, agree=None):
    write_form(folder, options, agree)
    return study_of(folder, forms={"before": ["own.toml"]}, setup={"record_video": True})


def answering(*answers, leave=False):
    def script(run):
        yield from run.until(lambda: isinstance(run.view, Form))
        yield Response(answers=answers)
        if leave:
            yield from run.until(lambda: run.session.progress.attempts)
            run.loop.leave()

    return script


def test_the_named_option_agrees_wherever_it_stands(tmp_path):
    study = asking(tmp_path, ["No", "Yes"], agree="Yes")
    willing, private = Scripted(study), Scripted(study, answering(2, 1, 1))
    assert willing.progress.agreed_to("public_sharing") and willing.videos
    assert private.progress.complete and not private.progress.agreed_to("public_sharing") and not private.videos
    assert Scripted(study, answering(1, 2, 2)).session.erased


@pytest.mark.parametrize("options", [["Yes", "No"], ["I agree.", "I do not agree"]])
def test_a_plain_yes_in_first_place_needs_no_more(tmp_path, options):
    write_form(tmp_path, options)
    assert [item.agreeing_option for item in load("own.toml", tmp_path).items] == [1, 1, 1]


@pytest.mark.parametrize("options", [["No", "Yes"], ["Ja", "Nee"], ["Yes, some", "Yes, all", "No"]])
def test_a_form_that_leaves_agreement_open_is_refused_with_the_fix(tmp_path, options):
    write_form(tmp_path, options)
    with pytest.raises(QuestionnaireError, match=f'item 1: .*agree = "{options[1]}"'):
        load("own.toml", tmp_path)
    write_form(tmp_path, options, agree="Oui")
    with pytest.raises(QuestionnaireError, match="one of the options"):
        load("own.toml", tmp_path)


@pytest.mark.parametrize(("stored", "certain"), [('["Yes", "No"]', True), ('["No", "Yes"]', False)])
def test_a_stored_yes_counts_only_if_it_is_certain_and_doubt_erases_nobody(tmp_path, stored, certain):
    study = asking(tmp_path, ["Yes", "No"])
    session = Scripted(study, answering(1, 1, 1, leave=True)).session
    for journal in (study.journal, session.journal):
        as_format_1(journal, lambda text: text.replace('["Yes", "No"]', stored))
    resumed = Scripted(study, subject=resumable(study, None).subject)
    assert resumed.progress.complete and not resumed.session.erased
    assert resumed.progress.agreed_to("public_sharing") == bool(resumed.videos) == certain
    assert any("consent" in each for each in session_summary(resumed.session)["concerns"]) != certain


def test_a_stored_form_that_could_miss_a_refusal_is_not_asked(tmp_path):
    def leave(run):
        run.loop.leave()
        yield None

    study = asking(tmp_path, ["Ja", "Nee"], agree="Ja")
    for journal in (Scripted(study, leave).session.journal, study.journal):
        as_format_1(journal)
    with pytest.raises(Refusal, match="refusal would go unnoticed"):
        resumable(study, 1)


def test_a_study_frozen_under_format_1_has_not_changed(tmp_path):
    write_form(tmp_path, ["Ja", "Nee"], agree="Ja")
    study = study_of(tmp_path, forms={"before": ["consent", "intake", "own.toml"]})
    design = Design.prepare(study.protocol(), study.folder, keep_models=True)
    hold_to_frozen(study, fingerprint(study, design, "mock", "mock", "mouse"))
    as_format_1(study.journal)
    assert changes_since_freeze(study) == []
    write_form(study.folder, ["Ja", "Nee"], agree="Nee")
    assert changes_since_freeze(study)
