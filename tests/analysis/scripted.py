"""Studies written through the real storage, from movements whose metrics are known beforehand."""

from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from experiment.controller.codes import AttemptState, Outcome
from experiment.controller.plan import SampleColumn
from experiment.controller.records import SAMPLE
from experiment.engine.design import Design, read_questionnaires
from experiment.engine.enrolment import enrol
from experiment.storage.journal import Journal
from experiment.storage.progress import Attempt
from experiment.storage.quality import measure_quality
from experiment.storage.samples import SampleWriter
from experiment.storage.study import JOURNAL, PROTOCOL, Study

DEMO = 'extends = "demo"\n'
LINE = """
block.repetitions = 1
training.block.repetitions = 0
task.paths = [["line"]]
task.segments.line.points_m = [[-0.1, 0.0], [0.1, 0.0]]
"""
WAITING_TICKS = 20
GUIDED = {name: SampleColumn("m", name) for name in ("ref_x_m", "ref_y_m", "guidance_fx_n", "guidance_fy_n")}
ADAPTED = GUIDED | {"state1_dx_m": SampleColumn("m", "How far state 1 has moved")}
TICK = [*((name, SAMPLE[name]) for name in SAMPLE.names), *((name, "f4") for name in ADAPTED)]


class Move(NamedTuple):
    time_s: float = 1.0
    force_n: float = 2.0
    cycles: int = 1  # of a sine in y, each with two reversals
    before: tuple[str, ...] = ()  # outcomes of earlier attempts at the trial
    skipped: bool = False


def new_study(folder, protocol=DEMO):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / PROTOCOL).write_text(protocol, encoding="utf-8")
    journal = Journal(folder / JOURNAL, durable=False)
    journal.create()
    journal.append("study_created", {"seed": 1})
    return Study(folder)


def varied(session, block, trial):
    """waHSC takes less force than wHSC and more time than Manual; nobody hits a wall."""
    random = np.random.default_rng([session.subject, block.number, trial])
    time_s = {"Manual": 0.6}.get(block.condition, 1.0) + round(random.uniform(0, 0.1), 3)
    force_n = {"wHSC": 4.0, "waHSC": 3.0}.get(block.condition, 1.0) + random.uniform(0, 0.2)
    return Move(time_s, force_n, int(random.integers(1, 3)))


def ticked(session, block, form):
    random = np.random.default_rng([session.subject, block.number])
    return [int(random.integers(1, 6)) for _ in form.items]


def add_session(
    study,
    moves=varied,
    answers=ticked,
    kind="participant",
    device="munin",
    operator="hand",
    public=1,
    die_in_block=None,
):
    protocol = study.protocol()
    design = Design(protocol, read_questionnaires(protocol, study.folder), {}, {})
    session = enrol(study, design, None, kind, device, device, operator)
    session.kind = "simulated"  # while writing only: nothing then waits for the disk
    synthetic = kind == "simulated"

    def answer(block, name, given):
        place = {"block": block and block.number, "condition": block and block.condition}
        session.record("form_answered", 0.0, **place, questionnaire=name, answers=given, synthetic=synthetic)

    answer(None, "consent", [1] * 6 + [public, 2])
    answer(None, "intake", [1, 80 + session.subject, 2, None])
    script = _Script(session)
    for block in session.progress.blocks.values():
        if block.paths and not script.run(block, moves, dies=block.number == die_in_block):
            break
        for name in block.questionnaires:
            answer(block, name, answers(session, block, design.questionnaires[name]))
    else:
        session.record("session_completed", script.t_us / 1e6)
    return study.session(session.subject)


class _Script:
    def __init__(self, session):
        self.session, self.t_us = session, 0

    def run(self, block, moves, dies):
        session, self.file = self.session, f"samples-{block.number + 1:03d}.arrows"
        session.record("recording_opened", self.t_us / 1e6, file=self.file, block=block.number)
        self.writer = SampleWriter(session.folder / self.file, ADAPTED if block.condition == "waHSC" else GUIDED, False)
        for trial in range(1, len(block.paths) + 1):
            move = moves(session, block, trial)
            for outcome in ("pending",) if dies else (*move.before, *([] if move.skipped else ["completed"])):
                self._attempt(block, trial, move, outcome)
            if dies:
                self.writer.close()
                return False
            for name in () if move.skipped else session.trial_condition(block.number, trial).block.trial_questionnaires:
                place = {"block": block.number, "condition": block.trials[trial - 1].condition, "trial": trial}
                form = {"questionnaire": name, "answers": [1 + (trial + session.subject) % 5], "synthetic": False}
                session.record(
                    "form_answered", self.t_us / 1e6, **place, **form, attempt=len(session.progress.attempts)
                )
            if move.skipped:
                session.record("trial_skipped", self.t_us / 1e6, block=block.number, trial=trial, reason="=1+1")
        self.writer.close()
        session.record("recording_closed", self.t_us / 1e6, file=self.file, **measure_quality(session, self.file))
        return True

    def _attempt(self, block, trial, move, outcome):
        session, ticks = self.session, round(move.time_s * 1000)
        number = len(session.progress.attempts) + 1
        planned = block.trials[trial - 1]
        attempt = Attempt(
            number, block.number, planned.condition, trial, planned.path, self.file, settings=planned.settings
        )
        session.record("attempt_ordered", self.t_us / 1e6, **asdict(attempt))
        samples = np.zeros(WAITING_TICKS + ticks + (outcome != "pending"), TICK)
        samples["t_us"], samples["attempt"] = self.t_us + 1000 * np.arange(len(samples)), number
        self.t_us += 1000 * len(samples)
        samples["guidance_fx_n"] = 50  # outside the running state, where no metric may look
        running = samples[WAITING_TICKS : WAITING_TICKS + ticks]
        share = np.linspace(0, 1, ticks)
        running["state"] = AttemptState.running
        running["slave_x_m"] = running["ref_x_m"] = 0.2 * share - 0.1
        running["slave_y_m"] = 0.004 * np.sin(2 * np.pi * move.cycles * share)
        force_n = move.force_n * session.condition(planned.condition).guidance.enabled
        running["guidance_fx_n"], running["guidance_fy_n"] = 0.6 * force_n, -0.8 * force_n
        ending = "collision" if outcome == "voided" else outcome
        samples["outcome"][-1] = Outcome[ending]
        samples["frame_age_s"] = np.nan
        self.writer.write(samples)
        if outcome != "pending":
            started_s, ended_s = int(running["t_us"][0]) / 1e6, int(samples["t_us"][-1]) / 1e6
            ended = replace(attempt, outcome=ending, started_t_s=started_s, ended_t_s=ended_s, x_m=0.0, y_m=0.0075)
            session.record("attempt_ended", ended_s, **asdict(ended))
        if outcome == "voided":
            session.record("attempt_voided", ended_s, number=number, reason="<script>document.title = 'ran'</script>")
