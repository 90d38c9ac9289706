"""What the report and `check` say of a design."""

from functools import partial

import pandas as pd
import pytest

from experiment.analysis.analyze import analyze_study
from experiment.analysis.as_run import designed_in_words, in_order
from experiment.analysis.attribution import of_protocol
from experiment.analysis.design_wording import phase_sentences, trial_paragraphs
from experiment.analysis.joined_report import JoinedReport, Part
from experiment.analysis.methods import methods
from experiment.analysis.orders import lacks_orders, orders_in_words
from experiment.analysis.terms import Terms, usual_label
from experiment.plugins.procedure import procedure_tables, report_among
from experiment.simulation.cohort import simulate
from protocols.errors import ProtocolError
from protocols.schema import validate
from protocols.source import locate, merged, read
from tests.analysis.test_designs import analysed
from tests.studies import study_of, write_protocol


def bundled(name, **changes):
    return validate(merged(read(locate(name)), changes), name)


def terms_of(protocol):
    return Terms([protocol], protocol.analysis.labels, {metric.name: metric for metric in protocol.metrics()})


def methods_of(protocol):
    procedures = procedure_tables([protocol])
    parts = [Part("procedure", name, report_among(name, procedures)) for name in procedures]
    parts += [Part("task", name, task.report()) for name, task in protocol.tasks.items()]
    said = trial_paragraphs(JoinedReport(parts), terms_of(protocol), partial(of_protocol, protocol))
    return {heading: "\n".join(paragraphs) for heading, paragraphs in said.items()}


def explained(protocol, name):
    return designed_in_words(protocol, protocol.condition(name))


@pytest.mark.parametrize(
    ("setting", "label"),
    [
        ("forces.surface.stiffness_n_m", "stiffness of the surface"),
        ("task.target_width_m", "target width"),
        ("block.visual_gain", "visual gain"),
        ("guidance.look_ahead_s", "look ahead of the guidance"),
    ],
)
def test_a_setting_has_a_label_from_its_name(setting, label):
    assert usual_label(setting) == label


def test_a_given_label_comes_first_and_a_files_name_stays():
    protocol = bundled("matching", analysis={"labels": {"forces.surface.stiffness_n_m": "firmness"}})
    assert "People matched the firmness by" in methods_of(protocol)["Procedure"]
    assert terms_of(protocol).worded("task.csv sets task.probes.") == "task.csv sets probes."


def test_a_new_sentence_keeps_its_place_among_the_others():
    assert in_order(["abd", "acd", "xad", "ay"]) == list("xabcdy")


def test_the_task_and_the_procedure_keep_their_own_sentences_in_order():
    protocol = bundled("aiming")
    task, procedure = methods_of(protocol).values()
    assert task.index("A reach ended") < task.index("The cursor then stayed") < task.index("On the way back")
    assert "marked where they would aim" in procedure and "would aim" not in task
    phases = " ".join(phase_sentences(protocol, next(iter(protocol.listed)), terms_of(protocol)))
    assert "Before After, people read: “Now you" in phases and "straight at the green target.”" in phases


def test_a_setting_that_a_procedure_varies_is_never_one_value():
    turned = {"setting": "task.rotation_deg", "levels": [5, 10, 20]}
    stated = {"format_version": 3, "task": {"kind": "reaching"}, "magnitude": turned, "conditions": {"Turned": {}}}
    protocol = validate(stated, "turned")
    for words in (methods_of(protocol)["Task"], explained(protocol, "Turned")):
        assert "rotated 5°–20° anticlockwise" in words and "rotated 10°" not in words


def test_a_condition_is_explained_with_what_sets_it_apart():
    assert explained(bundled("steering"), "W8") == "no guidance, a corridor 8 mm wide"
    assert "block.visual_gain 1.5 in the reference only" in explained(bundled("matching"), "Deeper")
    assert explained(bundled("noticing"), "Weak").startswith("100 N/m of guidance")
    judged = explained(bundled("localisation"), "Judge")
    assert "-30 to 30 mm" in judged and "yes or no" not in judged


def test_a_criterion_and_a_setting_from_results_are_in_millimetres():
    rule = {"phase": "Practice", "measure": "end_error_m", "times": 4, "range": [0.007, 0.012]}
    phases = [
        {"name": "Practice", "until": {"metric": "end_error_m", "below": 0.0017, "max_sets": 4}},
        {"name": "Use", "from_results": {"task.target_width_m": rule}},
    ]
    stated = {"format_version": 3, "task": {"kind": "reaching"}, "conditions": {"Reach": {}}, "phases": phases}
    protocol = validate(stated, "until")
    said = " ".join(phase_sentences(protocol, "", terms_of(protocol)))
    assert "a mean end error below 1.7 mm" in said
    assert "the target width was 4 times the person's end error in Practice, held between 7 and 12 mm." in said


def test_a_refused_level_names_no_training_and_no_reference_where_there_is_none():
    levels = {"levels": [["Soft", 100], ["Hard", -400]]}
    with pytest.raises(ProtocolError, match=r"the base at a level of \[identification\]") as refusal:
        bundled("identification", identification=levels, training={"block": {"repetitions": 0}})
    assert "training" not in str(refusal.value) and "reference" not in str(refusal.value)


def test_things_are_compared_in_the_unit_that_the_task_states():
    stated = {"format_version": 3, "setup": {"device": "none"}, "conditions": {"Lifted": {}}}
    stated["task"] = {"kind": "presented", "things": [80, 90, 100, 110, 120], "unit": "g"}
    stated["comparison"] = {"setting": "task.thing", "reference": 100, "levels": [80, 90, 110, 120]}
    protocol = validate(stated, "weights")
    assert {measure.unit for measure in report_among("comparison", protocol.procedures).measures} == {"g", ""}
    assert "reference was 100 g" in methods_of(protocol)["Procedure"]


def test_the_log_of_a_length_says_that_it_is_of_metres():
    labels = [measure.label for measure in report_among("comparison", bundled("localisation").procedures).measures]
    assert any(label.startswith("Log of the JND in m") for label in labels)


@pytest.mark.parametrize(("orders", "is_partial"), [(["ABC", "BCA"], True), (["ABC", "BCA", "CAB"], False)])
def test_part_of_a_square_is_called_so(orders, is_partial):
    rows = [(person, *block) for person, order in enumerate(orders) for block in enumerate(order)]
    trials = pd.DataFrame(rows, columns=["subject", "block", "condition"])
    assert lacks_orders(trials) == ("some of the rows" in orders_in_words(trials)) == is_partial


def test_the_figure_of_aiming_goes_on_where_nobody_is_asked_and_a_note_is_said_once(tmp_path):
    stated = read(locate("aiming"))
    for phase in stated["phases"]:
        phase["repetitions"] = 1
    del stated["analysis"]
    stated["hypotheses"] = [
        {"name": name, "metrics": ["explicit_deg"], "higher": "Rotation", "than": 0} for name in "AB"
    ]
    study = study_of(tmp_path, stated, task={"targets": 2}, training={"block": {"repetitions": 0}})
    list(simulate(study, 1, jobs=1))
    analyze_study(study, report := tmp_path / "report")
    assert ">After<" in (report / "figures" / "explicit_implicit.svg").read_text(encoding="utf-8")
    first_screen, _, _ = (report / "report.html").read_text(encoding="utf-8").partition("These results as a paragraph")
    assert first_screen.count("Needs at least") == 1


def test_cohorts_that_differ_in_their_task_are_told_apart_by_it(tmp_path):
    brief = {"format_version": 3, "block": {"repetitions": 1}, "training": {"block": {"repetitions": 0}}}
    brief |= {"conditions": {"A": {}}}
    study = study_of(tmp_path, brief, task={"kind": "reaching", "targets": 1})
    list(simulate(study, 1, jobs=1))
    write_protocol(study.protocol_file, brief, task={"kind": "probing", "action": "hold", "duration_s": 0.3})
    list(simulate(study, 1, jobs=1))
    analyze_study(study, tmp_path / "report")
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert "The sessions differ in their tasks." in page
    assert "(reaching; subject 1)" in page and "(probing; subject 2)" in page


def test_the_methods_name_the_force_limit_where_only_the_task_itself_pushes(tmp_path):
    stated = read(locate("localisation")) | {"hypotheses": []}
    stated["conditions"] = {"Point": merged(stated["conditions"]["Point"], {"block": {"repetitions": 1}})}
    study = study_of(tmp_path, stated, training={"block": {"repetitions": 0}})
    list(simulate(study, 1, jobs=1))
    findings = analysed(study)[0]
    assert not findings.cohort.quality.saturated_ticks.any()
    assert "The protocol limited the force to 5 N." in " ".join(methods(findings)["Apparatus"])
