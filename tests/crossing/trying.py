"""Takes a generated protocol through the product, and holds what comes out against the independent reading."""

from experiment.analysis.analyze import analyze_study
from experiment.analysis.exclusions import exclude
from experiment.engine.creation import create_study
from experiment.engine.design import Design
from experiment.export.formats import export_study
from experiment.preview.words import describe
from experiment.progress_bars import untracked
from protocols.blocks import schedule
from protocols.errors import ProtocolError
from protocols.source import nested
from tests.crossing import reading
from tests.crossing.checks import CHECKS, assert_counts, assert_settings, expected_trials
from tests.crossing.generate import generated
from tests.crossing.running import Outcome, run_people, versions
from tests.crossing.written import SUBJECTS


def accepted(seed, folder):
    """What was written and its study, or None if it is refused."""
    written = generated(seed)
    folder.mkdir()
    try:
        return written, create_study(folder / "study", written.save(folder), seed)
    except ProtocolError:
        return None


def try_schedules(written, protocol):
    """Without running anybody."""
    for subject, slot in enumerate(list(protocol.orders)[-len(SUBJECTS) :]):
        blocks = schedule(protocol, slot, 1, subject)
        for phase in written.phases or [{"name": ""}]:
            assert_counts(written, blocks, phase)
        assert not reading.overlong_runs(written, blocks)
        for (block, number), expected in expected_trials(written, slot.group, blocks).items():
            trial = blocks[block].trials[number - 1]
            condition = protocol.varied(protocol.condition(trial.condition, slot.group), trial.settings)
            if condition.comparison:
                expected = reading.of_interval(written, expected, None)
                reference = condition.comparison.reference_shown() or condition.comparison.at_rest()
                condition = protocol.varied(condition, nested(reference))
            elif condition.procedure.varied:  # every attempt gets its own value
                expected = expected | {written.varied: written.numbers[written.varied][0]}
                condition = protocol.varied(condition, nested({written.varied: expected[written.varied]}))
            assert_settings(written, condition, expected)


def try_study(written, study, folder):
    assert describe(Design.prepare(study.protocol(), study.folder))
    views = run_people(written, study)
    exclude(study, study.session(1), min(study.session(1).progress.attempts), "a test")
    export_study(study, folder / "out", format="csv", samples="none", subject=None, track=untracked)
    analyze_study(study, folder / "report", kind=None, track=untracked)
    report = (folder / "report" / "report.html").read_text(encoding="utf-8")
    assert len(report) > 5000
    for subject in SUBJECTS:
        session = study.session(subject)
        outcome = Outcome(written, versions(written, subject), session, views[subject], folder / "out", report)
        for check in CHECKS:
            check(outcome)
